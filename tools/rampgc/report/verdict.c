#include "tools/rampgc/report/verdict_parts.h"

#include <math.h>
#include <string.h>

#define LOW_DUTY 0.5
#define FULL_CLAMP 1024

static const struct boost_tally *usual_boost(const struct kind *kind)
{
    const struct boost_tally *usual = NULL;
    for (size_t i = 0; i < kind->boost_count; i++)
        if (!usual || kind->boosts[i].spans > usual->spans)
            usual = &kind->boosts[i];
    return usual;
}

static void advise_on_boost(FILE *out, const struct boost_tally *boost)
{
    if (strcmp(boost->status, "off") == 0)
        fputs("; try boost=1024, or carrier=caller", out);
    else if (strcmp(boost->status, "applied") != 0)
        fprintf(out, "; the boost status is %s, so try carrier=caller, or see rampgc doctor",
                boost->status);
    else if (boost->requested.low < FULL_CLAMP)
        fputs("; try a higher boost", out);
    else
        fputs("; the boost is already full, so try rampgc doctor for the governor's limits", out);
}

static bool may_be_on_small_core(const struct summary *summary)
{
    return summary->unsized_ns > summary->part_ns[PART_WORK] / 2;
}

/* Returns whether a boost is still worth trying. */
static bool say_limit(FILE *out, const struct summary *summary)
{
    if (!(summary->capped_ns > MINOR_SHARE * summary->mean_ns))
        return true;
    fprintf(out,
            "; a frequency limit of %s MHz, thermal or policy, accounts for %s of the low clock, "
            "and no boost can raise it; let the device cool, or lift its power-saving cap",
            figure_mhz(summary->limit_mhz).text,
            figure_percent(summary->capped_ns / summary->part_ns[PART_CLOCK]).text);
    return summary->part_ns[PART_CLOCK] - summary->capped_ns > MINOR_SHARE * summary->mean_ns;
}

void advise_on_loss(FILE *out, enum part loss, const struct side *side)
{
    double duty = side->analysis->carriers[side->kind->carrier].duty;
    const struct boost_tally *boost = usual_boost(side->kind);
    if (loss == PART_RUNNABLE)
        fputs("; try a higher priority, or fewer busy threads", out);
    if (loss == PART_SLEEPING)
        fputs("; look for what it waits on: a lock, I/O or another thread", out);
    if (loss != PART_CLOCK && loss != PART_CORE)
        return;
    if (loss == PART_CLOCK && !say_limit(out, &side->summary))
        return;
    if (duty < LOW_DUTY)
        fprintf(out, "; the thread is idle %s of the time", figure_percent(1 - duty).text);
    if (boost)
        advise_on_boost(out, boost);
    else if (loss == PART_CORE)
        fputs("; try raising its uclamp_min before it wakes, or keeping it on the big cores", out);
    else if (duty < LOW_DUTY)
        fputs("; try raising its uclamp_min, as rampgc boost does, or moving the work to a thread "
              "that is already busy",
              out);
    else
        fputs("; the thread is busy, so try checking the governor and the thermal limits", out);
}

void label_clock(FILE *out, const struct timeline *timeline)
{
    if (clock_is_emulated(timeline))
        fputs(" (emulated clock)", out);
    else if (timeline->clock_source == CLOCK_SOURCE_SOFTWARE)
        fputs(" (software counter, not the CPU's clock)", out);
}

const char *subject_of(const struct side *side)
{
    bool is_burst = side->analysis->spans[side->kind->first_spans[0]].source == SOURCE_BURST;
    return is_burst ? "A burst of " : "";
}

enum part largest_part(const double ns[PART_COUNT])
{
    enum part best = 0;
    for (enum part part = 1; part < PART_COUNT; part++)
        if (ns[part] > ns[best])
            best = part;
    return best;
}

/* Sleep in other collections' pauses is told apart from the rest, after the true parts. */
enum {
    SHARE_PAUSED = PART_COUNT,
    SHARE_COUNT
};

static void shares_of(const struct summary *summary, double ns[SHARE_COUNT])
{
    memcpy(ns, summary->part_ns, sizeof summary->part_ns);
    ns[SHARE_PAUSED] = fmin(summary->paused_ns, ns[PART_SLEEPING]);
    ns[PART_SLEEPING] -= ns[SHARE_PAUSED];
}

static void say_share(FILE *out, int share, double ns, const struct side *side)
{
    static const char *const phrases[SHARE_COUNT] = {
        [PART_WORK] = "work",
        [PART_CLOCK] = "lost to a low clock",
        [PART_CORE] = "lost to a small core",
        [PART_UNKNOWN_CLOCK] = "running (clock unknown)",
        [PART_RUNNABLE] = "waiting for a CPU",
        [PART_SLEEPING] = "asleep",
        [PART_UNKNOWN_STATE] = "in a state that the trace does not show",
        [SHARE_PAUSED] = "held up by pauses",
    };
    const struct summary *summary = &side->summary;
    bool lower_bound = share == PART_CLOCK && side->analysis->clock_is_lower_bound;
    bool unsized = share == PART_WORK && may_be_on_small_core(summary);
    fprintf(out, "%s%s %s", lower_bound ? "at least " : "",
            figure_percent(ns / summary->mean_ns).text,
            unsized ? "running on a CPU of unknown capacity" : phrases[share]);
    if (share == PART_CLOCK || (unsized && summary->part_ns[PART_CLOCK] < 0.01 * summary->mean_ns))
        fprintf(out, " (%s MHz)", figure_mhz(summary->mhz).text);
}

