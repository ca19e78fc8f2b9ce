/* A host's hold on the heap as a whole. */
#include "gc/collect/collector.h"

bool host_adopt(struct ramp_heap *heap, const struct host *host)
{
    struct collector *collector = collector_of(heap);
    collector->world->host = host;
    collector->space->layouts.never_share = true;
    collector->hosting.outer_limit = collector->pacer.limit;
    pacer_adopt(&collector->pacer);
    keyed_init(collector->refs);
    return hosting_create_tables(&collector->hosting, collector->space);
}

/* The heap can't be made smaller than it is. */
void host_tune(struct ramp_heap *heap, const struct host_tuning *tuning)
{
    struct collector *collector = collector_of(heap);
    struct space *space = collector->space;
    struct pacer *pacer = &collector->pacer;
    size_t limit = min_size(tuning->limit ? max_size(tuning->limit, MIB) : SIZE_MAX,
                            collector->hosting.outer_limit);
    STORE(collector->hosting.markers, tuning->markers);
    lock_acquire(&collector->lock);
    lock_acquire(&space->lock);
    STORE(space->limit_blocks, max_size(limit / BLOCK_SIZE, space->held_blocks));
    pacer->limit = space->limit_blocks * BLOCK_SIZE;
    lock_release(&space->lock);
    pacer->allowance = min_size(pacer->allowance, limit / 4);
    pacer->least_heap = tuning->least_heap;
    pacer->least_headroom = tuning->least_headroom;
    pacer->headroom_factor = tuning->headroom_factor > 0 ? tuning->headroom_factor : 1;
    lock_release(&collector->lock);
}

bool host_make_executable(struct ramp_heap *heap)
{
    struct space *space = collector_of(heap)->space;
    lock_acquire(&space->lock);
    bool done = commit_set_executable(space);
    lock_release(&space->lock);
    return done;
}

bool host_parse_size(const char *text, size_t *size)
{
    return options_parse_size(text, size);
}

struct host_sizes host_sizes(struct ramp_heap *heap)
{
    const struct collector *collector = collector_of(heap);
    const struct space *space = collector->space;
    const struct pacer *pacer = &collector->pacer;
    struct host_sizes sizes = {
        .start = space->map.start,
        .capacity = space->capacity,
        .reached = block_offset(LOAD(space->frontier)),
        .limit = LOAD(space->limit_blocks) * BLOCK_SIZE,
        .old = LOAD(pacer->old_bytes),
        .young = LOAD(pacer->young_bytes),
    };
    size_t needed = sizes.old + max_size(pacer_nursery(pacer), sizes.young);
    size_t blocks =
        max_size(LOAD(space->held_blocks), blocks_for(max_size(needed, LOAD(pacer->least_heap))));
    sizes.heap = min_size(blocks * BLOCK_SIZE, sizes.limit);
    return sizes;
}

uint64_t host_time_in_majors(struct ramp_heap *heap)
{
    uint64_t ns = 0;
    for (int phase = 0; phase < PHASES; phase++)
        ns += phase == RAMP_PHASE_MINOR ? 0 : LOAD(collector_of(heap)->stats.phase_ns[phase]);
    return ns;
}

bool host_has_tracking(struct ramp_heap *heap)
{
    return LOAD(collector_of(heap)->space->pages.tracking) == RAMP_TRACKING_KERNEL;
}

bool host_major_is_pending(struct ramp_heap *heap)
{
    return major_is_pending(&collector_of(heap)->major);
}

void host_run_pause(const struct pause *pause)
{
    pause->run(pause->collector, pause->argument);
    hosting_forget_recorded(&pause->collector->hosting, pause->collector->space);
}

void host_give_back(struct ramp_heap *heap)
{
    shrink_tell(collector_of(heap), RAMP_NOTICE_IDLE);
}

struct weak_counts hosting_weak_counts(const struct collector *collector)
{
    const struct refs *refs = collector->refs;
    return (struct weak_counts){
        LOAD(refs->keyed.finalizers_added),
        excess(LOAD(refs->keyed.finalizers.count), LOAD(refs->finalizers_due)),
        LOAD(refs->keyed.links.count)};
}
