#include "gc/libgc/cycles.h"

#include "gc/libgc/descriptors.h"
#include "gc/libgc/finalization.h"
#include "gc/libgc/freeing.h"
#include "gc/libgc/pushed.h"
#include "gc/libgc/ranges.h"
#include "gc/libgc/rousing.h"
#include "gc/libgc/stopping.h"
#include "gc/libgc/tuning.h"
#include "gc/libgc/wrappers.h"

int GC_dont_gc;
GC_word GC_gc_no;
int cycles_only_on_request;
unsigned cycles_requests;

static notice_fn *on_start;
static event_fn *on_event;

/* These change only in pauses. */
static bool ends_collection;
static struct cycles_totals before_collection;
static size_t reads_before_verdict;
static size_t largest_heap_size;
/* Some objects with mark procedures live only for finalizers, which may free what those procedures
 * read, or may bring the objects back. Only a full cycle can tell which, and so which to trace. */
static bool has_condemned;

/* Those that the pacer no longer counts as young. Atomic. */
static size_t allocated_before;

static int never_stop(void)
{
    return false;
}

static stop_fn *usual_stop = never_stop;

DEFINE_ACCESSORS(int, disable_automatic_collection, cycles_only_on_request)
DEFINE_ACCESSORS(stop_fn *, stop_func, usual_stop)
DEFINE_ACCESSORS(notice_fn *, start_callback, on_start)
DEFINE_ACCESSORS(event_fn *, on_collection_event, on_event)
DEFINE_SETTING(resize_fn *, on_heap_resize, NULL)

static size_t allocated_by_heap(void)
{
    return LOAD(allocated_before) + host_sizes(the_heap).young;
}

static void announce(GC_EventType event)
{
    event_fn *notify = LOAD(on_event);
    if (notify)
        notify(event);
}

/* Once the pause has left no young bytes. */
static void count_collection(void)
{
    struct cycles_totals totals = cycles_totals();
    STORE(before_collection.allocated, totals.allocated);
    STORE(before_collection.freed, totals.freed);
    STORE(before_collection.reclaimed, totals.reclaimed);
    STORE(GC_gc_no, GC_gc_no + 1);
    ends_collection = false;
}

static void run_with_threads_stopped(void *argument)
{
    const struct pause *pause = argument;
    announce(GC_EVENT_PRE_STOP_WORLD);
    stopping_stop_others();
    announce(GC_EVENT_POST_STOP_WORLD);
    freeing_drop_lists();
    pushed_begin();
    announce(GC_EVENT_MARK_START);
    pushed_ask_program();
    size_t allocated_at_pause = allocated_by_heap();
    host_run_pause(pause);
    STORE(allocated_before, allocated_at_pause - host_sizes(the_heap).young);
    if (ends_collection)
        count_collection();
    announce(GC_EVENT_MARK_END);
    announce(GC_EVENT_PRE_START_WORLD);
    stopping_resume_others();
    announce(GC_EVENT_POST_START_WORLD);
}

static void announce_heap_size(void)
{
    resize_fn *notify = GC_get_on_heap_resize();
    size_t size = notify ? GC_get_heap_size() : 0;
    if (size > largest_heap_size)
        notify(largest_heap_size = size);
}

static void run_as_collection(const struct pause *pause)
{
    local.is_in_pause = true;
    tuning_apply();
    announce(GC_EVENT_START);
    notice_fn *notify = LOAD(on_start);
    if (notify)
        notify();
    ranges_with_libraries_fixed(run_with_threads_stopped, (void *)pause);
    announce(GC_EVENT_RECLAIM_START);
    finalization_announce();
    host_weak_trim(the_heap);
    announce(GC_EVENT_RECLAIM_END);
    announce(GC_EVENT_END);
    announce_heap_size();
    local.is_in_pause = false;
}

static bool run_pause(const struct pause *pause)
{
    layer_lock();
    stopping_await_exits();
    bool runs = !GC_is_disabled();
    if (runs)
        run_as_collection(pause);
    layer_unlock();
    return runs;
}

static size_t visit_roots(struct ramp_visitor *visitor, enum root_scope scope, size_t *counts)
{
    ranges_scanned_bytes = 0;
    /* First, since what the rest mark or promote is traced anyway. */
    size_t retraced = has_condemned ? 0 : host_visit_untracked(the_heap, visitor, scope);
    ranges_visit(visitor, scope);
    pushed_visit(visitor);
    counts[ROOT_CALLBACK] += host_take_found(visitor);
    for (const struct thread *thread = all_threads; thread; thread = thread->next)
        stacks_visit(&thread->stack, visitor);
    wrappers_visit(visitor);
    counts[ROOT_STACK] += host_take_found(visitor);
    host_visit_held(the_heap, visitor, scope);
    counts[ROOT_HANDLE] += host_take_found(visitor);
    return retraced + ranges_scanned_bytes;
}

