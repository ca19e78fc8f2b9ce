/* Says why a kind of span is slower in one trace than in another. */
#include "tools/rampgc/report/verdict_parts.h"

#include <math.h>

/* Two amounts of work this close are called the same, since work is an estimate. */
#define SAME_WORK 0.1
/* A difference below this share is not worth explaining, however sure it is. */
#define SLIGHT_SHARE 0.02
/* A loss of at least this share of the largest is named too. */
#define SECOND_CAUSE 0.25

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
    enum part cause = largest_part(extra);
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

/* A collector may buy longer collections with fewer of them. */
static void say_if_total_is_lower(FILE *out, const struct side *slow, const struct side *fast)
{
    double slow_ns = slow->summary.mean_ns * (double)slow->summary.count;
    double fast_ns = fast->summary.mean_ns * (double)fast->summary.count;
    if (slow_ns < fast_ns)
        fprintf(out, ". But it has %zu of them against %zu, so in all it takes less: %s against %s",
                slow->summary.count, fast->summary.count, figure_time(slow_ns).text,
                figure_time(fast_ns).text);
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
        advise_on_loss(out, say_cause(out, slow, a_is_slower ? b : a), slow);
        if (a->analysis->clock_is_lower_bound || b->analysis->clock_is_lower_bound)
            fputs(" (clock is a lower bound without --max-mhz)", out);
        say_if_total_is_lower(out, slow, a_is_slower ? b : a);
    }
    fputc('.', out);
    return text_finish(&sentence);
}
