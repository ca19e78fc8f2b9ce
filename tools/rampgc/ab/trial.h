/* One run of the command under one arm. */
#ifndef RAMPGC_TOOLS_AB_TRIAL_H
#define RAMPGC_TOOLS_AB_TRIAL_H

#include "tools/rampgc/ab/energy.h"
#include "tools/rampgc/ab/experiment.h"

/* What the runs of an experiment share. */
struct bench {
    struct experiment *experiment;
    char *folder; /* private, for a run's output, trace and census */
    struct rapl rapl;
    struct energy_model model;
};

/* Returns an exit status. After a signal, that is CLI_DONE, and `run` has no rounds. */
int trial_run(struct bench *bench, const struct arm *arm, struct run *run);

#endif
