/* An A/B experiment: what to run, and what each run gave. A figure that is unknown is NAN. */
#ifndef RAMPGC_TOOLS_AB_EXPERIMENT_H
#define RAMPGC_TOOLS_AB_EXPERIMENT_H

#include "bridge/policy.h"
#include "tools/rampgc/ab/cost.h"
#include "tools/rampgc/boost/choice.h"
#include "tools/rampgc/record/span_source.h"
#include "tools/rampgc/report/reference.h"

#define AB_MAX_ARMS 32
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
    struct boost_seen boost;
    double late_frames;
    double joules;
    struct cost cost;
};

struct arm {
    char *name;
    char *options;             /* as the user gave them */
    struct boost_policy boost; /* from those and from our own RAMPGC_OPTIONS */
    json_t *other_options;     /* likewise, by key */
    struct run *runs;
    size_t run_count;
};

enum energy_source {
    ENERGY_NONE,
    ENERGY_RAPL,
    ENERGY_MODEL,
};

struct experiment {
    char *const *command;
    const char *base_options; /* every arm's options follow these */
    const char *span_glob;    /* NULL for the collections in the bursts of `choice` */
    struct choice choice;     /* the threads to clamp from outside, if any */
    struct reference_options reference;
    const char *root; /* see sched/sysfile.h */
    long runs;
    long warmup;
    uint64_t seed;
    FILE *progress; /* or NULL */
    struct arm arms[AB_MAX_ARMS];
    size_t arm_count;

    bool traced; /* false: the times are the census's. Turns false if BPF is refused. */
    struct span_source sources[SPAN_SOURCE_LIMIT]; /* the preset's */
    size_t source_count;
    char *span_name;
    char *clock; /* in words */
    bool emulated;
    enum energy_source energy_source;
    bool stopped_early;
    int signal; /* the one that stopped it, or 0 */
    struct notes warnings;
};

/* Functions that return an int return an exit status, having printed the cause of a failure. */

/* Adds "NAME:OPTIONS", or an arm for each of "0,512,1024". */
int experiment_add_arm(struct experiment *experiment, const char *text);
int experiment_add_sweep(struct experiment *experiment, const char *list);

/* What goes in RAMPGC_OPTIONS for one arm, for free(). */
char *experiment_options(const struct experiment *experiment, const struct arm *arm);

/* The shell line that runs the command as that arm does, for free(). NULL if it changes nothing. */
char *experiment_line_for(const struct experiment *experiment, const struct arm *arm);

/* Runs every arm once in each pass, in a fresh random order. What was measured before a failure or
 * a signal is kept. */
int experiment_run(struct experiment *experiment);

/* Warns of each. */
void experiment_drop_arms_without_runs(struct experiment *experiment);
void experiment_free(struct experiment *experiment);
void run_free(struct run *run);

void boost_seen_add(struct boost_seen *seen, struct boost_seen more);
const char *boost_seen_name(struct boost_seen seen);
bool arm_asks_for_boost(const struct arm *arm);

#endif
