#include "gc/os/stack.h"

#include "gc/os/mapped.h"
#include "sched/platform.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* With no limit on it, the C library takes the main stack to reach down to the next mapping. */
#define TRUSTED_MAIN_STACK (8 * MIB)

/* With detect_stack_use_after_return, AddressSanitizer moves locals into frames of its own. */
__attribute__((weak, visibility("default"))) void *__asan_get_current_fake_stack(void);

static int ask_libc(uintptr_t *high, size_t *size)
{
    pthread_attr_t attributes;
    int error = pthread_getattr_np(pthread_self(), &attributes);
    if (error)
        return -error;
    void *base;
    error = pthread_attr_getstack(&attributes, &base, size);
    pthread_attr_destroy(&attributes);
    if (!error)
        *high = (uintptr_t)base + *size;
    return -error;
}

/* glibc finds the main stack in /proc, which a sandbox may lack. The kernel puts the bytes of
 * AT_RANDOM on that stack, above every frame. */
static bool find_main_stack(uintptr_t *high, size_t *size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) != 0)
        return false;
    *high = getauxval(AT_RANDOM) / sizeof(void *) * sizeof(void *);
    *size = limit.rlim_cur;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return here < *high && *high - here < *size;
}

/* Bionic takes any thread with the process's ID for the main one, and aborts if it then can't open
 * /proc. But in the child of a fork that may be any thread, whose record lies above its stack. */
static int find_leaders_stack(uintptr_t *high, size_t *size, bool *grows)
{
    if (find_main_stack(high, size))
        return 0;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    uintptr_t record = (uintptr_t)pthread_self();
    struct mapping mapping;
    int error = mapped_around(here, &mapping);
    /* Otherwise it is the main thread, on a stack of the program's making. */
    if (!error && here < record && record < mapping.high) {
        *high = record;
        *size = record - mapping.low;
        *grows = false;
    }
    return error;
}

static int find_stack(uintptr_t *high, size_t *size, bool *grows)
{
    if (ON_ANDROID && *grows)
        return find_leaders_stack(high, size, grows);
    int error = ask_libc(high, size);
    return error && *grows && error != -ENOMEM && find_main_stack(high, size) ? 0 : error;
}

int stack_init(struct stack *stack)
{
    uintptr_t high = 0;
    size_t size = 0;
    bool grows = syscall(SYS_gettid) == getpid();
    int error = find_stack(&high, &size, &grows);
    if (error)
        return error;
    size = grows ? min_size(size, TRUSTED_MAIN_STACK) : size;
    *stack = (struct stack){.bottom = high - size, .low = high, .high = high, .grows = grows};
    return 0;
}

NEVER_INLINE uintptr_t stack_below_caller(void)
{
    return (uintptr_t)__builtin_frame_address(0);
}

/* The kernel keeps a gap below the main stack, so what is mapped without one is that stack. */
static bool has_grown_to(struct stack *stack, uintptr_t address)
{
    int saved_errno = errno;
    uintptr_t page = address - address % (uintptr_t)sysconf(_SC_PAGESIZE);
    struct rlimit limit;
    bool grown = getrlimit(RLIMIT_STACK, &limit) == 0 && stack->high - address <= limit.rlim_cur &&
                 mapped_without_gap(page, stack->high - page);
    if (grown)
        stack->bottom = page;
    errno = saved_errno;
    return grown;
}

static bool contains(struct stack *stack, uintptr_t address)
{
    return address < stack->high &&
           (address >= stack->bottom || (stack->grows && has_grown_to(stack, address)));
}

bool stack_is_current(struct stack *stack)
{
    return contains(stack, stack_below_caller());
}

bool stack_publish(struct stack *stack, uintptr_t low)
{
    if (UNLIKELY(!contains(stack, low)))
        return false;
    stack->low = low;
    if (__asan_get_current_fake_stack)
        stack->asan_fake_stack = __asan_get_current_fake_stack();
    return true;
}

NEVER_INLINE void stack_scrub(void)
{
    char below[2 * KIB];
    wipe(below, sizeof below);
}
