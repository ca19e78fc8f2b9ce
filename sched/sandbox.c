#include "sched/sandbox.h"

#include "sched/linux.h"
#include "sched/platform.h"
#include "sched/sysfile.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNSURVEYED (-1)
#define UNKNOWN (1U << 31)

static const uint64_t no_core[2];

/* Filters can look at arguments, so flags and requests are the real ones. Pointers and descriptors
 * are not, so that nothing is done. The first two keep a killed child from dumping core. */
static const struct probe {
    enum optional_call call;
    long number;
    unsigned long arguments[3];
} probes[] = {
    {CALL_LIMIT_CORE, SYS_prlimit64, {0, RLIMIT_CORE, (unsigned long)no_core}},
    {CALL_SET_DUMPABLE, SYS_prctl, {PR_SET_DUMPABLE, 0}},
    {CALL_WAIT, SYS_wait4, {ULONG_MAX, 0, __WCLONE}},
#if defined(__GLIBC__) && defined(SYS_clone3) /* other C libraries use clone, as we do here */
    {CALL_START_THREAD, SYS_clone3, {0}},
    {CALL_START_THREAD, SYS_madvise, {0, 0, MADV_DONTNEED}}, /* for its stack, as it ends */
#endif
    {CALL_YIELD, SYS_sched_yield, {0}},
    {CALL_MOVE_DESCRIPTOR, SYS_fcntl, {UINT_MAX, F_DUPFD_CLOEXEC}},
    {CALL_SET_DUMPABLE, SYS_prctl, {PR_GET_DUMPABLE}},
    {CALL_SET_DUMPABLE, SYS_geteuid, {0}},
    {CALL_SET_DUMPABLE, SYS_getegid, {0}},
    {CALL_ASK_FOR_FILTERS, SYS_prctl, {PR_GET_SECCOMP}},
    {CALL_NAME_THREAD, SYS_prctl, {PR_SET_NAME}},
    {CALL_SET_TIMER_SLACK, SYS_prctl, {PR_GET_TIMERSLACK}},
    {CALL_SET_TIMER_SLACK, SYS_prctl, {PR_SET_TIMERSLACK}},
    {CALL_UNSHARE_FOLDERS, SYS_unshare, {CLONE_FS}},
    {CALL_UNSHARE_DESCRIPTORS, SYSCALL_CLOSE_RANGE, {UINT_MAX, UINT_MAX, CLOSE_UNSHARING}},
    {CALL_READ_CLAMP, SYS_sched_getattr, {0}},
    {CALL_SET_CLAMP, SYS_sched_setattr, {0}},
    {CALL_SET_AFFINITY, SYS_sched_setaffinity, {0}},
    {CALL_SET_PRIORITY, SYS_sched_getscheduler, {0}},
    {CALL_SET_PRIORITY, SYS_sched_getparam, {0}},
    {CALL_SET_PRIORITY, SYS_sched_setscheduler, {0, SCHED_BATCH}},
    {CALL_SET_PRIORITY, SYS_getpriority, {PRIO_PROCESS}},
    {CALL_SET_PRIORITY, SYS_setpriority, {PRIO_PROCESS}},
#if RAMP_NUMA
    {CALL_NUMA, SYS_get_mempolicy, {0}},
    {CALL_NUMA, SYS_mbind, {0}},
#endif
#if RAMP_URING
    {CALL_IO_URING, SYS_io_uring_setup, {0}},
    {CALL_IO_URING, SYS_io_uring_enter, {UINT_MAX}},
#endif
    {CALL_TRACK_WRITES, SYS_userfaultfd, {FAULTS_FLAGS}},
    {CALL_TRACK_WRITES, SYS_ioctl, {UINT_MAX, FAULTS_SHAKE_HANDS}},
    {CALL_TRACK_WRITES, SYS_ioctl, {UINT_MAX, FAULTS_REGISTER}},
    {CALL_TRACK_WRITES, SYS_ioctl, {UINT_MAX, FAULTS_PROTECT}},
    {CALL_TRACK_WRITES, SYS_ioctl, {UINT_MAX, SCAN_PAGEMAP}},
    {CALL_DISCARD_PAGES, SYS_madvise, {0, 0, MADV_DONTNEED}},
    {CALL_ADVISE_PAGES, SYS_madvise, {0, 0, MADV_NORMAL}},
    {CALL_ADVISE_PAGES, SYS_madvise, {0, 0, MADV_HUGEPAGE}},
    {CALL_ADVISE_PAGES, SYS_madvise, {0, 0, MADV_NOHUGEPAGE}},
    {CALL_ADVISE_PAGES, SYS_madvise, {0, 0, MADV_DONTFORK}},
    {CALL_ADVISE_PAGES, SYS_madvise, {0, 0, ADVICE_POPULATE}},
    {CALL_ADVISE_PAGES, SYS_madvise, {0, 0, ADVICE_WIPE_ON_FORK}},
    {CALL_SPLIT_PAGES, SYS_madvise, {0, 0, ADVICE_COLD}},
    {CALL_MSYNC, SYS_msync, {0, 0, MS_ASYNC}},
    {CALL_SIGALTSTACK, SYS_sigaltstack, {0}},
    {CALL_SYSINFO, SYS_sysinfo, {0}},
    {CALL_ROUSE_THREAD, SYS_tgkill, {0}},
    {CALL_ROUSE_THREAD, SYS_rt_sigpending, {0}},
    {CALL_ROUSE_THREAD, SYS_getrusage, {RUSAGE_THREAD}},
    {CALL_ASK_FOR_READ_TERMS, SYS_getsockopt, {UINT_MAX, SOL_SOCKET, SO_RCVTIMEO}},
    {CALL_ASK_FOR_READ_TERMS, SYS_getsockopt, {UINT_MAX, SOL_SOCKET, SO_RCVLOWAT}},
    {CALL_ASK_FOR_READ_TERMS, SYS_readlinkat, {0}},
    {CALL_ASK_FOR_READ_TERMS, SYS_ioctl, {UINT_MAX, TCGETS}},
};

