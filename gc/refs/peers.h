/* The table of peers: objects with a twin in a foreign heap. Its lists are changed under the
 * collector's lock from inside the world, or in a pause. */
#ifndef RAMPGC_GC_REFS_PEERS_H
#define RAMPGC_GC_REFS_PEERS_H

#include "gc/os/list.h"
#include "gc/trace/scan.h"

#include <rampgc/graph.h>

/* Peers moved under the lock in one step of a major cycle. */
#define PEER_BATCH 256

struct ramp_peer {
    struct list node;
    uintptr_t object; /* 0 once the peer is dead or removed */
    void *twin;
    size_t cost;
    unsigned users; /* the table, and each thread that waits on it */
    bool alive;     /* the foreign side's answer */
};

struct peers {
    struct ramp_foreign foreign; /* `collect` is NULL until one is set */
    struct list young; /* roots of a minor: those just added, and those with young objects */
    struct list old;
    struct list unchecked; /* were old at `remark`, and have not been compared with its marks */
    /* Only the major cycle changes these: whoever wants a peer in them waits for the verdict. */
    struct list undecided;
    struct list answered;
    struct list dead;
};

static inline struct ramp_peer *peer_of(const struct list *node)
{
    return (struct ramp_peer *)node;
}

void peers_init(struct peers *peers);

/* For a heap that is being destroyed. */
void peers_kill_all(struct peers *peers);

/* Moves a batch from `from` to the old ones or `unreached`, by their objects' marks. Returns false
 * if `from` was empty. */
bool peers_sort_step(struct peers *peers, const struct space *space, struct list *from,
                     struct list *unreached);

/* In a pause. */
void peers_visit_young(struct peers *peers, struct ramp_visitor *visitor);
void peers_end_minor(struct peers *peers, const struct space *space);

#endif
