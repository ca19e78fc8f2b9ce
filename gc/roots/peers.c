#include "gc/roots/peers.h"

#include "gc/heap.h"
#include "gc/phases/assist.h"

#include <errno.h>
#include <stdlib.h>

void peers_init(struct peers *peers)
{
    watch_lists_init(&peers->watches);
    watches_init(&peers->undecided);
    watches_init(&peers->answered);
    watches_init(&peers->dead);
}

void peers_destroy(struct ramp_heap *heap)
{
    struct peers *peers = &heap->peers;
    struct watch *lists[] = {&peers->watches.young, &peers->watches.old, &peers->watches.unchecked,
                             &peers->undecided, &peers->answered};
    for (size_t list = 0; list < sizeof lists / sizeof *lists; list++)
        watches_move_all(lists[list], &peers->dead);
    while (peers_release_step(heap))
        continue;
}

int ramp_heap_set_foreign(struct ramp_heap *heap, const struct ramp_foreign *foreign,
                          size_t peer_limit)
{
    struct ramp_foreign ours;
    if (!read_sized_struct(&ours, sizeof ours, foreign) || !ours.collect)
        return -EINVAL;
    ours.struct_size = sizeof ours;
    lock_acquire(&heap->lock);
    bool taken = heap->peers.foreign.collect;
    if (!taken) {
        heap->peers.foreign = ours;
        heap->pacer.peer_limit =
            ours.agree_on_limit ? ours.agree_on_limit(ours.context, peer_limit) : peer_limit;
    }
    lock_release(&heap->lock);
    return taken ? -EEXIST : 0;
}

/* Under the lock. */
static void drop_user(struct ramp_peer *peer)
{
    if (!--peer->users)
        free(peer);
}

/* A peer counts against the limit until its twin is released. */
static void release(struct ramp_heap *heap, struct ramp_peer *const *peers, size_t count)
{
    const struct ramp_foreign *foreign = &heap->peers.foreign;
    void *twins[WATCH_BATCH];
    for (size_t index = 0; index < count; index++)
        twins[index] = peers[index]->twin;
    if (count && foreign->release)
        foreign->release(foreign->context, twins, count);
    lock_acquire(&heap->lock);
    for (size_t index = 0; index < count; index++) {
        heap->pacer.peers--;
        heap->pacer.peer_cost -= peers[index]->cost;
        drop_user(peers[index]);
    }
    lock_release(&heap->lock);
}

size_t peers_release_step(struct ramp_heap *heap)
{
    struct ramp_peer *batch[WATCH_BATCH];
    size_t count = 0;
    struct watch *dead = &heap->peers.dead;
    lock_acquire(&heap->lock); /* against a fork */
    for (struct watch *watch = dead->next; count < WATCH_BATCH && watch != dead;
         watch = watch->next) {
        watch_unlink(watch);
        batch[count++] = (struct ramp_peer *)watch;
    }
    lock_release(&heap->lock);
    release(heap, batch, count);
    return count;
}

bool peers_reap_step(struct ramp_heap *heap)
{
    struct peers *peers = &heap->peers;
    struct watch dead;
    watches_init(&dead);
    bool any = watches_sort_step(heap, &peers->answered, &peers->watches.old, &dead);
    lock_acquire(&heap->lock);
    for (struct watch *watch = dead.next; watch != &dead; watch = watch->next)
        watch->object = 0;
    lock_release(&heap->lock);
    watches_move_all(&dead, &peers->dead);
    return any;
}

/* Returns 0, -EINVAL without a foreign side, or -EMFILE. */
static int try_insert(struct ramp_heap *heap, struct ramp_peer *peer, uint64_t *freed_so_far)
{
    struct pacer *pacer = &heap->pacer;
    enum ramp_trigger trigger;
    lock_acquire(&heap->lock);
    bool full = pacer->peer_limit && pacer->peers >= pacer->peer_limit;
    int error = !heap->peers.foreign.collect ? -EINVAL : full ? -EMFILE : 0;
    if (!error) {
        watches_append(&heap->peers.watches.young, &peer->watch);
        pacer_note_peer(pacer, peer->cost);
    }
    bool due = !error && !major_is_pending(&heap->major) && pacer_peers_are_due(pacer, &trigger);
    *freed_so_far = heap->stats.dead_peers;
    lock_release(&heap->lock);
    if (due)
        major_request(heap, (struct cycle_identity){.kind = RAMP_MAJOR, .trigger = trigger});
    return error;
}

/* At the limit it waits for the round under way, and then for new ones while they free anything:
 * other threads may take the room first. */
static int insert(struct ramp_mutator *mutator, struct ramp_peer *peer, void *const *object)
{
    struct ramp_heap *heap = mutator->heap;
    uint64_t freed_before = 0;
    for (unsigned attempt = 0;; attempt++) {
        uint64_t freed;
        peer->watch.object = (uintptr_t)*object;
        int error = try_insert(heap, peer, &freed);
        if (error != -EMFILE || (attempt > 1 && freed == freed_before))
            return error;
        freed_before = freed;
        struct cycle_identity identity = {.kind = RAMP_MAJOR, .trigger = RAMP_TRIGGER_PEER_LIMIT};
        ramp_collect_wait(mutator,
                          attempt ? major_request(heap, identity) : major_pending_ticket(heap));
    }
}

static bool keeps_up(struct ramp_heap *heap, uint64_t unused)
{
    (void)unused;
    return !major_is_pending(&heap->major) || !pacer_peers_overrun(&heap->pacer);
}

struct ramp_peer *ramp_peer_add(struct ramp_mutator *mutator, void *object, void *twin, size_t cost)
{
    struct ramp_peer *peer = watch_new(mutator, object, sizeof *peer);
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

static bool is_decided(struct ramp_heap *heap, uint64_t peer)
{
    return heap->verdict == VERDICT_SETTLED ||
           !was_unreached_at_remark(&heap->space, ((struct ramp_peer *)peer)->watch.object);
}

/* Returns with the lock held and a use of the peer counted. */
static void lock_when_decided(struct ramp_mutator *mutator, struct ramp_peer *peer)
{
    struct ramp_heap *heap = mutator->heap;
    lock_acquire(&heap->lock);
    peer->users++;
    for (bool stops = LOAD(mutator->prefix.stop_requested);
         stops || !is_decided(heap, (uintptr_t)peer); stops = false) {
        lock_release(&heap->lock);
        major_wait(mutator, is_decided, (uintptr_t)peer);
        lock_acquire(&heap->lock);
    }
}

void *ramp_peer_get(struct ramp_mutator *mutator, struct ramp_peer *peer)
{
    lock_when_decided(mutator, peer);
    void *object = (void *)peer->watch.object;
    drop_user(peer);
    lock_release(&mutator->heap->lock);
    return object;
}

struct removal {
    struct ramp_heap *heap;
    struct ramp_peer *peer;
};

static void *release_removed(void *argument)
{
    struct removal *removal = argument;
    release(removal->heap, &removal->peer, 1);
    return NULL;
}

void ramp_peer_remove(struct ramp_mutator *mutator, struct ramp_peer *peer)
{
    if (!peer)
        return;
    lock_when_decided(mutator, peer);
    bool listed = peer->watch.object;
    if (listed) {
        watch_unlink(&peer->watch);
        peer->watch.object = 0;
        peer->users--;
    } else {
        drop_user(peer);
    }
    lock_release(&mutator->heap->lock);
    if (listed)
        ramp_run_blocked(mutator, release_removed, &(struct removal){mutator->heap, peer});
}
