#include "tests/sched/fake_kernel.h"

#include "tests/support/command.h"
#include "tests/support/test.h"

#include <errno.h>
#include <limits.h>
#include <linux/sched.h>
#include <linux/sched/types.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

long __real_syscall(long number, ...);
long __wrap_syscall(long number, ...);

static struct {
    bool started;
    bool is_5_10;
    int refusal;
    int calls;
    int real_time_default;
    bool last_was_default;
    int count;
    int tids[256];
    struct uclamp_state threads[256];
} kernel = {.real_time_default = 1024};

/* A spin lock, because the kernel's struct sched_param clashes with <pthread.h>'s. */
static bool locked;

static struct uclamp_state *lock_thread(int tid)
{
    while (__atomic_exchange_n(&locked, true, __ATOMIC_ACQUIRE))
        usleep(1);
    tid = tid ? tid : gettid();
    int i = 0;
    while (i < kernel.count && kernel.tids[i] != tid)
        i++;
    if (i == kernel.count) {
        ck_assert_int_lt(kernel.count++, COUNT_OF(kernel.tids));
        kernel.tids[i] = tid;
        kernel.threads[i] = (struct uclamp_state){.max = 1024};
    }
    return &kernel.threads[i];
}

static void unlock(void)
{
    __atomic_store_n(&locked, false, __ATOMIC_RELEASE);
}

/* For a caller without privilege. */
static int check_as_5_10(const struct uclamp_state *thread, const struct sched_attr *attributes)
{
    if (!thread->real_time != !attributes->sched_priority)
        return EINVAL;
    if (!thread->real_time && attributes->sched_nice < thread->nice)
        return EPERM;
    bool sets_min = attributes->sched_flags & SCHED_FLAG_UTIL_CLAMP_MIN;
    return sets_min && attributes->sched_util_min > 1024 ? EINVAL : 0;
}

/* The rules of sched_setattr(2) in Linux 6.12. */
static int set_attributes(struct uclamp_state *thread, const struct sched_attr *attributes)
{
    kernel.calls++;
    if (kernel.refusal)
        return kernel.refusal;
    if (attributes->size < SCHED_ATTR_SIZE_VER1)
        return EINVAL;
    int error = kernel.is_5_10 ? check_as_5_10(thread, attributes) : 0;
    if (error)
        return error;
    struct uclamp_state next = *thread;
    int default_min = thread->real_time ? kernel.real_time_default : 0;
    kernel.last_was_default = (int)attributes->sched_util_min == -1;
    if (!(attributes->sched_flags & SCHED_FLAG_KEEP_POLICY))
        next.reset_on_fork = attributes->sched_flags & SCHED_FLAG_RESET_ON_FORK;
    if (!(attributes->sched_flags & SCHED_FLAG_KEEP_PARAMS)) {
        next.nice = attributes->sched_nice;
        if (!(attributes->sched_flags & SCHED_FLAG_KEEP_POLICY))
            next.policy = (int)attributes->sched_policy;
    }
    if (attributes->sched_flags & SCHED_FLAG_UTIL_CLAMP_MIN)
        next.min =
            (int)attributes->sched_util_min == -1 ? default_min : (int)attributes->sched_util_min;
    if (attributes->sched_flags & SCHED_FLAG_UTIL_CLAMP_MAX)
        next.max = (int)attributes->sched_util_max;
    if (next.min > next.max)
        return EINVAL;
    *thread = next;
    return 0;
}

static void get_attributes(const struct uclamp_state *thread, struct sched_attr *attributes)
{
    *attributes = (struct sched_attr){
        .size = sizeof *attributes,
        .sched_policy = thread->policy,
        .sched_flags = thread->reset_on_fork ? SCHED_FLAG_RESET_ON_FORK : 0,
        .sched_nice = thread->nice,
        .sched_priority = thread->real_time,
        .sched_util_min = thread->min,
        .sched_util_max = thread->max,
    };
}

/* Like syscall itself, it reads six arguments however many were passed. */
__attribute__((no_sanitize_address)) long __wrap_syscall(long number, ...)
{
    long arguments[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < COUNT_OF(arguments); i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    /* Under a seccomp filter, as in a container, sched/sandbox.c first tries each with NULL. */
    if ((number != SYS_sched_setattr && number != SYS_sched_getattr) || !arguments[1] ||
        !kernel.started)
        return __real_syscall(number, arguments[0], arguments[1], arguments[2], arguments[3],
                              arguments[4], arguments[5]);

    int error = 0;
    struct uclamp_state *thread = lock_thread((int)arguments[0]);
    if (number == SYS_sched_setattr)
        error = set_attributes(thread, (struct sched_attr *)arguments[1]);
    else
        get_attributes(thread, (struct sched_attr *)arguments[1]);
    unlock();
    errno = error ? error : errno;
    return error ? -1 : 0;
}

void fake_kernel_start(int refusal)
{
    lock_thread(0);
    if (!kernel.started)
        kernel.started = true;
    kernel.refusal = refusal;
    unlock();
}

void fake_kernel_be_5_10(void)
{
    lock_thread(0);
    kernel.is_5_10 = true;
    unlock();
}

struct uclamp_state fake_thread(int tid)
{
    struct uclamp_state state = *lock_thread(tid);
    unlock();
    return state;
}

void fake_thread_set(int tid, struct uclamp_state state)
{
    *lock_thread(tid) = state;
    unlock();
}

int fake_setattr_calls(void)
{
    lock_thread(0);
    int calls = kernel.calls;
    unlock();
    return calls;
}

void fake_real_time_default(int clamp)
{
    lock_thread(0);
    kernel.real_time_default = clamp;
    unlock();
}

bool fake_last_clamp_was_default(void)
{
    lock_thread(0);
    bool was_default = kernel.last_was_default;
    unlock();
    return was_default;
}

const char *fake_root(void)
{
    static const char *root;
    if (!root)
        root = scratch_path("machine");
    return root;
}

void fake_file(const char *text, const char *path, ...)
{
    char whole[PATH_MAX];
    int used = snprintf(whole, sizeof whole, "%s", fake_root());
    va_list arguments;
    va_start(arguments, path);
    vsnprintf(whole + used, sizeof whole - used, path, arguments);
    va_end(arguments);
    for (char *slash = whole + used; slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(whole, 0777);
        *slash = '/';
    }
    FILE *file = fopen(whole, "w");
    ck_assert_ptr_nonnull(file);
    fprintf(file, "%s%s", text, text[0] ? "\n" : "");
    ck_assert_int_eq(fclose(file), 0);
}

void fake_each_cpu(const char *text, const char *file)
{
    for (long cpu = sysconf(_SC_NPROCESSORS_CONF) - 1; cpu >= 0; cpu--)
        fake_file(text, "/sys/devices/system/cpu/cpu%ld/%s", cpu, file);
}

void fake_cpufreq(const char *driver, const char *governor)
{
    fake_each_cpu(driver, "cpufreq/scaling_driver");
    fake_each_cpu(governor, "cpufreq/scaling_governor");
    fake_each_cpu("2400000", "cpufreq/cpuinfo_max_freq");
}
