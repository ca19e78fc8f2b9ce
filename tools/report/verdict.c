#include "tools/report/verdict.h"

#include <math.h>
#include <string.h>

/* Two amounts of work this close are called the same, since work is an estimate. */
#define SAME_WORK 0.1
/* A loss below this share of the time is not worth a remedy, nor does it spoil a conclusion. */
#define MINOR_SHARE 0.1
/* A difference below this share is not worth explaining, however sure it is. */
#define SLIGHT_SHARE 0.02
/* A loss of at least this share of the largest is named too. */
#define SECOND_CAUSE 0.25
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

static void advise(FILE *out, enum part loss, const struct side *side)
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

static void label_clock(FILE *out, const struct timeline *timeline)
{
    if (clock_is_emulated(timeline))
        fputs(" (emulated clock)", out);
    else if (timeline->clock_source == CLOCK_SOURCE_SOFTWARE)
        fputs(" (software counter, not the CPU's clock)", out);
}

static const char *subject_of(const struct side *side)
{
    bool is_burst = side->analysis->spans[side->kind->first_spans[0]].source == SOURCE_BURST;
    return is_burst ? "A burst of " : "";
}

static enum part largest(const double ns[PART_COUNT])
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
        int share = left[SHARE_PAUSED] > left[largest(left)] ? SHARE_PAUSED : (int)largest(left);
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
    return largest(losses);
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
        advise(out, loss, &side);
    if (may_be_on_small_core(&side.summary))
        say_what_is_unknown_of_the_core(out, &side);
    else if (loss == PART_WORK)
        advise_without_a_loss(out, &side);
    char *text = text_finish(&clauses);
    return memmove(text, text + strlen("; "), strlen(text) - strlen("; ") + 1);
}

static double known_clock_ns(const struct summary *summary)
{
    return summary->part_ns[PART_WORK] + summary->part_ns[PART_CLOCK] + summary->part_ns[PART_CORE];
}

static bool is_unclear(const struct summary *summary, enum part unknown)
{
    return summary->part_ns[unknown] > MINOR_SHARE * summary->mean_ns;
}

static bool is_same(double a, double b)
{
    return fabs(a - b) <= SAME_WORK * fmax(a, b);
}

static void say_work(FILE *out, double slow, double fast, enum part cause)
{
    if (cause != PART_WORK && is_same(slow, fast))
        fputs("same work", out);
    else if (fast > 0)
        fprintf(out, "%.2f times the work", slow / fast);
    else
        fprintf(out, "%s more work", figure_time(slow).text);
}

static void say_clocks(FILE *out, const struct summary *slow, const struct summary *fast)
{
    if (slow->mhz > 0 && fast->mhz > 0)
        fprintf(out, " at %.2f of the clock (%s against %s MHz)", slow->mhz / fast->mhz,
                figure_mhz(slow->mhz).text, figure_mhz(fast->mhz).text);
}

/* On different CPUs with no stated maxima, each looks as if it ran flat out, and a low clock passes
 * for work. The cycles tell the two apart. */
static bool clock_hides_in_work(const struct side *slow, const struct side *fast)
{
    return (slow->analysis->clock_is_lower_bound || fast->analysis->clock_is_lower_bound) &&
           slow->summary.mhz < (1 - SAME_WORK) * fast->summary.mhz &&
           is_same(slow->summary.mhz * known_clock_ns(&slow->summary),
                   fast->summary.mhz * known_clock_ns(&fast->summary));
}

/* Adds the losses that matter too, beside the largest. */
static void say_other_losses(FILE *out, const double extra[PART_COUNT], enum part cause)
{
    static const char *const losses[PART_COUNT] = {[PART_CLOCK] = "a lower clock",
                                                   [PART_CORE] = "a smaller core",
                                                   [PART_RUNNABLE] = "waiting for a CPU",
                                                   [PART_SLEEPING] = "sleep"};
    for (enum part part = 0; part < PART_COUNT; part++)
        if (losses[part] && part != cause && extra[part] >= SECOND_CAUSE * extra[cause])
            fprintf(out, "; %s adds %s", losses[part], figure_time(extra[part]).text);
}

