/* Threads change graphs at random in a runtime's heap, and check them against the ids they stored.
 */
#include "tests/gc/toy.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define THREADS 3
#define OWN_ROOTS (TOY_ROOTS / 4)
#define TABLE_SLOTS 1500

/* By id: the ids in a thing's slots. */
static size_t *expected[MOST_THINGS];

struct actor {
    struct thing **roots;
    unsigned seed;
    size_t steps;
    bool is_alone;
};

static size_t below(struct actor *actor, size_t bound)
{
    return (size_t)rand_r(&actor->seed) % bound;
}

static struct thing *load(const struct thing *owner, size_t slot)
{
    struct thing *value = owner->slots[slot];
    if (value == CLEARED) {
        REQUIRE(owner->traits & WEAK);
        return NULL;
    }
    REQUIRE((value ? value->id : 0) == expected[owner->id][slot]);
    REQUIRE(!value || (!toy_was_freed(value->id) && ramp_runtime_is_live(toy.runtime, value)));
    return value;
}

static struct thing *wander(struct actor *actor)
{
    struct thing *thing = actor->roots[below(actor, OWN_ROOTS)];
    for (struct thing *next; thing && thing->count && below(actor, 6) &&
                             (next = load(thing, below(actor, thing->count)));)
        thing = next;
    return thing;
}

static void store_somewhere(struct actor *actor, struct thing *value)
{
    struct thing *owner = below(actor, 4) ? wander(actor) : actor->roots[0];
    if (!owner || !owner->count)
        return;
    size_t slot = below(actor, owner->count);
    expected[owner->id][slot] = value ? value->id : 0;
    if (below(actor, 20)) {
        toy_store(owner, slot, value);
    } else {
        owner->slots[slot] = value;
        ramp_runtime_dirty(toy.runtime, owner);
    }
}

static struct thing *make(struct actor *actor, size_t count)
{
    unsigned traits = below(actor, 3) ? 0 : 1U << below(actor, 7);
    traits |= traits ? 1U << below(actor, 7) : 0;
    struct thing *thing = toy_new(count, traits);
    expected[thing->id] = count ? calloc(count, sizeof(size_t)) : NULL;
    return thing;
}

static void do_something_rare(struct actor *actor)
{
    static const unsigned flags[] = {RAMP_COLLECT_BEGIN_ONLY, RAMP_COLLECT_BEGIN_ONLY,
                                     RAMP_COLLECT_LAZY_SWEEP, RAMP_COLLECT_COMPACT,
                                     RAMP_COLLECT_MOVE_ALL};
    struct thing *thing = wander(actor);
    if (thing && !below(actor, 4)) {
        thing->traits |= UNPROTECTED;
        ramp_runtime_unprotect(toy.runtime, thing);
    } else if (!below(actor, 4)) {
        toy_collect(below(actor, 2) ? RAMP_MINOR : RAMP_MAJOR,
                    flags[below(actor, COUNT_OF(flags))]);
    } else if (actor->is_alone) {
        ramp_runtime_all_blocked(toy.runtime);
        usleep(100);
        ramp_runtime_unblock(toy.runtime);
    } else {
        toy_pause();
    }
}

static void act(struct actor *actor)
{
    actor->roots[0] = toy_new(TABLE_SLOTS, 0);
    expected[actor->roots[0]->id] = calloc(TABLE_SLOTS, sizeof(size_t));
    while (actor->steps--) {
        size_t choice = below(actor, 1000);
        if (choice < 450)
            store_somewhere(actor, make(actor, below(actor, 2000) ? below(actor, 8) : TABLE_SLOTS));
        else if (choice < 800)
            store_somewhere(actor, below(actor, 4) ? wander(actor) : NULL);
        else if (choice < 990)
            actor->roots[1 + below(actor, OWN_ROOTS - 1)] = wander(actor);
        else if (choice < 997)
            toy_declare(make(actor, 0), below(actor, MEGABYTE / 8));
        else
            do_something_rare(actor);
    }
}

static void *act_on_thread(void *actor)
{
    toy_enter();
    act(actor);
    toy_leave();
    return NULL;
}

static const char *const settings[] = {
    "nursery=64k",
    "verify=1,stress=300",
    "stress=100,mark_threads=0",
    "verify=1,stress=1000,mark_threads=2",
    "stress=200,moving=0,carrier=caller",
};

TEST_LOOP(the_graphs_stay_whole_and_each_object_is_freed_once, 2 * COUNT_OF(settings))
{
    toy_open("%s", settings[_i / 2]);
    struct actor actors[THREADS];
    pthread_t threads[THREADS];
    int count = _i % 2 ? THREADS : 1;
    unsigned seed = (unsigned)getpid();
    toy_leave();
    for (int index = 0; index < count; index++) {
        actors[index] = (struct actor){toy.roots + (ptrdiff_t)index * OWN_ROOTS, seed + index,
                                       LESS_UNDER_TSAN(120000, 24000) / count, count == 1};
        pthread_create(&threads[index], NULL, act_on_thread, &actors[index]);
    }
    while (count)
        pthread_join(threads[--count], NULL);
    toy_enter();
    ck_assert_uint_gt(toy.events[RAMP_EVENT_MARKED], 10);
    toy_close();
}
