/* Raises the clock as soon as a clamped thread runs. Left alone, the governor sees a woken thread's
 * clamp only at a later tick (sched/nudge.h), which costs a 10 ms burst a fifth of its speed. So
 * each time that a watch tells of a switch, this nudges that CPU. */
#ifndef RAMPGC_TOOLS_BOOST_PROMPTER_H
#define RAMPGC_TOOLS_BOOST_PROMPTER_H

#include "sched/nudge.h"
#include "tools/rampgc/boost/clamps.h"

/* It starts as zeros. One thread makes all the calls. */
struct prompter {
    struct nudger nudger;
    bool has_tried_nudger;
    uint64_t due_ns[CPU_SETSIZE]; /* each CPU's next nudge, or 0 */
    int cpu_count;                /* of those in use */
    uint64_t rested_ns;           /* before this it does not listen to the watches */
};

/* Serves the watches until `until_ns`, or only until `earliest_ns` if a watched thread starts a
 * child. Returns false as soon as `stop` is readable. */
bool prompter_serve(struct prompter *prompter, struct clamps *clamps, int stop,
                    uint64_t earliest_ns, uint64_t until_ns);

void prompter_free(struct prompter *prompter);

#endif
