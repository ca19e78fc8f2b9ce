#include "gc/threads/stack.h"

#include "gc/heap/mapped.h"
#include "gc/heap/scan.h"
#include "gc/observe/fault.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* With no limit on it, the C library takes the main stack to reach down to the next mapping. */
#define TRUSTED_MAIN_STACK (8 * MIB)

/* With detect_stack_use_after_return, AddressSanitizer moves locals into frames of its own. */
__attribute__((weak, visibility("default"))) void *__asan_get_current_fake_stack(void);
__attribute__((weak, visibility("default"))) void *
__asan_addr_is_in_fake_stack(void *fake_stack, void *address, void **begin, void **end);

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

int stack_init(struct stack *stack)
{
    uintptr_t high = 0;
    size_t size = 0;
    bool grows = syscall(SYS_gettid) == getpid();
    int error = ask_libc(&high, &size);
    if (error && !(grows && error != -ENOMEM && find_main_stack(&high, &size)))
        return error;
    size = grows ? min_size(size, TRUSTED_MAIN_STACK) : size;
    *stack = (struct stack){.bottom = high - size, .low = high, .high = high, .grows = grows};
    return 0;
}

__attribute__((noinline)) static uintptr_t below_caller(void)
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
    return contains(stack, below_caller());
}

__attribute__((noinline)) void *
stack_publish_and_call(struct ramp_mutator *mutator,
                       void *(*function)(struct ramp_mutator *mutator, void *data), void *data)
{
    __builtin_unwind_init();
    uintptr_t low = below_caller();
    if (UNLIKELY(mutator_running() != mutator))
        fault_raise(mutator->heap,
                    "not running: heap %llu: a safepoint of a mutator that is blocked, or is "
                    "another thread's; a blocked one is used through ramp_run_in",
                    (unsigned long long)mutator->heap->id);
    if (UNLIKELY(!contains(&mutator->stack, low)))
        fault_raise(mutator->heap,
                    "unknown stack: heap %llu: a safepoint at %p, outside the stack from %p to %p; "
                    "declare other stacks with ramp_fiber_new, and reach them by ramp_fiber_switch",
                    (unsigned long long)mutator->heap->id, (void *)low,
                    (void *)mutator->stack.bottom, (void *)mutator->stack.high);
    mutator->stack.low = low;
    if (__asan_get_current_fake_stack)
        mutator->stack.asan_fake_stack = __asan_get_current_fake_stack();
    void *result = function(mutator, data);
    /* A tail call would pop the spilled registers. */
    __asm__ volatile("" : : "r"(result) : "memory");
    return result;
}

/* A stack has red zones, and a blocked thread may be filling a buffer on it. Neither holds a root.
 */
__attribute__((no_sanitize("address", "thread"))) static uintptr_t peek(uintptr_t address)
{
    return *(volatile ramp_word *)address;
}

static void visit_word(struct ramp_visitor *visitor, uintptr_t word)
{
    size_t offset = ambiguous_offset(visitor, word);
    if (offset - 1 >= visitor->map.size)
        return;
    visitor->found++;
    /* It may as well point just past the end of the object before. */
    visitor->ambiguous(visitor, offset - 1);
    if (offset < visitor->map.size)
        visitor->ambiguous(visitor, offset);
}

void stack_visit(const struct stack *stack, struct ramp_visitor *visitor)
{
    for (uintptr_t address = stack->low; address < stack->high; address += WORD_SIZE) {
        uintptr_t word = peek(address);
        visit_word(visitor, word);
        void *begin;
        void *end;
        if (stack->asan_fake_stack &&
            __asan_addr_is_in_fake_stack(stack->asan_fake_stack, (void *)word, &begin, &end))
            for (uintptr_t local = (uintptr_t)begin; local < (uintptr_t)end; local += WORD_SIZE)
                visit_word(visitor, peek(local));
    }
}
