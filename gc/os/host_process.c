/* What a host may ask about its process. */
#include "gc/include/host.h"
#include "gc/os/forks.h"
#include "gc/os/mapped.h"
#include "gc/os/stack.h"

int host_own_stack(struct host_stack *stack)
{
    struct stack found = {0};
    int error = -stack_init(&found);
    *stack = (struct host_stack){found.bottom, found.high, found.grows};
    return error;
}

bool host_is_mapped(uintptr_t page, size_t size)
{
    return mapped_without_gap(page, size);
}

bool host_missed_a_fork(void)
{
    return !*fork_was_seen;
}

bool host_catch_up_with_fork(void)
{
    return forks_catch_up();
}
