/* Handing a runtime its dead objects. */
#include "gc/collect/runtime.h"

#include "bridge/scope.h"
#include "sched/clock.h"

#include <string.h>

/* Fewer are still in the cache when allocation comes to them, and best swept then. */
#define BLOCKS_FOR_BRIDGE (8 * MIB / BLOCK_SIZE)
#define TOLERATED_DEBT ((ptrdiff_t)(256 * KIB))
#define FEWEST_BLOCKS_FOR_A_DEBT 32
#define MOST_BLOCKS_FOR_A_DEBT 256

/* Lists a block's dead that are keys, or those that are not, and takes their bits. */
static size_t take_dead(struct runtime_cells *cells, block_index block, bool keyed, void **objects)
{
    const struct cell_class *shared = class_of_block(cells->space, block);
    const struct cell_class class = {.size = shared->size, .reciprocal = shared->reciprocal};
    char *base = space_address(&cells->space->map, block_offset(block));
    uint64_t *dead = &cells->dead[block * BIT_WORDS_PER_BLOCK];
    const uint64_t *keys = &cells->keyed[block * BIT_WORDS_PER_BLOCK];
    void **end = objects;
    for (size_t word = 0; word < BIT_WORDS_PER_BLOCK; word++) {
        uint64_t chosen = dead[word] & (keyed ? UINT64_MAX : ~LOAD(keys[word]));
        dead[word] &= ~chosen;
        for (; chosen; chosen &= chosen - 1) {
            *end = base + cell_in_granule(&class, word * 64 + lowest_bit(chosen));
            __builtin_prefetch(*end++);
        }
    }
    return (size_t)(end - objects);
}

static size_t offset_of(const struct ramp_runtime *runtime, const void *object)
{
    return (uintptr_t)object - runtime->remembered.map.start;
}

/* Leaves in `dead` what only `free` may see, but for the keys. Returns how many it freed. */
static size_t free_anywhere(struct ramp_runtime *runtime, block_index block, struct ramp_dead *dead)
{
    size_t count = dead->count = take_dead(&runtime->cells, block, false, dead->objects);
    if (count && runtime->config.free_anywhere)
        runtime->config.free_anywhere(dead, runtime->config.data);
    return count - dead->count;
}

static void sweep_block(struct ramp_runtime *runtime, block_index block, enum sweep_result result)
{
    struct ramp_dead dead = {.objects = runtime->dead};
    free_anywhere(runtime, block, &dead);
    size_t first_key = dead.count;
    size_t count = dead.count += take_dead(&runtime->cells, block, true, dead.objects + dead.count);
    if (count && runtime->config.free) {
        runtime_stop(runtime);
        runtime->config.free(&dead, runtime->config.data);
    }
    for (size_t index = first_key; index < count; index++)
        weak_tables_forget(&runtime->weak_tables, offset_of(runtime, runtime->dead[index]));
    runtime_blocks_end_claim(&runtime->cells, block, result);
    runtime_pace_note_external(&runtime->pace, 0, dead.external_bytes);
    runtime->sweep_debt -= (ptrdiff_t)dead.external_bytes;
}

block_index runtime_sweep_anywhere(struct ramp_runtime *runtime, block_index above)
{
    struct runtime_cells *cells = &runtime->cells;
    block_index block = runtime_blocks_claim(cells, above);
    if (!block)
        return 0;
    void *objects[GRANULES_PER_BLOCK];
    struct ramp_dead dead = {.objects = objects};
    size_t freed = free_anywhere(runtime, block, &dead);
    for (size_t index = 0; index < dead.count; index++)
        cells->dead[word_at(offset_of(runtime, objects[index]))] |=
            bit_at(offset_of(runtime, objects[index]));
    __atomic_fetch_add(&runtime->objects_freed_by_bridge, freed, __ATOMIC_RELAXED);
    ramp_runtime_declare_dead(runtime, dead.external_bytes);
    size_t first = block * GRANULES_PER_BLOCK;
    size_t end = first + GRANULES_PER_BLOCK;
    runtime_blocks_end_claim(
        cells, block, bitmap_find(cells->dead, first, end, true) < end ? SWEPT_IN_PART : SWEPT);
    return block;
}

