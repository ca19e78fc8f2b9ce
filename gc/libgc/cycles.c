#include "gc/libgc/cycles.h"

#include "gc/libgc/descriptors.h"
#include "gc/libgc/finalization.h"
#include "gc/libgc/freeing.h"
#include "gc/libgc/lasting.h"
#include "gc/libgc/links.h"
#include "gc/libgc/pushed.h"
#include "gc/libgc/ranges.h"
#include "gc/libgc/stopping.h"
#include "gc/libgc/survival.h"
#include "gc/libgc/wrappers.h"

/* Each new finalizer may hold a descriptor, and a process has about a thousand. */
#define MANY_NEW_FINALIZERS 256
#define LEAST_BYTES_FOR_NEW_FINALIZERS MIB
#define LEAST_BYTES_FOR_WEAK_TABLES (8 * MIB)
#define BYTES_FOR_WEAK_TABLES_PER_LIVE 8
#define LEAST_BYTES_FOR_COUNTERS (64 * MIB)
#define BYTES_FOR_COUNTERS_PER_LIVE 128

int GC_dont_gc;
GC_word GC_gc_no;

static FAST_TLS bool in_pause;
static int only_on_request;
static unsigned requests; /* threads that are in GC_gcollect */
static notice_fn *on_start;
static event_fn *on_event;

/* These change only in pauses. */
static size_t newly_due;
static size_t allocated_at_pause;
static struct cycles_totals before_major;
static size_t finalizers_after_major;
static size_t live_after_major;
static size_t root_bytes;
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

DEFINE_ACCESSORS(int, disable_automatic_collection, only_on_request)
DEFINE_ACCESSORS(stop_fn *, stop_func, usual_stop)
DEFINE_ACCESSORS(notice_fn *, start_callback, on_start)
DEFINE_ACCESSORS(event_fn *, on_collection_event, on_event)
DEFINE_SETTING(resize_fn *, on_heap_resize, NULL)

static size_t allocated_by_heap(void)
{
    return LOAD(allocated_before) + LOAD(the_collector->pacer.young_bytes);
}

