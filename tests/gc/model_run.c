/* Random work on several threads, against a shadow graph, while cycles run. A seed fixes the
 * options and each island's steps; the threads' interleaving is the scheduler's. */
#include "tests/gc/model.h"

#include "gc/collect/collector.h"

#include <rampgc/graph.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

enum {
    ISLANDS = 4,
    THREADS = 3,
    TURNS_A_THREAD = 25,
    TURNS_A_FORK = 8,
    BALLAST = 15000
};

static struct island *islands[ISLANDS];
static unsigned exhausted; /* a bit for each island */
static unsigned next_island;
static bool forks;
static bool switches_modes;

static int answer(void *context, struct ramp_foreign_round *round)
{
    (void)context;
    sched_yield();
    for (size_t index = 0; index < round->component_count; index++) {
        const struct ramp_component *component = &round->components[index];
        round->alive[index] = false;
        for (size_t twin = 0; twin < component->twin_count; twin++) {
            const struct shadow *shadow = component->twins[twin];
            round->alive[index] |= __atomic_load_n(&shadow->foreign_root, __ATOMIC_ACQUIRE);
        }
    }
    return 0;
}

static bool all_exhausted(void)
{
    return __atomic_load_n(&exhausted, __ATOMIC_RELAXED) == (1 << ISLANDS) - 1;
}

/* The other islands' threads are gone, in the middle of their steps. */
static void play_in_child(struct ramp_mutator *mutator, struct island *island)
{
    island_check(mutator, island);
    for (int turn = 0; turn < 3; turn++)
        island_play(mutator, island);
    ramp_collect(mutator, RAMP_MAJOR);
    make_garbage(mutator, MEGABYTE / 4);
    island_check(mutator, island);
}

/* Far more often than any cost would, and at any point of a cycle. */
static void switch_mode(struct island *island)
{
    struct collector *collector = collector_of(heap);
    struct mode_policy mode = {.rests = island_random(island, 3),
                               .largest_paused = island_random(island, 2) ? SIZE_MAX : 0};
    lock_acquire(&collector->lock);
    collector->pacer.modes = mode;
    lock_release(&collector->lock);
}

/* Threads stay for unlike times, so they come and go in the middle of cycles. */
static void *play(void *turns)
{
    struct ramp_mutator *mutator = ramp_attach(heap);
    REQUIRE(mutator);
    for (size_t turn = 0; turn < (size_t)turns; turn++) {
        unsigned index = __atomic_fetch_add(&next_island, 1, __ATOMIC_RELAXED) % ISLANDS;
        if (pthread_mutex_trylock(&islands[index]->lock) != 0)
            continue;
        if (switches_modes)
            switch_mode(islands[index]);
        if (forks && !island_random(islands[index], TURNS_A_FORK)) {
            pid_t child = fork_test();
            if (!child) {
                play_in_child(mutator, islands[index]);
                _exit(0);
            }
            await_child(mutator, child);
        }
        if (!island_play(mutator, islands[index]))
            __atomic_fetch_or(&exhausted, 1U << index, __ATOMIC_RELAXED);
        pthread_mutex_unlock(&islands[index]->lock);
    }
    if ((size_t)turns % 2)
        ramp_detach(mutator);
    return NULL;
}

static void *keep_starting_threads(void *unused)
{
    for (size_t started = 0; !all_exhausted(); started++) {
        pthread_t thread;
        size_t turns = 1 + started * 7 % TURNS_A_THREAD;
        REQUIRE(pthread_create(&thread, NULL, play, (void *)turns) == 0);
        pthread_join(thread, NULL);
    }
    return unused;
}

static void *run_players(void *unused)
{
    pthread_t starters[THREADS];
    for (int index = 0; index < THREADS; index++)
        REQUIRE(pthread_create(&starters[index], NULL, keep_starting_threads, NULL) == 0);
    for (int index = 0; index < THREADS; index++)
        pthread_join(starters[index], NULL);
    return unused;
}

static bool open_for(uint64_t seed)
{
    static const char *const extras[] = {
        "nursery=64k", "verify=1,nursery=256k", "nursery=1m",   "poison=1,nursery=128k",
        "stress=300",  "stress=3000,verify=1",  "stress=100000"};
    char options[128];
    snprintf(options, sizeof options, "mark_threads=%d,moving=%d,roots=%s,carrier=%s,%s",
             seed % 5 < 2 ? 2 : 0, seed % 4 != 3, seed / 4 % 2 ? "conservative" : "precise",
             seed % 3 == 2 ? "caller" : "bridge", extras[seed % COUNT_OF(extras)]);
    if (model_has_barriers)
        open_heap("%s", options);
    else if (!open_kernel_heap("%s", options))
        return false;
    model_register();
    struct ramp_foreign foreign = {.struct_size = sizeof foreign, .collect = answer};
    ck_assert_int_eq(ramp_heap_set_foreign(heap, &foreign, 0), 0);
    return true;
}

/* A round takes even a dead ephemeron for an edge, so a live peer can keep a dead one for a cycle.
 */
static void let_go_of_peers(struct island *island)
{
    for (size_t index = 0; index < ISLAND_PEERS; index++) {
        struct shadow *shadow = island->peers[index];
        if (!shadow)
            continue;
        REQUIRE(object_check(ramp_peer_get(self, shadow->peer)) == shadow);
        __atomic_store_n(&shadow->foreign_root, false, __ATOMIC_RELEASE);
        island->peers[index] = NULL;
    }
}

bool model_run(uint64_t seed, unsigned flags)
{
    model_has_barriers = !(flags & MODEL_KERNEL_TRACKS);
    forks = flags & MODEL_FORKS;
    switches_modes = flags & MODEL_SWITCHES_MODES;
    if (!open_for(seed))
        return false;
    /* Marking has to last long enough for the mutators to race with it. */
    struct ramp_handle *ballast = ramp_handle_new(self, new_list(self, BALLAST));
    mail_open(self);
    exhausted = 0;
    for (int index = 0; index < ISLANDS; index++)
        islands[index] = island_new(self, seed * ISLANDS + index);
    ramp_run_blocked(self, run_players, NULL);
    ck_assert_uint_gt(stat_of("kind.major"), 0);
    ck_assert_uint_gt(stat_of("rounds"), 0);
    ck_assert(!collector_of(heap)->options->moving || stat_of("evacuated_bytes"));
    mail_close(self);

    /* An object whose finalizer is due is still a root, and may hold another that has one. */
    while (ramp_collect_slice(self, RAMP_UNLIMITED, RAMP_UNLIMITED))
        ramp_run_blocked(self, yield, NULL);
    ramp_collect(self, RAMP_MINOR);
    ramp_finalizers_run(self, SIZE_MAX);
    for (int index = 0; index < ISLANDS; index++)
        let_go_of_peers(islands[index]);

    ramp_collect(self, RAMP_MAJOR);
    ramp_finalizers_run(self, SIZE_MAX);
    ramp_collect(self, RAMP_MAJOR);
    size_t reachable = BALLAST * sizeof(struct node);
    for (int index = 0; index < ISLANDS; index++) {
        island_check(self, islands[index]);
        reachable += island_reachable_bytes(islands[index]);
    }
    check_list(ramp_handle_get(self, ballast), BALLAST);
    uint64_t kept = stat_of("old_bytes");
    ck_assert_msg(ramp_heap_has_precise_roots(heap) ? kept == reachable : kept >= reachable,
                  "seed %lu: %lu bytes kept, %zu reachable", seed, kept, reachable);
    close_heap();
    for (int index = 0; index < ISLANDS; index++)
        island_free(islands[index]);
    return true;
}