#define PROBES (sizeof probes / sizeof *probes)

/* Atomics. A survey sets `forbidden` and then releases `probed_filters`. Two at once only repeat
 * each other's work. Filters are never removed, and a fork inherits them with these. */
static unsigned forbidden; /* a bit for each optional_call, and UNKNOWN */
static long probed_filters = UNSURVEYED;
static bool may_probe = true;

#if ON_ANDROID
#define PROPERTY_SIZE 92
#define FIRST_API_WITH_USERFAULTFD 31

int __system_property_get(const char *name, char *value);

/* Not even a child tries these: its death would be logged as a crash of the app. It is the device's
 * release that counts, and one that can't be told is taken for an old one. */
static unsigned known_fatal_calls(void)
{
    char level[PROPERTY_SIZE] = "";
    __system_property_get("ro.build.version.sdk", level);
    bool is_old = strtol(level, NULL, 10) < FIRST_API_WITH_USERFAULTFD;
    return 1U << CALL_NUMA | 1U << CALL_IO_URING | 1U << CALL_UNSHARE_DESCRIPTORS |
           (is_old ? 1U << CALL_TRACK_WRITES : 0);
}
#else
static unsigned known_fatal_calls(void)
{
    return 0;
}
#endif

/* The child of a bare clone: another thread may have held any lock, a sanitizer's included. */
__attribute__((no_sanitize("address", "thread"))) static void try_each(unsigned fatal,
                                                                       volatile size_t *reached)
{
    for (size_t index = 0; index < PROBES; index++) {
        const struct probe *probe = &probes[index];
        *reached = index;
        if (!(fatal >> probe->call & 1))
            syscall(probe->number, probe->arguments[0], probe->arguments[1], probe->arguments[2],
                    0L, 0L, 0L);
    }
    *reached = PROBES;
    syscall(SYS_exit_group, 0);
}

