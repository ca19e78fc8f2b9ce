/* The mutator's side of peers, which waits for rounds. */
#include "gc/collect/peer_calls.h"

#include "gc/collect/assist.h"

#include <errno.h>
#include <stdlib.h>

int ramp_heap_set_foreign(struct ramp_heap *heap, const struct ramp_foreign *foreign,
                          size_t peer_limit)
{
    struct collector *collector = collector_of(heap);
    struct ramp_foreign ours;
    if (!read_sized_struct(&ours, sizeof ours, foreign) || !ours.collect)
        return -EINVAL;
    ours.struct_size = sizeof ours;
    lock_acquire(&collector->lock);
    bool taken = collector->refs->peers.foreign.collect;
    if (!taken) {
        collector->refs->peers.foreign = ours;
        collector->pacer.peer_limit =
            ours.agree_on_limit ? ours.agree_on_limit(ours.context, peer_limit) : peer_limit;
    }
    lock_release(&collector->lock);
    return taken ? -EEXIST : 0;
}

/* Under the lock. */
static void drop_user(struct ramp_peer *peer)
{
    if (!--peer->users)
        free(peer);
}

/* A peer counts against the limit until its twin is released. */
static void release(struct collector *collector, struct ramp_peer *const *peers, size_t count)
{
    const struct ramp_foreign *foreign = &collector->refs->peers.foreign;
    void *twins[PEER_BATCH];
    for (size_t index = 0; index < count; index++)
        twins[index] = peers[index]->twin;
    if (count && foreign->release)
        foreign->release(foreign->context, twins, count);
    lock_acquire(&collector->lock);
    for (size_t index = 0; index < count; index++) {
        collector->pacer.peers--;
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): no peer is in a batch twice */
        collector->pacer.peer_cost -= peers[index]->cost;
        drop_user(peers[index]);
    }
    lock_release(&collector->lock);
}

size_t peers_release_step(struct collector *collector)
{
    struct ramp_peer *batch[PEER_BATCH];
    size_t count = 0;
    lock_acquire(&collector->lock); /* against a fork */
    for (struct list *node;
         count < PEER_BATCH && (node = list_first(&collector->refs->peers.dead));) {
        list_unlink(node);
        batch[count++] = peer_of(node);
    }
    lock_release(&collector->lock);
    release(collector, batch, count);
    return count;
}

/* Returns 0, -EINVAL without a foreign side, or -EMFILE. */
static int try_insert(struct collector *collector, struct ramp_peer *peer, uint64_t *freed_so_far)
{
    struct pacer *pacer = &collector->pacer;
    enum ramp_trigger trigger;
    lock_acquire(&collector->lock);
    bool full = pacer->peer_limit && pacer->peers >= pacer->peer_limit;
    int error = !collector->refs->peers.foreign.collect ? -EINVAL : full ? -EMFILE : 0;
    if (!error) {
        list_append(&collector->refs->peers.young, &peer->node);
        pacer_note_peer(pacer, peer->cost);
    }
    bool due =
        !error && !major_is_pending(&collector->major) && pacer_peers_are_due(pacer, &trigger);
    *freed_so_far = collector->stats.dead_peers;
    lock_release(&collector->lock);
    if (due)
        major_request(collector, (struct cycle_identity){.kind = RAMP_MAJOR, .trigger = trigger});
    return error;
}

/* At the limit it waits for the round under way, and then for new ones while they free anything:
 * other threads may take the room first. */
static int insert(struct ramp_mutator *mutator, struct ramp_peer *peer, void *const *object)
{
    struct collector *collector = mutator->collector;
    uint64_t freed_before = 0;
    for (unsigned attempt = 0;; attempt++) {
        uint64_t freed;
        peer->object = (uintptr_t)*object;
        int error = try_insert(collector, peer, &freed);
        if (error != -EMFILE || (attempt > 1 && freed == freed_before))
            return error;
        freed_before = freed;
        struct cycle_identity identity = {.kind = RAMP_MAJOR, .trigger = RAMP_TRIGGER_PEER_LIMIT};
        ramp_collect_wait(mutator, attempt ? major_request(collector, identity)
                                           : major_pending_ticket(collector));
    }
}

static bool keeps_up(struct collector *collector, uint64_t unused)
{
    (void)unused;
    return !major_is_pending(&collector->major) || !pacer_peers_overrun(&collector->pacer);
}

struct ramp_peer *ramp_peer_add(struct ramp_mutator *mutator, void *object, void *twin, size_t cost)
{
    struct ramp_peer *peer = refs_is_object(mutator->refs, object) ? calloc(1, sizeof *peer) : NULL;
    if (!peer)
        return NULL;
    peer->twin = twin;
    peer->cost = cost;
    peer->users = 1;
    struct ramp_frame frame;
    ramp_frame_push(mutator, &frame, &object, 1);
    assist_major(mutator, cost);
    major_wait(mutator, keeps_up, 0);
    int error = insert(mutator, peer, &object);
    ramp_frame_pop(mutator, &frame);
    if (!error)
        return peer;
    free(peer);
    errno = -error;
    return NULL;
}

static bool is_decided(struct collector *collector, uint64_t peer)
{
    return collector->verdict == VERDICT_SETTLED ||
           !was_unreached_at_remark(collector->space, ((struct ramp_peer *)peer)->object);
}

/* Returns with the lock held and a use of the peer counted. */
static void lock_when_decided(struct ramp_mutator *mutator, struct ramp_peer *peer)
{
    struct collector *collector = mutator->collector;
    lock_acquire(&collector->lock);
    peer->users++;
    for (bool stops = LOAD(mutator->prefix.stop_requested);
         stops || !is_decided(collector, (uintptr_t)peer); stops = false) {
        lock_release(&collector->lock);
        major_wait(mutator, is_decided, (uintptr_t)peer);
        lock_acquire(&collector->lock);
    }
}

void *ramp_peer_get(struct ramp_mutator *mutator, struct ramp_peer *peer)
{
    lock_when_decided(mutator, peer);
    void *object = (void *)peer->object;
    drop_user(peer);
    lock_release(&mutator->collector->lock);
    return object;
}

struct removal {
    struct collector *collector;
    struct ramp_peer *peer;
};

static void *release_removed(void *argument)
{
    struct removal *removal = argument;
    release(removal->collector, &removal->peer, 1);
    return NULL;
}

void ramp_peer_remove(struct ramp_mutator *mutator, struct ramp_peer *peer)
{
    if (!peer)
        return;
    lock_when_decided(mutator, peer);
    bool listed = peer->object;
    if (listed) {
        list_unlink(&peer->node);
        peer->object = 0;
        peer->users--;
    } else {
        drop_user(peer);
    }
    lock_release(&mutator->collector->lock);
    if (listed)
        ramp_run_blocked(mutator, release_removed, &(struct removal){mutator->collector, peer});
}
