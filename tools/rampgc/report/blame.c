/* Says of each late frame whether a collection held it up or only ran beside it, and how much a
 * collector at full clock would have given back. */
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/order.h"
#include "tools/rampgc/report/team.h"

#include <sys/param.h>

/* A wait that ends this near to its collection's end was a wait for all of it. */
#define END_OF_COLLECTION_NS 500000

/* A blocking stint of a thread, cut so that none overlaps another. */
struct block {
    int64_t start_ns, end_ns;
    const struct stint *stint;
};

struct blocks {
    struct block *items;
    size_t count;
};

struct inquiry {
    struct analysis *analysis;
    struct blocks *by_thread;
    struct team *teams; /* by collection, made when first needed */
    bool *has_team;
};

static int outermost_first(const void *left, const void *right)
{
    const struct block *a = left, *b = right;
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(b->end_ns, a->end_ns);
}

static void cut_overlaps(struct blocks *blocks)
{
    SORT(blocks->items, blocks->count, outermost_first);
    size_t kept = 0;
    for (size_t i = 0; i < blocks->count; i++) {
        struct block block = blocks->items[i];
        if (kept)
            block.start_ns = MAX(block.start_ns, blocks->items[kept - 1].end_ns);
        if (block.start_ns < block.end_ns)
            blocks->items[kept++] = block;
    }
    blocks->count = kept;
}

static void find_blocks(struct inquiry *inquiry)
{
    const struct timeline *timeline = inquiry->analysis->timeline;
    struct impact *impact = &inquiry->analysis->impact;
    for (size_t i = 0; i < impact->stint_count; i++) {
        const struct stint *stint = &impact->stints[i];
        struct blocks *blocks = &inquiry->by_thread[stint->thread];
        if (stint->blocks)
            APPEND(blocks->items, blocks->count) =
                (struct block){stint->start_ns, stint->end_ns, stint};
    }
    for (uint32_t thread = 0; thread < timeline->thread_count; thread++) {
        struct blocks *blocks = &inquiry->by_thread[thread];
        cut_overlaps(blocks);
        for (size_t i = 0; i < blocks->count; i++) {
            const struct block *block = &blocks->items[i];
            uint32_t process = impact_meet_process(impact, timeline, pid_of(timeline, thread));
            struct process *owner = &impact->processes[process];
            owner->toll.blocked_ns += block->end_ns - block->start_ns;
            owner->longest_block_ns = MAX(owner->longest_block_ns, block->end_ns - block->start_ns);
            if (block->stint->collection != TIMELINE_NONE)
                impact->collections[block->stint->collection].blocked_ns +=
                    block->end_ns - block->start_ns;
        }
    }
}

static const struct team *team_of(struct inquiry *inquiry, uint32_t collection)
{
    const struct analysis *analysis = inquiry->analysis;
    if (!inquiry->has_team[collection]) {
        size_t count;
        struct shift *shifts =
            team_shifts(analysis, &analysis->impact.collections[collection], &count);
        inquiry->teams[collection] = team_make(analysis, shifts, count);
        inquiry->has_team[collection] = true;
        free(shifts);
    }
    return &inquiry->teams[collection];
}

/* The collector's time that decided when this part of a block ended. A thread that waits for a
 * whole cycle gains from all that the cycle would have done sooner, even before the wait began. */
static struct attribution deciding_time(struct inquiry *inquiry, const struct block *block)
{
    const struct analysis *analysis = inquiry->analysis;
    const struct stint *stint = block->stint;
    if (stint->collection == TIMELINE_NONE) {
        struct span span = {block->start_ns, block->end_ns, .thread = stint->thread};
        return stint->role == ROLE_WAIT ? (struct attribution){0} : own_time(analysis, &span);
    }
    const struct collection *collection = &analysis->impact.collections[stint->collection];
    bool awaits_end = stint->role == ROLE_WAIT && !stint->is_inferred &&
                      stint->end_ns >= collection->end_ns - END_OF_COLLECTION_NS;
    return team_time(team_of(inquiry, stint->collection),
                     awaits_end ? MIN(collection->start_ns, block->start_ns) : block->start_ns,
                     block->end_ns);
}

