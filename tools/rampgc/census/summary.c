#include "tools/rampgc/census/summary.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/stats.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Listed even when zero, so that a gate can tell a count of none from a misspelt name. */
static const char known_counts[] =
    "cycles minor major stw_full futile dropped missing "
    "trigger.explicit trigger.nursery trigger.external trigger.stress trigger.heap_limit "
    "trigger.peer_cost trigger.peer_limit trigger.idle trigger.pressure "
    "escalation.old_growth escalation.external escalation.stress "
    "boost.off boost.applied boost.capped boost.denied boost.unsupported boost.no_effect "
    "pauses copied_objects finalizers_queued young_bytes pinned_bytes marked_bytes freed_bytes "
    "old_freed_bytes evacuated_bytes dirty.barrier dirty.kernel dirty.off "
    "promoted.copied promoted.in_place promoted.untraced promoted.large promoted.external "
    "roots.stack roots.frame roots.handle roots.callback roots.peer roots.finalizer roots.card";

static const char *const summed_fields[] = {
    "pauses",       "copied_objects", "finalizers_queued", "young_bytes",     "pinned_bytes",
    "marked_bytes", "freed_bytes",    "old_freed_bytes",   "evacuated_bytes",
};

struct tally {
    struct census_summary *summary;
    json_t *heaps; /* by number: its lines, its highest cycle and its dropped lines */
    int64_t first_ns;
    int64_t last_ns;
};

static void set_number(json_t *object, const char *name, int64_t value)
{
    json_object_set_new(object, name, must(json_integer(value)));
}

static void add(json_t *counts, const char *name, int64_t amount)
{
    set_number(counts, name, census_sum(census_number(counts, name), amount));
}

static void add_under(json_t *counts, const char *group, const char *name, int64_t amount)
{
    if (!name)
        return;
    char *full_name = text_format("%s.%s", group, name);
    add(counts, full_name, amount);
    free(full_name);
}

static void add_group(json_t *counts, json_t *line, const char *group)
{
    json_t *members = json_object_get(line, group);
    const char *name;
    json_t *value;
    json_object_foreach(members, name, value)
    {
        add_under(counts, group, name, census_number(members, name));
    }
}

static void raise_to(int64_t *highest, int64_t value)
{
    if (value > *highest)
        *highest = value;
}

const struct census_times *census_find_times(const struct census_summary *summary, const char *name)
{
    for (size_t i = 0; i < summary->time_count; i++)
        if (strcmp(summary->times[i].name, name) == 0)
            return &summary->times[i];
    return NULL;
}

static void add_time(void *context, const char *name, int64_t ns)
{
    struct census_summary *summary = context;
    struct census_times *times = (struct census_times *)census_find_times(summary, name);
    if (!times) {
        times = &APPEND(summary->times, summary->time_count);
        *times = (struct census_times){.name = must(strdup(name))};
    }
    APPEND(times->sorted_ns, times->count) = (double)ns;
    times->total_ns = census_sum(times->total_ns, ns);
}

static void add_major(struct census_summary *summary, json_t *line)
{
    add(summary->counts, "major", 1);
    json_t *boost = json_object_get(line, "boost");
    add_under(summary->counts, "boost", census_text(boost, "status"), 1);
    if (census_number(boost, "requested") > 0) {
        json_decref(summary->last_boost);
        summary->last_boost = json_incref(boost);
    }
    if (!json_is_true(json_object_get(line, "futile")))
        return;
    add(summary->counts, "futile", 1);
    if (json_array_size(summary->futile) == CENSUS_FUTILE_LISTED)
        return;
    json_t *entry = must(json_pack("{sO}", "trigger", json_object_get(line, "trigger")));
    static const char *const fields[] = {"heap", "cycle", "wall_ns", "old_freed_bytes",
                                         "old_bytes"};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        set_number(entry, fields[i], census_number(line, fields[i]));
    json_array_append_new(summary->futile, entry);
}

static void add_cycle(struct tally *tally, json_t *line)
{
    struct census_summary *summary = tally->summary;
    json_t *counts = summary->counts;
    const char *kind = census_text(line, "kind");
    add(counts, "cycles", 1);
    if (strcmp(kind, "major") != 0)
        add(counts, kind, 1);
    if (strcmp(kind, "minor") != 0)
        add_major(summary, line);
    add_under(counts, "trigger", census_text(line, "trigger"), 1);
    add_under(counts, "escalation", census_text(line, "escalation"), 1);
    add_under(counts, "dirty", census_text(line, "dirty"), 1);
    for (size_t i = 0; i < sizeof summed_fields / sizeof *summed_fields; i++)
        add(counts, summed_fields[i], census_number(line, summed_fields[i]));
    add_group(counts, line, "promoted");
    add_group(counts, line, "roots");
    census_each_span(line, add_time, summary);

    raise_to(&summary->longest_pause_ns, census_number(line, "max_pause_ns"));
    raise_to(&summary->peak_old_bytes, census_number(line, "old_bytes"));
    int64_t start_ns = census_number(line, "start_ns");
    raise_to(&tally->last_ns, census_sum(start_ns, census_number(line, "wall_ns")));
    if (start_ns < tally->first_ns)
        tally->first_ns = start_ns;
}