static void announce(GC_EventType event)
{
    event_fn *notify = LOAD(on_event);
    if (notify)
        notify(event);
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
    allocated_at_pause = allocated_by_heap();
    pause->run(pause->collector, pause->argument);
    STORE(allocated_before, allocated_at_pause - the_collector->pacer.young_bytes);
    pushed_forget();
    survival_forget_promoted();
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
    in_pause = true;
    newly_due = 0;
    announce(GC_EVENT_START);
    notice_fn *notify = LOAD(on_start);
    if (notify)
        notify();
    ranges_with_libraries_fixed(run_with_threads_stopped, (void *)pause);
    announce(GC_EVENT_RECLAIM_START);
    finalization_announce(newly_due);
    announce(GC_EVENT_RECLAIM_END);
    announce(GC_EVENT_END);
    announce_heap_size();
    in_pause = false;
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

static void count_found(struct ramp_visitor *visitor, size_t *count)
{
    *count += visitor->found;
    visitor->found = 0;
}

static size_t visit_roots(struct ramp_visitor *visitor, enum root_scope scope, size_t *counts)
{
    ranges_scanned_bytes = 0;
    /* First, since what the rest mark or promote is traced anyway. */
    if (!has_condemned)
        lasting_retrace(visitor, scope);
    ranges_visit(visitor, scope);
    pushed_visit(visitor);
    count_found(visitor, &counts[ROOT_CALLBACK]);
    for (const struct thread *thread = all_threads; thread; thread = thread->next)
        stacks_visit(&thread->stack, visitor);
    wrappers_visit(visitor);
    count_found(visitor, &counts[ROOT_STACK]);
    if (scope == ROOTS_YOUNG)
        root_bytes = ranges_scanned_bytes;
    lasting_visit_held(visitor, scope);
    count_found(visitor, &counts[ROOT_HANDLE]);
    if (scope == ROOTS_YOUNG)
        survival_visit_kept(visitor);
    else
        finalization_visit(visitor);
    count_found(visitor, &counts[ROOT_FINALIZER]);
    return root_bytes;
}

static void finish_marking(struct cycle *cycle)
{
    size_t outside_reads = descriptors_outside_reads;
    finalization_mark_due();
    cycle->weak_cleared += links_clear_short();
    cycle->finalizers_queued += newly_due = finalization_judge();
    cycle->weak_cleared += links_clear_long();
    /* An object whose finalizer is running looks as alive as any other on a stack. */
    STORE(has_condemned,
          descriptors_outside_reads != (finalization_is_running() ? 0 : outside_reads));
    STORE(allocated_before, allocated_at_pause);
    struct cycles_totals totals = cycles_totals();
    STORE(before_major.allocated, totals.allocated);
    STORE(before_major.freed, totals.freed);
    STORE(before_major.reclaimed, totals.reclaimed);
    finalizers_after_major = finalization_count();
    live_after_major = the_collector->marker->marked_bytes + root_bytes;
    STORE(GC_gc_no, GC_gc_no + 1);
}

static bool needs_full_cycle(void)
{
    return LOAD(has_condemned);
}

static bool is_held(void)
{
    return GC_is_disabled() || (LOAD(only_on_request) && !LOAD(requests));
}

const struct host cycles_host = {run_pause, visit_roots,      finish_marking,
                                 is_held,   needs_full_cycle, layer_lock};

void cycles_forked(void)
{
    requests = 0;
}

bool cycles_is_in_pause(void)
{
    return in_pause;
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
    if (!the_collector)
        return (struct cycles_totals){0};
    return (struct cycles_totals){
        allocated_by_heap() + freeing_reused_bytes(), freeing_total_bytes(),
        growth(LOAD(the_collector->pacer.old_bytes), LOAD(allocated_before))};
}

struct cycles_totals cycles_totals_since_major(void)
{
    struct cycles_totals now = cycles_totals();
    return (struct cycles_totals){growth(LOAD(before_major.allocated), now.allocated),
                                  growth(LOAD(before_major.freed), now.freed),
                                  growth(LOAD(before_major.reclaimed), now.reclaimed)};
}

/* With many new finalizers, or no minors, this is as often as libgc collects, and otherwise far
 * less often. But never is too seldom: a program may allocate until GC_gc_no changes. */
static size_t bytes_between_majors(void)
{
    if (needs_full_cycle() || finalization_count() >= finalizers_after_major + MANY_NEW_FINALIZERS)
        return max_size(live_after_major / 2, LEAST_BYTES_FOR_NEW_FINALIZERS);
    if (finalization_count() || links_count())
        return max_size(live_after_major * BYTES_FOR_WEAK_TABLES_PER_LIVE,
                        LEAST_BYTES_FOR_WEAK_TABLES);
    return max_size(live_after_major * BYTES_FOR_COUNTERS_PER_LIVE, LEAST_BYTES_FOR_COUNTERS);
}

void cycles_request_for_weak_tables(struct ramp_mutator *mutator)
{
    size_t allocated = cycles_totals_since_major().allocated;
    size_t due_at = bytes_between_majors();
    if (allocated < due_at || is_held())
        return;
    if (!major_is_pending(&the_collector->major))
        major_request(the_collector, (struct cycle_identity){RAMP_MAJOR, RAMP_TRIGGER_EXTERNAL,
                                                             RAMP_ESCALATION_NONE});
    /* The pacer doesn't see what finalizers hold, so it would let the program outrun the cycle. */
    if (allocated >= due_at + due_at / 2 &&
        finalization_count() >= finalizers_after_major + MANY_NEW_FINALIZERS * 3 / 2)
        ramp_collect_wait(mutator, major_pending_ticket(the_collector));
}

static void collect(struct ramp_mutator *mutator, void *unused)
{
    (void)unused;
    __atomic_fetch_add(&requests, 1, __ATOMIC_RELAXED);
    ramp_collect(mutator, RAMP_STW_FULL);
    __atomic_fetch_sub(&requests, 1, __ATOMIC_RELAXED);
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
        shrink_tell(the_collector, RAMP_NOTICE_BACKGROUND);
}

static void run_slice(struct ramp_mutator *mutator, void *pending)
{
    *(bool *)pending = ramp_collect_slice(mutator, RAMP_UNLIMITED, MIB);
}

int GC_collect_a_little(void)
{
    bool pending = false;
    if (!is_held())
        threads_call_in_heap(run_slice, &pending);
    finalization_run_or_notify();
    return pending;
}

static void request_major(struct ramp_mutator *mutator, void *unused)
{
    (void)mutator, (void)unused;
    ramp_collect_request(the_heap());
}

void GC_start_incremental_collection(void)
{
    if (GC_is_incremental_mode() && !is_held() && !major_is_pending(&the_collector->major))
        threads_call_in_heap(request_major, NULL);
}

/* It always is, where the kernel tracks writes. */
void GC_enable_incremental(void)
{
    GC_init();
}

int GC_is_incremental_mode(void)
{
    return GC_is_init_called() && LOAD(the_space->pages.tracking) == RAMP_TRACKING_KERNEL;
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
