/* Keeps the clamp on the chosen threads of a family, and off all the others. For each thread it
 * knows the util_min that the program gave it, and that is what goes back. */
#ifndef RAMPGC_TOOLS_BOOST_CLAMPS_H
#define RAMPGC_TOOLS_BOOST_CLAMPS_H

#include "tools/rampgc/boost/heirs.h"
#include "tools/rampgc/boost/tally.h"
#include "tools/rampgc/boost/watch.h"

struct kept_thread {
    struct member member;
    struct own_clamp own;
    int borne; /* its util_min when we last looked: it is ours if that is not `own` */
    int ours;  /* the last clamp of ours that it bore */
    struct own_clamp under_ours; /* `own` at that time */
    uint64_t watched_until_ns;   /* after that came off, for a fork that had already copied it */
    bool is_chosen;
    bool is_listed;
    bool may_be_heir;    /* its parent's watch can be a moment behind /proc */
    bool may_be_forking; /* since before it lost our clamp */
    bool was_refused;
    bool wants_watch;
    struct watch watch;
};

/* Zero but for the first three fields. */
struct clamps {
    const struct choice *choice;
    int clamp; /* with 0 the threads are only looked for */
    struct tally *tally;
    struct kept_thread *threads; /* by ID */
    size_t thread_count;
    struct donors donors;
    uint64_t updated_ns;
    bool is_releasing; /* set it, and the next update puts every clamp back */
};

/* Whether the kernel lets us change that thread's clamp, as 0 or a negative errno. */
int clamps_probe(int tid);

/* To follow each family_scan. Returns whether a thread was new, renamed or changed. */
bool clamps_update(struct clamps *clamps, const struct family *family);

/* Whether a child with our clamp may have yet to appear. */
bool clamps_may_spread(const struct clamps *clamps);

void clamps_free(struct clamps *clamps);

#endif
