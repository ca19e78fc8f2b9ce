/* Mutators hand cycles back and forth between the two sides' roots while rounds run. */
#include "tests/xheap/scene.h"

#include <stdlib.h>

enum {
    THREADS = 3,
    HELD = 16,
    STEPS = 3000,
    LEAST_ROUNDS = 10,
};

static atomic_int threads_running;
static atomic_bool had_enough_rounds;

/* A cycle of two peers, held at its first by our `root` or by the foreign side. */
struct holding {
    void **root;
    struct peer first;
    struct standin_twin *second;
};

static void replace(struct ramp_mutator *mutator, struct holding *holding)
{
    if (holding->first.twin)
        standin_root(scene.standin, holding->first.twin, false);
    *holding->root = ramp_alloc(mutator, scene.node_layout);
    holding->second = add_peer(mutator, holding->root, 0).twin;
    struct node *first = ramp_alloc(mutator, scene.node_layout);
    first->left = *holding->root;
    *holding->root = first;
    holding->first = add_peer(mutator, holding->root, 0);
    standin_link(scene.standin, holding->second, holding->first.twin);
}

static bool is_whole(const struct holding *holding)
{
    struct node *first = *holding->root;
    return first->twin == holding->first.twin &&
           ((struct node *)first->left)->twin == holding->second &&
           standin_is_intact(scene.standin, holding->first.twin) &&
           standin_is_intact(scene.standin, holding->second);
}

/* Returns whether the cycle was whole. */
static bool change_sides(struct ramp_mutator *mutator, struct holding *holding)
{
    bool was_ours = *holding->root != NULL;
    if (!was_ours)
        *holding->root = ramp_peer_get(mutator, holding->first.peer);
    bool whole = is_whole(holding);
    standin_root(scene.standin, holding->first.twin, was_ours);
    if (was_ours)
        *holding->root = NULL;
    return whole;
}

static void *shuffle(struct ramp_mutator *mutator, void *data)
{
    unsigned seed = (unsigned)(uintptr_t)data;
    void *roots[HELD] = {NULL};
    struct holding holdings[HELD];
    struct ramp_frame frame;
    ramp_frame_push(mutator, &frame, roots, HELD);
    for (int i = 0; i < HELD; i++) {
        holdings[i] = (struct holding){.root = &roots[i]};
        replace(mutator, &holdings[i]);
    }
    uintptr_t broken = 0;
    for (int step = 0; step < STEPS || !had_enough_rounds; step++) {
        struct holding *holding = &holdings[rand_r(&seed) % HELD];
        if (rand_r(&seed) % 4 == 0)
            replace(mutator, holding);
        else
            broken += !change_sides(mutator, holding);
        if (step % 100 == 0)
            ramp_collect(mutator, RAMP_MINOR);
    }
    for (int i = 0; i < HELD; i++)
        standin_root(scene.standin, holdings[i].first.twin, false);
    ramp_frame_pop(mutator, &frame);
    threads_running--;
    return (void *)broken;
}

TEST_LOOP(no_cycle_is_lost_as_it_changes_sides, MODES + 1)
{
    struct mode mode = _i < MODES ? modes[_i] : (struct mode){"stress=20", RAMP_MAJOR};
    scene_start(mode.options, 400);
    threads_running = THREADS;
    struct helper *helpers[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        helpers[i] = helper_start(shuffle, (void *)(i + 1));
    while (threads_running > 0) {
        ramp_collect(scene.mutator, mode.kind);
        had_enough_rounds = foreign_counts().rounds >= LEAST_ROUNDS;
    }
    for (int i = 0; i < THREADS; i++)
        ck_assert_uint_eq((uintptr_t)helper_join(helpers[i]), 0);
    ck_assert_uint_ge(foreign_counts().rounds, LEAST_ROUNDS);
    ramp_collect(scene.mutator, mode.kind);
    ck_assert_uint_eq(heap_stats().peers, 0);
    scene_stop();
}
