#include "tests/gc/model.h"

#include <sched.h>

enum {
    STEPS_A_TURN = 300
};

struct turn {
    struct ramp_mutator *mutator;
    struct island *island;
    /* With conservative roots nothing but the stack knows of these. */
    struct object *held[HELD];
};

static size_t draw(struct turn *turn, size_t bound)
{
    return island_random(turn->island, bound);
}

/* Most of a long array is empty, so its ends get more than their share. */
static size_t draw_slot(struct turn *turn, const struct object *object)
{
    size_t count = object->shadow->slot_count;
    size_t near = draw(turn, count < 4 ? count : 4);
    size_t choice = draw(turn, 4);
    return choice == 0 ? draw(turn, count) : choice == 1 ? count - 1 - near : near;
}

/* The end of a random walk from a root; with `holder`, one that has slots. */
static struct object *wander(struct turn *turn, bool holder)
{
    struct object *object = root_get(turn->mutator, turn->island, draw(turn, ISLAND_ROOTS));
    if (object && holder && !object->shadow->slot_count)
        return NULL;
    for (size_t steps = draw(turn, 24); object && object->shadow->slot_count && steps--;) {
        struct object *next = object_get(object, draw_slot(turn, object));
        if (next && (!holder || next->shadow->slot_count))
            object = next;
    }
    return object;
}

/* Links `object` into the graph. Mostly it takes over what it displaces, so that the graph grows.
 */
static void link_in(struct turn *turn, struct object *object)
{
    struct object *holder = wander(turn, true);
    if (!holder || !draw(turn, 2000)) {
        root_set(turn->mutator, turn->island, draw(turn, ISLAND_ROOTS), object);
        return;
    }
    size_t slot = draw_slot(turn, holder);
    struct object *displaced = object_get(holder, slot);
    if (displaced && object && object->shadow->slot_count)
        object_set(turn->mutator, object, draw_slot(turn, object), displaced);
    else if (displaced && draw(turn, 30))
        return;
    object_set(turn->mutator, holder, slot, object);
}

static void allocate(struct turn *turn)
{
    struct object **held = &turn->held[draw(turn, HELD)];
    *held = object_new(turn->mutator, turn->island, draw(turn, SHAPE_WEAK));
    if (draw(turn, 2))
        link_in(turn, *held);
}

/* The classic way to lose an object: take its only reference out of the graph and put it back
 * behind the marker. */
static void take_out(struct turn *turn)
{
    struct object *holder = wander(turn, true);
    if (!holder)
        return;
    size_t slot = draw_slot(turn, holder);
    struct object **held = &turn->held[draw(turn, HELD)];
    struct object *earlier = *held;
    *held = object_get(holder, slot);
    object_set(turn->mutator, holder, slot, NULL);
    if (object_check(earlier))
        link_in(turn, earlier);
}

static void cross_link(struct turn *turn)
{
    link_in(turn, wander(turn, false));
}

static void make_weak(struct turn *turn)
{
    bool ephemeron = draw(turn, 2);
    turn->held[0] =
        object_new(turn->mutator, turn->island, ephemeron ? SHAPE_EPHEMERON : SHAPE_WEAK);
    struct shadow *shadow = turn->held[0]->shadow;
    struct object *key = draw(turn, 2) ? turn->held[1] : wander(turn, false);
    shadow->key = object_check(key);
    shadow->value = ephemeron && key ? object_check(turn->held[2]) : NULL;
    void *inner = ephemeron ? (void *)ramp_ephemeron_new(turn->mutator, key, turn->held[2])
                            : ramp_weak_new(turn->mutator, key);
    shadow->bytes += ramp_object_size(turn->mutator, inner);
    model_store(turn->mutator, &turn->held[0]->words[0], (uintptr_t)inner);
    link_in(turn, turn->held[0]);
}

static void read_weak(struct turn *turn)
{
    struct object *holder = wander(turn, false);
    struct shadow *shadow = object_check(holder);
    if (!shadow || shadow->shape < SHAPE_WEAK)
        return;
    void *inner = (void *)holder->words[0];
    void *value = NULL;
    struct object *key = shadow->shape == SHAPE_WEAK
                             ? ramp_weak_get(turn->mutator, inner)
                             : ramp_ephemeron_get(turn->mutator, inner, &value);
    if (!key && shadow->key) {
        island_reachable_bytes(turn->island);
        REQUIRE(shadow->key->visit != turn->island->visit);
        shadow->key = shadow->value = NULL;
    }
    REQUIRE(object_check(key) == shadow->key && object_check(value) == shadow->value);
    turn->held[draw(turn, HELD)] = value && draw(turn, 2) ? value : key;
}

