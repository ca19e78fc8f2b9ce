#include "sched/android.h"

#if defined(__ANDROID__) || defined(RAMP_LOADS_LIBANDROID)
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#define LIBRARY "libandroid.so"

struct services {
    struct android_trace trace;
    struct android_hints hints;
    int hinting_process; /* or 0 */
};

static struct services *loaded; /* set once, with release */
static int first_process;

__attribute__((constructor(101))) static void note_process(void)
{
    first_process = getpid();
}

#define FIND(field, name) ((field) = (__typeof__(field))dlsym(library, name))

static void find_trace(void *library, struct android_trace *trace)
{
    if (FIND(trace->begin, "ATrace_beginSection") && FIND(trace->end, "ATrace_endSection"))
        FIND(trace->is_enabled, "ATrace_isEnabled");
}

static bool find_hints(void *library, struct android_hints *hints)
{
    FIND(hints->set_threads, "APerformanceHint_setThreads");
    FIND(hints->spike, "APerformanceHint_notifyWorkloadSpike");
    return FIND(hints->get_manager, "APerformanceHint_getManager") &&
           FIND(hints->open, "APerformanceHint_createSession") &&
           FIND(hints->report, "APerformanceHint_reportActualWorkDuration") &&
           FIND(hints->close, "APerformanceHint_closeSession");
}

/* Hints go through Binder, which aborts in the child of a process that may have used it. */
void android_load(void)
{
    struct services *none = NULL;
    struct services *services =
        __atomic_load_n(&loaded, __ATOMIC_ACQUIRE) ? NULL : calloc(1, sizeof *services);
    if (!services)
        return;
    bool is_inherited = getpid() != first_process && dlopen(LIBRARY, RTLD_NOW | RTLD_NOLOAD);
    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (library) {
        find_trace(library, &services->trace);
        if (!is_inherited && find_hints(library, &services->hints))
            services->hinting_process = getpid();
    }
    /* The program is not to find our misses there. */
    dlerror();
    if (!__atomic_compare_exchange_n(&loaded, &none, services, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE))
        free(services);
}

const struct android_trace *android_trace(void)
{
    const struct services *services = __atomic_load_n(&loaded, __ATOMIC_ACQUIRE);
    return services && services->trace.is_enabled ? &services->trace : NULL;
}

const struct android_hints *android_hints(void)
{
    const struct services *services = __atomic_load_n(&loaded, __ATOMIC_ACQUIRE);
    return services && services->hinting_process == getpid() ? &services->hints : NULL;
}
#else
void android_load(void)
{
}

const struct android_trace *android_trace(void)
{
    return NULL;
}

const struct android_hints *android_hints(void)
{
    return NULL;
}
#endif
