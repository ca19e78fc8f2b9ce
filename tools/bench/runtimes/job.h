/* Running one job in every arm. step.sh says what a job is. */
#ifndef RAMPGC_TOOLS_BENCH_RUNTIMES_JOB_H
#define RAMPGC_TOOLS_BENCH_RUNTIMES_JOB_H

#include "tools/bench/runtimes/figures.h"

#define RUNTIMES_FOLDER "tools/bench/runtimes"

struct job_settings {
    const char *library; /* the absolute path of the folder of our libgc.so.1 */
    const char *work;    /* holds a folder for each job */
    const char *options; /* for both of our arms */
    int runs;
};

/* Fills in the arms. Ends the program if a run fails, gives other output than the first, or had
 * the wrong library. */
void job_measure(const struct job_settings *settings, struct job_figures *job);

#endif
