/*
 * The slow half of allocation.
 *
 * A layout's own bump pointer stays empty until the layout is *busy* in that thread. Until then
 * each allocation comes here, and takes a cell from the thread's bump pointer for a shared class.
 */
#include "gc/mutator/runs.h"
#include "gc/os/forks.h"
#include "gc/os/sanitizer.h"
#include "gc/space/cells.h"
#include "gc/space/spans.h"

#include <errno.h>
#include <string.h>

/* Zeroing more than this would hold up another thread's pause. */
#define LONGEST_RUNNING_ZERO (256 * KIB)

/* A layout is busy while it has one part in BUSY_SHARE of what the thread allocates. */
#define BUSY_SHARE 64
#define SAMPLING_PERIOD (2 * MIB)

/* An own bump's `reserved` is the time, by the thread's clock, until which its layout is busy. */
static inline bool is_busy(const struct ramp_mutator *mutator, const struct ramp_bump *own)
{
    return own->limit || own->reserved > mutator->allocated;
}

static void stay_busy(const struct ramp_mutator *mutator, struct ramp_bump *own, size_t bytes)
{
    own->reserved = min_size(max_size(own->reserved, mutator->allocated) + bytes * BUSY_SHARE,
                             mutator->allocated + 4 * SAMPLING_PERIOD);
}

/* A class costs a block or two for good, so each further one has to be busier. */
static size_t bytes_to_earn_class(const struct space *space, uint32_t id)
{
    size_t classes =
        LOAD(space->layouts.ids[id].own) ? 0 : LOAD(space->classes.count) - FIRST_OWN_CLASS;
    return min_size(SAMPLING_PERIOD / BUSY_SHARE * (1 + classes / 32), SAMPLING_PERIOD / 2);
}

/* The id that began a shared run stands for all of it. Ids that collide wear each other down. */
static void sample(struct ramp_mutator *mutator, uint32_t id, size_t bytes)
{
    if ((mutator->allocated - bytes) / SAMPLING_PERIOD != mutator->allocated / SAMPLING_PERIOD)
        memset(mutator->samples, 0, sizeof mutator->samples);
    struct sampled_id *entry = &mutator->samples[id * 0x9e3779b1U / (UINT32_MAX / SAMPLED_IDS + 1)];
    if (entry->id != id && entry->bytes > bytes) {
        entry->bytes -= (uint32_t)bytes;
        return;
    }
    *entry = (struct sampled_id){id, (entry->id == id ? entry->bytes : 0) + (uint32_t)bytes};
    if (entry->bytes >= bytes_to_earn_class(mutator->space, id)) {
        entry->bytes = 0;
        if (layouts_earn_class(mutator->space, id))
            stay_busy(mutator, ramp_bump_of(mutator, id), 2 * SAMPLING_PERIOD / BUSY_SHARE);
    }
}

static inline struct ramp_bump *shared_bump(struct ramp_mutator *mutator, uint32_t class)
{
    return &mutator->shared[class - FIRST_SHARED_CLASS];
}

static inline char *pop(struct ramp_bump *bump)
{
    char *object = bump->cursor;
    bump->cursor = object + bump->step;
    return object;
}

/* The fence is as for zeroing: see start_run. */
static inline void *give_layout(const struct space *space, char *object, uint32_t layout)
{
    STORE(space->layout_numbers[((uintptr_t)object - space->map.start) / CARD_SIZE], layout);
    fence_stores();
    return object;
}

/* A shared bump's `reserved` is the next cell's layout number, where those follow one another. */
static inline void *pop_shared(const struct space *space, struct ramp_bump *bump, uint32_t layout)
{
    uint32_t *number = (uint32_t *)bump->reserved;
    if (!number)
        return give_layout(space, pop(bump), layout);
    STORE(*number, layout);
    bump->reserved = (uintptr_t)(number + 1);
    fence_stores();
    return pop(bump);
}

static void *fail(int error)
{
    errno = error;
    return NULL;
}

/* What is to be allocated. `id` is 0 for a sized layout's sizes past the inline ones. */
struct order {
    uint32_t layout;
    uint32_t id;
    uint32_t shared_class;
    size_t size;
};

static void make_sure_of_credit(struct ramp_mutator *mutator, size_t bytes)
{
    if (mutator->credit < bytes)
        mutator_ask(mutator, NEED_CREDIT, bytes);
}