/* Says why `slow` takes longer, and returns the part that accounts for the most. */
static enum part say_cause(FILE *out, const struct side *slow_side, const struct side *fast_side)
{
    const struct summary *slow = &slow_side->summary;
    const struct summary *fast = &fast_side->summary;
    if (is_unclear(slow, PART_UNKNOWN_STATE) || is_unclear(fast, PART_UNKNOWN_STATE)) {
        fputs("the traces lack the scheduling data to say why", out);
        return PART_UNKNOWN_STATE;
    }
    double extra[PART_COUNT];
    for (enum part part = 0; part < PART_COUNT; part++)
        extra[part] = slow->part_ns[part] - fast->part_ns[part];
    extra[PART_UNKNOWN_STATE] = -INFINITY;
    bool clock_known =
        !is_unclear(slow, PART_UNKNOWN_CLOCK) && !is_unclear(fast, PART_UNKNOWN_CLOCK);
    if (clock_known) {
        extra[PART_UNKNOWN_CLOCK] = -INFINITY;
    } else {
        /* Running time can then be compared only as a whole. */
        extra[PART_UNKNOWN_CLOCK] += known_clock_ns(slow) - known_clock_ns(fast);
        extra[PART_WORK] = extra[PART_CLOCK] = extra[PART_CORE] = -INFINITY;
    }
    enum part cause = largest(extra);
    if (cause == PART_UNKNOWN_CLOCK) {
        fprintf(out, "it runs for %s more, and with the clock unknown that may be work or clock",
                figure_time(extra[cause]).text);
        say_other_losses(out, extra, cause);
        return cause;
    }
    if (cause == PART_WORK && clock_hides_in_work(slow_side, fast_side)) {
        fputs("counted in cycles, same work", out);
        say_clocks(out, slow, fast);
        return PART_CLOCK;
    }
    if (clock_known)
        say_work(out, slow->part_ns[PART_WORK], fast->part_ns[PART_WORK], cause);
    if (cause == PART_CLOCK || cause == PART_WORK)
        say_clocks(out, slow, fast);
    else if (cause == PART_CORE)
        fprintf(out, " on a smaller core, which costs %s", figure_time(extra[cause]).text);
    else
        fprintf(out, "%s%s more %s", clock_known ? ", but " : "", figure_time(extra[cause]).text,
                cause == PART_RUNNABLE ? "waiting for a CPU" : "asleep");
    if (cause == PART_WORK && slow_side->analysis->reference->cores_unknown)
        fputs(", unless a smaller core is the cause, which --capacity would show", out);
    say_other_losses(out, extra, cause);
    return cause;
}

char *explain_difference(const struct difference *difference)
{
    const struct side *a = &difference->a;
    const struct side *b = &difference->b;
    struct interval wall = difference->intervals[DELTA_WALL];
    struct text_stream sentence;
    FILE *out = text_start(&sentence);
    fprintf(out, "%s%s takes %s in A and %s in B", subject_of(a), a->kind->name,
            figure_time(a->summary.mean_ns).text, figure_time(b->summary.mean_ns).text);
    label_clock(out, (clock_is_emulated(b->analysis->timeline) ? b : a)->analysis->timeline);
    bool slight = fabs(difference->ns[DELTA_WALL]) <= SLIGHT_SHARE * b->summary.mean_ns;
    bool unclear = wall.low <= 0 && wall.high >= 0;
    if (slight || unclear) {
        fputs(unclear ? ": no clear difference" : ": about the same", out);
        if (wall.low < wall.high)
            fprintf(out, " (A less B is between %s and %s)", figure_time(wall.low).text,
                    figure_time(wall.high).text);
    } else {
        bool a_is_slower = difference->ns[DELTA_WALL] > 0;
        const struct side *slow = a_is_slower ? a : b;
        fprintf(out, "%s. %s is slower: ",
                isnan(wall.low) ? ", from too few spans to rule out chance" : "",
                a_is_slower ? "A" : "B");
        advise(out, say_cause(out, slow, a_is_slower ? b : a), slow);
        if (a->analysis->clock_is_lower_bound || b->analysis->clock_is_lower_bound)
            fputs(" (clock is a lower bound without --max-mhz)", out);
    }
    fputc('.', out);
    return text_finish(&sentence);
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
