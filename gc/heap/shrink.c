#include "gc/heap/shrink.h"

#include "gc/heap.h"
#include "gc/heap/release.h"
#include "gc/phases/scavenge.h"
#include "sched/clock.h"

#include <errno.h>
#include <string.h>

#define GROWTH_THAT_WAKES (2 * MIB / BLOCK_SIZE)
/* Less has too little to give back, or to prefault, to be worth a thread. */
#define GROWTH_THAT_STARTS (4 * MIB / BLOCK_SIZE)

_Static_assert(IDLE_NEVER == BRIDGE_NO_TIMEOUT, "the policy's wait is the chore's result");

void shrink_init(struct ramp_heap *heap)
{
    size_t grown = LOAD(heap->space.held_blocks) + GROWTH_THAT_STARTS;
    STORE(heap->shrinker.wake_at_blocks, heap->shrinker.watch_was_lost ? 0 : grown);
    heap->shrinker.idle = idle_new(heap->options.idle_ms * NS_PER_MS);
}

void shrink_tell(struct ramp_heap *heap, enum ramp_notice notice)
{
    STORE(heap->shrinker.ran, true);
    __atomic_fetch_or(&heap->shrinker.notices, 1U << notice, __ATOMIC_RELAXED);
    bridge_poke(heap->bridge);
}

int ramp_heap_notify(struct ramp_heap *heap, enum ramp_notice notice)
{
    if ((unsigned)notice > RAMP_NOTICE_PRESSURE)
        return -EINVAL;
    shrink_tell(heap, notice);
    heap_need_bridge(heap);
    return 0;
}

static void tell_of_pressure(void *heap)
{
    shrink_tell(heap, RAMP_NOTICE_PRESSURE);
}

bool shrink_watch_pressure(struct ramp_heap *heap, struct error_text error)
{
    errno = -pressure_watch_start(&heap->shrinker.watch, "", tell_of_pressure, heap);
    return !errno ||
           error_say(error,
                     "psi=1: cannot watch /proc/pressure/memory: %s; that needs a kernel with PSI "
                     "turned on, and privilege before Linux 6.5",
                     strerror(errno));
}

void shrink_stop_watching(struct shrinker *shrinker)
{
    lock_acquire(&shrinker->watch_lock);
    shrinker->watch_was_lost = false;
    pressure_watch_stop(&shrinker->watch);
    lock_release(&shrinker->watch_lock);
}

static void restore_watch(struct ramp_heap *heap)
{
    lock_acquire(&heap->shrinker.watch_lock);
    if (heap->shrinker.watch_was_lost)
        heap->shrinker.watch_was_lost = !shrink_watch_pressure(heap, (struct error_text){0});
    lock_release(&heap->shrinker.watch_lock);
}

void shrink_forked(struct ramp_heap *heap)
{
    struct shrinker *shrinker = &heap->shrinker;
    releaser_forked(&heap->space);
    pressure_watch_forked(&shrinker->watch);
    shrinker->watch_was_lost = heap->options.psi;
    lock_init(&shrinker->watch_lock);
    shrink_init(heap);
}

void shrink_stop(void *context)
{
    struct ramp_heap *heap = context;
    struct shrinker *shrinker = &heap->shrinker;
    release_await(&heap->space);
    lock_acquire(&shrinker->watch_lock);
    pressure_watch_stop(&shrinker->watch);
    shrinker->watch_was_lost = heap->options.psi;
    /* The next user of a large heap may drop much, and allocate little. */
    size_t held = LOAD(heap->space.held_blocks);
    bool needs_timer = heap->options.idle_ms && !heap->host && held >= IDLE_LARGE_HEAP / BLOCK_SIZE;
    STORE(shrinker->wake_at_blocks,
          heap->options.psi || needs_timer ? 0 : held + GROWTH_THAT_STARTS);
    lock_release(&shrinker->watch_lock);
}

void shrink_note_growth(struct ramp_heap *heap)
{
    if (LIKELY(LOAD(heap->space.held_blocks) < LOAD(heap->shrinker.wake_at_blocks)))
        return;
    STORE(heap->shrinker.wake_at_blocks, SIZE_MAX);
    bridge_poke(heap->bridge);
    heap_need_bridge(heap);
}

