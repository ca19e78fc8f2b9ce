/* What a trace callback may count on while it runs on the bridge thread. */
#include "gc/mutator/mutator.h"
#include "tests/gc/fixture.h"

#include <sched.h>

enum {
    SURVIVORS = 8192,
    SMALL = 128
};

static bool is_in_long_call;
static bool may_return;
static size_t nested_calls;
static __thread bool is_tracing;

/* On a huge object it repeats until it is told to stop, so every pause meanwhile interrupts it. */
static void trace(void *object, size_t size, struct ramp_visitor *visitor, void *data)
{
    (void)data;
    bool is_nested = is_tracing;
    __atomic_fetch_add(&nested_calls, is_nested, __ATOMIC_RELAXED);
    is_tracing = true;
    if (size > MEGABYTE && !mutator_running())
        __atomic_store_n(&is_in_long_call, true, __ATOMIC_RELAXED);
    do {
        for (size_t word = 0; word < size / sizeof(void *); word++)
            ramp_visit(visitor, (void **)object + word);
    } while (size > MEGABYTE && !mutator_running() &&
             !__atomic_load_n(&may_return, __ATOMIC_RELAXED));
    is_tracing = is_nested;
}

TEST(an_interrupted_callback_is_not_called_again_on_its_own_thread)
{
    open_heap("roots=precise,nursery=4m,allowance=64m");
    ramp_sized_layout layout =
        sized_layout((struct ramp_layout_spec){.kind = RAMP_TRACED, .trace = trace});
    ramp_handle_new(self, ramp_alloc_sized(self, layout, 2 * MEGABYTE));
    ramp_collect(self, RAMP_MINOR);
    uint64_t ticket = ramp_collect_request(heap);
    while (!__atomic_load_n(&is_in_long_call, __ATOMIC_RELAXED)) {
        ramp_safepoint(self);
        sched_yield();
    }
    static void *survivors[SURVIVORS];
    struct ramp_frame frame;
    ramp_frame_push(self, &frame, survivors, SURVIVORS);
    /* Enough work for a minor to wake sleeping threads, and too little growth for an assist. */
    for (int minor = 0; minor < 8; minor++) {
        for (size_t index = 0; index < SURVIVORS; index++)
            survivors[index] = ramp_alloc_sized(self, layout, SMALL);
        ramp_collect(self, RAMP_MINOR);
    }
    ramp_frame_pop(self, &frame);
    __atomic_store_n(&may_return, true, __ATOMIC_RELAXED);
    ramp_collect_wait(self, ticket);
    ck_assert_uint_eq(nested_calls, 0);
    close_heap();
}
