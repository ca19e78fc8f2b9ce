/* A real heap with precise roots beside a stand-in foreign one, whose rounds a test can hold up. */
#ifndef RAMPGC_TESTS_XHEAP_SCENE_H
#define RAMPGC_TESTS_XHEAP_SCENE_H

#include "tests/support/test.h"
#include "tools/workloads/standin.h"

#include <rampgc/gc.h>

#include <stdatomic.h>

enum {
    SLOTS = 64,
    VALUE_TAG = 1,
};

/* 32 bytes. */
struct node {
    void *left;
    void *right;
    struct standin_twin *twin;
    uint64_t id;
};

struct scene {
    struct ramp_heap *heap;
    struct ramp_mutator *mutator; /* the main thread's */
    ramp_layout node_layout;
    ramp_sized_layout array_layout;
    struct standin *standin;
    void *slots[SLOTS]; /* our roots */
    atomic_int foreign_error;
    atomic_size_t components; /* of the last round */
    atomic_size_t cross_references;
};

extern struct scene scene;

/* The ways in which a round can come to run. */
struct mode {
    const char *options;
    enum ramp_kind kind;
};

enum {
    MODES = 4
};

extern const struct mode modes[MODES];

void scene_start(const char *options, size_t peer_limit);
/* Also checks that each twin was released exactly once, and at a proper time. */
void scene_stop(void);
void drop_slots(void);

struct ramp_stats heap_stats(void);
uint64_t majors(void); /* finished, of either kind */
struct standin_counts foreign_counts(void);

struct peer {
    struct ramp_peer *peer; /* NULL, with errno set, if the heap refused */
    struct standin_twin *twin;
};

/* These put a new node, whose id is the slot's number, into that slot. */
void make_node(int slot);
struct peer make_peer(int slot, size_t cost);
/* For any mutator: makes the node at `*root` a peer. */
struct peer add_peer(struct ramp_mutator *mutator, void **root, size_t cost);

void link_left(int from_slot, int to_slot);
void link_right(int from_slot, int to_slot);

/* A weak reference, kept in a handle. */
struct ramp_handle *watch(int slot);
struct node *watched(struct ramp_mutator *mutator, struct ramp_handle *handle);

/* Peers in slots `first` and `first + 1`: ours leads from the first to the second, and the foreign
 * heap back. Both slots are left empty. */
struct cycle {
    struct peer peers[2];
    struct ramp_handle *watches[2];
};

struct cycle make_cycle(int first);
void assert_cycle_is_alive(const struct cycle *cycle);
void assert_cycle_is_freed(const struct cycle *cycle);

/* Starts a cycle on another thread, and returns once the foreign side has the round and is stuck.
 */
void hold_a_round(enum ramp_kind kind);
/* Lets it go on, and returns when that cycle has ended. */
void finish_held_round(void);

/* A mutator on a thread of its own. */
struct helper;
struct helper *helper_start(void *(*function)(struct ramp_mutator *, void *), void *data);
bool helper_has_returned(struct helper *helper);
void *helper_join(struct helper *helper);

#endif
