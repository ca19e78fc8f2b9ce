/* Sorts stints into collections: by their identity where they have one, and else by their time. */
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/episodes.h"
#include "tools/rampgc/report/order.h"
#include "tools/rampgc/report/stints.h"

#include <sys/param.h>

/* No collector has more under way at once. It bounds the search past a very long collection. */
#define MOST_AT_ONCE 64

/* A process's collections in the order of their starts, for searching. */
struct entry {
    int64_t start_ns;
    int64_t latest_end_ns; /* of this one and all before it */
    uint32_t collection;
};

struct index {
    struct entry *entries;
    size_t count;
};

struct sorting {
    struct analysis *analysis;
    struct impact *impact;
    struct marked_stints marked;
    struct id_map by_identity;
    struct index *indexes; /* by process */
    size_t index_count;
};

static uint32_t meet_process(struct sorting *sorting, uint32_t thread)
{
    const struct timeline *timeline = sorting->analysis->timeline;
    return impact_meet_process(sorting->impact, timeline, pid_of(timeline, thread));
}

static uint32_t new_collection(struct sorting *sorting, const char *name, uint32_t thread)
{
    struct impact *impact = sorting->impact;
    uint32_t process = meet_process(sorting, thread);
    APPEND(impact->collections, impact->collection_count) = (struct collection){
        .name = name, .start_ns = INT64_MAX, .process = process, .closed = true};
    return (uint32_t)impact->collection_count - 1;
}

static void add_stint(struct impact *impact, struct stint stint, uint32_t collection)
{
    stint.collection = collection;
    APPEND(impact->stints, impact->stint_count) = stint;
}

static void add_leader(struct impact *impact, struct stint stint, uint32_t index, const char *name)
{
    struct collection *collection = &impact->collections[index];
    collection->start_ns = MIN(collection->start_ns, stint.start_ns);
    collection->end_ns = MAX(collection->end_ns, stint.end_ns);
    collection->closed &= stint.closed;
    if (stint.role == ROLE_CYCLE && !collection->is_concurrent) {
        collection->is_concurrent = true;
        collection->name = name;
    }
    add_stint(impact, stint, index);
}

/* Searching by time */

static int by_start(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int order = COMPARE(a->start_ns, b->start_ns);
    return order ? order : COMPARE(a->collection, b->collection);
}

static void free_indexes(struct sorting *sorting)
{
    for (size_t i = 0; i < sorting->index_count; i++)
        free(sorting->indexes[i].entries);
    free(sorting->indexes);
}

static void index_collections(struct sorting *sorting)
{
    const struct impact *impact = sorting->impact;
    free_indexes(sorting);
    sorting->index_count = impact->process_count;
    sorting->indexes = new_array(sorting->index_count, sizeof *sorting->indexes);
    for (uint32_t i = 0; i < impact->collection_count; i++) {
        const struct collection *collection = &impact->collections[i];
        struct index *index = &sorting->indexes[collection->process];
        APPEND(index->entries, index->count) =
            (struct entry){collection->start_ns, collection->end_ns, i};
    }
    for (struct index *index = sorting->indexes; index < sorting->indexes + sorting->index_count;
         index++) {
        SORT(index->entries, index->count, by_start);
        for (size_t i = 1; i < index->count; i++)
            index->entries[i].latest_end_ns =
                MAX(index->entries[i].latest_end_ns, index->entries[i - 1].latest_end_ns);
    }
}

/* Of two that overlap the stint as much, the later is the one inside the other. */
static uint32_t most_overlapped(struct sorting *sorting, const struct stint *stint)
{
    uint32_t process = meet_process(sorting, stint->thread);
    if (process >= sorting->index_count)
        return TIMELINE_NONE;
    const struct index *index = &sorting->indexes[process];
    uint32_t best = TIMELINE_NONE;
    int64_t best_ns = 0;
    size_t begun = COUNT_BEFORE(index->entries, index->count, start_ns, stint->end_ns);
    for (size_t i = begun; i-- > 0 && begun - i <= MOST_AT_ONCE &&
                           index->entries[i].latest_end_ns > stint->start_ns;) {
        const struct collection *one = &sorting->impact->collections[index->entries[i].collection];
        int64_t ns = MIN(one->end_ns, stint->end_ns) - MAX(one->start_ns, stint->start_ns);
        if (ns > best_ns) {
            best = index->entries[i].collection;
            best_ns = ns;
        }
    }
    return best;
}

