/*
 * The embedder's layouts. A layout has a *number*, by which the collector knows it, and one *id*
 * for each size that is allocated inline, by which a thread finds its bump pointer.
 *
 * One that is unregistered is *retired* until a major cycle has swept without meeting it. Then its
 * number, ids and classes are free again.
 */
#ifndef RAMPGC_GC_SPACE_LAYOUT_H
#define RAMPGC_GC_SPACE_LAYOUT_H

#include "gc/os/window.h"
#include "gc/space/classes.h"

#define INLINE_STEPS ((uint32_t)(RAMP_INLINE_SIZE / GRANULE))
#define MAX_LAYOUTS ((uint32_t)1 << 19)
/* Those below the first are the two built-in layouts', and room for the rest of a mutator. */
#define FIRST_EMBEDDER_ID 512
#define MAX_IDS ((uint32_t)(SMALL_WINDOW / sizeof(struct ramp_bump) - 2))
#define LAYOUT_TABLES_SIZE (72 * MIB)

enum layout_state {
    LAYOUT_FREE,
    LAYOUT_REGISTERED,
    LAYOUT_RETIRED,
    LAYOUT_ON_TRIAL, /* retired before the major under way began, and not met by its sweep yet */
};

struct layout {
    struct shape shape;
    size_t size; /* 0 if each object has its own */
    uint32_t id;
    uint32_t next; /* in a free or the retired list */
    uint16_t first_shared;
    uint8_t state;
    bool never_moves;
    bool may_hold_garbage; /* its medium and large objects, when they are new */
    void (*released)(void *data);
    char name[32];
};

struct layout_id {
    uint32_t layout; /* 0 unless it is registered; atomic */
    uint16_t shared; /* the class for this size; CLASS_NONE if it must have its own */
    uint16_t own;    /* CLASS_NONE until it is earned; atomic */
};

/* Changed under the space's lock. The tables grow in place. */
struct layouts {
    struct layout *each;
    struct layout_id *ids;
    uint32_t id_count; /* atomic; releases the entries below it */
    uint32_t count;
    uint32_t first_free[2]; /* with one size, and sized */
    uint32_t retired;
    uint32_t unmet;         /* by the last trial, and not free yet */
    uint32_t newly_retired; /* since the last trial began */
    bool any_on_trial;      /* changed only by whoever drives the major cycle */
    bool never_share; /* their inline sizes: a host has few layouts, and needs its bump pointers */
    struct region regions[3];
};

struct space;

bool layouts_create(struct space *space);
void layouts_destroy(struct space *space);

/* A `size` of 0 makes a sized layout. Before a new id is given out, `make_room` is asked for bump
 * pointers up to it, with no lock held. Both return 0 or a negative errno. */
int layouts_register(struct space *space, const struct ramp_layout_spec *given, size_t size,
                     bool (*make_room)(void *context, uint32_t ids), void *context, uint32_t *id);
int layouts_unregister(struct space *space, uint32_t id, bool sized, void (*released)(void *data));

/* Whether so many have been unregistered that a major cycle should come and free them. */
bool layouts_need_trial(struct space *space);

/* The class that the id has to itself from now on, or CLASS_NONE. */
uint32_t layouts_earn_class(struct space *space, uint32_t id);

/* For the major cycle. The first comes before its first pause, and the second for each block that
 * its sweep keeps while any layout is on trial. */
void layouts_begin_trial(struct space *space);
void layouts_note_survivors(struct space *space, block_index block);

/* After that sweep, outside the world: frees the layouts that it did not meet. */
void layouts_end_trial(struct space *space);

/* With the space's lock. */
void layouts_check(const struct space *space);

#endif