/* Lists those of 1% or more, largest first. */
static void say_shares(FILE *out, const struct side *side)
{
    double left[SHARE_COUNT];
    shares_of(&side->summary, left);
    int count = 0;
    for (int share = 0; share < SHARE_COUNT; share++)
        count += left[share] > 0 && left[share] >= 0.01 * side->summary.mean_ns;
    for (int i = 0; i < count; i++) {
        int share =
            left[SHARE_PAUSED] > left[largest_part(left)] ? SHARE_PAUSED : (int)largest_part(left);
        fputs(i == 0 ? ": " : i + 1 < count ? ", " : " and ", out);
        say_share(out, share, left[share], side);
        left[share] = 0;
    }
}

char *describe_kind(const struct analysis *analysis, const struct kind *kind, const char *occasion)
{
    struct side side = side_of(analysis, kind);
    struct text_stream sentence;
    FILE *out = text_start(&sentence);
    fprintf(out, "%s%s took %s%s", subject_of(&side), kind->name,
            figure_time(side.summary.mean_ns).text, kind->sample_count > 1 ? " on average" : "");
    fputs(occasion, out);
    if (kind->span_count > kind->sample_count)
        fputs(", summed over a collection", out);
    label_clock(out, analysis->timeline);
    if ((double)kind->workers_running_ns > MINOR_SHARE * kind->total_ns)
        fputs(", across its threads", out);
    say_shares(out, &side);
    if (analysis->clock_is_lower_bound)
        fputs(" (clock is a lower bound without --max-mhz)", out);
    return text_finish(&sentence);
}

/* PART_WORK if none is worth a remedy. */
static enum part largest_loss(const struct summary *summary)
{
    double losses[SHARE_COUNT];
    shares_of(summary, losses);
    losses[PART_WORK] = 2 * MINOR_SHARE * summary->mean_ns;
    losses[PART_UNKNOWN_CLOCK] = 0;
    return largest_part(losses);
}

static void say_what_is_unknown_of_the_core(FILE *out, const struct side *side)
{
    uint32_t highest_khz = side->analysis->reference->highest_khz;
    if (side->analysis->reference->cores_unknown)
        fprintf(out, "; it ran on what looks like a little core, since another reaches %s MHz",
                figure_mhz(highest_khz / 1e3).text);
    else
        fputs("; the trace has no clock for the other CPUs, which may be faster", out);
    fputs("; what a big core would save is unknown, so pass --capacity", out);
}

static void advise_without_a_loss(FILE *out, const struct side *side)
{
    const struct summary *summary = &side->summary;
    if (summary->part_ns[PART_UNKNOWN_CLOCK] > summary->part_ns[PART_WORK])
        fputs("; without the clock the trace can't say whether a boost would help", out);
    else if (side->analysis->clock_is_lower_bound)
        fputs("; it ran near the highest clock seen, and --max-mhz would show whether a boost "
              "has room",
              out);
    else
        fputs("; it ran near full speed, so a boost has little to give", out);
    fputs(strncmp(side->kind->name, "Explicit ", 9) == 0
              ? "; the program asked for it, so try removing that call"
              : "; try allocating less, or a larger heap",
          out);
}

char *advise_on_kind(const struct analysis *analysis, const struct kind *kind)
{
    struct side side = side_of(analysis, kind);
    struct text_stream clauses;
    FILE *out = text_start(&clauses);
    enum part loss = largest_loss(&side.summary);
    if (loss == PART_UNKNOWN_STATE)
        fputs(analysis->timeline->switch_count
                  ? "; record it again with a buffer that loses nothing"
                  : "; record it with the scheduler's events to see why, as rampgc record does",
              out);
    else if (loss != PART_WORK)
        advise_on_loss(out, loss, &side);
    if (may_be_on_small_core(&side.summary))
        say_what_is_unknown_of_the_core(out, &side);
    else if (loss == PART_WORK)
        advise_without_a_loss(out, &side);
    char *text = text_finish(&clauses);
    return memmove(text, text + strlen("; "), strlen(text) - strlen("; ") + 1);
}

static void say_range(FILE *out, const char *lead, struct clamp_range range)
{
    if (range.low >= 0)
        fprintf(out, "%s%d", lead, range.low);
    if (range.high > range.low)
        fprintf(out, " to %d", range.high);
}

char *describe_boost(const struct boost_tally *tally)
{
    struct text_stream text;
    FILE *out = text_start(&text);
    fputs(tally->status, out);
    if (strcmp(tally->status, "off") != 0)
        say_range(out, ", requested ", tally->requested);
    if (tally->granted.high > 0 || strcmp(tally->status, "capped") == 0)
        say_range(out, ", granted ", tally->granted);
    say_range(out, ", effective clamp ", tally->effective);
    return text_finish(&text);
}