void shrink_note_leave(struct ramp_heap *heap)
{
    shrink_note_growth(heap);
    if (LIKELY(LOAD(heap->shrinker.ran)))
        return;
    STORE(heap->shrinker.ran, true);
    if (heap->options.idle_ms && LOAD(heap->space.held_blocks) >= IDLE_LARGE_HEAP / BLOCK_SIZE)
        bridge_poke(heap->bridge);
}

void shrink_after_major(struct ramp_heap *heap, size_t keep)
{
    if (LOAD(heap->space.frontier) >= GROWTH_THAT_STARTS && !heap_need_bridge(heap)) {
        release_here(&heap->space, keep);
        return;
    }
    STORE(heap->shrinker.keep_plus_one, keep + 1);
    bridge_poke(heap->bridge);
}

static struct idle_view look(struct ramp_heap *heap)
{
    struct shrinker *shrinker = &heap->shrinker;
    /* A host's program is collected only inside its own calls. */
    struct idle_view view = {
        .now_ns = clock_now_ns(),
        .notices = __atomic_exchange_n(&shrinker->notices, 0, __ATOMIC_RELAXED),
        .ran = LOAD(shrinker->ran),
        .may_collect = !heap->host,
        .may_compact = heap->options.moving,
        .held_bytes = LOAD(heap->space.held_blocks) * BLOCK_SIZE,
    };
    lock_acquire(&heap->lock);
    view.allocated = heap->stats.allocated_bytes + heap->pacer.young_bytes;
    view.progress = heap->major.finished + LOAD(heap->major.work);
    view.collecting = heap->major.finished < shrinker->ticket && major_is_pending(&heap->major);
    view.old_bytes = heap->pacer.old_bytes + heap->pacer.young_bytes;
    lock_release(&heap->lock);
    return view;
}

/* It is in use only in pauses, and there is none while this thread is inside the world. */
static void trim_scavenge_stack(struct ramp_heap *heap)
{
    world_enter(heap, NULL);
    scavenge_trim(heap);
    world_leave(heap, NULL);
}

static void release_all(struct ramp_heap *heap)
{
    struct space *space = &heap->space;
    lock_acquire(&space->lock);
    space_flush_spares(space);
    space_set_eager(space, false);
    lock_release(&space->lock);
    release_start(space, 0);
    trim_scavenge_stack(heap);
}

static void collect(struct ramp_heap *heap, enum ramp_trigger trigger)
{
    STORE(heap->shrinker.ran, false);
    heap->shrinker.ticket =
        major_request(heap, (struct cycle_identity){.kind = RAMP_MAJOR, .trigger = trigger});
    if (trigger == RAMP_TRIGGER_PRESSURE)
        bridge_urge(heap->bridge);
}

/* Growth has to wake this thread if no timer will soon, or to make the space eager again. */
static void prepare_for_growth(struct ramp_heap *heap, struct idle_decision decision)
{
    struct shrinker *shrinker = &heap->shrinker;
    struct space *space = &heap->space;
    bool untimed = shrinker->idle.period_ns && decision.wait_ns > shrinker->idle.period_ns;
    lock_acquire(&space->lock);
    size_t grown = space->held_blocks + GROWTH_THAT_WAKES;
    if (decision.release) {
        shrinker->eager_at_blocks = grown;
    } else if (space->held_blocks >= shrinker->eager_at_blocks) {
        space_set_eager(space, true);
        shrinker->eager_at_blocks = SIZE_MAX;
    }
    lock_release(&space->lock);
    STORE(shrinker->wake_at_blocks,
          min_size(untimed ? grown : SIZE_MAX, shrinker->eager_at_blocks));
}

uint64_t shrink_chore(struct ramp_heap *heap)
{
    struct shrinker *shrinker = &heap->shrinker;
    if (heap->options.psi)
        restore_watch(heap);
    size_t keep_plus_one = __atomic_exchange_n(&shrinker->keep_plus_one, 0, __ATOMIC_RELAXED);
    struct idle_view view = look(heap);
    struct idle_decision decision = idle_decide(&shrinker->idle, &view);
    if (decision.release)
        release_all(heap);
    else if (keep_plus_one)
        release_start(&heap->space, keep_plus_one - 1);
    prepare_for_growth(heap, decision);
    if (decision.collect)
        collect(heap, decision.trigger);
    /* An idle program runs no slices, so these cycles are this thread's with either carrier. */
    if (heap->options.caller_carries && (decision.collect || view.collecting))
        bridge_request(heap->bridge, RAMP_BACKGROUND);
    return decision.wait_ns;
}