void runtime_start_sweep(struct ramp_runtime *runtime)
{
    runtime->blocks_to_sweep = LOAD(runtime->cells.backlog);
    runtime->sweep_debt = 0;
    if (!runtime->config.free_anywhere || runtime->blocks_to_sweep < BLOCKS_FOR_BRIDGE ||
        runtime->collector->world->cores < 2)
        return;
    STORE(runtime->bridge_sweeps, true);
    runtime_call_bridge(runtime);
}

/* What the heap will grow back into is kept, since a page that is given back costs a fault. */
void runtime_end_sweep(struct ramp_runtime *runtime)
{
    struct runtime_pace *pace = &runtime->pace;
    STORE(runtime->bridge_sweeps, false);
    runtime_take_in_external(runtime);
    if (runtime->cycle.identity.kind != RAMP_MINOR) {
        runtime_pace_note_major_swept(pace, runtime->cycle.major.was_paced);
        marker_trim(runtime->collector->marker, block_at(runtime->cells.space->map.size));
        bool wants_it_small = runtime->marker.pins && !runtime->cycle.major.was_paced;
        shrink_after_major(runtime->collector, wants_it_small ? 0 : pace->headroom / 2 * 3);
    }
    runtime->status.state = RAMP_STATE_AT_REST;
    runtime_tell(runtime, RAMP_EVENT_SWEPT);
}

/* A sweep inside a cycle's pause is that cycle's. Any other is an assist. */
static void count_time(struct ramp_runtime *runtime, uint64_t start)
{
    struct collector *collector = runtime->collector;
    uint64_t ns = clock_now_ns() - start;
    runtime->status.sweeping_ns += ns;
    if (!(runtime->status.flags & RAMP_COLLECT_LAZY_SWEEP))
        return;
    lock_acquire(&collector->lock);
    histogram_add(&collector->stats.assists, ns);
    collector->stats.phase_ns[RAMP_PHASE_SWEEP] += ns;
    lock_release(&collector->lock);
}

void runtime_sweep_for_allocator(struct ramp_runtime *runtime, block_index block)
{
    uint64_t start = runtime_note_work(runtime);
    sweep_block(runtime, block, SWEPT_FOR_ALLOCATOR);
    count_time(runtime, start);
}

static bool sweep_next(struct ramp_runtime *runtime)
{
    block_index block = runtime_blocks_claim(&runtime->cells, UINT32_MAX);
    if (block)
        sweep_block(runtime, block, SWEPT);
    return block;
}

/* Dead buffers go at least as fast as new ones come, or the two would add up. */
void runtime_sweep_some(struct ramp_runtime *runtime)
{
    size_t left = LOAD(runtime->cells.backlog);
    size_t least = runtime_pace_sweep(&runtime->pace, left, runtime->blocks_to_sweep);
    if (left && (least || runtime->sweep_debt > TOLERATED_DEBT)) {
        uint64_t start = runtime_note_work(runtime);
        size_t debt = runtime->sweep_debt > 0 ? (size_t)runtime->sweep_debt : 0;
        size_t most =
            clamp_size(debt / BLOCK_SIZE, FEWEST_BLOCKS_FOR_A_DEBT, MOST_BLOCKS_FOR_A_DEBT);
        for (size_t swept = 0;
             (swept < least || (swept < most && runtime->sweep_debt > 0)) && sweep_next(runtime);)
            swept++;
        count_time(runtime, start);
    }
    if (!LOAD_ACQUIRE(runtime->cells.backlog))
        runtime_end_sweep(runtime);
}

void runtime_sweep_all(struct ramp_runtime *runtime)
{
    uint64_t start = runtime_note_work(runtime);
    boost_scope_enter(runtime->collector->bridge);
    for (unsigned spins = 0; LOAD_ACQUIRE(runtime->cells.backlog); boost_scope_poll())
        if (!sweep_next(runtime))
            spin_or_yield(&spins);
    boost_scope_leave();
    count_time(runtime, start);
}
