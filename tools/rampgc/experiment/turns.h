/* The order of an experiment's runs. Each pass has every arm once, in a fresh random order, so that
 * heat and background load fall on all alike. */
#ifndef RAMPGC_TOOLS_EXPERIMENT_TURNS_H
#define RAMPGC_TOOLS_EXPERIMENT_TURNS_H

#include "tools/rampgc/common/stats.h"

#include <stdbool.h>

#define MOST_ARMS 32

/* for (struct turns turn = {.arms = 2, .passes = 10}; turns_next(&turn);) run(turn.arm); */
struct turns {
    size_t arms, passes;
    size_t arm, pass; /* whose turn it is, and when; from 0 */
    size_t number;    /* among all runs, from 1 */
    size_t order[MOST_ARMS];
    uint64_t start_ns;
    struct rng rng;
};

bool turns_next(struct turns *turn);

/* Progress, on standard error. Call it before the run with no `result`, and after it with one. */
void turns_show(const struct turns *turn, const char *name, const char *result);

#endif
