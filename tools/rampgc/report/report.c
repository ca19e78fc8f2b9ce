#include "tools/rampgc/report/report.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/diagnosis.h"
#include "tools/rampgc/report/verdict.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#define DEEPEST_INDENT 12
#define PROCESS_COLUMNS 48
#define SMALLEST_PHASE 0.01

char *describe_trace(const struct timeline *timeline)
{
    char *clock = describe_clock(timeline);
    char *text = text_format("%s, %s, %u CPU%s; %s", timeline->format,
                             figure_time((double)(timeline->end_ns - timeline->start_ns)).text,
                             timeline->cpu_count, timeline->cpu_count == 1 ? "" : "s", clock);
    free(clock);
    return text;
}

char *indented(const char *name, uint32_t depth)
{
    return text_format("%*s%s", 2 * (int)MIN(depth, DEEPEST_INDENT), "", name);
}

static bool is_of(const struct kind *kind, int32_t pid)
{
    return pid == EVERY_PROCESS || kind->pid == pid;
}

bool is_folded(const struct analysis *analysis, const struct kind *kind)
{
    if (!analysis->folds_phases || !kind->depth)
        return false;
    const struct kind *outermost = kind;
    while (outermost->depth)
        outermost = &analysis->kinds[outermost->parent];
    /* The phases of a worker or an assist are weighed against all that they helped with. */
    const struct impact *impact = &analysis->impact;
    double whole_ns = outermost->total_ns;
    enum role role = role_of_span(outermost->name).role;
    if (role == ROLE_WORKER || role == ROLE_ASSIST)
        whole_ns = fmax(whole_ns, (double)impact_find_process(impact, kind->pid)->collecting_ns);
    return kind->total_ns < SMALLEST_PHASE * whole_ns;
}

/* Work, clock and core are shown only where some clock is known, and the unknowns if they occur. */
static void choose_parts(const struct analysis *analysis, int32_t pid, bool shown[PART_COUNT])
{
    for (enum part part = 0; part < PART_COUNT; part++)
        shown[part] = false;
    for (size_t k = 0; k < analysis->kind_count; k++)
        for (size_t i = 0; is_of(&analysis->kinds[k], pid) && i < analysis->kinds[k].sample_count;
             i++)
            for (enum part part = 0; part < PART_COUNT; part++)
                shown[part] |= analysis->kinds[k].samples[i].ns[part] > 0;
    shown[PART_WORK] = shown[PART_CLOCK] = shown[PART_CORE] =
        shown[PART_WORK] || shown[PART_CLOCK] || shown[PART_CORE];
    shown[PART_RUNNABLE] = shown[PART_SLEEPING] = analysis->timeline->switch_count;
}

static void add_kind_row(struct table *table, const struct kind *kind, const bool shown[PART_COUNT])
{
    struct summary summary = summarize(kind->samples, kind->sample_count);
    table_take(table, indented(kind->name, kind->depth));
    if (kind->unclosed_count)
        table_cell(table, "%zu (+%zu unclosed)", summary.count, kind->unclosed_count);
    else
        table_cell(table, "%zu", summary.count);
    table_cell(table, "%s", figure_ms(summary.p50_ns).text);
    table_cell(table, "%s", figure_ms(summary.count > 1 ? summary.p99_ns : NAN).text);
    table_cell(table, "%s", figure_ms(summary.max_ns).text);
    table_cell(table, "%s", isnan(summary.mhz) ? "unknown" : figure_mhz(summary.mhz).text);
    table_cell(table, "%s", figure_ms(summary.mean_ns).text);
    for (enum part part = 0; part < PART_COUNT; part++) {
        bool needs_clock = part == PART_WORK || part == PART_CLOCK || part == PART_CORE;
        if (shown[part])
            table_cell(table, "%s",
                       needs_clock && isnan(summary.mhz) ? "-"
                                                         : figure_ms(summary.part_ns[part]).text);
    }
}

