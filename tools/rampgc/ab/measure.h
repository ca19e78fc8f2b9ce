/* Turns what a run left behind into its rounds. Each returns an exit status. */
#ifndef RAMPGC_TOOLS_AB_MEASURE_H
#define RAMPGC_TOOLS_AB_MEASURE_H

#include "tools/rampgc/ab/experiment.h"

int measure_timeline(struct experiment *experiment, const struct arm *arm,
                     const struct timeline *timeline, struct run *run);

/* Each process leaves a census whose name starts so, in the scratch folder. */
#define CENSUS_PREFIX "census-"
int measure_census(struct experiment *experiment, const struct arm *arm, struct run *run);

#endif
