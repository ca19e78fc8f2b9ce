#include "tests/support/test.h"
#include "tools/rampgc/ab/verdict.h"
#include "tools/rampgc/common/memory.h"

#include <math.h>
#include <string.h>

#define TRIALS 2000
#define ROUNDS 5

static double gaussian(struct rng *rng)
{
    double radius = sqrt(-2 * log(1 - rng_unit(rng)));
    return radius * cos(2 * M_PI * rng_unit(rng));
}

static struct run made_up_run(double ms, double round_noise, struct rng *rng)
{
    struct run run = {.rounds = new_array(ROUNDS, sizeof *run.rounds), .round_count = ROUNDS};
    for (size_t i = 0; i < ROUNDS; i++)
        run.rounds[i].ns[PART_WORK] = llround(ms * 1e6 * (1 + round_noise * gaussian(rng)));
    return run;
}

static struct arm *add_arm(struct experiment *experiment, const char *options)
{
    char text[128];
    snprintf(text, sizeof text, "%c:%s", (int)('a' + experiment->arm_count), options);
    if (experiment_add_arm(experiment, text) != 0)
        ck_abort_msg("refused: %s", text);
    return &experiment->arms[experiment->arm_count - 1];
}

static const struct simulation {
    const char *what;
    double ms[6]; /* each arm's true time, then 0 */
    long runs;
    double run_noise, round_noise;
    double first_run_factor;
} simulations[] = {
    {"2 identical arms", {10, 10}, 10, 0.05, 0.01, 1},
    {"3 identical arms", {10, 10, 10}, 10, 0.05, 0.01, 1},
    {"5 identical arms", {10, 10, 10, 10, 10}, 10, 0.05, 0.01, 1},
    {"2 identical arms, noisy rounds too", {10, 10}, 10, 0.05, 0.05, 1},
    {"2 identical arms ahead of a third", {10, 10, 20}, 10, 0.05, 0.01, 1},
    {"2 identical arms, 2 runs", {10, 10}, 2, 0.05, 0.01, 1},
    {"2 identical arms, 3 runs", {10, 10}, 3, 0.05, 0.01, 1},
    {"2 identical arms, 5 runs", {10, 10}, 5, 0.05, 0.01, 1},
    {"20% apart", {10, 12}, 10, 0.05, 0.01, 1},
    {"20% apart, noisy rounds too", {10, 12}, 10, 0.05, 0.05, 1},
    {"20% ahead of 4 arms", {10, 12, 12, 12, 12}, 10, 0.05, 0.01, 1},
    {"20% apart, one run 3 times as slow", {10, 12}, 10, 0.05, 0.01, 3},
};

/* The winner's index, or -1. */
static int simulate(const struct simulation *simulation, struct rng *rng)
{
    struct experiment experiment = {.base_options = "boost=off"};
    for (const double *ms = simulation->ms; *ms; ms++) {
        struct arm *arm = add_arm(&experiment, "");
        for (int run = 0; run < simulation->runs; run++) {
            double factor = ms == simulation->ms && run == 0 ? simulation->first_run_factor : 1;
            double run_ms = *ms * factor * (1 + simulation->run_noise * gaussian(rng));
            arm_add_run(arm, made_up_run(run_ms, simulation->round_noise, rng));
        }
    }
    const struct arm *best = verdict_winner(&experiment);
    int winner = best ? (int)(best - experiment.arms) : -1;
    experiment_free(&experiment);
    return winner;
}

TEST_LOOP(chance_seldom_wins_and_a_real_difference_is_found, COUNT_OF(simulations))
{
    const struct simulation *simulation = &simulations[_i];
    struct rng rng = {(uint64_t)_i + 1};
    bool first_is_best = simulation->ms[0] < simulation->ms[1];
    int right = 0;
    int wrong = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        int winner = simulate(simulation, &rng);
        right += winner == 0 && first_is_best;
        wrong += winner > 0 || (winner == 0 && !first_is_best);
    }
    printf("  %-36s right winner %5.1f%%, false winner %.1f%%\n", simulation->what,
           100.0 * right / TRIALS, 100.0 * wrong / TRIALS);
    ck_assert_int_le(wrong, TRIALS * 7 / 100);
    if (first_is_best)
        ck_assert_int_ge(right, TRIALS * 90 / 100);
}

/* The runs differ by 5% and their rounds not at all: resampling rounds would cover far too little.
 */
