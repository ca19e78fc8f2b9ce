/*
 * Safepoints: stopping the world.
 *
 * A thread is inside the world while it may touch the heap: a running mutator, or a collector
 * thread in a step. A pause runs once nobody is inside. One mutex orders all that a thread did
 * inside before the pause, and the pause before all that it does next. Threads that wait for a
 * pause to end may be given a share of its work. tests/models/safepoint.pml is this protocol.
 *
 * Where a mutator argument may be NULL, that stands for a collector thread.
 */
#ifndef RAMPGC_GC_MUTATOR_WORLD_H
#define RAMPGC_GC_MUTATOR_WORLD_H

#include "gc/include/host.h"
#include "gc/mutator/fiber.h"
#include "gc/os/fault.h"

struct bridge;
struct collector;
struct space;

/* What a mutator asks of the collector. The first four are safepoints. */
enum need {
    NEED_CREDIT,       /* to have at least `bytes` of it */
    NEED_ROOM,         /* for a cell of `class`, at the limit; false if there is none to be made */
    NEED_STRESS_CYCLE, /* because `stress` allocations have passed */
    NEED_MINOR,        /* before the next one has too many fibers to scan */
    NEED_CHARGE,       /* to have `bytes` counted as young, since a minor took its credit */
    NEED_TO_BLOCK,     /* it stops running, and may have dropped references */
    NEED_TO_QUIT,      /* it is detaching, or is lost to a fork */
};

struct request {
    enum need need;
    size_t bytes;
    uint32_t class;
    unsigned remedies_tried;
};

/* Around just the time that the census counts as a pause, on the thread that leads it. */
#define PAUSE_SPAN "gc.stw"

struct pause {
    void (*run)(struct collector *collector, void *argument);
    struct collector *collector;
    void *argument;
    uint64_t cycle;
    bool was_announced;
    /* Optional, under the world's lock: the pause now waits for a mutator to run it. */
    void (*when_posted)(struct collector *collector);
    uint64_t patience_ns; /* after which a host rouses one; 0 for never */

    uint64_t ns;     /* from asking the threads to stop to letting them go */
    uint64_t cpu_ns; /* the same by its leader's CPU clock, where that is read */
    bool done;
};

/* A part of a pause that other threads may join. */
struct pause_job {
    void (*run)(void *argument, unsigned seat); /* seats count from 1 */
    void *argument;
    unsigned seats;
    unsigned seated;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps threads off one line */
struct world {
    /* Set before the first thread attaches. */
    uint64_t heap_id;
    struct space *space;
    struct bridge *bridge;
    const struct host *host; /* or NULL */
    bool (*ask)(struct ramp_mutator *mutator, struct request *request);
    struct fault_sink faults;
    size_t stress;
    unsigned cores; /* that the process may use */
    bool reads_cpu_clock;

    CACHE_LINE struct lock lock;
    pthread_cond_t emptied; /* the pause's leader waits here */
    pthread_cond_t changed; /* and here a thread that has posted one */
    uint32_t stopping;
    unsigned inside;
    unsigned mutators_inside;
    struct pause *posted; /* by the bridge thread, for the first mutator that polls */
    uint64_t cycle;       /* of the latest pause, for the spans of those it stops */
    struct ramp_mutator *mutators;
    unsigned mutator_count;
    uint32_t id_capacity; /* of each one's bump pointers */

    CACHE_LINE uint32_t wake_count; /* everyone else spins or sleeps on this */
    unsigned spinners;
    unsigned sleepers;
    uint32_t announcements; /* odd while an announced pause is still to end; atomic */
    struct pause_job *job;
    unsigned helpers;

    CACHE_LINE struct fibers fibers;
};

void world_init(struct world *world);

static inline bool world_is_held(const struct world *world)
{
    return world->host && world->host->is_held();
}

/* Both wait out a pause. A mutator joins and quits outside the world. Joining fails if there is no
 * memory for its bump pointers. */
bool world_add(struct world *world, struct ramp_mutator *mutator);
void world_remove(struct world *world, struct ramp_mutator *mutator);

/* From any thread: gives every mutator, from now on, bump pointers for that many ids. */
bool world_make_room_for_ids(void *world, uint32_t ids);

/* A mutator that leaves must have published its stack. */
void world_enter(struct world *world, struct ramp_mutator *mutator);
void world_leave(struct world *world, struct ramp_mutator *mutator);

/* For a collector thread in a trace callback. It takes no share of the pause, which would call
 * trace callbacks from inside that one. */
void world_let_pause_through(struct world *world);

/* From inside the world: runs `function` outside it. */
void *world_step_out(struct world *world, struct ramp_mutator *mutator, void *(*function)(void *),
                     void *data);

/* From inside the world: has `pause` run, and returns inside again. A mutator runs it itself. The
 * bridge thread hands it to a running mutator if there is one, whose core is already warm.
 * With a host it may come back not `done`: the heap is held, or has no user left to run it. */
void world_pause(struct world *world, struct ramp_mutator *mutator, struct pause *pause);

/* For mutators that all want the same pause. The one that gets true must go on to run it, with
 * `was_announced`. The others wait for its end with the second call, which is a safepoint. */
bool world_announce_pause(struct world *world);
void world_await_announced(struct ramp_mutator *mutator);

static inline bool world_has_announced_pause(const struct world *world)
{
    return LOAD(world->announcements) % 2;
}

/* For a pause's leader. How many threads would join a job now: at once, or if they were woken. */
unsigned world_idle_threads(struct world *world, bool waking);
void world_offer_job(struct world *world, struct pause_job *job, bool waking);
/* Returns once all that joined have left it. */
void world_close_job(struct world *world);

/* Has a bridge thread that waits in world_pause see that it is dismissed. */
void world_wake_poster(struct world *world);

/* Stops the world and keeps it so, across a fork. Here NULL stands for any thread outside it. */
void world_hold(struct world *world, struct ramp_mutator *mutator);
void world_let_go(struct world *world, struct ramp_mutator *mutator);

/* In the child, with the world held: forgets the threads that were waiting. */
void world_forked(struct world *world);

/* In a pause. */
void world_check(struct world *world);

#endif
