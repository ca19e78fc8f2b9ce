/* Decides whether a clamp that turns up on a thread is ours, handed down, or the thread's own. The
 * kernel copies a clamp to every child and keeps no record of that, and the flag that would stop it
 * can't be taken off again without privilege. Pure. */
#ifndef RAMPGC_TOOLS_BOOST_HEIRS_H
#define RAMPGC_TOOLS_BOOST_HEIRS_H

#include "sched/clock.h"
#include "tools/rampgc/boost/family.h"

/* A fork copies the clamp first and shows in /proc last, which takes long for a large process. */
#define LONGEST_FORK_NS NS_PER_SECOND

struct own_clamp {
    int value;
    bool is_default; /* for sure, so that it changes with the thread's policy */
};

enum spawning {
    SPAWNED_NOTHING, /* that its watch has told of yet */
    SPAWNED_MAYBE,   /* it was not watched */
    SPAWNED_SURELY,
};

/* A thread that has lately borne our clamp. */
struct donor {
    int pid;
    int group;
    int clamp;
    struct own_clamp own; /* what its children would have inherited without us */
    enum spawning spawning;
    int child; /* the thread that it surely started, or 0 if that is unknown */
    bool is_gone;
    uint64_t noted_ns;
};

struct donors {
    struct donor *items;
    size_t count;
};

void donors_add(struct donors *donors, struct donor donor);
/* Forgets those that were last noted long enough before the scan at `scan_ns`. */
void donors_expire(struct donors *donors, uint64_t scan_ns);

/* The likeliest one to have given a new thread that clamp, or NULL. */
const struct donor *donor_of_child(const struct donors *donors, const struct member *child,
                                   int clamp);
/* Any thread that calls exec goes on under the ID and the age of the main one. */
const struct donor *donor_of_main_thread(const struct donors *donors, int pid, int clamp);

#endif