static void spend_credit(struct ramp_mutator *mutator, size_t bytes)
{
    mutator->credit -= bytes;
    mutator->allocated += bytes;
    mutator->recent_bytes += bytes;
}

static void *try_cell(struct ramp_mutator *mutator, const struct order *order, uint32_t class)
{
    bool shared = class == order->shared_class;
    struct ramp_bump *bump =
        shared ? shared_bump(mutator, class) : ramp_bump_of(mutator, order->id);
    if (bump->cursor == bump->limit) {
        make_sure_of_credit(mutator, shared ? size_of_step(size_step(order->size)) : order->size);
        if (!runs_refill(mutator, bump, class))
            return NULL;
        size_t run = (size_t)(bump->limit - bump->cursor);
        if (!shared)
            stay_busy(mutator, bump, run);
        else if (order->id)
            sample(mutator, order->id, run);
    }
    return shared ? pop_shared(mutator->space, bump, order->layout) : pop(bump);
}

static void *try_medium(struct ramp_mutator *mutator, const struct order *order, uint32_t class)
{
    struct space *space = mutator->space;
    size_t size = size_of_step(size_step(order->size));
    make_sure_of_credit(mutator, size);
    lock_acquire(&space->lock);
    size_t cell = spans_take_medium(space, class);
    lock_release(&space->lock);
    if (!cell)
        return NULL;
    spend_credit(mutator, size);
    char *object = space_address(&space->map, cell);
    unpoison(object, size);
    if (!space->layouts.each[order->layout].may_hold_garbage)
        memset(object, 0, size);
    return give_layout(space, object, order->layout);
}

struct extent {
    char *start;
    size_t size;
};

static void *zero_extent(void *argument)
{
    const struct extent *extent = argument;
    return memset(extent->start, 0, extent->size);
}

/* The blocks come back still untagged, so a pause meanwhile passes them over. */
static block_index take_blocks(struct ramp_mutator *mutator, size_t size, bool zeroed)
{
    struct space *space = mutator->space;
    size_t count = blocks_for(size);
    lock_acquire(&space->lock);
    block_index first = space_take_blocks(space, count);
    if (!first && quarantine_make_way(space, count))
        first = space_take_blocks(space, count);
    size_t dirty_end = first;
    for (size_t block = first; zeroed && first && block < first + count;) {
        block = bitmap_find(space->touched, block, first + count, true);
        if (block < first + count)
            dirty_end = block = bitmap_find(space->touched, block, first + count, false);
    }
    lock_release(&space->lock);
    if (!first)
        return 0;
    struct extent dirty = {space_address(&space->map, block_offset(first)),
                           min_size(size, (dirty_end - first) * BLOCK_SIZE)};
    unpoison(dirty.start, size);
    mutator->zeroing_first = first;
    mutator->zeroing_count = (uint32_t)count;
    if (dirty.size > LONGEST_RUNNING_ZERO)
        ramp_run_blocked(mutator, zero_extent, &dirty);
    else
        zero_extent(&dirty);
    mutator->zeroing_count = 0;
    return first;
}

static void *try_large(struct ramp_mutator *mutator, const struct order *order, uint32_t class)
{
    struct space *space = mutator->space;
    size_t size = round_up(order->size, WORD_SIZE);
    size_t cost = round_up(size, BLOCK_SIZE);
    make_sure_of_credit(mutator, cost);
    block_index first =
        take_blocks(mutator, size, !space->layouts.each[order->layout].may_hold_garbage);
    if (!first)
        return NULL;
    if (mutator->credit < cost)
        mutator_ask(mutator, NEED_CHARGE, cost - mutator->credit);
    spend_credit(mutator, cost);
    lock_acquire(&space->lock);
    spans_add_large(space, first, class, size);
    lock_release(&space->lock);
    return give_layout(space, space_address(&space->map, block_offset(first)), order->layout);
}

static void poll(struct ramp_mutator *mutator)
{
    const struct world *world = mutator->world;
    forks_notice();
    ramp_safepoint(mutator);
    if (UNLIKELY(world->stress) && !world_is_held(world) &&
        ++mutator->allocations_since_stress >= world->stress) {
        mutator->allocations_since_stress = 0;
        mutator_ask(mutator, NEED_STRESS_CYCLE, 0);
    }
}

