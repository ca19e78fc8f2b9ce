/* Turns what a run left behind into its rounds. Each returns an exit status. */
#ifndef RAMPGC_TOOLS_AB_MEASURE_H
#define RAMPGC_TOOLS_AB_MEASURE_H

#include "tools/rampgc/ab/experiment.h"

int measure_timeline(struct experiment *experiment, const struct arm *arm,
                     const struct timeline *timeline, struct run *run);

/* `paths` has a census for each process, and ends in NULL. */
int measure_census(struct experiment *experiment, const struct arm *arm, char *const *paths,
                   struct run *run);

#endif
