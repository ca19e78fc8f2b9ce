#include "tools/rampgc/ab/verdict.h"

#include "tools/rampgc/common/memory.h"

#include <math.h>
#include <stdlib.h>

/* With fewer, even the span from the lowest run to the highest misses the median over 5% of the
 * time. */
#define RUNS_FOR_AN_INTERVAL 6

double run_median_ns(const struct run *run)
{
    return summarize(run->rounds, run->round_count).p50_ns;
}

static struct arm_figures figures_of(const struct arm *arm)
{
    struct arm_figures figures = {
        .arm = arm, .medians = {new_array(arm->run_count, sizeof(double)), arm->run_count}};
    size_t round_count = 0;
    for (size_t i = 0; i < arm->run_count; i++) {
        const struct run *run = &arm->runs[i];
        figures.medians.sorted[i] = run_median_ns(run);
        for (size_t round = 0; round < run->round_count; round++)
            APPEND(figures.rounds, round_count) = run->rounds[round];
        boost_seen_add(&figures.boost, run->boost);
        figures.late_frames += run->late_frames;
        figures.joules += run->joules;
        cost_add(&figures.cost, &run->cost, 1 / (double)arm->run_count);
    }
    stats_sort(figures.medians.sorted, arm->run_count);
    figures.summary = summarize(figures.rounds, round_count);
    figures.late_frames /= (double)arm->run_count;
    figures.joules /= (double)arm->run_count;
    figures.boost.known |= !arm_asks_for_boost(arm);
    return figures;
}

static bool boost_went_unheard(const struct arm_figures *figures)
{
    enum ramp_boost_status status = figures->boost.status;
    return arm_asks_for_boost(figures->arm) && status != RAMP_BOOST_APPLIED &&
           (status != RAMP_BOOST_CAPPED || figures->boost.granted == 0);
}

static bool same_in_effect(const struct arm_figures *a, const struct arm_figures *b)
{
    if (!json_equal(a->arm->other_options, b->arm->other_options))
        return false;
    bool capped = a->boost.status == RAMP_BOOST_CAPPED || b->boost.status == RAMP_BOOST_CAPPED;
    return boost_went_unheard(a) || boost_went_unheard(b) ||
           (capped && a->boost.granted == b->boost.granted);
}

/* More arms need no stricter level: the best must beat each of the others, and the more there are,
 * the closer chance puts the runner-up. */
void verdict_make(const struct experiment *experiment, struct verdict *verdict)
{
    *verdict = (struct verdict){.arm_count = experiment->arm_count,
                                .has_winner = !experiment->stopped_early};
    for (size_t i = 0; i < verdict->arm_count; i++) {
        verdict->arms[i] = figures_of(&experiment->arms[i]);
        if (sample_median(verdict->arms[i].medians) <
            sample_median(verdict->arms[verdict->best].medians))
            verdict->best = i;
    }
    const struct arm_figures *best = &verdict->arms[verdict->best];
    for (size_t i = 0; i < verdict->arm_count; i++) {
        if (i == verdict->best)
            continue;
        if (same_in_effect(best, &verdict->arms[i]))
            verdict->standings[i] = STANDING_SAME_IN_EFFECT;
        else if (!sample_is_lower(best->medians, verdict->arms[i].medians))
            verdict->standings[i] = STANDING_TOO_CLOSE;
        verdict->has_winner &= verdict->standings[i] == STANDING_BEATEN;
    }
}

void verdict_free(struct verdict *verdict)
{
    for (size_t i = 0; i < verdict->arm_count; i++) {
        free(verdict->arms[i].medians.sorted);
        free(verdict->arms[i].rounds);
        cost_free(&verdict->arms[i].cost);
    }
}

/* Names the part that most of the difference lies in, if there is one. For free(). */
static char *cause_of_difference(const struct summary *slow, const struct summary *fast)
{
    double total = slow->mean_ns - fast->mean_ns;
    for (enum part part = 0; part < PART_UNKNOWN_STATE && total > 0; part++) {
        double share = (slow->part_ns[part] - fast->part_ns[part]) / total;
        if (share > 0.5)
            return text_format("; %s of the difference is %s", figure_percent(fmin(share, 1)).text,
                               part == PART_UNKNOWN_CLOCK ? "running time, at an unknown clock"
                                                          : part_name(part));
    }
    return text_format("%s", "");
}

