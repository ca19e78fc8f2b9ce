#include "gc/libgc/stacks.h"

#include "gc/libgc/ranges.h"
#include "gc/libgc/threads.h"
#include "sched/sandbox.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define CLEARED_STACK (2 * KIB)
#define USUAL_STACK_LIMIT (8 * MIB)

char *GC_stackbottom;

int stacks_init(struct thread_stack *stack)
{
    struct host_stack found;
    int error = host_own_stack(&found);
    *stack = (struct thread_stack){
        .low = found.low, .high = found.high, .top = found.high, .grows = found.grows};
    return error;
}

static uintptr_t page_of(uintptr_t address)
{
    return address - address % (size_t)getpagesize();
}

static bool is_mapped(uintptr_t from, uintptr_t to)
{
    return host_is_mapped(page_of(from), to - page_of(from));
}

bool stacks_is_own(const struct thread_stack *stack, uintptr_t address)
{
    uintptr_t low = LOAD(stack->low);
    return address - low <= stack->high - low;
}

static uintptr_t given_bottom(const struct thread_stack *stack)
{
    return stack->follows_variable ? (uintptr_t)LOAD(GC_stackbottom) : LOAD(stack->given_bottom);
}

static bool is_under_given(const struct thread_stack *stack, uintptr_t top, uintptr_t bottom)
{
    return bottom > top && !stacks_is_own(stack, bottom);
}

void stacks_fix_bottom(struct thread_stack *stack)
{
    stack->bottom = given_bottom(stack);
}

void stacks_publish(struct thread_stack *stack, uintptr_t top)
{
    stack->top = top;
    stack->alternate_high = 0;
    if (LIKELY(stacks_is_own(stack, top)))
        return;
    int error = errno;
    stack_t alternate;
    bool is_explained = is_under_given(stack, top, given_bottom(stack));
    /* Under a filter that was not probed, ask where objects could be lost for not knowing. */
    bool asks =
        is_explained ? sandbox_permits(CALL_SIGALTSTACK) : !sandbox_kills_for(CALL_SIGALTSTACK);
    if (asks && sigaltstack(NULL, &alternate) == 0 && (alternate.ss_flags & SS_ONSTACK))
        stack->alternate_high = (uintptr_t)alternate.ss_sp + alternate.ss_size;
    /* The first thread's stack goes further than it did, if its limit is large. */
    else if (top < stack->low && stack->grows && !is_explained && is_mapped(top, stack->high))
        STORE(stack->low, page_of(top));
    errno = error;
}

__attribute__((noinline, no_sanitize("address"))) void
stacks_keep_registers(struct thread_stack *stack)
{
    const volatile uintptr_t *frame = __builtin_frame_address(0);
    for (size_t index = 0; index < SPILLED_WORDS; index++)
        stack->registers[index] = frame[index];
    stack->has_registers = true;
}

/* The first thread's stack is mapped only as far as it has grown, which under a large limit may be
 * further than was ever published. */
static uintptr_t lowest_mapped(const struct thread_stack *stack)
{
    struct rlimit limit;
    bool may_be_deeper =
        stack->grows && getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur > USUAL_STACK_LIMIT;
    uintptr_t absent = may_be_deeper ? 0 : page_of(stack->low - 1);
    uintptr_t present = page_of(stack->high - 1);
    while (present - absent > (size_t)getpagesize()) {
        uintptr_t middle = page_of(absent + (present - absent) / 2);
        *(is_mapped(middle, stack->high) ? &present : &absent) = middle;
    }
    return present;
}

void stacks_visit(const struct thread_stack *stack, struct ramp_visitor *visitor)
{
    if (stack->has_registers)
        ranges_scan(visitor, (uintptr_t)stack->registers,
                    (uintptr_t)(stack->registers + SPILLED_WORDS));
    if (stacks_is_own(stack, stack->top) && !stack->alternate_high) {
        ranges_scan(visitor, stack->top, stack->high);
        return;
    }
    if (!stack->alternate_high && is_under_given(stack, stack->top, stack->bottom)) {
        ranges_scan(visitor, stack->top, stack->bottom);
        return;
    }
    /* It left its own stack at an unknown depth. A coroutine's stack, and so the registers, are
     * seen only if they are in the heap or the program has made them a root. */
    ranges_scan(visitor, lowest_mapped(stack), stack->high);
    ranges_scan(visitor, stack->top, stack->alternate_high);
    ranges_scan(visitor, (uintptr_t)&stack->top, (uintptr_t)(&stack->top + 1));
}

int GC_get_stack_base(struct GC_stack_base *base)
{
    struct thread_stack stack;
    if (local.thread)
        stack = local.thread->stack;
    else if (stacks_init(&stack) != 0)
        return GC_UNIMPLEMENTED;
    base->mem_base = (void *)stack.high;
    return GC_SUCCESS;
}

__attribute__((noinline)) void *
GC_call_with_stack_base(void *(*function)(struct GC_stack_base *base, void *data), void *data)
{
    struct GC_stack_base base = {__builtin_frame_address(0)};
    void *volatile result = function(&base, data);
    return result;
}

void *GC_get_my_stackbottom(struct GC_stack_base *base)
{
    struct thread *thread = threads_self();
    uintptr_t given = given_bottom(&thread->stack);
    base->mem_base = (void *)(given ? given : thread->stack.high);
    return thread;
}

void GC_set_stackbottom(void *thread, const struct GC_stack_base *base)
{
    if (!GC_is_init_called()) {
        GC_stackbottom = base->mem_base;
        return;
    }
    struct thread *chosen = thread ? thread : threads_self();
    if (chosen->stack.follows_variable)
        STORE(GC_stackbottom, base->mem_base);
    else
        STORE(chosen->stack.given_bottom, (uintptr_t)base->mem_base);
}

/* A thread finds its signal stack by itself. */
void GC_register_altstack(void *stack, GC_word size, void *alternate, GC_word alternate_size)
{
    (void)stack, (void)size, (void)alternate, (void)alternate_size;
}

void *GC_clear_stack(void *result)
{
    char below[CLEARED_STACK];
    wipe(below, sizeof below);
    return result;
}