/* Returns once the child has ended. It has no exit signal, so the program's own waits pass it over.
 * With every signal blocked, a filter's trap kills it, and runs no handler of the program's. */
static long run_child(unsigned fatal, volatile size_t *reached)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    *reached = SIZE_MAX;
    long child = syscall(SYS_clone, (long)CLONE_VFORK, 0L, 0L, 0L, 0L);
    if (!child)
        try_each(fatal, reached);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return child;
}

static void reap(long child)
{
    while (child > 0 && syscall(SYS_wait4, child, NULL, __WCLONE, NULL) < 0 && errno == EINTR)
        continue;
}

static unsigned find_fatal_calls(unsigned fatal)
{
    size_t size = (size_t)getpagesize();
    size_t *reached = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (reached == MAP_FAILED)
        return UNKNOWN;
    long children[PROBES + 1];
    size_t count = 0;
    for (*reached = 0; *reached < PROBES;) {
        children[count++] = run_child(fatal, reached);
        if (*reached != PROBES)
            fatal |= *reached < PROBES ? 1U << probes[*reached].call : UNKNOWN;
    }
    while (count && !(fatal >> CALL_WAIT & 1))
        reap(children[--count]);
    munmap(reached, size);
    return fatal;
}

/* Before Linux 5.9, and without /proc, all that is known is whether there are any. */
static long count_filters(bool is_first_survey)
{
    char status[4096];
    sysfile_text(status, sizeof status, "", "/proc/thread-self/status");
    const char *line = strstr(status, "\nSeccomp_filters:");
    if (!line)
        line = strstr(status, "\nSeccomp:");
    if (line)
        return strtol(strchr(line, ':') + 1, NULL, 10);
    if (is_first_survey && __atomic_load_n(&may_probe, __ATOMIC_RELAXED))
        __atomic_fetch_or(&forbidden, find_fatal_calls(known_fatal_calls()) & ~UNKNOWN,
                          __ATOMIC_RELAXED);
    return sandbox_kills_for(CALL_ASK_FOR_FILTERS) || prctl(PR_GET_SECCOMP) > 0;
}

void sandbox_survey(void)
{
    int saved_errno = errno;
    long probed = __atomic_load_n(&probed_filters, __ATOMIC_ACQUIRE);
    if (probed == UNSURVEYED)
        __atomic_fetch_or(&forbidden, known_fatal_calls(), __ATOMIC_RELAXED);
    long filters = count_filters(probed == UNSURVEYED);
    if (filters && filters > probed) {
        unsigned known = __atomic_load_n(&forbidden, __ATOMIC_RELAXED) & ~UNKNOWN;
        unsigned fatal =
            __atomic_load_n(&may_probe, __ATOMIC_RELAXED) ? find_fatal_calls(known) : UNKNOWN;
        __atomic_fetch_or(&forbidden, fatal, __ATOMIC_RELAXED);
        /* A later survey may have the process or the memory that this one lacked. */
        if (fatal & UNKNOWN)
            filters = 0;
        else
            __atomic_fetch_and(&forbidden, ~UNKNOWN, __ATOMIC_RELAXED);
    }
    if (filters > probed)
        __atomic_store_n(&probed_filters, filters, __ATOMIC_RELEASE);
    errno = saved_errno;
}

bool sandbox_permits(enum optional_call call)
{
    if (__atomic_load_n(&probed_filters, __ATOMIC_ACQUIRE) == UNSURVEYED)
        sandbox_survey();
    return !(__atomic_load_n(&forbidden, __ATOMIC_RELAXED) & (1U << call | UNKNOWN));
}

bool sandbox_kills_for(enum optional_call call)
{
    return __atomic_load_n(&forbidden, __ATOMIC_RELAXED) >> call & 1;
}

void sandbox_stop_probing(void)
{
    __atomic_store_n(&may_probe, false, __ATOMIC_RELAXED);
}

bool sandbox_is_unknown(void)
{
    return __atomic_load_n(&forbidden, __ATOMIC_RELAXED) & UNKNOWN;
}