static void explain_times(const struct arm_figures *other, const struct arm_figures *best,
                          bool beaten, struct notes *sentences)
{
    double ratio = sample_median(other->medians) / fmax(sample_median(best->medians), 1);
    struct interval interval = sample_ratio_interval(other->medians, best->medians);
    if (isnan(interval.low)) {
        notes_add(sentences, "One run can't tell %s from %s; give more --runs.", other->arm->name,
                  best->arm->name);
    } else if (!beaten) {
        notes_add(sentences, "These runs can't tell %s from %s: it takes %.2f times as long.",
                  other->arm->name, best->arm->name, ratio);
    } else {
        char *cause = cause_of_difference(&other->summary, &best->summary);
        notes_add(sentences, "%s takes %.2f times as long as %s (%.2f to %.2f)%s.",
                  other->arm->name, ratio, best->arm->name, interval.low, interval.high, cause);
        free(cause);
    }
}

static void explain_sameness(const struct arm_figures *other, const struct arm_figures *best,
                             struct notes *sentences)
{
    const struct arm_figures *asker = boost_went_unheard(other) ? other : best;
    if (boost_went_unheard(asker))
        notes_add(sentences, "%s and %s differ in nothing but a boost that was not applied (%s).",
                  other->arm->name, best->arm->name, boost_seen_name(asker->boost));
    else
        notes_add(sentences, "%s and %s differ in nothing but the boost, and a cap gave both %d.",
                  other->arm->name, best->arm->name, best->boost.granted);
}

void verdict_explain(const struct experiment *experiment, const struct verdict *verdict,
                     struct notes *sentences)
{
    const struct arm_figures *best = &verdict->arms[verdict->best];
    if (experiment->stopped_early) {
        notes_add(sentences, "No winner: the experiment stopped early.");
        return;
    }
    if (verdict->has_winner)
        notes_add(sentences, "Winner: %s, with a median of %s.", best->arm->name,
                  figure_time(sample_median(best->medians)).text);
    else
        notes_add(sentences, "No winner.");
    for (size_t i = 0; i < verdict->arm_count; i++) {
        enum standing standing = verdict->standings[i];
        if (standing == STANDING_SAME_IN_EFFECT)
            explain_sameness(&verdict->arms[i], best, sentences);
        else if (i != verdict->best)
            explain_times(&verdict->arms[i], best, standing == STANDING_BEATEN, sentences);
    }
}

char *verdict_line(const struct experiment *experiment, const struct verdict *verdict)
{
    return verdict->has_winner ? experiment_line_for(experiment, &experiment->arms[verdict->best])
                               : NULL;
}

void verdict_warn(const struct experiment *experiment, const struct verdict *verdict,
                  struct notes *warnings)
{
    for (size_t i = 0; i < verdict->arm_count; i++) {
        const struct arm_figures *figures = &verdict->arms[i];
        const char *name = figures->arm->name;
        if (figures->boost.status == RAMP_BOOST_CAPPED)
            notes_add(warnings,
                      "the boost of %s was capped at %d of %d; rampgc doctor says by what", name,
                      figures->boost.granted, figures->boost.requested);
        else if (figures->boost.status > RAMP_BOOST_CAPPED)
            notes_add(warnings,
                      "a boost was asked for and not applied (%s); rampgc doctor says why",
                      boost_seen_name(figures->boost));
        else if (boost_went_unheard(figures) && !choice_is_made(&experiment->choice))
            notes_add(warnings,
                      "nothing in %s was seen to be boosted; the collector boosts only a major "
                      "cycle that is asked for, waited for or assisted",
                      name);
        if (figures->medians.count < RUNS_FOR_AN_INTERVAL)
            notes_add(warnings, "with fewer than %d runs of an arm its interval is too narrow",
                      RUNS_FOR_AN_INTERVAL);
    }
}
