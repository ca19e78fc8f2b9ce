#include "gc/collect/mark_threads.h"

#include "bridge/scope.h"
#include "gc/collect/collector.h"
#include "gc/os/cores.h"
#include "sched/clock.h"
#include "sched/futex.h"
#include "sched/span.h"
#include "sched/spawn.h"

/* Starting a thread costs about as much as marking 100 KiB. */
#define WORK_A_THREAD (16 * MIB)
/* Beyond this, marking is bound by memory. */
#define MOST_CHOSEN_THREADS 3
/* Waking one for a pause, and sharing with it, is paid for by this much. */
#define WORK_A_HELPER (4 * MIB)
#define STEP_BYTES (128 * KIB)
#define SHORTEST_WAIT_NS (100 * NS_PER_US)
#define LONGEST_WARM_WAIT_NS (2 * SHORTEST_WAIT_NS)
#define LONGEST_WAIT_NS (8 * NS_PER_MS)

static size_t mark_a_step(struct collector *collector)
{
    world_enter(collector->world, NULL);
    size_t work = collector->space->marking
                      ? mark_step(collector->marker, ON_COLLECTOR_THREAD, false, STEP_BYTES)
                      : 0;
    __atomic_fetch_add(&collector->major.work, work, __ATOMIC_RELAXED);
    world_leave(collector->world, NULL);
    return work;
}

/* It gets what the bridge thread has, from the moment that somebody waits for the cycle. */
static void follow_round(struct bridge *bridge, int *clamp)
{
    int wanted = bridge_urgent_clamp(bridge);
    if (wanted <= *clamp)
        return;
    if (!*clamp)
        boost_scope_enter(bridge);
    *clamp = wanted;
    boost_scope_boost_helper();
}

/* A list has nothing to share, so a thread that finds no work asks ever less often. */
static void *serve(void *context)
{
    struct collector *collector = context;
    struct mark_threads *threads = &collector->mark_threads;
    span_begin("gc.mark_thread", collector->id, threads->cycle);
    int clamp = 0;
    for (uint64_t wait_ns = SHORTEST_WAIT_NS; !LOAD(threads->dismissed);) {
        follow_round(collector->bridge, &clamp);
        if (mark_a_step(collector)) {
            /* The clock fell while it slept. */
            if (clamp && wait_ns > LONGEST_WARM_WAIT_NS)
                boost_scope_boost_helper();
            wait_ns = SHORTEST_WAIT_NS;
        } else {
            futex_wait_for(&threads->dismissed, 0, wait_ns);
            wait_ns = min_size(2 * wait_ns, LONGEST_WAIT_NS);
        }
    }
    if (clamp)
        boosted_span_end("gc.mark_thread", collector->id, threads->cycle);
    else
        span_end("gc.mark_thread", collector->id, threads->cycle);
    return NULL;
}

static size_t asked_count(const struct collector *collector)
{
    size_t markers = LOAD(collector->hosting.markers);
    return collector->options->mark_threads == MARK_THREADS_AUTO && markers
               ? min_size(markers - 1, MOST_MARK_THREADS)
               : collector->options->mark_threads;
}

/* A mutator that waits for this cycle leaves its core free. Any other may want one at any time.
 * Past a cgroup's quota, the mutators would be throttled for what the markers use. */
static size_t chosen_count(struct collector *collector)
{
    if (asked_count(collector) != MARK_THREADS_AUTO)
        return asked_count(collector);
    lock_acquire(&collector->lock);
    size_t wanted = collector->pacer.plan.expected_work / WORK_A_THREAD;
    size_t busy = 1 + LOAD(collector->world->mutator_count);
    busy -= min_size(collector->major.waiters, busy - 1);
    lock_release(&collector->lock);
    size_t spare = wanted < 2 ? 0 : excess(cores_usable(collector->cgroup_cores), busy);
    return min_size(min_size(excess(wanted, 1), spare), MOST_CHOSEN_THREADS);
}

void *mark_threads_start(void *context)
{
    struct collector *collector = context;
    struct mark_threads *threads = &collector->mark_threads;
    threads->started = true;
    threads->cycle = collector->major.cycle.number;
    STORE(threads->dismissed, 0);
    struct thread_spec spec = {"rampgc-mark", serve, collector, false};
    for (size_t size = chosen_count(collector);
         threads->count < size && spawn_thread(&threads->threads[threads->count], spec) == 0;)
        threads->count++;
    collector->major.cycle.mark_threads = threads->count;
    return NULL;
}

void mark_threads_dismiss(struct collector *collector)
{
    struct mark_threads *threads = &collector->mark_threads;
    if (threads->count && !__atomic_exchange_n(&threads->dismissed, 1, __ATOMIC_RELAXED))
        futex_wake_all(&threads->dismissed);
}

void mark_threads_stop(struct collector *collector)
{
    struct mark_threads *threads = &collector->mark_threads;
    mark_threads_dismiss(collector);
    while (threads->count)
        spawn_join(threads->threads[--threads->count]);
    threads->started = false;
}

unsigned mark_threads_call_to_pause(struct collector *collector)
{
    if (!mark_wants_help(collector->marker))
        return 0;
    struct world *world = collector->world;
    lock_acquire(&collector->lock);
    size_t worth = pacer_major_cost(&collector->pacer) / WORK_A_HELPER;
    lock_release(&collector->lock);
    size_t at_hand = world_idle_threads(world, true);
    size_t wanted = asked_count(collector);
    if (wanted == MARK_THREADS_AUTO)
        wanted =
            max_size(min_size(min_size(worth, world->cores - 1), MOST_CHOSEN_THREADS), at_hand);
    else if (collector->options->mark_threads != MARK_THREADS_AUTO)
        wanted = max_size(wanted, at_hand);
    if (wanted <= at_hand || !worth || !bridge_is_running(collector->bridge))
        return (unsigned)min_size(wanted, at_hand);
    STORE(collector->mark_threads.called, (unsigned)(wanted - at_hand));
    bridge_poke(collector->bridge);
    return (unsigned)wanted;
}

/* A thread that waits for a pause is offered its work. */
static void *help_in_pause(void *context)
{
    struct collector *collector = context;
    uint64_t cycle = LOAD(collector->world->cycle);
    boosted_span_begin(collector->bridge, "gc.mark_thread", collector->id, cycle);
    boost_scope_boost_helper();
    world_enter(collector->world, NULL);
    world_leave(collector->world, NULL);
    boosted_span_end("gc.mark_thread", collector->id, cycle);
    return NULL;
}

/* A stopped thread may hold a lock that starting one needs. The pause doesn't wait for that. */
void mark_threads_answer_call(struct collector *collector)
{
    unsigned called = __atomic_exchange_n(&collector->mark_threads.called, 0, __ATOMIC_RELAXED);
    if (!called || !LOAD(collector->world->stopping))
        return;
    pthread_t threads[MOST_MARK_THREADS];
    struct thread_spec spec = {"rampgc-mark", help_in_pause, collector, false};
    unsigned started = 0;
    while (started + 1 < called && spawn_thread(&threads[started], spec) == 0)
        started++;
    help_in_pause(collector);
    while (started)
        spawn_join(threads[--started]);
}