static void weigh_blocks(struct inquiry *inquiry, struct frame *frame)
{
    const struct blocks *blocks = &inquiry->by_thread[frame->thread];
    int64_t boostable_ns = 0;
    for (size_t i = COUNT_BEFORE(blocks->items, blocks->count, end_ns, frame->start_ns + 1);
         i < blocks->count && blocks->items[i].start_ns < frame->end_ns; i++) {
        struct block block = {MAX(blocks->items[i].start_ns, frame->start_ns),
                              MIN(blocks->items[i].end_ns, frame->end_ns), blocks->items[i].stint};
        int64_t ns = block.end_ns - block.start_ns;
        struct attribution time = deciding_time(inquiry, &block);
        frame->blocked_ns += ns;
        frame->known_clock_ns +=
            2 * attribution_known_clock(&time) > attribution_running(&time) ? ns : 0;
        frame->clock_ns += MIN(ns, time.ns[PART_CLOCK]);
        boostable_ns += MIN(ns, time.ns[PART_CLOCK] - time.capped_ns);
        if (block.stint->collection != TIMELINE_NONE)
            inquiry->analysis->impact.collections[block.stint->collection].frames_held_ns += ns;
    }
    frame->clock_ns = MIN(frame->clock_ns, frame->lateness_ns);
    frame->capped_ns = frame->clock_ns - MIN(boostable_ns, frame->lateness_ns);
}

static void blame_process(struct inquiry *inquiry, struct process *process,
                          const struct stretches *collecting)
{
    struct impact *impact = &inquiry->analysis->impact;
    struct stretches late = {0};
    for (int64_t i = 0; i < process->toll.frames; i++) {
        struct frame *frame = &impact->frames[process->first_frame + i];
        if (!frame->late || !stretches_overlapping(collecting, frame->start_ns, frame->end_ns))
            continue;
        stretches_add(&late, frame->start_ns, frame->end_ns, 1);
        if (frame->thread != TIMELINE_NONE)
            weigh_blocks(inquiry, frame);
        frame->blame = !frame->blocked_ns ? BLAME_OVERLAP
                       : frame->lateness_ns && frame->blocked_ns >= frame->lateness_ns ? BLAME_CAUSE
                                                                                       : BLAME_PART;
        process->toll.late_frames_in_gc++;
        process->toll.late_frames_blocked += frame->blame != BLAME_OVERLAP;
        process->toll.late_frames_from_gc += frame->blame == BLAME_CAUSE;
    }
    stretches_seal(&late);
    for (int64_t i = 0; i < process->toll.collections; i++) {
        struct collection *collection = &impact->collections[process->collections[i]];
        collection->late_frames =
            (uint32_t)stretches_overlapping(&late, collection->start_ns, collection->end_ns);
    }
    stretches_free(&late);
}

void blame_frames(struct analysis *analysis)
{
    const struct timeline *timeline = analysis->timeline;
    struct impact *impact = &analysis->impact;
    struct inquiry inquiry = {
        .analysis = analysis,
        .by_thread = new_array(timeline->thread_count, sizeof *inquiry.by_thread),
        .teams = new_array(impact->collection_count, sizeof *inquiry.teams),
        .has_team = new_array(impact->collection_count, sizeof *inquiry.has_team),
    };
    find_blocks(&inquiry);

    struct stretches *collecting = new_array(impact->process_count, sizeof *collecting);
    for (size_t i = 0; i < impact->stint_count; i++) {
        const struct stint *stint = &impact->stints[i];
        const struct process *process = impact_process_of(impact, timeline, stint->thread);
        if (process->toll.late_frames && (stint->role != ROLE_WAIT || stint->blocks))
            stretches_add(&collecting[process - impact->processes], stint->start_ns, stint->end_ns,
                          1);
    }
    for (size_t i = 0; i < impact->process_count; i++) {
        stretches_seal(&collecting[i]);
        blame_process(&inquiry, &impact->processes[i], &collecting[i]);
        stretches_free(&collecting[i]);
    }
    free(collecting);

    for (size_t i = 0; i < impact->collection_count; i++)
        team_free(&inquiry.teams[i]);
    for (uint32_t i = 0; i < timeline->thread_count; i++)
        free(inquiry.by_thread[i].items);
    free(inquiry.by_thread);
    free(inquiry.teams);
    free(inquiry.has_team);
}
