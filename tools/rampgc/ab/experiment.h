/* An A/B experiment: what to run, and what each run gave. A figure that is unknown is NAN. */
#ifndef RAMPGC_TOOLS_AB_EXPERIMENT_H
#define RAMPGC_TOOLS_AB_EXPERIMENT_H

#include "bridge/policy.h"
#include "tools/rampgc/ab/cost.h"
#include "tools/rampgc/ab/energy.h"
#include "tools/rampgc/boost/choice.h"
#include "tools/rampgc/common/sample.h"
#include "tools/rampgc/experiment/turns.h"
#include "tools/rampgc/record/span_source.h"
#include "tools/rampgc/report/reference.h"

#define AB_MAX_RUNS 1000
#define AB_WARMUP_AUTO (-1)
#define AB_WARMUP_AUTO_ROUNDS 8

/* What the kernel made of a boost: the worst status seen, and the highest clamps. */
struct boost_seen {
    bool known;
    enum ramp_boost_status status;
    int requested;
    int granted;
};

struct run {
    size_t order;               /* among the runs of all arms, from 1 */
    struct attribution *rounds; /* without the warm-ups */
    size_t round_count;
    double median_ns; /* of those, once the run is an arm's */
    struct boost_seen boost;
    struct cost cost;
};

struct arm {
    char *name;
    char *options;             /* as the user gave them */
    struct boost_policy boost; /* from those and from our own RAMPGC_OPTIONS */
    json_t *other_options;     /* likewise, by key */
    struct run *runs;
    size_t run_count;
    json_t *printed; /* the last line of JSON in its latest run, or NULL */

    /* Of all its runs. */
    struct sample medians;
    struct attribution *rounds;
    size_t round_count;
    struct boost_seen seen;
    struct cost cost; /* means */
};

struct experiment {
    char *const *command;
    const char *base_options; /* every arm's options follow these */
    const char *span_glob;    /* NULL for the collections in the bursts of `choice` */
    struct choice choice;     /* the threads to clamp from outside, if any */
    struct reference_options reference;
    const char *root; /* see sched/sysfile.h */
    const char *out;  /* the folder that keeps each arm's latest run, or NULL */
    long runs;
    long warmup;
    struct arm arms[MOST_ARMS];
    size_t arm_count;

    bool traced; /* false: the times are the census's. Turns false if BPF is refused. */
    struct span_source sources[SPAN_SOURCE_LIMIT]; /* the preset's */
    size_t source_count;
    char *scratch; /* a private folder */
    char *span_name;
    char *clock; /* in words */
    bool emulated;
    struct energy energy;
    bool stopped_early;
    struct notes warnings;
};

#define EACH_ARM(name, experiment)                      \
    for (const struct arm *(name) = (experiment)->arms; \
         (name) < (experiment)->arms + (experiment)->arm_count; (name)++)

/* Functions that return an int return an exit status, having printed the cause of a failure. */

/* Adds "NAME:OPTIONS", or an arm for each of "0,512,1024". */
int experiment_add_arm(struct experiment *experiment, const char *text);
int experiment_add_sweep(struct experiment *experiment, const char *list);

/* What goes in RAMPGC_OPTIONS for one arm, for free(). `more` may be NULL. */
char *experiment_options(const struct experiment *experiment, const struct arm *arm,
                         const char *more);

/* The shell line that runs the command as that arm does, for free(). NULL if it changes nothing. */
char *experiment_line_for(const struct experiment *experiment, const struct arm *arm);

/* What was measured before a failure or a signal is kept. Arms without a run are dropped. */
int experiment_run(struct experiment *experiment);
/* One run, which the arm gets unless it failed or a signal came. */
int experiment_run_once(struct experiment *experiment, struct arm *arm, size_t order);
void experiment_free(struct experiment *experiment);

/* The arm then owns the run. */
void arm_add_run(struct arm *arm, struct run run);
bool arm_asks_for_boost(const struct arm *arm);
void arm_free(struct arm *arm);

void boost_seen_add(struct boost_seen *seen, struct boost_seen more);
const char *boost_seen_name(struct boost_seen seen);

#endif
