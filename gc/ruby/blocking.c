/* Lets the bridge thread mark while no Ruby thread has the global lock. */
#include "gc/ruby/objspace.h"

/* They change with the global lock, while there is one Ractor. */
static rb_internal_thread_event_hook_t *hook;
static size_t watched_cycle; /* for which the hook was added, or 0 */
static rb_postponed_job_handle_t job = POSTPONED_JOB_HANDLE_INVALID;
static bool may_have_had_hooks_at_fork;
static bool may_change_hooks = true;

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
    else if (has_left_nobody_running() && watched_cycle == rb_gc_impl_gc_count(&objspace))
        ramp_runtime_all_blocked(runtime);
}

static rb_internal_thread_event_hook_t *add_hook(void)
{
    return rb_internal_thread_add_event_hook(
        on_thread_event, RUBY_INTERNAL_THREAD_EVENT_SUSPENDED | RUBY_INTERNAL_THREAD_EVENT_RESUMED,
        NULL);
}

static void remove_hook(void)
{
    if (hook)
        rb_internal_thread_remove_event_hook(hook);
    hook = NULL;
}

static bool may_watch(void)
{
    return job != POSTPONED_JOB_HANDLE_INVALID && may_change_hooks && !rb_gc_multi_ractor_p();
}

/* Ruby runs the newest hook first, and another's may use objects. So ours is added anew for each
 * marking. That is a job, since an allocation may come from inside a hook, where it would deadlock.
 */
static void follow_marking(void *unused)
{
    (void)unused;
    if (!may_watch())
        return;
    remove_hook();
    if (LOAD(objspace.is_marking))
        hook = add_hook();
    watched_cycle = hook ? rb_gc_impl_gc_count(&objspace) : 0;
}

/* If Ruby has no room for the job, marking only goes without this. */
void start_watching(void)
{
    job = rb_postponed_job_preregister(0, follow_marking, NULL);
}

void watch_while_marking(void)
{
    size_t cycle = LOAD(objspace.is_marking) ? rb_gc_impl_gc_count(&objspace) : 0;
    if (may_watch() && cycle != watched_cycle && !objspace.is_shut_down)
        rb_postponed_job_trigger(job);
}

/* Ruby doesn't reset the hooks' lock in a child, and a thread that is running one holds it. Any
 * other thread may be about to take it, for a hook that it saw before that was removed. */
void stop_watching_for_fork(void)
{
    if ((may_have_had_hooks_at_fork = !may_watch() || !rb_thread_alone()))
        return;
    remove_hook();
    hook = add_hook();
    may_have_had_hooks_at_fork = cruby_has_older_hooks(hook);
    remove_hook();
    watched_cycle = 0;
}

void watching_forked(void)
{
    may_change_hooks &= !may_have_had_hooks_at_fork;
}
