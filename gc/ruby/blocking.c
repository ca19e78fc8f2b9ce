/* Lets the bridge thread mark while no Ruby thread has the global lock. */
#include "gc/ruby/objspace.h"

/* A thread that is about to sleep may think better of it after Ruby has announced that, and run on
 * unannounced. Only one that is entering a blocking call, such as I/O, is sure to announce its
 * return. With several Ractors there are several locks. */
static bool has_left_nobody_running(void)
{
    return ruby_native_thread_p() && !ruby_thread_has_gvl_p() && !rb_gc_multi_ractor_p();
}

static void on_thread_event(rb_event_flag_t event, const rb_internal_thread_event_data_t *thread,
                            void *unused)
{
    (void)thread, (void)unused;
    struct ramp_runtime *runtime = LOAD(objspace.runtime);
    if (!runtime || !LOAD(objspace.is_marking))
        return;
    if (event == RUBY_INTERNAL_THREAD_EVENT_RESUMED)
        ramp_runtime_unblock(runtime);
    else if (has_left_nobody_running())
        ramp_runtime_all_blocked(runtime);
}

/* The hook costs each blocking call a little, so it waits for a cycle that needs several slices. */
void watch_for_blocking(void)
{
    static bool is_watching;
    if (rb_gc_multi_ractor_p() || is_watching)
        return;
    is_watching = true;
    bool was_allowed = is_allowed(RAMP_ALLOW_CYCLES);
    allow(RAMP_ALLOW_CYCLES, false);
    rb_internal_thread_add_event_hook(
        on_thread_event, RUBY_INTERNAL_THREAD_EVENT_SUSPENDED | RUBY_INTERNAL_THREAD_EVENT_RESUMED,
        NULL);
    allow(RAMP_ALLOW_CYCLES, was_allowed);
}