/* Any thread may run it, so it reads only what the island's thread no longer can reach. */
static void finalize(struct ramp_mutator *mutator, void *object, void *data)
{
    (void)mutator;
    struct shadow *shadow = data;
    REQUIRE(object_check(object) == shadow);
    REQUIRE(!__atomic_exchange_n(&shadow->finalized, true, __ATOMIC_RELAXED));
    for (size_t slot = 0; slot < shadow->slot_count; slot++)
        object_get(object, slot);
}

static void make_finalizable(struct turn *turn)
{
    struct object *object = object_new(turn->mutator, turn->island, SHAPE_FIXED);
    object_set(turn->mutator, object, 0, turn->held[1]);
    REQUIRE(ramp_finalizer_add(turn->mutator, object, finalize, object->shadow));
    turn->held[0] = object;
}

/* The foreign side holds the latest peers, and lets go of those that they replace. */
static void make_peer(struct turn *turn)
{
    struct shadow **place = &turn->island->peers[draw(turn, ISLAND_PEERS)];
    if (*place && !draw(turn, 4))
        ramp_peer_remove(turn->mutator, (*place)->peer);
    if (*place)
        __atomic_store_n(&(*place)->foreign_root, false, __ATOMIC_RELEASE);
    turn->held[0] = object_new(turn->mutator, turn->island, SHAPE_FIXED);
    object_set(turn->mutator, turn->held[0], 0, turn->held[1]);
    *place = turn->held[0]->shadow;
    (*place)->foreign_root = true;
    (*place)->peer = ramp_peer_add(turn->mutator, turn->held[0], *place, 1000);
    REQUIRE((*place)->peer);
}

static void call_peer(struct turn *turn)
{
    struct shadow *shadow = turn->island->peers[draw(turn, ISLAND_PEERS)];
    if (!shadow)
        return;
    struct object *object = ramp_peer_get(turn->mutator, shadow->peer);
    REQUIRE(object_check(object) == shadow);
    turn->held[draw(turn, HELD)] = object_get(object, 0);
}

void *yield(void *unused)
{
    sched_yield();
    return unused;
}

static void pin_across_blocking(struct turn *turn)
{
    struct object *object = turn->held[0];
    struct shadow *shadow = object_check(object);
    struct ramp_handle *pin = ramp_pin(turn->mutator, object);
    ramp_run_blocked(turn->mutator, yield, NULL);
    make_garbage(turn->mutator, 4000);
    REQUIRE(ramp_handle_get(turn->mutator, pin) == object && object_check(object) == shadow);
    ramp_handle_free(turn->mutator, pin);
}

static void collect(struct turn *turn)
{
    size_t choice = draw(turn, 100);
    if (choice < 20)
        request_compaction();
    else if (choice < 40)
        ramp_collect_request(heap);
    else if (choice < 85)
        ramp_collect_slice(turn->mutator, RAMP_UNLIMITED, 1 + draw(turn, 40000));
    else
        ramp_collect(turn->mutator, choice < 97   ? RAMP_MINOR
                                    : choice < 99 ? RAMP_MAJOR
                                                  : RAMP_STW_FULL);
    ramp_finalizers_run(turn->mutator, 20);
}

static void exchange_mail(struct turn *turn)
{
    mail_post(turn->mutator, draw(turn, MAILBOXES));
    mail_forward(turn->mutator, draw(turn, MAILBOXES), draw(turn, KEPT_LETTERS));
}

static void step(struct turn *turn)
{
    static const struct {
        size_t weight;
        void (*run)(struct turn *turn);
    } steps[] = {
        {400, allocate},  {200, take_out},          {100, cross_link},      {40, make_weak},
        {150, read_weak}, {50, exchange_mail},      {20, make_finalizable}, {10, make_peer},
        {10, call_peer},  {5, pin_across_blocking}, {15, collect},
    };
    size_t choice = draw(turn, 1000);
    size_t index = 0;
    while (choice >= steps[index].weight)
        choice -= steps[index++].weight;
    steps[index].run(turn);
}

bool island_play(struct ramp_mutator *mutator, struct island *island)
{
    if (island->count + STEPS_A_TURN > ISLAND_OBJECTS)
        return false;
    struct turn turn = {mutator, island, {NULL}};
    struct ramp_frame frame;
    ramp_frame_push(mutator, &frame, (void **)turn.held,
                    ramp_heap_has_precise_roots(heap) ? HELD : 0);
    for (int count = 0; count < STEPS_A_TURN; count++)
        step(&turn);
    for (size_t index = 0; index < HELD; index++)
        if (object_check(turn.held[index]))
            link_in(&turn, turn.held[index]);
    ramp_frame_pop(mutator, &frame);
    if (!draw(&turn, 8))
        island_check(mutator, island);
    return true;
}
