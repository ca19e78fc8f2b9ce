#include "tools/rampgc/report/analysis.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/stats.h"
#include "tools/rampgc/report/episodes.h"
#include "tools/rampgc/report/kinds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The cpufreq driver of `make lab`. */
#define LAB_DRIVER "labclock"

struct attribution own_time(const struct analysis *analysis, const struct span *span)
{
    return ledger_attribute(&analysis->ledgers[span->thread], analysis->timeline,
                            analysis->reference, span);
}

struct attribution shared_time(const struct analysis *analysis, size_t span)
{
    struct attribution time = own_time(analysis, &analysis->spans[span]);
    uint32_t relief = analysis->impact.effects[span].relief;
    if (relief != TIMELINE_NONE)
        attribution_replace_sleep(&time, &analysis->impact.reliefs[relief]);
    return time;
}

static void open_ledgers(struct analysis *analysis)
{
    const struct timeline *timeline = analysis->timeline;
    analysis->ledgers = new_array(timeline->thread_count, sizeof *analysis->ledgers);
    bool *is_open = new_array(timeline->thread_count, sizeof *is_open);
    for (size_t i = 0; i < analysis->span_count; i++) {
        const struct span *span = &analysis->spans[i];
        /* Unclosed spans overlap too, as all last to the end of the trace. */
        if ((span->parent == TIMELINE_NONE && span->closed) || is_open[span->thread])
            continue;
        is_open[span->thread] = true;
        analysis->ledgers[span->thread] = ledger_make(timeline, analysis->reference, span->thread);
    }
    free(is_open);
}

static void choose_spans(struct analysis *analysis, const struct selection *selection)
{
    struct spans spans = {0};
    struct spans cycles = {0};
    spans.items = select_spans(analysis->timeline, selection, &spans.count);
    if (!selection->span_glob_count && !selection->thread_glob)
        cycles.items = infer_cycles(analysis->timeline, analysis->reference, spans.items,
                                    spans.count, &cycles.count);
    if (cycles.count)
        notes_add(&analysis->warnings,
                  "the JVM's concurrent cycles have no spans, so they are inferred from when its "
                  "collector threads were awake, and those that run back to back count as one");
    merge_spans(&spans, cycles);
    analysis->spans = spans.items;
    analysis->span_count = spans.count;
}

int64_t thread_running_ns(const struct timeline *timeline, uint32_t thread)
{
    int64_t running_ns = 0;
    struct state_cursor cursor =
        timeline_states(timeline, thread, timeline->start_ns, timeline->end_ns);
    for (struct state_interval now; timeline_next_state(&cursor, &now);)
        if (now.state == THREAD_RUNNING)
            running_ns += now.end_ns - now.start_ns;
    return running_ns;
}

/* Unknown stretches don't count, except the one before a thread's first event: no switch mentions
 * it there, so it was off the CPUs, unless that event is a sleep or comes after its first span. */
static int64_t observed_ns(const struct timeline *timeline, const struct span *first)
{
    int64_t sum_ns = 0;
    int64_t silent_ns = 0;
    struct state_cursor cursor =
        timeline_states(timeline, first->thread, timeline->start_ns, timeline->end_ns);
    for (struct state_interval now; timeline_next_state(&cursor, &now);) {
        if (now.state != THREAD_UNKNOWN)
            sum_ns += now.end_ns - now.start_ns + (now.state == THREAD_SLEEPING ? 0 : silent_ns);
        bool silent = now.state == THREAD_UNKNOWN && now.start_ns == timeline->start_ns &&
                      now.end_ns <= first->start_ns;
        silent_ns = silent ? now.end_ns - now.start_ns : 0;
    }
    return sum_ns;
}

static struct carrier new_carrier(const struct timeline *timeline, const struct span *first)
{
    int64_t running_ns = thread_running_ns(timeline, first->thread);
    return (struct carrier){
        .thread = first->thread,
        .duty = running_ns ? (double)running_ns / (double)observed_ns(timeline, first) : NAN,
        .ns_on_cpu = new_array(timeline->cpu_count, sizeof(int64_t)),
    };
}

static void carry(struct analysis *analysis, struct carrier *carrier, const struct span *span)
{
    carrier->span_count++;
    struct state_cursor cursor =
        timeline_states(analysis->timeline, span->thread, span->start_ns, span->end_ns);
    for (struct state_interval now; timeline_next_state(&cursor, &now);) {
        if (now.state == THREAD_RUNNING) {
            carrier->ns_on_cpu[now.cpu] += now.end_ns - now.start_ns;
            if (analysis->reference->sources[now.cpu] == MAX_HIGHEST_SEEN)
                analysis->clock_is_lower_bound = true;
        }
    }
}

static void find_carriers(struct analysis *analysis)
{
    uint32_t *numbers = new_array(analysis->timeline->thread_count, sizeof *numbers); /* from 1 */
    struct vote *votes = new_array(analysis->kind_count, sizeof *votes);
    for (size_t i = 0; i < analysis->span_count; i++) {
        const struct span *span = &analysis->spans[i];
        if (!numbers[span->thread]) {
            APPEND(analysis->carriers, analysis->carrier_count) =
                new_carrier(analysis->timeline, span);
            numbers[span->thread] = (uint32_t)analysis->carrier_count;
        }
        uint32_t carrier = numbers[span->thread] - 1;
        if (span->parent == TIMELINE_NONE)
            carry(analysis, &analysis->carriers[carrier], span);
        vote_add(&votes[analysis->span_kinds[i]], carrier, (double)(span->end_ns - span->start_ns));
    }
    for (size_t i = 0; i < analysis->kind_count; i++)
        analysis->kinds[i].carrier = votes[i].leader;
    free(votes);
    free(numbers);
}

