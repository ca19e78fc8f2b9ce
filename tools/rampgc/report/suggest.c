/* What to say when a selection matches nothing. */
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/analysis.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#define SUGGESTIONS 8

struct candidate {
    const char *name;
    int likeness;
    double ns;
};

struct candidates {
    const char *wanted; /* what the user asked for, or NULL */
    void *tree;
    struct candidate **all;
    size_t count;
};

/* The longest run of characters that both have, in either case. */
static int longest_shared(const char *a, const char *b)
{
    size_t longest = 0;
    for (size_t left = strlen(a); longest < left; a++, left--) {
        char run[32] = "";
        while (longest < left && longest + 1 < sizeof run &&
               strcasestr(b, memcpy(run, a, longest + 1)))
            longest++;
    }
    return (int)longest;
}

/* Names near to what was asked for come first, then those that sound like a collector's. */
static int likeness(const char *name, const char *wanted)
{
    static const char *const words[] = {"GC", "gc", "ollect", "arbage", "Heap", "cavenge", "weep"};
    int shared = wanted ? longest_shared(wanted, name) : 0;
    int score = shared >= 3 ? 2 * shared : 0;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strstr(name, words[i]))
            return score + 1;
    return score;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct candidate *)a)->name, ((const struct candidate *)b)->name);
}

static int likeliest_first(const void *left, const void *right)
{
    const struct candidate *a = *(struct candidate *const *)left;
    const struct candidate *b = *(struct candidate *const *)right;
    if (a->likeness != b->likeness)
        return b->likeness - a->likeness;
    return a->ns != b->ns ? (a->ns < b->ns ? 1 : -1) : by_name(a, b);
}

static void consider(struct candidates *candidates, const char *name, int64_t ns)
{
    if (!*name)
        return;
    struct candidate key = {.name = name};
    struct candidate **slot = must(tsearch(&key, &candidates->tree, by_name));
    if (*slot == &key) {
        *slot = new_array(1, sizeof key);
        **slot = (struct candidate){name, likeness(name, candidates->wanted), 0};
        APPEND(candidates->all, candidates->count) = *slot;
    }
    (*slot)->ns += (double)ns;
}

/* Writes " LEAD 'a', 'b'." and frees the candidates. */
static void list(FILE *out, const char *lead, struct candidates *candidates)
{
    if (!candidates->count)
        return;
    qsort(candidates->all, candidates->count, sizeof *candidates->all, likeliest_first);
    fprintf(out, " %s", lead);
    for (size_t i = 0; i < candidates->count && i < SUGGESTIONS; i++)
        fprintf(out, "%s '%s'", i ? "," : "", candidates->all[i]->name);
    fputc('.', out);
    tdestroy(candidates->tree, free);
    free(candidates->all);
}

static void list_spans(FILE *out, const struct timeline *timeline,
                       const struct selection *selection, const char *wanted, const char *lead)
{
    struct candidates spans = {.wanted = wanted};
    for (uint32_t i = 0; i < timeline->span_count; i++) {
        struct timeline_span span = timeline_span(timeline, i);
        if (selects_process(timeline, selection, span.thread))
            consider(&spans, span.name, span.closed ? span.end_ns - span.start_ns : 0);
    }
    if (!timeline->span_count)
        fputs(" The trace has no spans at all: record with markers (markers=1 for rampgc, the "
              "dalvik category for ART).",
              out);
    list(out, lead, &spans);
}

static void list_threads(FILE *out, const struct timeline *timeline,
                         const struct selection *selection)
{
    struct candidates threads = {.wanted = selection->thread_glob};
    for (uint32_t i = 0; i < timeline->thread_count && timeline->switch_count; i++)
        if (selects_process(timeline, selection, i))
            consider(&threads, timeline->threads[i].name, thread_running_ns(timeline, i));
    list(out, "Likeliest for --thread:", &threads);
}

static void list_processes(FILE *out, const struct timeline *timeline, const char *wanted)
{
    struct candidates processes = {.wanted = wanted};
    for (uint32_t i = 0; i < timeline->thread_count; i++)
        consider(&processes, process_name(timeline, i), thread_running_ns(timeline, i));
    fprintf(out, "no process matches '%s'.", wanted);
    if (!processes.count)
        fputs(" The trace names no processes: record with the record-tgid option.", out);
    list(out, "Likeliest for --process:", &processes);
}

bool any_process_matches(const struct timeline *timeline, const struct selection *selection)
{
    for (uint32_t i = 0; i < timeline->thread_count; i++)
        if (selects_process(timeline, selection, i))
            return true;
    return false;
}

static void say_what_is_missing(FILE *out, const struct selection *selection, bool bursts)
{
    fputs(selection->span_glob_count ? "no span matches"
          : bursts                   ? "no bursts"
                                     : "no collections found",
          out);
    for (size_t i = 0; i < selection->span_glob_count; i++)
        fprintf(out, "%s '%s'", i ? " or" : "", selection->span_globs[i]);
    if (selection->thread_glob)
        fprintf(out, " on a thread named '%s'", selection->thread_glob);
    if (selection->process)
        fprintf(out, " in process '%s'", selection->process);
    fputc('.', out);
}

void suggest_names(const struct timeline *timeline, const struct selection *selection,
                   struct notes *notes)
{
    struct text_stream text;
    FILE *out = text_start(&text);
    if (selection->process && !any_process_matches(timeline, selection)) {
        list_processes(out, timeline, selection->process);
    } else {
        say_what_is_missing(out, selection, selects_bursts(timeline, selection));
        if (!selects_bursts(timeline, selection))
            list_spans(out, timeline, selection,
                       selection->span_glob_count ? *selection->span_globs : NULL,
                       "Likeliest for --span:");
        list_threads(out, timeline, selection);
    }
    notes_take(notes, text_finish(&text));
}

void suggest_frames(const struct timeline *timeline, const struct selection *selection,
                    struct notes *notes)
{
    struct text_stream text;
    FILE *out = text_start(&text);
    fputs("no frame matches", out);
    for (size_t i = 0; i < selection->frame_glob_count; i++)
        fprintf(out, "%s '%s'", i ? " or" : "", selection->frame_globs[i]);
    fputc('.', out);
    list_spans(out, timeline, selection, *selection->frame_globs, "Likeliest for --frame:");
    notes_take(notes, text_finish(&text));
}