struct table kinds_table(const struct analysis *analysis, int32_t pid, size_t most_rows)
{
    bool shown[PART_COUNT];
    choose_parts(analysis, pid, shown);
    struct table table = table_start("span (times in ms)|count|p50|p99|max|MHz|mean", 1);
    for (enum part part = 0; part < PART_COUNT; part++)
        if (shown[part])
            table_column(&table, TABLE_RIGHT,
                         part == PART_UNKNOWN_CLOCK && !shown[PART_WORK] ? "running"
                                                                         : part_name(part));
    for (size_t i = 0, rows = 0; i < analysis->kind_count && rows < most_rows; i++) {
        if (is_of(&analysis->kinds[i], pid) && !is_folded(analysis, &analysis->kinds[i])) {
            add_kind_row(&table, &analysis->kinds[i], shown);
            rows++;
        }
    }
    return table;
}

static char *describe_cpus(const struct timeline *timeline, const struct carrier *carrier)
{
    double total = 0;
    for (uint32_t cpu = 0; cpu < timeline->cpu_count; cpu++)
        total += (double)carrier->ns_on_cpu[cpu];
    struct text_stream text;
    FILE *out = text_start(&text);
    const char *separator = "";
    for (uint32_t cpu = 0; cpu < timeline->cpu_count; cpu++) {
        if (!carrier->ns_on_cpu[cpu])
            continue;
        fprintf(out, "%s%u (%s)", separator, cpu,
                figure_percent((double)carrier->ns_on_cpu[cpu] / total).text);
        separator = ", ";
    }
    if (!*separator)
        fputs("unknown", out);
    return text_finish(&text);
}

struct table carriers_table(const struct analysis *analysis, size_t most_rows)
{
    const struct timeline *timeline = analysis->timeline;
    struct table table = {0};
    table_column(&table, TABLE_LEFT, "thread");
    table_column(&table, TABLE_RIGHT, "tid");
    table_column(&table, TABLE_LEFT, "process");
    table_column(&table, TABLE_RIGHT, "spans");
    table_column(&table, TABLE_RIGHT, "duty cycle");
    table_column(&table, TABLE_LEFT, "CPUs");
    for (size_t i = 0; i < analysis->carrier_count && i < most_rows; i++) {
        const struct carrier *carrier = &analysis->carriers[i];
        const struct timeline_thread *thread = &timeline->threads[carrier->thread];
        char *process = text_shortened(process_name(timeline, carrier->thread), PROCESS_COLUMNS);
        table_cell(&table, "%s", *thread->name ? thread->name : "-");
        table_cell(&table, "%d", thread->tid);
        if (thread->pid)
            table_cell(&table, "%s%s(%d)", process, *process ? " " : "", thread->pid);
        else
            table_cell(&table, "-");
        free(process);
        table_cell(&table, "%zu", carrier->span_count);
        table_cell(&table, "%s",
                   isnan(carrier->duty) ? "unknown" : figure_percent(carrier->duty).text);
        table_take(&table, describe_cpus(timeline, carrier));
    }
    return table;
}

void add_remarks(struct notes *remarks, const char *prefix, const struct analysis *analysis,
                 int32_t pid)
{
    size_t folded = 0;
    for (size_t k = 0; k < analysis->kind_count; k++) {
        const struct kind *kind = &analysis->kinds[k];
        folded += is_of(kind, pid) && is_folded(analysis, kind);
        /* Phases only repeat their parent's. */
        if (!is_of(kind, pid) || kind->depth)
            continue;
        if (kind->workers_running_ns)
            notes_add(
                remarks,
                "%s%s: other threads ran %s for it; where its own slept, the table shows theirs",
                prefix, kind->name, figure_time((double)kind->workers_running_ns).text);
        if (kind->span_count > kind->sample_count)
            notes_add(remarks, "%s%s: %zu spans, summed into %zu cycle%s; the longest span took %s",
                      prefix, kind->name, kind->span_count, kind->sample_count,
                      kind->sample_count == 1 ? "" : "s",
                      figure_time((double)kind->longest_span_ns).text);
        for (size_t i = 0; i < kind->boost_count; i++) {
            char *boost = describe_boost(&kind->boosts[i]);
            notes_add(remarks, "%sboost: %s (%zu %s span%s)", prefix, boost, kind->boosts[i].spans,
                      kind->name, kind->boosts[i].spans == 1 ? "" : "s");
            free(boost);
        }
    }
    if (folded)
        notes_add(remarks, "%s%zu phase%s under 1%% not shown; --phases shows all", prefix, folded,
                  folded == 1 ? "" : "s");
}

