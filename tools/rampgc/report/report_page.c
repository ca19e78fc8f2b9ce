/* The page of `report`: the answers, the worst collections drawn large, and then the details. */
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/chart_overview.h"
#include "tools/rampgc/report/diagnosis.h"
#include "tools/rampgc/report/page.h"
#include "tools/rampgc/report/plot.h"
#include "tools/rampgc/report/report.h"
#include "tools/rampgc/report/scene_section.h"
#include "tools/rampgc/report/sections.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Later processes fold away, so that the pictures stay near the top. The last are only counted. */
#define OPEN_PROCESSES 3
#define LISTED_PROCESSES 4
#define MOST_PROCESSES 40
#define MOST_FOLDED_ROWS 20
#define MOST_THREAD_ROWS 40
#define MOST_BARS 12
/* A phase below this share of the longest bar would draw nothing to see. */
#define SHORTEST_BAR 0.005
#define MOST_FEATURED 4

static void say_processes_left_out(FILE *out, size_t count)
{
    if (count > MOST_PROCESSES)
        fprintf(out,
                "<p class=\"remarks soft\">The worst %d of %zu processes; --json has all.</p>\n",
                MOST_PROCESSES, count);
}

/* The answers */

static void add_answer(FILE *out, const struct analysis *analysis, const struct process *process,
                       size_t rank)
{
    const struct toll *toll = &process->toll;
    struct diagnosis diagnosis = diagnose_process(analysis, process);
    /* One that GC did no harm would only push the picture of the worst down the page. */
    bool is_open = !rank || (rank < OPEN_PROCESSES && toll->late_frames_blocked);
    const char *tag = is_open ? "section" : "details";
    fprintf(out, "<%s class=\"verdict answer%s\">", tag, toll->late_frames_blocked ? " hurt" : "");
    page_element(out, is_open ? "<h2>" : "<summary><b>", diagnosis.process,
                 is_open ? ": " : ":</b> ");
    page_element(out, "", diagnosis.headline, is_open ? "</h2>\n<dl>" : "</summary>\n<dl>");
    for (size_t i = 0; i < diagnosis.count; i++) {
        const struct statement *statement = &diagnosis.statements[i];
        if (*statement->label)
            page_element(out, "<dt>", statement->label, "</dt>");
        page_element(out, strcmp(statement->label, "remedy") ? "<dd>" : "<dd class=\"remedy\">",
                     statement->text, "</dd>\n");
    }
    fprintf(out, "</dl></%s>\n", tag);
    diagnosis_free(&diagnosis);
}

static void add_answers(FILE *out, const struct analysis *analysis)
{
    const struct impact *impact = &analysis->impact;
    size_t count = 0;
    for (size_t i = 0; i < impact->ranked_count; i++)
        count += !process_only_draws(&impact->processes[impact->ranking[i]]);
    bool folds_rest = count > LISTED_PROCESSES + 1;
    for (size_t i = 0, rank = 0; i < impact->ranked_count && rank < MOST_PROCESSES; i++) {
        const struct process *process = &impact->processes[impact->ranking[i]];
        if (process_only_draws(process))
            continue;
        if (folds_rest && rank == LISTED_PROCESSES)
            fprintf(out, "<details><summary>%zu more processes that collect</summary>\n",
                    count - rank);
        add_answer(out, analysis, process, rank++);
    }
    say_processes_left_out(out, count);
    fputs(folds_rest ? "</details>\n" : "", out);
    const struct process *main = main_process(analysis);
    if (main && process_only_draws(main))
        add_answer(out, analysis, main, count++);
    if (!count)
        fprintf(out, "<section class=\"verdict answer\"><h2>%s</h2></section>\n",
                analysis->span_count   ? "The trace has the end of none of these spans"
                : impact->ranked_count ? "The trace shows frames, but no collection"
                                       : "The trace shows no collection and no frame");
    char *bystanders = describe_bystanders(analysis);
    if (bystanders)
        page_element(out, "<p class=\"bystanders soft\">", bystanders, "</p>\n");
    free(bystanders);
}

static void add_timelines(FILE *out, const struct analysis *analysis)
{
    struct scene scenes[MOST_SCENES];
    size_t count = choose_scenes(analysis, scenes);
    for (size_t i = 0; i < count; i++)
        add_scene(out, &scenes[i], i + 1);
    if (analysis->impact.ranked_count) {
        page_section(out, "The whole trace",
                     !count ? "Each process's frames. The worse a frame, the taller its mark."
                     : analysis->impact.frame_count
                         ? "Each process's collections, and under them its frames: the worse, the "
                           "taller. Numbers point to the pictures above."
                         : "Each process's collections. Numbers point to the pictures above.");
        chart_overview(out, analysis, scenes, count);
    }
    for (size_t i = 0; i < count; i++)
        scene_free(&scenes[i]);
}

/* The details */