TEST(the_interval_covers_the_true_median)
{
    struct rng rng = {7};
    int covered = 0;
    for (int trial = 0; trial < 200; trial++) {
        struct experiment experiment = {.base_options = ""};
        struct arm *arm = add_arm(&experiment, "");
        for (int run = 0; run < 10; run++)
            arm_add_run(arm, made_up_run(10 * (1 + 0.05 * gaussian(&rng)), 0, &rng));
        struct interval interval = sample_median_interval(arm->medians);
        covered += interval.low <= 10e6 && 10e6 <= interval.high;
        ck_assert_double_lt(interval.high - interval.low, 2e6);
        experiment_free(&experiment);
    }
    ck_assert_int_ge(covered, 180);
}

#define SEEN(status, granted)                    \
    {                                            \
        true, RAMP_BOOST_##status, 1024, granted \
    }

/* The first arm takes a third of the second's time. */
static const struct {
    const char *options[2];
    struct boost_seen seen[2];
    const char *words;
} boosts[] = {
    {{"boost=1024", "boost=off"}, {SEEN(APPLIED, 1024)}, "Winner: a"},
    {{"boost=deadline:20", "boost=0"}, {SEEN(APPLIED, 600)}, "Winner: a"},
    {{"boost=1024", "boost=off"}, {SEEN(CAPPED, 512)}, "Winner: a"},
    {{"boost=1024,nursery=1m", "boost=off"}, {SEEN(DENIED, 0)}, "Winner: a"},
    {{"nursery=1m", "nursery=2m"}, {SEEN(UNSUPPORTED, 0), SEEN(UNSUPPORTED, 0)}, "Winner: a"},
    {{"boost=1024", "boost=off"}, {SEEN(DENIED, 0)}, "not applied (denied)"},
    {{"boost=1024", "boost=off"}, {SEEN(UNSUPPORTED, 0)}, "not applied (unsupported)"},
    {{"boost=1024", "boost=off"}, {SEEN(NO_EFFECT, 1024)}, "not applied (no_effect)"},
    {{"boost=1024", "boost=off"}, {SEEN(OFF, 0)}, "not applied (off)"},
    {{"boost=1024", "boost=off"}, {{0}}, "not applied (unknown)"},
    {{"boost=1024", "boost=off"}, {SEEN(CAPPED, 0)}, "not applied (capped)"},
    {{"boost=off", ""}, {{0}, SEEN(DENIED, 0)}, "not applied (denied)"},
    {{"verify=1,moving=0,census=x", "moving=1,boost=off,moving=0,verify=1"},
     {SEEN(DENIED, 0)},
     "not applied (denied)"},
    {{"boost=1024", "boost=768"}, {SEEN(CAPPED, 512), SEEN(CAPPED, 512)}, "a cap gave both 512"},
    {{"boost=1024", "boost=512"}, {SEEN(CAPPED, 512), SEEN(APPLIED, 512)}, "a cap gave both 512"},
};

TEST_LOOP(a_boost_that_was_not_applied_wins_nothing, COUNT_OF(boosts))
{
    struct rng rng = {1};
    struct experiment experiment = {.base_options = ""};
    for (int i = 0; i < 2; i++) {
        struct arm *arm = add_arm(&experiment, boosts[_i].options[i]);
        for (int run = 0; run < 6; run++) {
            struct run made = made_up_run(i ? 30 : 10, 0.01, &rng);
            made.boost = boosts[_i].seen[i];
            arm_add_run(arm, made);
        }
    }
    struct notes sentences = verdict_explain(&experiment);
    bool wins = strncmp(boosts[_i].words, "Winner", 6) == 0;
    ck_assert_int_eq(verdict_winner(&experiment) != NULL, wins);
    ck_assert_msg(strstr(sentences.lines[!wins], boosts[_i].words), "%s", sentences.lines[!wins]);
    notes_free(&sentences);
    experiment_free(&experiment);
}

TEST(a_steady_difference_must_still_be_a_percent)
{
    struct sample base = {(double[]){1000, 1000, 1000}, 3};
    ck_assert(!sample_is_lower(base, (struct sample){(double[]){1005, 1005, 1005}, 3}));
    ck_assert(sample_is_lower(base, (struct sample){(double[]){1020, 1020, 1020}, 3}));
    ck_assert(!sample_is_lower(base, (struct sample){(double[]){9000}, 1}));
}