static void add_to_heap(struct tally *tally, const json_t *line)
{
    char number[24];
    snprintf(number, sizeof number, "%" PRId64, census_number(line, "heap"));
    json_t *heap = json_object_get(tally->heaps, number);
    if (!heap)
        json_object_set_new(tally->heaps, number, heap = must(json_object()));
    /* A child of a fork goes on with its parent's numbers. It may share that one's file. */
    if (!json_object_get(heap, "parent_cycles") ||
        census_number(line, "parent_cycles") < census_number(heap, "parent_cycles"))
        set_number(heap, "parent_cycles", census_number(line, "parent_cycles"));
    add(heap, "lines", census_text(line, "kind") != NULL);
    if (census_number(line, "cycle") > census_number(heap, "cycle"))
        set_number(heap, "cycle", census_number(line, "cycle"));

    /* `dropped` is a running count. It falls only where the files of two runs were joined. */
    int64_t dropped = census_number(line, "dropped");
    int64_t before = census_number(heap, "dropped_so_far");
    add(heap, "dropped", dropped >= before ? dropped - before : dropped);
    set_number(heap, "dropped_so_far", dropped);
}

static void count_missing(struct tally *tally)
{
    const char *number;
    json_t *heap;
    json_object_foreach(tally->heaps, number, heap)
    {
        int64_t missing = census_number(heap, "dropped");
        add(tally->summary->counts, "dropped", missing);
        raise_to(&missing,
                 census_number(heap, "cycle") - census_sum(census_number(heap, "lines"),
                                                           census_number(heap, "parent_cycles")));
        add(tally->summary->counts, "missing", missing);
    }
}

static void warn(struct census_summary *summary, const struct census_reader *reader)
{
    struct notes *warnings = &summary->warnings;
    int64_t dropped = census_number(summary->counts, "dropped");
    int64_t unexplained = census_number(summary->counts, "missing") - dropped;
    if (reader->cut_off)
        notes_add(warnings, "%s: the last line is cut off, and is not counted", summary->path);
    if (dropped > 0)
        notes_add(warnings,
                  "%s: the collector dropped %" PRId64 " of its lines, so the counts are too low; "
                  "write the census to a faster or emptier disk",
                  summary->path, dropped);
    if (unexplained > 0)
        notes_add(warnings,
                  "%s: no line for %" PRId64 " of the numbered cycles; a major was still running "
                  "at exit, or lines were removed",
                  summary->path, unexplained);
    if (census_number(summary->counts, "cycles") == 0)
        notes_add(warnings, "%s: no cycles; the program never collected, or could not write here",
                  summary->path);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct census_times *)a)->name, ((const struct census_times *)b)->name);
}

static json_t *zero_counts(void)
{
    json_t *counts = must(json_object());
    char *names = must(strdup(known_counts));
    for (char *rest = names; rest;)
        set_number(counts, strsep(&rest, " "), 0);
    free(names);
    return counts;
}

bool census_summarize(struct census_reader *reader, const char *path,
                      struct census_summary *summary)
{
    *summary = (struct census_summary){
        .path = path, .counts = zero_counts(), .futile = must(json_array())};
    struct tally tally = {.summary = summary, .heaps = must(json_object()), .first_ns = INT64_MAX};
    for (json_t *line; !reader->error[0] && (line = census_next(reader)); json_decref(line)) {
        add_to_heap(&tally, line);
        if (census_text(line, "kind"))
            add_cycle(&tally, line);
        if (json_object_size(summary->counts) + summary->time_count > CENSUS_MAX_NAMES)
            snprintf(reader->error, sizeof reader->error,
                     "line %zu passes the limit of %d names of triggers, phases and the like",
                     reader->line_number, CENSUS_MAX_NAMES);
    }
    count_missing(&tally);
    summary->heap_count = json_object_size(tally.heaps);
    raise_to(&summary->elapsed_ns, tally.last_ns - tally.first_ns);
    json_decref(tally.heaps);

    if (summary->times)
        qsort(summary->times, summary->time_count, sizeof *summary->times, by_name);
    for (size_t i = 0; i < summary->time_count; i++)
        stats_sort(summary->times[i].sorted_ns, summary->times[i].count);
    warn(summary, reader);
    return !reader->error[0];
}

void census_summary_free(struct census_summary *summary)
{
    for (size_t i = 0; i < summary->time_count; i++) {
        free(summary->times[i].name);
        free(summary->times[i].sorted_ns);
    }
    free(summary->times);
    json_decref(summary->counts);
    json_decref(summary->futile);
    json_decref(summary->last_boost);
    notes_free(&summary->warnings);
}
