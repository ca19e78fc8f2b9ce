/* The bridge thread as a collector drives it: the collector keeps its own tickets, waiters and
 * spans. <rampgc/bridge.h> is a thin layer over this.
 *
 * bridge_request, bridge_urge, bridge_poke, bridge_has_request, bridge_is_running and bridge_grant
 * are safe inside a pause: they don't allocate, and their one lock is never held across a read of a
 * file or a callback. */
#ifndef RAMPGC_BRIDGE_THREAD_H
#define RAMPGC_BRIDGE_THREAD_H

#include "bridge/policy.h"
#include "sched/grant.h"

#include <rampgc/bridge.h>
#include <sched.h>

struct bridge;

#define BRIDGE_NO_TIMEOUT UINT64_MAX

struct bridge_config {
    /* Runs on the thread at least once after each request. It may run any number of rounds, none
     * included, each between bridge_round_begin and bridge_round_end. */
    void (*serve)(void *context);
    /* Optional. Runs on the thread, unboosted and when no request waits: after a poke, after each
     * serve, and once the nanoseconds that it last returned have passed (BRIDGE_NO_TIMEOUT: never).
     * A long chore returns 0 as soon as bridge_has_request. */
    uint64_t (*chore)(void *context);
    /* Optional. The first runs on the last user as it exits (see sched/daemon.h), before the thread
     * is woken to leave. The second runs on the thread, last of all. */
    void (*on_dismissal)(void *context);
    void (*on_leaving)(void *context);
    void *context;

    struct boost_policy boost;
    enum boost_cores cores;
    bool caller_carries; /* carrier=caller: rounds run in slices, and the thread only does chores */
    bool hints;          /* Android's, where the clamp is refused; they need android_load */
    bool markers;        /* when they can't be written, the status message says so */
    bool shares_folders; /* see sched/spawn.h */

    ramp_hint_begin_fn *hint_begin;
    ramp_hint_end_fn *hint_end;
    void *hint_context;

    const char *root; /* NULL but in tests: see sched/sysfile.h */
};

/* Returns 0 or a negative errno. There is no thread yet, and requests and pokes pile up. */
int bridge_create(const struct bridge_config *config, struct bridge **bridge);

/* Outside pauses, since it allocates: starts the thread unless it is running. It then stays for at
 * least as long as the calling thread. Returns 0 or a negative errno. */
int bridge_start(struct bridge *bridge);

/* Only a hint. */
bool bridge_is_running(const struct bridge *bridge);

/* Lets the thread serve what was requested, and joins it. */
void bridge_destroy(struct bridge *bridge);

/* An explicit request also boosts the round under way, which it has to wait for. */
void bridge_request(struct bridge *bridge, enum ramp_urgency urgency);

/* A mutator waits for or assists the round under way or requested: boosts it to its end. */
void bridge_urge(struct bridge *bridge);

/* Has the chore run soon. One atomic exchange when it is already due. */
void bridge_poke(struct bridge *bridge);

/* On the thread: keeps it to those of `cpus` that the program allows it, if there are any. */
void bridge_keep_to(struct bridge *bridge, const cpu_set_t *cpus);

bool bridge_has_request(const struct bridge *bridge);
bool bridge_is_current_thread(const struct bridge *bridge);

/* From serve, outside pauses: begin just inside the round's top span, where it fires the boost
 * probe, and end after that span and before waking the waiters. */
void bridge_round_begin(struct bridge *bridge);
void bridge_round_end(struct bridge *bridge);

/* From serve, between steps, outside pauses. Nearly always a few comparisons. */
void bridge_checkpoint(struct bridge *bridge);

/* carrier=caller: on the mutator, just inside each slice's top span and outside pauses.
 * They fire the boost probe and call the hints. */
struct bridge_slice {
    uint64_t start_ns;
    uint64_t budget_ns;
};
struct bridge_slice bridge_slice_begin(struct bridge *bridge, uint64_t budget_ns);
void bridge_slice_end(struct bridge *bridge, struct bridge_slice slice);

/* Lock-free: the highest clamp of the round under way, or else of the last one. For a round that
 * nobody waited for, that is RAMP_BOOST_OFF. With carrier=caller no clamp is ever held: granted is
 * 0, and the status is denied or unsupported where the kernel would refuse one, and else off. */
struct grant bridge_grant(const struct bridge *bridge);

/* What a boosted round gets, which takes the thread to find out. From any thread, outside pauses.
 * Returns 0, -EINVAL for a bad struct_size, or the error of bridge_start. */
int bridge_status(struct bridge *bridge, struct ramp_boost_report *report);

/* The same without the words, which may take a wait for Android. Zeros if there is no thread. */
struct grant bridge_prospect(struct bridge *bridge);

/* In the child of a fork, forgets the thread and its round. */
void bridge_forked(struct bridge *bridge);

#endif