static uint32_t class_for(struct ramp_mutator *mutator, const struct order *order)
{
    /* The id may have been a smaller layout's. */
    bool busy = order->id && order->size <= LARGEST_CELL &&
                is_busy(mutator, ramp_bump_of(mutator, order->id));
    uint32_t own = busy || !order->shared_class ? layouts_earn_class(mutator->space, order->id) : 0;
    return own ? own : order->shared_class;
}

NEVER_INLINE static void *allocate(struct ramp_mutator *mutator, struct order order)
{
    if (!order.layout)
        return fail(EINVAL);
    if (order.size > LOAD(mutator->space->limit_blocks) * BLOCK_SIZE)
        return fail(ENOMEM);
    poll(mutator);
    struct request shortage = {NEED_ROOM, order.size, class_for(mutator, &order), 0};
    if (!shortage.class)
        return fail(ENOMEM);
    void *(*try)(struct ramp_mutator *, const struct order *, uint32_t) =
        order.size <= LARGEST_CELL            ? try_cell
        : size_step(order.size) == LARGE_STEP ? try_large
                                              : try_medium;
    void *object;
    while (!(object = try(mutator, &order, shortage.class)))
        if (!mutator->world->ask(mutator, &shortage))
            return fail(ENOMEM);
    return object;
}

/* `size` is 0 for a layout that has one size. */
ALWAYS_INLINE void *allocate_by_id(struct ramp_mutator *mutator, uint32_t id, size_t size)
{
    const struct space *space = mutator->space;
    if (UNLIKELY(id >= LOAD_ACQUIRE(space->layouts.id_count)))
        return fail(EINVAL);
    const struct layout_id *entry = &space->layouts.ids[id];
    uint32_t layout = LOAD_ACQUIRE(entry->layout);
    if (LIKELY(layout && entry->shared) && !is_busy(mutator, ramp_bump_of(mutator, id))) {
        struct ramp_bump *bump = shared_bump(mutator, entry->shared);
        if (LIKELY(bump->cursor != bump->limit))
            return pop_shared(space, bump, layout);
    }
    size = size ? size : max_size(space->layouts.each[layout].size, GRANULE);
    return allocate(mutator, (struct order){layout, id, layout ? entry->shared : 0, size});
}

void *ramp_alloc_slow(struct ramp_mutator *mutator, ramp_layout layout)
{
    return allocate_by_id(mutator, layout.id, 0);
}

static struct order order_past_inline(const struct space *space, uint32_t id, size_t size)
{
    bool known = id < LOAD_ACQUIRE(space->layouts.id_count);
    uint32_t layout = known ? LOAD_ACQUIRE(space->layouts.ids[id].layout) : 0;
    return (struct order){layout, 0, space->layouts.each[layout].first_shared + size_step(size),
                          size};
}

void *ramp_alloc_sized_slow(struct ramp_mutator *mutator, ramp_sized_layout layout, size_t size)
{
    if (size <= RAMP_INLINE_SIZE) {
        uint32_t step = (uint32_t)(excess(size, 1) / GRANULE);
        return allocate_by_id(mutator, layout.id ? layout.id + step : 0, (step + 1) * GRANULE);
    }
    struct order order = order_past_inline(mutator->space, layout.id, size);
    struct ramp_bump *bump = order.layout ? shared_bump(mutator, order.shared_class) : NULL;
    if (bump && bump->cursor != bump->limit)
        return pop_shared(mutator->space, bump, order.layout);
    return allocate(mutator, order);
}

/* An open block has been swept, so its bits change only in pauses, and so does the credit. */
void *host_alloc_at_hand(struct ramp_mutator *mutator, ramp_sized_layout layout, size_t size)
{
    struct order order = {0};
    if (size > RAMP_INLINE_SIZE)
        order = order_past_inline(mutator->space, layout.id, size);
    struct ramp_bump *bump = order.layout
                                 ? shared_bump(mutator, order.shared_class)
                                 : ramp_bump_of(mutator, layout.id + excess(size, 1) / GRANULE);
    if (bump->cursor == bump->limit &&
        (mutator->credit < bump->step || mutator->world->stress || !runs_continue(mutator, bump)))
        return NULL;
    return order.layout ? pop_shared(mutator->space, bump, order.layout) : pop(bump);
}
