/* Whether one arm won, and why. Pure. */
#ifndef RAMPGC_TOOLS_AB_VERDICT_H
#define RAMPGC_TOOLS_AB_VERDICT_H

#include "tools/rampgc/ab/experiment.h"

/* NULL if none won. Every arm must have a run. */
const struct arm *verdict_winner(const struct experiment *experiment);
/* The verdict in plain words. */
struct notes verdict_explain(const struct experiment *experiment);
/* The shell line that applies the winner, for free(); NULL if there is nothing to apply. */
char *verdict_line(const struct experiment *experiment);
/* Adds what the reader should know about the boosts and the number of runs. */
void verdict_warn(struct experiment *experiment);

#endif