/* Cuts a stint among the collections that it overlaps. What lies outside them all goes with its
 * neighbour, unless `clips`. Returns whether it overlaps any. */
static bool share_by_time(struct sorting *sorting, struct stint stint, bool clips, int depth)
{
    uint32_t index = depth < MOST_AT_ONCE ? most_overlapped(sorting, &stint) : TIMELINE_NONE;
    if (index == TIMELINE_NONE)
        return false;
    struct stint before = stint, after = stint;
    before.end_ns = sorting->impact->collections[index].start_ns;
    after.start_ns = sorting->impact->collections[index].end_ns;
    if (share_by_time(sorting, before, clips, depth + 1) || clips)
        stint.start_ns = MAX(stint.start_ns, before.end_ns);
    if (share_by_time(sorting, after, clips, depth + 1) || clips)
        stint.end_ns = MIN(stint.end_ns, after.start_ns);
    add_stint(sorting->impact, stint, index);
    return true;
}

/* Searching by identity */

static uint64_t identity_of(struct sorting *sorting, const struct marked_stint *marked)
{
    const uint64_t mixer = 0x9e3779b97f4a7c15;
    uint64_t key = (meet_process(sorting, marked->stint.thread) + 1) * mixer;
    key = ((key ^ key >> 29) + marked->heap) * mixer;
    return (key ^ key >> 29) + marked->cycle;
}

static uint32_t by_identity(struct sorting *sorting, const struct marked_stint *marked)
{
    return marked->cycle ? id_map_get(&sorting->by_identity, identity_of(sorting, marked))
                         : TIMELINE_NONE;
}

/* The steps */

static struct stint stint_of_span(const struct span *span)
{
    return (struct stint){.start_ns = span->start_ns,
                          .end_ns = span->end_ns,
                          .thread = span->thread,
                          .role = ROLE_CYCLE,
                          .closed = span->closed,
                          .is_inferred = true};
}

static void add_inferred_cycles(struct sorting *sorting)
{
    const struct analysis *analysis = sorting->analysis;
    for (size_t i = 0; i < analysis->span_count; i++) {
        const struct span *span = &analysis->spans[i];
        if (span->source != SOURCE_INFERRED_CYCLE)
            continue;
        uint32_t index = new_collection(sorting, INFERRED_CYCLE_NAME, span->thread);
        struct stint stint = stint_of_span(span);
        stint.stops_silently = true;
        add_leader(sorting->impact, stint, index, INFERRED_CYCLE_NAME);
        sorting->impact->effects[i].collection = index;
    }
}

/* Only inferred cycles are in the index as yet, and the pauses in them are theirs. */
static uint32_t collection_to_lead(struct sorting *sorting, const struct marked_stint *marked)
{
    const struct marked_stint *outer =
        marked->outer == TIMELINE_NONE ? NULL : &sorting->marked.items[marked->outer];
    uint32_t index = most_overlapped(sorting, &marked->stint);
    if (index == TIMELINE_NONE)
        index = by_identity(sorting, marked);
    if (index == TIMELINE_NONE && !marked->cycle && outer && role_leads(outer->stint.role))
        index = outer->stint.collection;
    if (index != TIMELINE_NONE)
        return index;
    index = new_collection(sorting, marked->name, marked->stint.thread);
    if (marked->cycle)
        must_put(&sorting->by_identity, identity_of(sorting, marked), index);
    return index;
}

static void add_leaders(struct sorting *sorting)
{
    for (size_t i = 0; i < sorting->marked.count; i++) {
        struct marked_stint *marked = &sorting->marked.items[i];
        if (!role_leads(marked->stint.role))
            continue;
        sorting->impact->has_stand_ins = !sorting->marked.has_known_leader;
        marked->stint.collection = collection_to_lead(sorting, marked);
        add_leader(sorting->impact, marked->stint, marked->stint.collection, marked->name);
    }
    for (size_t i = 0; i < sorting->analysis->span_count; i++)
        if (sorting->marked.by_span[i] != TIMELINE_NONE)
            sorting->impact->effects[i].collection =
                sorting->marked.items[sorting->marked.by_span[i]].stint.collection;
}

