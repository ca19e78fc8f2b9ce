#include "tools/rampgc/ab/verdict.h"

#include <math.h>
#include <stdlib.h>

/* With fewer, even the span from the lowest run to the highest misses the median over 5% of the
 * time. */
#define RUNS_FOR_AN_INTERVAL 6

static bool boost_went_unheard(const struct arm *arm)
{
    return arm_asks_for_boost(arm) && arm->seen.status != RAMP_BOOST_APPLIED &&
           (arm->seen.status != RAMP_BOOST_CAPPED || arm->seen.granted == 0);
}

/* Only a boost that was not applied sets them apart. */
static bool same_in_effect(const struct arm *a, const struct arm *b)
{
    bool capped = a->seen.status == RAMP_BOOST_CAPPED || b->seen.status == RAMP_BOOST_CAPPED;
    return json_equal(a->other_options, b->other_options) &&
           (boost_went_unheard(a) || boost_went_unheard(b) ||
            (capped && a->seen.granted == b->seen.granted));
}

static const struct arm *fastest(const struct experiment *experiment)
{
    const struct arm *best = experiment->arms;
    EACH_ARM (arm, experiment)
        if (sample_median(arm->medians) < sample_median(best->medians))
            best = arm;
    return best;
}

/* More arms need no stricter level: the best must beat each of the others, and the more there are,
 * the closer chance puts the runner-up. */
const struct arm *verdict_winner(const struct experiment *experiment)
{
    const struct arm *best = fastest(experiment);
    EACH_ARM (arm, experiment)
        if (arm != best &&
            (same_in_effect(best, arm) || !sample_is_lower(best->medians, arm->medians)))
            return NULL;
    return experiment->stopped_early ? NULL : best;
}

/* Names the part that most of the difference lies in, if there is one. For free(). */
static char *cause_of_difference(const struct arm *other, const struct arm *best)
{
    struct summary slow = summarize(other->rounds, other->round_count);
    struct summary fast = summarize(best->rounds, best->round_count);
    double total = slow.mean_ns - fast.mean_ns;
    for (enum part part = 0; part < PART_UNKNOWN_STATE && total > 0; part++) {
        double share = (slow.part_ns[part] - fast.part_ns[part]) / total;
        if (share > 0.5)
            return text_format("; %s of the difference is %s", figure_percent(fmin(share, 1)).text,
                               part == PART_UNKNOWN_CLOCK ? "running time, at an unknown clock"
                                                          : part_name(part));
    }
    return text_format("%s", "");
}

static void explain(const struct arm *other, const struct arm *best, struct notes *sentences)
{
    const struct arm *asker = boost_went_unheard(other) ? other : best;
    double ratio = sample_median(other->medians) / fmax(sample_median(best->medians), 1);
    struct interval interval = sample_ratio_interval(other->medians, best->medians);
    char *cause = cause_of_difference(other, best);
    if (same_in_effect(other, best) && boost_went_unheard(asker))
        notes_add(sentences, "%s and %s differ in nothing but a boost that was not applied (%s).",
                  other->name, best->name, boost_seen_name(asker->seen));
    else if (same_in_effect(other, best))
        notes_add(sentences, "%s and %s differ in nothing but the boost, and a cap gave both %d.",
                  other->name, best->name, best->seen.granted);
    else if (isnan(interval.low))
        notes_add(sentences, "%s took %.2f times as long as %s, but one run can't rule out chance.",
                  other->name, ratio, best->name);
    else if (!sample_is_lower(best->medians, other->medians))
        notes_add(sentences, "These runs can't tell %s from %s: it takes %.2f times as long.",
                  other->name, best->name, ratio);
    else
        notes_add(sentences, "%s takes %.2f times as long as %s (%.2f to %.2f)%s.", other->name,
                  ratio, best->name, interval.low, interval.high, cause);
    free(cause);
}

struct notes verdict_explain(const struct experiment *experiment)
{
    struct notes sentences = {0};
    const struct arm *best = fastest(experiment);
    if (verdict_winner(experiment))
        notes_add(&sentences, "Winner: %s, with a median of %s.", best->name,
                  figure_time(sample_median(best->medians)).text);
    else
        notes_add(&sentences, experiment->stopped_early ? "No winner: the experiment stopped early."
                                                        : "No winner.");
    EACH_ARM (arm, experiment)
        if (arm != best && !experiment->stopped_early)
            explain(arm, best, &sentences);
    return sentences;
}

char *verdict_line(const struct experiment *experiment)
{
    const struct arm *winner = verdict_winner(experiment);
    return winner ? experiment_line_for(experiment, winner) : NULL;
}

void verdict_warn(struct experiment *experiment)
{
    struct notes *warnings = &experiment->warnings;
    EACH_ARM (arm, experiment) {
        const char *message, *remedy;
        if (json_unpack(arm->printed, "{s{ss ss}}", "boost", "message", &message, "remedy",
                        &remedy) == 0 &&
            *remedy)
            notes_add(warnings, "arm %s: %s; %s", arm->name, message, remedy);
        else if (arm->seen.status == RAMP_BOOST_CAPPED)
            notes_add(warnings,
                      "the boost of %s was capped at %d of %d; rampgc doctor says by what",
                      arm->name, arm->seen.granted, arm->seen.requested);
        else if (arm->seen.status > RAMP_BOOST_CAPPED)
            notes_add(warnings,
                      "a boost was asked for and not applied (%s); rampgc doctor says why",
                      boost_seen_name(arm->seen));
        else if (boost_went_unheard(arm) && !choice_is_made(&experiment->choice))
            notes_add(warnings,
                      "nothing in %s was seen to be boosted; the collector boosts only a major "
                      "cycle that is asked for, waited for or assisted",
                      arm->name);
        if (arm->run_count > 1 && arm->run_count < RUNS_FOR_AN_INTERVAL)
            notes_add(warnings, "with fewer than %d runs of an arm its interval is too narrow",
                      RUNS_FOR_AN_INTERVAL);
    }
}
