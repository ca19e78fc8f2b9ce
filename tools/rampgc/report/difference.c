#include "tools/rampgc/report/difference.h"

#include "tools/rampgc/common/memory.h"

#include <stdlib.h>
#include <string.h>

#define UNPAIRED_NAMES_SHOWN 5

const char *delta_name(enum delta delta)
{
    static const char *const names[DELTA_COUNT] = {"wall",     "work",     "clock",  "core",
                                                   "runnable", "sleeping", "unknown"};
    return names[delta];
}

static int64_t value_of(const struct attribution *time, enum delta delta)
{
    static const enum part parts[DELTA_COUNT] = {[DELTA_WORK] = PART_WORK,
                                                 [DELTA_CLOCK] = PART_CLOCK,
                                                 [DELTA_CORE] = PART_CORE,
                                                 [DELTA_RUNNABLE] = PART_RUNNABLE,
                                                 [DELTA_SLEEPING] = PART_SLEEPING};
    if (delta == DELTA_WALL)
        return attribution_wall(time);
    if (delta == DELTA_UNKNOWN)
        return time->ns[PART_UNKNOWN_CLOCK] + time->ns[PART_UNKNOWN_STATE];
    return time->ns[parts[delta]];
}

static double *values_of(const struct side *side, enum delta delta)
{
    double *values = new_array(side->summary.count, sizeof *values);
    for (size_t i = 0; i < side->summary.count; i++)
        values[i] = (double)value_of(&side->samples[i], delta);
    return values;
}

struct side side_of(const struct analysis *analysis, const struct kind *kind)
{
    return (struct side){analysis, kind, kind->samples,
                         summarize(kind->samples, kind->sample_count)};
}

static struct difference subtract(struct side a, struct side b)
{
    struct difference difference = {.a = a, .b = b};
    for (enum delta delta = 0; delta < DELTA_COUNT; delta++) {
        double *of_a = values_of(&a, delta);
        double *of_b = values_of(&b, delta);
        difference.ns[delta] =
            stats_mean(of_a, a.summary.count) - stats_mean(of_b, b.summary.count);
        difference.intervals[delta] =
            stats_mean_difference(of_a, a.summary.count, of_b, b.summary.count, DIFFERENCE_LEVEL);
        free(of_a);
        free(of_b);
    }
    return difference;
}

static struct side own_side(struct side side)
{
    side.samples = kind_own_samples(side.kind);
    side.summary = summarize(side.samples, side.kind->sample_count);
    return side;
}

struct difference difference_of_own_threads(const struct difference *difference)
{
    return subtract(own_side(difference->a), own_side(difference->b));
}

static void warn_of_unpaired(const char *label, const struct analysis *analysis, const bool *paired,
                             struct notes *warnings)
{
    struct text_stream names;
    FILE *out = text_start(&names);
    size_t count = 0;
    for (size_t i = 0; i < analysis->kind_count; i++)
        if (!paired[i] && analysis->kinds[i].sample_count && count++ < UNPAIRED_NAMES_SHOWN)
            fprintf(out, "%s'%s'", count > 1 ? ", " : "", analysis->kinds[i].name);
    if (count > UNPAIRED_NAMES_SHOWN)
        fprintf(out, " and %zu more", count - UNPAIRED_NAMES_SHOWN);
    char *text = text_finish(&names);
    if (count)
        notes_add(warnings, "only in %s, so not compared: %s", label, text);
    free(text);
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(const struct kind *const *)a)->name, (*(const struct kind *const *)b)->name);
}

struct difference *find_differences(const struct analysis *a, const struct analysis *b,
                                    size_t *count, struct notes *warnings)
{
    const struct kind **sorted = new_array(b->kind_count, sizeof *sorted);
    for (size_t i = 0; i < b->kind_count; i++)
        sorted[i] = &b->kinds[i];
    qsort(sorted, b->kind_count, sizeof *sorted, by_name);

    bool *paired_a = new_array(a->kind_count, sizeof *paired_a);
    bool *paired_b = new_array(b->kind_count, sizeof *paired_b);
    uint32_t *depths = new_array(a->kind_count, sizeof *depths);
    struct difference *differences = NULL;
    *count = 0;
    for (size_t i = 0; i < a->kind_count; i++) {
        const struct kind *kind = &a->kinds[i];
        const struct kind **match = bsearch(&kind, sorted, b->kind_count, sizeof *sorted, by_name);
        if (!match || !kind->sample_count || !(*match)->sample_count)
            continue;
        struct difference difference = subtract(side_of(a, kind), side_of(b, *match));
        if (kind->depth && paired_a[kind->parent])
            difference.depth = depths[i] = depths[kind->parent] + 1;
        APPEND(differences, *count) = difference;
        paired_a[i] = paired_b[*match - b->kinds] = true;
    }
    warn_of_unpaired("A", a, paired_a, warnings);
    warn_of_unpaired("B", b, paired_b, warnings);
    free(depths);
    free(paired_a);
    free(paired_b);
    free(sorted);
    return differences;
}
