#include "gc/space/release.h"

#include "gc/os/discard.h"
#include "gc/os/memory.h"
#include "gc/space/bitmap.h"
#include "gc/space/placement.h"
#include "sched/spawn.h"

#include <stdlib.h>

/* No run crosses a multiple of this, so that whole pages of the side tables go with long runs. */
#define WINDOW ((size_t)(4 * MIB / BLOCK_SIZE))
#define DISCARDS_PER_RUN 6
#define RUNS_PER_BATCH (LARGEST_DISCARD_BATCH / DISCARDS_PER_RUN)

struct run {
    size_t first;
    size_t end;
    size_t backed;
    const struct discard *pages;
};

/* What is left to look at: the free blocks in [floor, top). `top` is a multiple of WINDOW. */
struct plan {
    size_t floor;
    size_t top;
    size_t seen; /* in the top window, the blocks below this one too */
};

struct releaser {
    /* Under the space's lock. */
    struct plan plan;
    bool working;
    size_t run_count; /* in the kernel's hands */
    pthread_cond_t batch_done;

    /* The bridge thread's. */
    bool joinable;
    pthread_t thread;

    /* The worker's. */
    struct run runs[RUNS_PER_BATCH];
    struct discard discards[LARGEST_DISCARD_BATCH];
    struct discard_ring *ring;
};

/* The whole pages of free blocks around the lowest backed one in [from, to). */
static bool find_run_in(const struct space *space, size_t from, size_t to, struct run *run)
{
    size_t unit = blocks_for(space->page_size);
    while ((from = bitmap_find(space->taken, from, to, false)) < to) {
        size_t end = bitmap_find(space->taken, from, to, true);
        *run = (struct run){.first = round_up(from, unit), .end = end / unit * unit};
        if (run->first < run->end)
            run->backed = bitmap_count(space->touched, run->first, run->end);
        if (run->backed)
            return true;
        from = end;
    }
    return false;
}

static bool find_run(const struct space *space, struct plan *plan, struct run *run)
{
    for (; plan->top > plan->floor; plan->top -= WINDOW, plan->seen = 0) {
        size_t from = max_size(max_size(plan->top - WINDOW, plan->floor), plan->seen);
        if (find_run_in(space, from, min_size(plan->top, space_extent(space)), run))
            return true;
    }
    return false;
}

static size_t add_discard(const struct space *space, const struct run *run, void *table,
                          size_t bytes_per_block, struct discard *discard)
{
    size_t from = round_up(run->first * bytes_per_block, space->page_size);
    size_t to = run->end * bytes_per_block / space->page_size * space->page_size;
    *discard = (struct discard){(char *)table + from, to - from, false};
    return from < to;
}

/* Zeros are right for a free block in all these tables. Returns how many discards it wrote. */
static size_t take_run(struct space *space, struct plan *plan, struct run *run,
                       struct discard *discards)
{
    plan->seen = run->end;
    space_mark_taken(space, run->first, run->end);
    run->pages = discards;
    size_t count = add_discard(space, run, space_address(&space->map, 0), BLOCK_SIZE, discards);
    count += add_discard(space, run, space->map.bits, BIT_WORDS_PER_BLOCK * sizeof(struct bits),
                         discards + count);
    count += add_discard(space, run, space->cards, CARDS_PER_BLOCK, discards + count);
    count += add_discard(space, run, space->map.aged, GRANULES_PER_BLOCK / 8, discards + count);
    count += add_discard(space, run, space->layout_numbers,
                         CARDS_PER_BLOCK * sizeof *space->layout_numbers, discards + count);
    if (space->hashes)
        count += add_discard(space, run, space->hashes, GRANULES_PER_BLOCK * sizeof *space->hashes,
                             discards + count);
    return count;
}

/* A huge page that is discarded in part stays allocated, and charged, until memory is short. */
static void split_huge_ends(const struct space *space, const struct run *run)
{
    const struct huge_range *huge = &space->commitment.huge;
    size_t from = run->first * BLOCK_SIZE;
    size_t to = run->end * BLOCK_SIZE;
    if (to <= huge->from || from >= huge->to)
        return;
    if (from % huge->page)
        memory_split_huge(space_address(&space->map, from));
    if (to % huge->page)
        memory_split_huge(space_address(&space->map, to - space->page_size));
}

/* Locked pages can't be discarded, but they too go with a whole chunk. */
static void return_run(struct space *space, const struct run *run)
{
    size_t first = run->first;
    size_t end = run->end;
    bool decommitted = commit_give_back(space, &first, &end);
    space_mark_untaken(space, run->first, run->end);
    if (run->pages->done) {
        first = run->first;
        end = run->end;
    } else if (!decommitted) {
        return;
    }
    bitmap_fill(space->touched, first, end, false);
    space->backed_blocks -= end - first;
    STORE(space->released_blocks, space->released_blocks + min_size(run->backed, end - first));
    if (space->placement)
        placement_disown(space, first, end);
    if (first < space->reach)
        STORE(space->reach, space->first_untaken);
    if (first < LOAD(space->prefaulted))
        STORE(space->prefaulted, (block_index)first);
}

