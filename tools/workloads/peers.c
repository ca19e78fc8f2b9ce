#include "tools/workloads/peers.h"

#include "tools/workloads/node.h"
#include "tools/workloads/standin.h"

/* The foreign program's own live objects, which each of its collections must trace. */
enum {
    RESIDENTS = 40000
};

/* Never freed, because the foreign heap must outlive ours. */
static struct standin *foreign;
static struct standin_twin **kept;
static size_t kept_count;

static void open_foreign_heap(struct ramp_heap *heap, size_t peers)
{
    /* Room for this round's peers, the last round's, and any that stale stack words hold. */
    foreign = allocated(standin_new(RESIDENTS + 2 * peers + 1024, NULL, NULL));
    kept = allocated(calloc(peers, sizeof(struct standin_twin *)));
    for (int i = 0; i < RESIDENTS; i++)
        standin_twin_new(foreign);
    if (ramp_heap_set_foreign(heap, standin_foreign(foreign), 0) < 0)
        out_of_memory();
}

/* Our parent refers to our child, and the child's twin to the parent's. */
static void drop_cycle(struct ramp_mutator *mutator, bool keep)
{
    struct standin_twin *parent_twin = allocated(standin_twin_new(foreign));
    struct standin_twin *child_twin = allocated(standin_twin_new(foreign));
    standin_link(foreign, child_twin, parent_twin);
    if (keep) {
        standin_root(foreign, child_twin, true);
        kept[kept_count++] = child_twin;
    }

    struct node *parent = tree_build(mutator, 1);
    struct ramp_frame frame;
    PUSH_ROOTS(mutator, &frame, &parent);
    allocated(ramp_peer_add(mutator, parent, parent_twin, 0));
    allocated(ramp_peer_add(mutator, parent->left, child_twin, 0));
    ramp_frame_pop(mutator, &frame);
}

void peers_drop(struct run *run)
{
    size_t peers = (size_t)run->settings[SETTING_PEERS];
    if (peers && !foreign)
        open_foreign_heap(run->heap, peers);
    peers_check();
    while (kept_count)
        standin_root(foreign, kept[--kept_count], false);
    for (size_t cycle = 0; cycle < peers / 2; cycle++)
        drop_cycle(run->mutator, cycle % 4 == 0);
}

int64_t peers_check(void)
{
    if (!foreign)
        return 0;
    for (size_t i = 0; i < kept_count; i++)
        expect_stored("a rooted twin's sign of life", standin_is_intact(foreign, kept[i]), true);
    struct standin_counts counts = standin_counts(foreign);
    expect_stored("the foreign heap's count of broken rules", (int64_t)counts.violations, 0);
    return (int64_t)counts.twins_released;
}
