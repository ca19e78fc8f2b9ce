/* Takes a heap snapshot in a pause, and has it written afterwards. */
#include "gc/inspect/root_list.h"
#include "gc/inspect/snapshot_file.h"
#include "gc/refs/external.h"
#include "sched/cancellation.h"

static void link_weak_targets(struct reach *reach)
{
    for (uint32_t node = FIRST_OBJECT_NODE; node < reach->nodes.count; node++) {
        const struct reach_node *weak = reach_node(reach, node);
        if (weak->layout == CLASS_WEAK || weak->layout == CLASS_EPHEMERON) {
            uintptr_t key = ephemeron_at(&reach->visitor.map, weak->offset)->key;
            reach_link(reach, node, reach_find(reach, key), EDGE_WEAK, 0);
        }
    }
}

static void add_twins(struct reach *reach, const struct list *peers)
{
    LIST_FOR_EACH (node, peers)
        reach_add_owned(reach, peer_of(node)->object, NODE_TWIN, peer_of(node)->cost);
}

static void add_external(ramp_word *record, void *reach)
{
    reach_add_owned(reach, *record & ~RECORD_STATE, NODE_EXTERNAL,
                    ((struct ramp_external *)record)->bytes);
}

static void capture(struct reach *reach)
{
    root_list_reach(reach, NULL);
    reach_expand(reach);
    reach_peers(reach);
    reach_expand(reach);
    link_weak_targets(reach);
    add_twins(reach, &reach->refs->peers.old);
    add_twins(reach, &reach->refs->peers.young);
    for (const struct record_segment *segment = reach->refs->tables[RECORD_EXTERNAL].segments;
         segment; segment = segment->next)
        records_for_each(segment, NULL, add_external, reach);
}

struct snapshot {
    struct reach reach;
    int fd;
    int error;
};

/* write is a cancellation point, and a cancelled thread would leak the graph. */
static void *write_out(void *argument)
{
    struct snapshot *snapshot = argument;
    int state = cancellation_hold();
    if (!snapshot->error)
        snapshot->error = snapshot_file_write(&snapshot->reach, snapshot->fd);
    reach_free(&snapshot->reach);
    cancellation_resume(state);
    return NULL;
}

int ramp_snapshot_write(struct ramp_mutator *mutator, int fd)
{
    struct snapshot snapshot = {.reach.keeps_edges = true, .fd = fd};
    snapshot.error = reach_run(mutator, &snapshot.reach, capture);
    ramp_run_blocked(mutator, write_out, &snapshot);
    return snapshot.error;
}
