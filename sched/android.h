/* What we use of Android's libandroid.so. It is found at run time, since most of it is newer than
 * the oldest Android that we run on. On any other system there is none of it. */
#ifndef RAMPGC_SCHED_ANDROID_H
#define RAMPGC_SCHED_ANDROID_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ATrace_*, from API 23. */
struct android_trace {
    bool (*is_enabled)(void);
    void (*begin)(const char *name);
    void (*end)(void);
};

/* APerformanceHint_*, from API 33. Those that return an int return 0 or a positive errno. They
 * allocate and may wait for a system service, and a session is for one thread at a time. */
struct android_hints {
    void *(*get_manager)(void);
    void *(*open)(void *manager, const int32_t *tids, size_t count, int64_t target_ns);
    int (*report)(void *session, int64_t actual_ns);
    void (*close)(void *session);
    int (*set_threads)(void *session, const int32_t *tids, size_t count); /* API 34, or NULL */
    int (*spike)(void *session, bool cpu, bool gpu, const char *name);    /* API 36, or NULL */
};

/* It takes the loader's lock, so call it with none of ours. It does nothing when repeated. */
void android_load(void);

/* NULL until then, and where the system lacks them. Neither allocates or locks. */
const struct android_trace *android_trace(void);
const struct android_hints *android_hints(void);

#endif