static void warn_of_gaps(struct analysis *analysis)
{
    double ns[PART_COUNT] = {0};
    size_t unclosed = 0;
    for (const struct kind *kind = analysis->kinds; kind < analysis->kinds + analysis->kind_count;
         kind++) {
        unclosed += kind->unclosed_count;
        for (size_t i = 0; i < kind->sample_count && !kind->depth; i++)
            for (int part = 0; part < PART_COUNT; part++)
                ns[part] += (double)kind->samples[i].ns[part];
    }
    /* Where a trace has none at all, the timeline has said so. */
    if (ns[PART_UNKNOWN_CLOCK] > 0 && analysis->timeline->frequency_count)
        notes_add(&analysis->warnings,
                  "clock unknown for %s of the spans' running time, when the trace gives no "
                  "frequency for the CPU; record the starting frequencies too (Perfetto: "
                  "cpufreq_period_ms in linux.sys_stats)",
                  figure_time(ns[PART_UNKNOWN_CLOCK]).text);
    if (ns[PART_UNKNOWN_STATE] > 0 && analysis->timeline->switch_count)
        notes_add(&analysis->warnings,
                  "the thread's state is unknown for %s of the spans; record sched_switch on every "
                  "CPU, from before the first span and with a buffer that loses nothing",
                  figure_time(ns[PART_UNKNOWN_STATE]).text);
    if (unclosed)
        notes_add(&analysis->warnings,
                  "%zu unclosed span%s left out of the statistics; record for longer to see %s "
                  "whole",
                  unclosed, unclosed == 1 ? " is" : "s are", unclosed == 1 ? "it" : "them");
}

static const char *find_missed_option(const struct analysis *analysis,
                                      const struct selection *selection)
{
    if (selection->process && !any_process_matches(analysis->timeline, selection))
        return "--process";
    if (selection->frame_glob_count && !analysis->impact.frame_count)
        return "--frame";
    if (!analysis->span_count && (selection->span_glob_count || selection->thread_glob))
        return selection->span_glob_count ? "--span" : "--thread";
    return NULL;
}

struct analysis analyze(const struct timeline *timeline, const struct reference *reference,
                        const struct selection *selection, enum grouping grouping)
{
    struct analysis analysis = {
        .timeline = timeline,
        .reference = reference,
        .frame_ns = selection->frame_ns ? selection->frame_ns : DEFAULT_FRAME_NS,
        .folds_phases = !selection->phases && !selection->span_glob_count,
    };
    choose_spans(&analysis, selection);
    open_ledgers(&analysis);
    impact_assess(&analysis, selection);
    group_into_kinds(&analysis, grouping);
    find_carriers(&analysis);
    analysis.missed_option = find_missed_option(&analysis, selection);

    for (uint32_t i = 0; i < timeline->warning_count; i++)
        notes_add(&analysis.warnings, "%s", timeline->warnings[i]);
    if (selection->frame_glob_count && !analysis.impact.frame_count)
        suggest_frames(timeline, selection, &analysis.warnings);
    if (!analysis.span_count) {
        suggest_names(timeline, selection, &analysis.warnings);
        return analysis;
    }
    for (size_t i = 0; i < reference->warnings.count; i++)
        notes_add(&analysis.warnings, "%s", reference->warnings.lines[i]);
    if (analysis.clock_is_lower_bound)
        notes_add(&analysis.warnings,
                  "the CPUs' maximum frequency is not in the trace, so the highest seen stands in "
                  "and clock is a lower bound; pass --max-mhz");
    warn_of_gaps(&analysis);
    return analysis;
}

void analysis_free(struct analysis *analysis)
{
    free_kinds(analysis);
    impact_free(&analysis->impact);
    for (uint32_t i = 0; i < analysis->timeline->thread_count; i++)
        ledger_free(&analysis->ledgers[i]);
    free(analysis->ledgers);
    for (size_t i = 0; i < analysis->carrier_count; i++)
        free(analysis->carriers[i].ns_on_cpu);
    free(analysis->carriers);
    free(analysis->spans);
    notes_free(&analysis->warnings);
}

const struct kind *analysis_find(const struct analysis *analysis, const char *name)
{
    for (size_t i = 0; i < analysis->kind_count; i++)
        if (strcmp(analysis->kinds[i].name, name) == 0)
            return &analysis->kinds[i];
    return NULL;
}

bool driver_is_emulated(const char *driver)
{
    return driver && strcmp(driver, LAB_DRIVER) == 0;
}

bool clock_is_emulated(const struct timeline *timeline)
{
    return driver_is_emulated(timeline->clock_driver);
}

char *describe_clock(const struct timeline *timeline)
{
    static const char *const sources[] = {
        [CLOCK_SOURCE_POLLED] = "polled frequencies, in which changes show late",
        [CLOCK_SOURCE_EVENTS] = "cpu_frequency events",
        [CLOCK_SOURCE_CYCLES] = "the cycles counter",
        [CLOCK_SOURCE_SOFTWARE] = "a software counter (cpu-clock), which is not the CPU's clock",
    };
    if (timeline->clock_source == CLOCK_SOURCE_NONE || !timeline->frequency_count)
        return text_format("clock unknown: the trace has no CPU frequencies");
    const char *source = sources[timeline->clock_source];
    if (clock_is_emulated(timeline))
        return text_format("emulated clock (the lab's driver), from %s", source);
    if (timeline->clock_driver && strcmp(timeline->clock_driver, "none") != 0)
        return text_format("clock from %s (driver %s)", source, timeline->clock_driver);
    return text_format("clock from %s", source);
}
