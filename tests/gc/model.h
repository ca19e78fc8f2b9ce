/* A shadow graph, kept beside the heap. It is split into islands, each used by one thread at a
 * time, so that several threads can work at once and objects still pass between them. */
#ifndef RAMPGC_TESTS_GC_MODEL_H
#define RAMPGC_TESTS_GC_MODEL_H

#include "tests/gc/fixture.h"

#include <pthread.h>

enum {
    ISLAND_OBJECTS = 8000,
    ISLAND_ROOTS = 24,
    ISLAND_PEERS = 8,
    HELD = 4,
    MAILBOXES = 8,
    KEPT_LETTERS = 1024
};

enum object_shape {
    SHAPE_FIXED,
    SHAPE_ARRAY,
    SHAPE_VALUES,
    SHAPE_CONSERVATIVE,
    SHAPE_TRACED,
    SHAPE_OUTSIDE,
    SHAPE_UNMOVING,
    SHAPE_LEAF,
    SHAPE_WEAK, /* these two hold the collector's own object in their one word */
    SHAPE_EPHEMERON,
    SHAPES,
};

struct object {
    struct shadow *shadow;
    uintptr_t checksum;
    uintptr_t words[];
};

struct shadow {
    enum object_shape shape;
    size_t slot_count;
    size_t bytes;
    uint32_t hash; /* or 0 */
    struct shadow **slots;
    uintptr_t *outside;
    struct shadow *key;
    struct shadow *value;
    struct object *fixed_address;
    struct ramp_peer *peer;
    bool foreign_root; /* atomic, as is the next */
    bool finalized;
    unsigned visit;
};

struct island {
    pthread_mutex_t lock;
    uint64_t random;
    size_t count;
    unsigned visit;
    /* A third each of the roots are handles, pins, and slots of a root callback. */
    struct ramp_handle *handles[ISLAND_ROOTS];
    void *root_slots[ISLAND_ROOTS];
    struct shadow *roots[ISLAND_ROOTS];
    struct shadow *peers[ISLAND_PEERS];
    struct shadow shadows[ISLAND_OBJECTS];
    void *worklist[ISLAND_OBJECTS];
};

/* model_graph.c */
extern bool model_has_barriers;
void model_store(struct ramp_mutator *mutator, uintptr_t *slot, uintptr_t word);
void model_register(void);
struct island *island_new(struct ramp_mutator *mutator, uint64_t seed);
void island_free(struct island *island);
size_t island_random(struct island *island, size_t bound);

struct object *object_new(struct ramp_mutator *mutator, struct island *island,
                          enum object_shape shape);
struct shadow *object_check(const struct object *object);
struct object *object_get(const struct object *object, size_t slot);
void object_set(struct ramp_mutator *mutator, struct object *object, size_t slot,
                struct object *target);
struct object *root_get(struct ramp_mutator *mutator, const struct island *island, size_t root);
void root_set(struct ramp_mutator *mutator, struct island *island, size_t root,
              struct object *object);

/* Compares all that the roots reach strongly with its shadow. Not a safepoint. */
void island_check(struct ramp_mutator *mutator, struct island *island);

/* Stamps the reachable shadows with island->visit, and returns their objects' bytes. */
size_t island_reachable_bytes(struct island *island);

/* model_steps.c: some random steps. Returns false once the island has no objects left to make. */
bool island_play(struct ramp_mutator *mutator, struct island *island);
void *yield(void *unused);

/* model_mail.c: objects that pass between threads with no lock and no ordering. */
void mail_open(struct ramp_mutator *mutator);
void mail_post(struct ramp_mutator *mutator, size_t box);
void mail_forward(struct ramp_mutator *mutator, size_t box, size_t place);
/* Once the other threads are gone: checks every letter, and drops them. */
void mail_close(struct ramp_mutator *mutator);

enum model_flag {
    MODEL_KERNEL_TRACKS = 1, /* with the barrier left out */
    MODEL_FORKS = 2,
    MODEL_SWITCHES_MODES = 4,
};

/* model_run.c: one whole run. Returns false if the kernel refuses to track writes. */
bool model_run(uint64_t seed, unsigned flags);

#endif
