#include "tests/guest/calls.h"

#include "tests/support/command.h"
#include "tests/support/test.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)

/* Later calls from one place are taken to be like these. */
#define CALLS_TOLD_APART 16

static struct site {
    const void *place;
    const char *name;
    size_t calls;
    unsigned calls_this_round;
    uint32_t failed;
} sites[1024];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool failing;
static const char *failed;
static const char *refused;
static long blocks_held;
static long pages_held;

static void lock_sites(void)
{
    pthread_mutex_lock(&lock);
}

static void unlock_sites(void)
{
    pthread_mutex_unlock(&lock);
}

int __real_pthread_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

__attribute__((constructor)) static void survive_fork(void)
{
    __real_pthread_atfork(lock_sites, unlock_sites, unlock_sites);
}

static bool fails(const char *name, const void *place, int error)
{
    lock_sites();
    struct site *site = sites;
    while (site->place && site->place != place)
        site++;
    site->place = place;
    site->name = name;
    site->calls++;
    unsigned number = site->calls_this_round++;
    bool is_new = failing && !failed && number < CALLS_TOLD_APART && !(site->failed >> number & 1);
    if (is_new) {
        site->failed |= 1U << number;
        failed = name;
    }
    bool result = is_new || (refused && strcmp(refused, name) == 0);
    unlock_sites();
    if (result)
        errno = error;
    return result;
}

#define FAILS(name, error) fails(#name, __builtin_return_address(0), error)

void calls_fail_the_next_new_one(void)
{
    lock_sites();
    for (struct site *site = sites; site->place; site++)
        site->calls_this_round = 0;
    failing = true;
    failed = NULL;
    unlock_sites();
}

const char *calls_stop_failing(void)
{
    lock_sites();
    failing = false;
    const char *name = failed;
    unlock_sites();
    return name;
}

void calls_refuse(const char *name)
{
    lock_sites();
    refused = name;
    unlock_sites();
}

size_t calls_made(const char *name)
{
    size_t calls = 0;
    lock_sites();
    for (struct site *site = sites; site->place; site++)
        calls += strcmp(site->name, name) == 0 ? site->calls : 0;
    unlock_sites();
    return calls;
}

long calls_blocks_held(void)
{
    return LOAD(blocks_held);
}

static void *count_block(void *block)
{
    __atomic_fetch_add(&blocks_held, block != NULL, __ATOMIC_RELAXED);
    return block;
}

long calls_pages_held(void)
{
    return LOAD(pages_held);
}

static long pages_in(size_t size)
{
    return ((long)size + getpagesize() - 1) / getpagesize();
}

static void *count_pages(void *start, size_t size)
{
    __atomic_fetch_add(&pages_held, start == MAP_FAILED ? 0 : pages_in(size), __ATOMIC_RELAXED);
    return start;
}

#define WRAP_AS(type, name, parameters, failure, error, success) \
    type __real_##name parameters;                               \
    type __wrap_##name parameters                                \
    {                                                            \
        return FAILS(name, error) ? (failure) : (success);       \
    }