static void return_batch(struct space *space)
{
    struct releaser *releaser = space->releaser;
    for (size_t index = 0; index < releaser->run_count; index++)
        return_run(space, &releaser->runs[index]);
    releaser->run_count = 0;
    pthread_cond_broadcast(&releaser->batch_done);
}

/* Takes over the lock for a while. Returns whether there was anything to do. */
static bool release_batch(struct space *space, struct discard_ring *ring)
{
    struct releaser *releaser = space->releaser;
    size_t discards = 0;
    while (releaser->run_count < RUNS_PER_BATCH &&
           find_run(space, &releaser->plan, &releaser->runs[releaser->run_count]))
        discards += take_run(space, &releaser->plan, &releaser->runs[releaser->run_count++],
                             releaser->discards + discards);
    if (!discards)
        return false;
    lock_release(&space->lock);
    for (size_t index = 0; index < releaser->run_count; index++)
        split_huge_ends(space, &releaser->runs[index]);
    discard_all(ring, releaser->discards, discards);
    lock_acquire(&space->lock);
    return_batch(space);
    return true;
}

static void work_through_plan(struct space *space, struct discard_ring *ring)
{
    lock_acquire(&space->lock);
    while (release_batch(space, ring))
        continue;
    space->releaser->working = false;
    lock_release(&space->lock);
}

static void *run_thread(void *argument)
{
    struct space *space = argument;
    discard_ring_open(space->releaser->ring);
    work_through_plan(space, space->releaser->ring);
    discard_ring_close(space->releaser->ring);
    return NULL;
}

void release_await(struct space *space)
{
    struct releaser *releaser = space->releaser;
    if (releaser->joinable)
        spawn_join(releaser->thread);
    releaser->joinable = false;
}

static struct plan plan_to_keep(const struct space *space, size_t keep)
{
    size_t top = round_up(max_size(space->frontier, space->touched_end), WINDOW);
    size_t floor = 0;
    for (size_t kept = 0; floor < space_extent(space) && kept < keep; floor += 64)
        kept += count_bits(~space->taken[floor / 64]) * BLOCK_SIZE;
    return (struct plan){.floor = floor ? commit_unit_end(space, floor - 1) : 0, .top = top};
}

/* Returns whether the caller is to see to a worker. */
static bool make_plan(struct space *space, size_t keep)
{
    struct releaser *releaser = space->releaser;
    struct run first;
    lock_acquire(&space->lock);
    struct plan plan = plan_to_keep(space, keep);
    if (releaser->plan.top > releaser->plan.floor)
        plan.floor = min_size(plan.floor, releaser->plan.floor);
    releaser->plan = plan;
    bool needs_worker = !releaser->working && find_run(space, &releaser->plan, &first);
    releaser->working |= needs_worker;
    lock_release(&space->lock);
    return needs_worker;
}

void release_start(struct space *space, size_t keep)
{
    struct releaser *releaser = space->releaser;
    if (!make_plan(space, keep))
        return;
    release_await(space);
    struct thread_spec spec = {"rampgc-release", run_thread, space, false};
    releaser->joinable = spawn_thread(&releaser->thread, spec) == 0;
    if (!releaser->joinable)
        work_through_plan(space, NULL);
}

void release_here(struct space *space, size_t keep)
{
    if (make_plan(space, keep))
        work_through_plan(space, NULL);
}

void release_interrupt(struct space *space)
{
    struct releaser *releaser = space->releaser;
    while (releaser->run_count) {
        releaser->plan.top = 0;
        lock_wait(&space->lock, &releaser->batch_done);
    }
}

/* An allocation or a pause waits for this, so it splits no huge page. */
void release_down_to_limit(struct space *space)
{
    struct plan plan = plan_to_keep(space, 0);
    struct discard discards[DISCARDS_PER_RUN];
    for (struct run run;
         space->backed_blocks > space->limit_blocks && find_run(space, &plan, &run);) {
        discard_all(NULL, discards, take_run(space, &plan, &run, discards));
        return_run(space, &run);
    }
}

struct releaser *releaser_create(void)
{
    struct releaser *releaser = calloc(1, sizeof *releaser);
    if (!releaser || !(releaser->ring = discard_ring_create())) {
        free(releaser);
        return NULL;
    }
    pthread_cond_init(&releaser->batch_done, NULL);
    return releaser;
}

void releaser_destroy(struct space *space)
{
    lock_acquire(&space->lock);
    space->releaser->plan.top = 0;
    lock_release(&space->lock);
    release_await(space);
    free(space->releaser->ring);
    free(space->releaser);
}

/* The parent's worker went on while the memory was being copied, so `done` says nothing here. */
void releaser_forked(struct space *space)
{
    struct releaser *releaser = space->releaser;
    for (size_t index = 0; index < releaser->run_count; index++)
        space_mark_untaken(space, releaser->runs[index].first, releaser->runs[index].end);
    *releaser = (struct releaser){.ring = releaser->ring};
    pthread_cond_init(&releaser->batch_done, NULL);
}