/* Bursts stand for collections only in a process that has no spans for them. */
static void add_episodes(struct sorting *sorting)
{
    const struct analysis *analysis = sorting->analysis;
    struct spans bursts = {0};
    for (size_t i = 0; i < analysis->span_count; i++) {
        if (analysis->spans[i].source != SOURCE_BURST)
            continue;
        uint32_t process = meet_process(sorting, analysis->spans[i].thread);
        if (process < sorting->index_count && sorting->indexes[process].count)
            continue;
        /* A burst has no parent, so the copy keeps the original's index there. */
        APPEND(bursts.items, bursts.count) = analysis->spans[i];
        bursts.items[bursts.count - 1].parent = (uint32_t)i;
    }
    size_t count;
    struct episode *episodes =
        find_episodes(analysis->timeline, analysis->reference, bursts.items, bursts.count, &count);
    count = keep_collections(episodes, count);
    for (size_t i = 0; i < count; i++) {
        const char *name = analysis->timeline->threads[episodes[i].first->thread].name;
        uint32_t index = new_collection(sorting, name, episodes[i].first->thread);
        for (const struct span *burst = episodes[i].first; burst < episodes[i].end; burst++) {
            add_leader(sorting->impact, stint_of_span(burst), index, name);
            sorting->impact->effects[burst->parent].collection = index;
        }
    }
    free(episodes);
    free(bursts.items);
}

/* One that belongs to no collection in sight is for one that the trace or the user left out, or
 * for one that has no span while it runs beside the program, as V8's marking has none. */
static void add_follower(struct sorting *sorting, const struct marked_stint *marked, bool wants_all)
{
    uint32_t index = by_identity(sorting, marked);
    if (index != TIMELINE_NONE) {
        sorting->impact->collections[index].has_stw_spans |= marked->stint.role == ROLE_STW;
        add_stint(sorting->impact, marked->stint, index);
        return;
    }
    if (marked->stint.role == ROLE_STW)
        return;
    bool is_work = marked->stint.role == ROLE_WORKER;
    bool is_shared = (wants_all || !marked->cycle) &&
                     share_by_time(sorting, marked->stint, is_work || marked->needs_collection, 0);
    if (wants_all && !marked->needs_collection && (is_work || !is_shared))
        add_stint(sorting->impact, marked->stint, TIMELINE_NONE);
}

static void add_followers(struct sorting *sorting, const struct selection *selection)
{
    for (size_t i = 0; i < sorting->marked.count; i++) {
        const struct marked_stint *marked = &sorting->marked.items[i];
        if (!role_leads(marked->stint.role) && marked->stint.closed &&
            selects_process(sorting->analysis->timeline, selection, marked->stint.thread))
            add_follower(sorting, marked, !selection->span_glob_count && !selection->thread_glob);
    }
}

static void list_by_process(struct sorting *sorting)
{
    for (size_t i = 0; i < sorting->index_count; i++) {
        struct process *process = &sorting->impact->processes[i];
        const struct index *index = &sorting->indexes[i];
        process->toll.collections = (int64_t)index->count;
        process->collections = new_array(index->count, sizeof *process->collections);
        for (size_t n = 0; n < index->count; n++)
            process->collections[n] = index->entries[n].collection;
    }
}

void find_collections_and_stints(struct analysis *analysis, const struct selection *selection)
{
    struct sorting sorting = {analysis, &analysis->impact,
                              .marked = find_marked_stints(analysis, selection)};
    add_inferred_cycles(&sorting);
    index_collections(&sorting);
    add_leaders(&sorting);
    index_collections(&sorting);
    add_episodes(&sorting);
    index_collections(&sorting);
    add_followers(&sorting, selection);
    list_by_process(&sorting);
    free_indexes(&sorting);
    id_map_clear(&sorting.by_identity);
    marked_stints_free(&sorting.marked);
}