uint32_t *processes_with_spans(const struct analysis *analysis, size_t *count)
{
    const struct impact *impact = &analysis->impact;
    bool *is_due = new_array(impact->process_count, sizeof *is_due);
    for (size_t i = 0; i < analysis->kind_count; i++)
        is_due[impact_find_process(impact, analysis->kinds[i].pid) - impact->processes] = true;
    uint32_t *indexes = new_array(impact->process_count, sizeof *indexes);
    *count = 0;
    for (size_t i = 0; i < impact->ranked_count + impact->process_count; i++) {
        size_t index = i < impact->ranked_count ? impact->ranking[i] : i - impact->ranked_count;
        if (is_due[index])
            indexes[(*count)++] = (uint32_t)index;
        is_due[index] = false;
    }
    free(is_due);
    return indexes;
}

void print_table_block(FILE *out, struct table table)
{
    fputc('\n', out);
    table_print(out, &table);
    table_free(&table);
}

void print_notes_block(FILE *out, struct notes notes)
{
    if (notes.count)
        fputc('\n', out);
    notes_print(out, "", &notes);
    notes_free(&notes);
}

static void print_diagnosis(FILE *out, const struct analysis *analysis,
                            const struct process *process)
{
    struct diagnosis diagnosis = diagnose_process(analysis, process);
    fputc('\n', out);
    text_print_line(out, "%s: %s", diagnosis.process, diagnosis.headline);
    for (size_t i = 0; i < diagnosis.count; i++)
        text_print_line(out, "  %-11s  %s", diagnosis.statements[i].label,
                        diagnosis.statements[i].text);
    diagnosis_free(&diagnosis);
}

static void print_answers(FILE *out, const struct analysis *analysis)
{
    const struct impact *impact = &analysis->impact;
    for (size_t i = 0; i < impact->ranked_count; i++)
        if (!process_only_draws(&impact->processes[impact->ranking[i]]))
            print_diagnosis(out, analysis, &impact->processes[impact->ranking[i]]);
    const struct process *main = main_process(analysis);
    if (main && process_only_draws(main))
        print_diagnosis(out, analysis, main);
    char *bystanders = describe_bystanders(analysis);
    if (bystanders) {
        fputc('\n', out);
        text_print_line(out, "%s", bystanders);
    }
    free(bystanders);
}

static void print_spans(FILE *out, const struct analysis *analysis)
{
    size_t count;
    uint32_t *indexes = processes_with_spans(analysis, &count);
    for (size_t i = 0; i < count; i++) {
        const struct process *process = &analysis->impact.processes[indexes[i]];
        char *name = describe_process(process);
        fputc('\n', out);
        if (count > 1)
            text_print_line(out, "%s:", name);
        free(name);
        struct table table = kinds_table(analysis, process->pid, SIZE_MAX);
        table_print(out, &table);
        table_free(&table);
        struct notes remarks = {0};
        add_remarks(&remarks, "", analysis, process->pid);
        print_notes_block(out, remarks);
    }
    free(indexes);
}

void report_print(FILE *out, const struct report *report)
{
    const struct analysis *analysis = report->analysis;
    char *trace = describe_trace(analysis->timeline);
    text_print_line(out, "%s: %s", report->path, trace);
    free(trace);
    print_answers(out, analysis);
    print_spans(out, analysis);
    if (analysis->span_count)
        print_table_block(out, carriers_table(analysis, SIZE_MAX));
}