#define WRAP(type, name, parameters, arguments, failure, error) \
    WRAP_AS(type, name, parameters, failure, error, __real_##name arguments)
#define WRAP_ALLOCATOR(name, parameters, arguments) \
    WRAP_AS(void *, name, parameters, NULL, ENOMEM, count_block(__real_##name arguments))

/* clang-format off */
WRAP_ALLOCATOR(malloc, (size_t size), (size))
WRAP_ALLOCATOR(calloc, (size_t count, size_t size), (count, size))
WRAP_ALLOCATOR(memalign, (size_t alignment, size_t size), (alignment, size))
WRAP_ALLOCATOR(strdup, (const char *text), (text))
WRAP_AS(void *, realloc, (void *old, size_t size), NULL, ENOMEM,
        old ? __real_realloc(old, size) : count_block(__real_realloc(old, size)))
WRAP_AS(void *, mmap, (void *at, size_t size, int access, int flags, int file, off_t offset),
        MAP_FAILED, ENOMEM,
        count_pages(__real_mmap(at, size, access, flags, file, offset), flags & MAP_FIXED ? 0 : size))
WRAP(int, mprotect, (void *at, size_t size, int access), (at, size, access), -1, ENOMEM)
WRAP(int, madvise, (void *at, size_t size, int advice), (at, size, advice), -1, EINVAL)
WRAP(ssize_t, read, (int file, void *to, size_t size), (file, to, size), -1, EIO)
WRAP(ssize_t, pread, (int file, void *to, size_t size, off_t at), (file, to, size, at), -1, EIO)
WRAP(ssize_t, write, (int file, const void *from, size_t size), (file, from, size), -1, EIO)
WRAP(int, fstat, (int file, struct stat *status), (file, status), -1, ENOMEM)
WRAP(int, ftruncate, (int file, off_t size), (file, size), -1, EIO)
WRAP(int, eventfd, (unsigned count, int flags), (count, flags), -1, EMFILE)
WRAP(int, pthread_create,
     (pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument),
     (thread, attributes, run, argument), EAGAIN, errno)
WRAP(int, pthread_attr_init, (pthread_attr_t *attributes), (attributes), ENOMEM, errno)
WRAP(int, pthread_getattr_np, (pthread_t thread, pthread_attr_t *attributes),
     (thread, attributes), ENOMEM, errno)
WRAP(int, pthread_key_create, (pthread_key_t *key, void (*end)(void *)), (key, end), EAGAIN, errno)
WRAP(int, pthread_atfork, (void (*before)(void), void (*in_parent)(void), void (*in_child)(void)),
     (before, in_parent, in_child), ENOMEM, errno)
WRAP(int, sched_getaffinity, (pid_t thread, size_t size, cpu_set_t *cpus), (thread, size, cpus),
     -1, EINVAL)
WRAP(int, sched_setaffinity, (pid_t thread, size_t size, const cpu_set_t *cpus),
     (thread, size, cpus), -1, EPERM)
#if RAMP_URING
WRAP(int, io_uring_queue_init, (unsigned entries, void *ring, unsigned flags),
     (entries, ring, flags), -EPERM, errno)
WRAP(int, io_uring_submit, (void *ring), (ring), -EAGAIN, errno)
WRAP(int, io_uring_submit_and_wait, (void *ring, unsigned count), (ring, count), -EAGAIN, errno)
#endif
/* clang-format on */

void __real_free(void *block);
void __wrap_free(void *block)
{
    __atomic_fetch_sub(&blocks_held, block != NULL, __ATOMIC_RELAXED);
    __real_free(block);
}

int __real_munmap(void *start, size_t size);
int __wrap_munmap(void *start, size_t size)
{
    /* See memory_unmap. */
    if (size % (size_t)getpagesize())
        ck_abort_msg("%zu bytes were unmapped, which are not whole pages", size);
    __atomic_fetch_sub(&pages_held, pages_in(size), __ATOMIC_RELAXED);
    return __real_munmap(start, size);
}

/* It can fail only for a key that has no value in this thread yet. */
int __real_pthread_setspecific(pthread_key_t key, const void *value);
int __wrap_pthread_setspecific(pthread_key_t key, const void *value)
{
    if (value && !pthread_getspecific(key) && FAILS(pthread_setspecific, errno))
        return ENOMEM;
    return __real_pthread_setspecific(key, value);
}

static long get_made_up_policy(int *mode, unsigned long *mask);
static long note_binding(uintptr_t start, size_t size, const unsigned long *mask);

long __real_syscall(long number, ...);
__attribute__((no_sanitize("address"))) long __wrap_syscall(long number, ...)
{
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int index = 0; index < COUNT_OF(words); index++)
        words[index] = va_arg(arguments, long);
    va_end(arguments);
    if (number == SYS_get_mempolicy && (words[0] || words[1]))
        return FAILS(get_mempolicy, EPERM)
                   ? -1
                   : get_made_up_policy((int *)words[0], (unsigned long *)words[1]);
    if (number == SYS_mbind && (words[0] || words[1]))
        return FAILS(mbind, EPERM) ? -1
                                   : note_binding(words[0], words[1], (unsigned long *)words[3]);
    if (number != SYS_futex && number != SYS_gettid && FAILS(syscall, EPERM))
        return -1;
    return __real_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

static const char *machine;

void machine_file(const char *path, const char *text)
{
    const char *root = scratch_path("machine");
    ck_assert_int_eq(
        run_command("f=machine%s; mkdir -p \"${f%%/*}\" && echo '%s' >\"$f\"", path, text).status,
        0);
    STORE(machine, root);
}

int __real_open(const char *path, int flags, mode_t mode);
int __wrap_open(const char *path, int flags, mode_t mode)
{
    if (FAILS(open, EMFILE))
        return -1;
    char moved[PATH_MAX];
    bool made_up =
        LOAD(machine) && (strstr(path, "/sys/") == path || strstr(path, "/proc/pressure/") ||
                          strcmp(path, "/proc/thread-self/cgroup") == 0);
    snprintf(moved, sizeof moved, "%s%s", made_up ? machine : "", path);
    return __real_open(moved, flags, mode);
}

static bool pressure_is_due;

void machine_report_pressure(void)
{
    STORE(pressure_is_due, true);
}

int __real_poll(struct pollfd *watched, nfds_t count, int timeout);
int __wrap_poll(struct pollfd *watched, nfds_t count, int timeout)
{
    if (FAILS(poll, ENOMEM))
        return -1;
    if (watched->events != POLLPRI ||
        !__atomic_exchange_n(&pressure_is_due, false, __ATOMIC_ACQ_REL))
        return __real_poll(watched, count, timeout);
    watched->revents = POLLPRI;
    return 1;
}

static int policy;
/* Its value is a thread's CPU plus one. An emulated __thread would call malloc, which may fail. */
static pthread_key_t cpu_key;

__attribute__((constructor)) static void make_cpu_key(void)
{
    __real_pthread_key_create(&cpu_key, NULL);
}

static int current_cpu(int real_cpu)
{
    intptr_t cpu_plus_one = (intptr_t)pthread_getspecific(cpu_key);
    return cpu_plus_one ? (int)cpu_plus_one - 1 : real_cpu;
}

static struct binding {
    uintptr_t start;
    size_t size;
    int node;
} bindings[4096];
static size_t binding_count;

void machine_with_two_nodes(int memory_policy)
{
    machine_file("/sys/devices/system/node/has_memory", "0,2-3");
    machine_file("/sys/devices/system/node/node0/cpulist", "0");
    machine_file("/sys/devices/system/node/node2/cpulist", "1");
    machine_file("/sys/devices/system/node/node3/cpulist", "");
    policy = memory_policy;
}

void machine_move_to_cpu(int cpu)
{
    __real_pthread_setspecific(cpu_key, (void *)((intptr_t)cpu + 1));
}

WRAP_AS(int, sched_getcpu, (void), -1, ENOSYS, current_cpu(__real_sched_getcpu()))

static long get_made_up_policy(int *mode, unsigned long *mask)
{
    if (mode)
        *mode = policy;
    if (mask)
        *mask = 0xf;
    return 0;
}

static long note_binding(uintptr_t start, size_t size, const unsigned long *mask)
{
    lock_sites();
    bindings[binding_count++ % COUNT_OF(bindings)] =
        (struct binding){start, size, __builtin_ctzl(*mask)};
    unlock_sites();
    return 0;
}

int machine_node_of(const void *address)
{
    int node = -1;
    lock_sites();
    for (size_t index = 0; index < binding_count && index < COUNT_OF(bindings); index++)
        if ((uintptr_t)address - bindings[index].start < bindings[index].size)
            node = bindings[index].node;
    unlock_sites();
    return node;
}
