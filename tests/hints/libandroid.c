#include "tests/hints/libandroid.h"

#include "tests/support/test.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct session {
    bool is_open;
    bool is_lost;
    bool is_in_use;
    int64_t target_ns;
    size_t count;
    int32_t tids[64];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct phone phone;
static struct phone_log seen;
static struct session sessions[4096];
static char manager;
static int binder_process;
static char trace[1 << 16];
static __thread int depth;

void phone_be(struct phone wanted)
{
    pthread_mutex_lock(&lock);
    phone = wanted;
    pthread_mutex_unlock(&lock);
}

struct phone_log phone_log(void)
{
    pthread_mutex_lock(&lock);
    struct phone_log copy = seen;
    pthread_mutex_unlock(&lock);
    return copy;
}

bool phone_hints_thread(int tid)
{
    bool found = false;
    pthread_mutex_lock(&lock);
    for (const struct session *session = sessions; session < sessions + seen.opened; session++)
        for (size_t i = 0; session->is_open && !session->is_lost && i < session->count; i++)
            found |= session->tids[i] == tid;
    pthread_mutex_unlock(&lock);
    return found;
}

void phone_restart_service(void)
{
    pthread_mutex_lock(&lock);
    for (int i = 0; i < seen.opened; i++)
        sessions[i].is_lost = true;
    pthread_mutex_unlock(&lock);
}

const char *phone_trace(void)
{
    return trace;
}

static void enter_binder(void)
{
    pthread_mutex_lock(&lock);
    REQUIRE(!binder_process || binder_process == getpid());
    binder_process = getpid();
}

/* A session is not thread-safe. The lock is let go in between, so that an overlap can show. */
static void take(struct session *session)
{
    enter_binder();
    REQUIRE(session->is_open && !session->is_in_use);
    session->is_in_use = true;
    pthread_mutex_unlock(&lock);
    usleep(20);
    pthread_mutex_lock(&lock);
}

static int put_down(struct session *session, int error)
{
    error = session->is_lost ? EPIPE : error;
    session->is_in_use = false;
    pthread_mutex_unlock(&lock);
    return error;
}

/* A thread may end while it is being named, so that is an error and no breach. */
static bool take_threads(struct session *session, const int32_t *tids, size_t count)
{
    REQUIRE(count > 0 && count <= COUNT_OF(session->tids));
    for (size_t i = 0; i < count; i++) {
        REQUIRE(tids[i] > 0);
        if (syscall(SYS_tgkill, getpid(), tids[i], 0) != 0)
            return false;
    }
    memcpy(session->tids, tids, count * sizeof *tids);
    session->count = count;
    return true;
}

static struct phone behaviour(void)
{
    pthread_mutex_lock(&lock);
    struct phone copy = phone;
    pthread_mutex_unlock(&lock);
    return copy;
}

static void *get_manager(void)
{
    if (behaviour().on_open)
        behaviour().on_open();
    enter_binder();
    bool has_one = !phone.has_no_manager;
    pthread_mutex_unlock(&lock);
    return has_one ? &manager : NULL;
}

static void *create_session(void *given, const int32_t *tids, size_t count, int64_t target_ns)
{
    enter_binder();
    REQUIRE(given == &manager && target_ns > 0 && seen.opened < COUNT_OF(sessions));
    struct session *session = &sessions[seen.opened];
    session->is_open = take_threads(session, tids, count);
    session->target_ns = seen.target_ns = target_ns;
    seen.opened += session->is_open;
    void *result = session->is_open ? session : NULL;
    pthread_mutex_unlock(&lock);
    return result;
}

static int report_actual(struct session *session, int64_t actual_ns)
{
    if (behaviour().on_report)
        behaviour().on_report();
    take(session);
    REQUIRE(actual_ns > 0);
    if (!session->is_lost) {
        seen.reports++;
        seen.reports_over_target += actual_ns > session->target_ns;
        seen.reported_ns += actual_ns;
    }
    return put_down(session, 0);
}

static int set_threads(struct session *session, const int32_t *tids, size_t count)
{
    take(session);
    seen.threads_set++;
    return put_down(session, take_threads(session, tids, count) ? 0 : EINVAL);
}

static int notify_spike(struct session *session, bool cpu, bool gpu, const char *name)
{
    take(session);
    REQUIRE(cpu && !gpu && name && *name);
    seen.spikes++;
    return put_down(session, phone.rations_spikes ? EBUSY : 0);
}

static void close_session(struct session *session)
{
    take(session);
    session->is_open = false;
    seen.closed++;
    put_down(session, 0);
}

static bool is_tracing(void)
{
    return behaviour().is_tracing;
}

static void write_section(const char *name, int change)
{
    depth += change;
    REQUIRE(depth >= 0 && !strpbrk(name, "|\n"));
    pthread_mutex_lock(&lock);
    seen.open_sections += change;
    size_t used = strlen(trace);
    snprintf(trace + used, sizeof trace - used, "%s%c", name, change > 0 ? '(' : ')');
    pthread_mutex_unlock(&lock);
}

static void begin_section(const char *name)
{
    write_section(name, 1);
}

static void end_section(void)
{
    write_section("", -1);
}

static const struct {
    const char *name;
    int since;
    void *function;
} exports[] = {
    {"ATrace_isEnabled", 23, is_tracing},
    {"ATrace_beginSection", 23, begin_section},
    {"ATrace_endSection", 23, end_section},
    {"APerformanceHint_getManager", 33, get_manager},
    {"APerformanceHint_createSession", 33, create_session},
    {"APerformanceHint_reportActualWorkDuration", 33, report_actual},
    {"APerformanceHint_closeSession", 33, close_session},
    {"APerformanceHint_setThreads", 34, set_threads},
    {"APerformanceHint_notifyWorkloadSpike", 36, notify_spike},
};

void *__real_dlopen(const char *file, int flags);
void *__wrap_dlopen(const char *file, int flags);
void *__real_dlsym(void *library, const char *name);
void *__wrap_dlsym(void *library, const char *name);

void *__wrap_dlopen(const char *file, int flags)
{
    if (!file || strcmp(file, "libandroid.so") != 0)
        return __real_dlopen(file, flags);
    return phone.api && (phone.is_loaded || !(flags & RTLD_NOLOAD)) ? &phone : NULL;
}

void *__wrap_dlsym(void *library, const char *name)
{
    if (library != &phone)
        return __real_dlsym(library, name);
    for (int i = 0; i < COUNT_OF(exports); i++)
        if (strcmp(name, exports[i].name) == 0 && phone.api >= exports[i].since)
            return exports[i].function;
    return NULL;
}