/* An object whose finalizer is due or running looks as alive as any other. */
static void before_verdict(void)
{
    bool unsure = finalization_is_running() || host_weak_counts(the_heap).due;
    reads_before_verdict = unsure ? 0 : descriptors_outside_reads;
}

/* Programs go by GC_gc_no to know when to look for cleared links. */
static void after_verdict(const struct host_verdict *verdict)
{
    finalization_note_verdict(verdict);
    if (verdict->is_major)
        STORE(has_condemned, descriptors_outside_reads != reads_before_verdict);
    ends_collection |= verdict->is_major || verdict->finalizers_queued || verdict->links_cleared;
}

static bool needs_full_cycle(void)
{
    return LOAD(has_condemned);
}

const struct host cycles_host = {
    .run_pause = run_pause,
    .visit_roots = visit_roots,
    .before_verdict = before_verdict,
    .after_verdict = after_verdict,
    .is_held = cycles_are_held,
    .needs_full_cycle = needs_full_cycle,
    .is_asleep = rousing_is_possible,
    .rouse = rousing_send,
    .lock_for_fork = layer_lock,
};

void cycles_forked(void)
{
    cycles_requests = 0;
}

void cycles_note_young_freed(size_t bytes)
{
    __atomic_fetch_add(&allocated_before, bytes, __ATOMIC_RELAXED);
}

static size_t growth(size_t before, size_t now)
{
    return now - min_size(before, now);
}

struct cycles_totals cycles_totals(void)
{
    if (!the_heap)
        return (struct cycles_totals){0};
    return (struct cycles_totals){allocated_by_heap() + freeing_reused_bytes(),
                                  freeing_total_bytes(),
                                  growth(host_sizes(the_heap).old, LOAD(allocated_before))};
}

struct cycles_totals cycles_totals_since_collection(void)
{
    struct cycles_totals now = cycles_totals();
    return (struct cycles_totals){growth(LOAD(before_collection.allocated), now.allocated),
                                  growth(LOAD(before_collection.freed), now.freed),
                                  growth(LOAD(before_collection.reclaimed), now.reclaimed)};
}

static void collect(struct ramp_mutator *mutator, void *unused)
{
    (void)unused;
    __atomic_fetch_add(&cycles_requests, 1, __ATOMIC_RELAXED);
    ramp_collect(mutator, RAMP_STW_FULL);
    __atomic_fetch_sub(&cycles_requests, 1, __ATOMIC_RELAXED);
}

void cycles_collect(void)
{
    GC_clear_stack(NULL);
    threads_call_in_heap(collect, NULL);
}

/* The collection is one pause, so the only time to ask is before it. */
int GC_try_to_collect(stop_fn *should_stop)
{
    GC_word before = GC_get_gc_no();
    if (GC_is_disabled() || should_stop())
        return false;
    cycles_collect();
    finalization_run_or_notify();
    return GC_get_gc_no() != before;
}

void GC_gcollect(void)
{
    GC_try_to_collect(GC_get_stop_func());
}

/* A heap with no bridge thread has next to nothing to give back. */
void GC_gcollect_and_unmap(void)
{
    if (GC_try_to_collect(never_stop))
        host_give_back(the_heap);
}

static void run_slice(struct ramp_mutator *mutator, void *pending)
{
    *(bool *)pending = ramp_collect_slice(mutator, RAMP_UNLIMITED, MIB);
}

int GC_collect_a_little(void)
{
    bool pending = false;
    if (!cycles_are_held())
        threads_call_in_heap(run_slice, &pending);
    finalization_run_or_notify();
    return pending;
}

static void request_major(struct ramp_mutator *mutator, void *unused)
{
    (void)mutator, (void)unused;
    ramp_collect_request(the_heap);
}

void GC_start_incremental_collection(void)
{
    if (GC_is_incremental_mode() && !cycles_are_held() && !host_major_is_pending(the_heap))
        threads_call_in_heap(request_major, NULL);
}

/* It always is, where the kernel tracks writes. */
void GC_enable_incremental(void)
{
    GC_init();
}

int GC_is_incremental_mode(void)
{
    return GC_is_init_called() && host_has_tracking(the_heap);
}

/* No page is ever made to fault in a way that the program could see. */
int GC_incremental_protection_needs(void)
{
    return 0;
}

static void change_hold(int change)
{
    layer_lock();
    STORE(GC_dont_gc, GC_dont_gc + change);
    layer_unlock();
}

void GC_disable(void)
{
    change_hold(1);
}

void GC_enable(void)
{
    change_hold(-1);
}

int GC_is_disabled(void)
{
    return LOAD(GC_dont_gc) != 0;
}

GC_word GC_get_gc_no(void)
{
    return LOAD(GC_gc_no);
}
