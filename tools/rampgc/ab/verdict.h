/* Each arm's figures, and whether one arm won. Pure. */
#ifndef RAMPGC_TOOLS_AB_VERDICT_H
#define RAMPGC_TOOLS_AB_VERDICT_H

#include "tools/rampgc/ab/experiment.h"
#include "tools/rampgc/ab/sample.h"

struct arm_figures {
    const struct arm *arm;
    struct sample medians;      /* each run's median wall time */
    struct attribution *rounds; /* of all runs */
    struct summary summary;     /* of those */
    struct boost_seen boost;
    double late_frames; /* means per run */
    double joules;
    struct cost cost;
};

enum standing {
    STANDING_BEATEN,
    STANDING_TOO_CLOSE,
    STANDING_SAME_IN_EFFECT, /* only a boost that was not applied sets it apart from the best */
};

struct verdict {
    struct arm_figures arms[AB_MAX_ARMS];
    size_t arm_count;
    size_t best;                          /* the lowest median */
    enum standing standings[AB_MAX_ARMS]; /* of the others */
    bool has_winner;
};

/* Every arm must have a run. */
void verdict_make(const struct experiment *experiment, struct verdict *verdict);
void verdict_free(struct verdict *verdict);

double run_median_ns(const struct run *run);

/* The verdict in plain words. */
void verdict_explain(const struct experiment *experiment, const struct verdict *verdict,
                     struct notes *sentences);
/* The shell line that applies the winner, for free(); NULL if there is nothing to apply. */
char *verdict_line(const struct experiment *experiment, const struct verdict *verdict);
/* What the reader should know about the boosts and the number of runs. */
void verdict_warn(const struct experiment *experiment, const struct verdict *verdict,
                  struct notes *warnings);

#endif
