/* The thread `rampgc-bridge`: it sleeps, wakes boosted, runs one round of your work, and sleeps. */
#ifndef RAMPGC_BRIDGE_H
#define RAMPGC_BRIDGE_H

#include <rampgc/sched.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct ramp_bridge;

enum ramp_urgency {
    RAMP_BACKGROUND = 0, /* unboosted until someone waits for it */
    RAMP_EXPLICIT = 1    /* boosted from before the thread wakes */
};

/* For a platform's hints; Android's are built in. Both run on the thread that does the
 * work, around each round or slice. expected_ns is 0 while there is nothing to go by.
 * A collector's hints must not use its heap, or take a lock that a thread holds as it allocates. */
typedef void ramp_hint_begin_fn(void *context, uint64_t expected_ns);
typedef void ramp_hint_end_fn(void *context, uint64_t expected_ns, uint64_t actual_ns);

/* Zero is the default for all but struct_size and round. The keys boost, cores and markers of
 * RAMPGC_OPTIONS override the fields of the same name, and hints=0 turns Android's hints off. */
struct ramp_bridge_config {
    size_t struct_size;
    void (*round)(struct ramp_bridge *bridge, void *context);
    void *context;     /* passed to round and to the hints */
    const char *boost; /* "off", "0" to "1024" (the default), or "deadline:MS" */
    const char *cores; /* "auto" (big cores when the clamp is refused), "big" or "any" */
    int markers;       /* also write spans to the kernel's trace_marker */
    ramp_hint_begin_fn *hint_begin;
    ramp_hint_end_fn *hint_end;
};

/* On failure returns NULL, sets errno and writes the cause into `error`, which may be NULL. */
struct ramp_bridge *ramp_bridge_create(const struct ramp_bridge_config *config, char *error,
                                       size_t error_size);

/* Runs the round that was still requested, if any, and ends the thread. Not for use in a round. */
void ramp_bridge_destroy(struct ramp_bridge *bridge);

/* Asks for a round that starts after this call, and returns its number, counting from 1.
 * Requests made before that round starts share it. */
uint64_t ramp_bridge_request(struct ramp_bridge *bridge, enum ramp_urgency urgency);

/* Sleeps until that round has ended, and boosts the thread meanwhile. Returns 0, -EINVAL for a
 * round that nobody requested, -EDEADLK on the bridge thread, or -EAGAIN if that thread ended with
 * the last of its users and can't be started again. */
int ramp_bridge_wait(struct ramp_bridge *bridge, uint64_t round);

/* Boosts the round under way, or else the requested one, to its end. Cheap when repeated. */
void ramp_bridge_urge(struct ramp_bridge *bridge);

/* Call from the round every 100 us or so, so that a deadline can raise the clamp when behind. */
void ramp_bridge_checkpoint(struct ramp_bridge *bridge);

/* What the kernel grants a boosted round. From any thread. Returns 0, or -EINVAL. */
int ramp_bridge_status(struct ramp_bridge *bridge, struct ramp_boost_report *report);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