/* The process's kinds that are not folded, in the order of their table; for free(). */
static const struct kind **rows_of(const struct analysis *analysis, const struct process *process,
                                   size_t *count)
{
    const struct kind **kinds = NULL;
    *count = 0;
    for (size_t i = 0; i < analysis->kind_count; i++)
        if (analysis->kinds[i].pid == process->pid && !is_folded(analysis, &analysis->kinds[i]))
            APPEND(kinds, *count) = &analysis->kinds[i];
    return kinds;
}

static double mean_ns(const struct kind *kind)
{
    return kind->sample_count ? kind->total_ns / (double)kind->sample_count : 0;
}

static void add_bars(FILE *out, const struct kind *const *kinds, size_t kind_count)
{
    double *totals = new_array(kind_count, sizeof *totals);
    double longest_ns = 0;
    for (size_t i = 0; i < kind_count; i++)
        longest_ns = fmax(longest_ns, mean_ns(kinds[i]));
    for (size_t i = 0; i < kind_count; i++)
        if (!kinds[i]->depth || mean_ns(kinds[i]) >= SHORTEST_BAR * longest_ns)
            totals[i] = kinds[i]->total_ns;
    struct series *series = NULL;
    size_t count = 0;
    for (size_t i = 0; i < kind_count && count < MOST_BARS; i++)
        if (is_among_largest(totals, kind_count, i, MOST_BARS))
            APPEND(series, count) = series_of(indented(kinds[i]->name, kinds[i]->depth), kinds[i]);
    chart_attribution(out, series, count);
    free_series(series, count);
    free(totals);
}

static void add_spans_of(FILE *out, const struct analysis *analysis, const struct process *process,
                         size_t rank)
{
    size_t count;
    const struct kind **kinds = rows_of(analysis, process, &count);
    char *name = describe_process(process);
    bool is_open = rank < OPEN_PROCESSES;
    if (is_open) {
        add_section(out, text_format("Where the time went in %s", name),
                    text_format("Mean wall time%s. A phase is part of the span above it.",
                                count > MOST_BARS ? ", for the spans that took most in all" : ""));
        add_bars(out, kinds, count);
        fputs(rank ? "<details><summary>Table</summary>\n" : "", out);
    } else {
        if (rank == OPEN_PROCESSES)
            page_section(out, "Where the time went in other processes", NULL);
        page_element(out, "<details><summary>", name, "</summary>\n");
    }
    struct notes remarks = {0};
    notes_add(&remarks, "The columns after the mean are its parts.");
    add_remarks(&remarks, "", analysis, process->pid);
    add_table(out, kinds_table(analysis, process->pid, is_open ? MOST_ROWS : MOST_FOLDED_ROWS),
              count);
    add_notes(out, page_paragraphs, remarks);
    fputs(rank ? "</details>\n" : "", out);
    free(name);
    free(kinds);
}

static void add_spans(FILE *out, const struct analysis *analysis)
{
    size_t count;
    uint32_t *indexes = processes_with_spans(analysis, &count);
    for (size_t i = 0; i < count && i < MOST_PROCESSES; i++)
        add_spans_of(out, analysis, &analysis->impact.processes[indexes[i]], i);
    say_processes_left_out(out, count);
    free(indexes);
}

/* Of the main process: its main kind, then the other outermost ones that have enough samples. */
static void add_variation(FILE *out, const struct analysis *analysis)
{
    const struct process *process = main_process(analysis);
    if (!process)
        return;
    const struct kind *main = main_kind(analysis, process);
    struct series series[MOST_FEATURED];
    size_t count = 0;
    if (main->sample_count >= FEWEST_FOR_SPREAD) {
        struct side side = side_of(analysis, main);
        if (!isnan(side.summary.mhz))
            add_spans_over_time(out, "Each ", &side, 0, main->longest_span_ns);
        series[count++] = series_of(main->name, main);
    }
    for (size_t i = 0; i < analysis->kind_count && count < MOST_FEATURED; i++) {
        const struct kind *kind = &analysis->kinds[i];
        if (kind != main && kind->pid == process->pid && !kind->depth &&
            kind->sample_count >= FEWEST_FOR_SPREAD)
            series[count++] = series_of(kind->name, kind);
    }
    char *name = describe_process(process);
    char *suffix = text_format(" in %s", name);
    add_spread(out, suffix, series, count);
    free(suffix);
    free(name);
}

void report_page(FILE *out, const void *context)
{
    const struct report *report = context;
    const struct analysis *analysis = report->analysis;
    char *trace = describe_trace(analysis->timeline);
    page_begin(out, "report", basename(report->path), trace);
    free(trace);
    add_answers(out, analysis);
    page_warnings(out, &analysis->warnings);
    add_timelines(out, analysis);
    add_spans(out, analysis);
    add_variation(out, analysis);
    if (analysis->span_count) {
        page_section(out, "Threads", "The duty cycle is the share of the trace for which one ran.");
        add_table(out, carriers_table(analysis, MOST_THREAD_ROWS), analysis->carrier_count);
    }
    page_end(out);
}
