/* A report as JSON and as CSV. Spans are written one at a time, since there may be millions. */
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/diagnosis.h"
#include "tools/rampgc/report/expect.h"
#include "tools/rampgc/report/export.h"
#include "tools/rampgc/report/kinds.h"
#include "tools/rampgc/report/report.h"

#include <stdlib.h>

/* Null where the trace doesn't say. */
static json_t *integer_if(bool known, int64_t value)
{
    return known ? json_integer(value) : json_null();
}

static json_t *span_fields(const struct timeline_span *span, const struct timeline_thread *thread,
                           const struct attribution *time, uint32_t parent)
{
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"name", text_to_json(span->name)},
        {"tid", json_integer(thread->tid)},
        {"thread", text_to_json(thread->name)},
        {"start_ns", json_integer(span->start_ns)},
        {"closed", json_boolean(span->closed)},
        {"wall_ns", json_integer(attribution_wall(time))},
        {"running_ns", json_integer(attribution_running(time))},
        {"runnable_ns", json_integer(time->ns[PART_RUNNABLE])},
        {"sleeping_ns", json_integer(time->ns[PART_SLEEPING])},
        {"unknown_state_ns", json_integer(time->ns[PART_UNKNOWN_STATE])},
        {"unknown_clock_ns", json_integer(time->ns[PART_UNKNOWN_CLOCK])},
        {"work_ns", json_integer(time->ns[PART_WORK])},
        {"clock_ns", json_integer(time->ns[PART_CLOCK])},
        {"core_ns", json_integer(time->ns[PART_CORE])},
        {"mhz", export_real(attribution_mhz(time))},
        {"pid", integer_if(thread->pid, thread->pid)},
        {"parent", integer_if(parent != TIMELINE_NONE, parent)},
        {"heap", integer_if(span->heap, (int64_t)span->heap)},
        {"cycle", integer_if(span->cycle, (int64_t)span->cycle)},
        {"boost", span->boost_status ? text_to_json(span->boost_status) : json_null()},
        {"boost_requested", integer_if(span->boost_requested >= 0, span->boost_requested)},
        {"boost_granted", integer_if(span->boost_granted >= 0, span->boost_granted)},
        {"effective_clamp", integer_if(span->effective_clamp >= 0, span->effective_clamp)},
    };
    json_t *object = must(json_object());
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        json_object_set_new_nocheck(object, fields[i].key, must(fields[i].value));
    return object;
}

static json_t *with_effects(json_t *object, size_t frames, const struct span_effect *effect,
                            const struct attribution *time)
{
    json_object_set_new_nocheck(object, "frames", json_integer((json_int_t)frames));
    json_object_set_new_nocheck(object, "blocked_ns", json_integer(effect->blocked_ns));
    json_object_set_new_nocheck(object, "workers_running_ns",
                                json_integer(effect->workers_running_ns));
    json_object_set_new_nocheck(object, "capped_ns", json_integer(time->capped_ns));
    return object;
}

/* A CSV has no head to say it once, so each row says whether its clock is emulated. */
static json_t *with_label(json_t *row, const struct timeline *timeline)
{
    json_object_set_new(row, "emulated", json_boolean(clock_is_emulated(timeline)));
    return row;
}

static json_t *export_span(const struct analysis *analysis, size_t index, bool is_row)
{
    const struct timeline *timeline = analysis->timeline;
    const struct span *span = &analysis->spans[index];
    const struct process *process = impact_process_of(&analysis->impact, timeline, span->thread);
    struct timeline_span details = span_details(timeline, span);
    struct attribution time = own_time(analysis, span);
    json_t *object = span_fields(&details, &timeline->threads[span->thread], &time, span->parent);
    return with_effects(is_row ? with_label(object, timeline) : object,
                        stretches_overlapping(&process->frame_times, span->start_ns, span->end_ns),
                        &analysis->impact.effects[index], &time);
}

/* A process's kinds refer to their parents by their places among its own. */
static json_t *export_kinds(const struct analysis *analysis, int32_t pid)
{
    json_t *kinds = json_array();
    size_t skipped = 0;
    for (size_t i = 0; i < analysis->kind_count; i++) {
        const struct kind *kind = &analysis->kinds[i];
        if (pid != EVERY_PROCESS && kind->pid != pid) {
            skipped++;
            continue;
        }
        struct summary own = summarize(kind_own_samples(kind), kind->sample_count);
        struct summary shared = summarize(kind->samples, kind->sample_count);
        json_t *object =
            json_pack("{so so sI sI}", "name", text_to_json(kind->name), "parent",
                      integer_if(kind->depth, (int64_t)(kind->parent - skipped)), "spans",
                      (json_int_t)kind->span_count, "unclosed", (json_int_t)kind->unclosed_count);
        json_object_update_new(object, export_summary(&own));
        json_object_set_new(object, "across_threads_ns", export_means(&shared));
        json_array_append_new(kinds, object);
    }
    return kinds;
}

static json_t *export_kinds_of_all(const struct analysis *analysis)
{
    if (analysis->impact.process_count == 1)
        return export_kinds(analysis, EVERY_PROCESS);
    struct analysis together = *analysis;
    together.kinds = NULL;
    together.kind_count = 0;
    group_into_kinds(&together, GROUP_BY_PLACE);
    json_t *kinds = export_kinds(&together, EVERY_PROCESS);
    free_kinds(&together);
    return kinds;
}

static json_t *export_late_frames(const struct analysis *analysis, const struct process *process)
{
    static const char *const blames[] = {[BLAME_NONE] = "none",
                                         [BLAME_OVERLAP] = "overlap",
                                         [BLAME_PART] = "part",
                                         [BLAME_CAUSE] = "cause"};
    json_t *frames = json_array();
    for (int64_t i = 0; i < process->toll.frames; i++) {
        const struct frame *frame = &analysis->impact.frames[process->first_frame + i];
        if (!frame->late)
            continue;
        bool knows_clock = 2 * frame->known_clock_ns >= frame->blocked_ns;
        json_array_append_new(
            frames, json_pack("{sI sI sI ss sI so so}", "start_ns", (json_int_t)frame->start_ns,
                              "wall_ns", (json_int_t)(frame->end_ns - frame->start_ns),
                              "lateness_ns", (json_int_t)frame->lateness_ns, "gc",
                              blames[frame->blame], "blocked_ns", (json_int_t)frame->blocked_ns,
                              "clock_ns", integer_if(knows_clock, frame->clock_ns), "capped_ns",
                              integer_if(knows_clock, frame->capped_ns)));
    }
    return frames;
}

static json_t *export_verdict(const struct analysis *analysis, const struct process *process)
{
    if (!process)
        return json_null();
    struct diagnosis diagnosis = diagnose_process(analysis, process);
    json_t *verdict = text_to_json(diagnosis.verdict);
    diagnosis_free(&diagnosis);
    return verdict;
}

static json_t *export_processes(const struct analysis *analysis)
{
    json_t *processes = json_array();
    for (size_t i = 0; i < analysis->impact.ranked_count; i++) {
        const struct process *process = &analysis->impact.processes[analysis->impact.ranking[i]];
        json_t *object =
            json_pack("{si so}", "pid", process->pid, "name", text_to_json(process->name));
        json_object_update_new(object, toll_to_json(&process->toll));
        json_object_set_new(object, "verdict", export_verdict(analysis, process));
        json_object_set_new(object, "late", export_late_frames(analysis, process));
        json_object_set_new(object, "kinds", export_kinds(analysis, process->pid));
        json_array_append_new(processes, object);
    }
    return processes;
}

static json_t *export_carriers(const struct analysis *analysis)
{
    json_t *carriers = json_array();
    for (size_t i = 0; i < analysis->carrier_count; i++) {
        const struct carrier *carrier = &analysis->carriers[i];
        const struct timeline_thread *thread = &analysis->timeline->threads[carrier->thread];
        json_t *cpus = json_array();
        for (uint32_t cpu = 0; cpu < analysis->timeline->cpu_count; cpu++)
            if (carrier->ns_on_cpu[cpu])
                json_array_append_new(cpus, json_pack("{si sI}", "cpu", (int)cpu, "running_ns",
                                                      (json_int_t)carrier->ns_on_cpu[cpu]));
        json_array_append_new(carriers, json_pack("{si so so so so}", "tid", thread->tid, "thread",
                                                  text_to_json(thread->name), "pid",
                                                  integer_if(thread->pid, thread->pid), "duty",
                                                  export_real(carrier->duty), "cpus", cpus));
    }
    return carriers;
}

static void write_member(FILE *out, const char *key, json_t *value)
{
    fprintf(out, ",\n\"%s\":", key);
    export_json(out, value);
}

void report_json(FILE *out, const struct report *report, json_t *expectations)
{
    const struct analysis *analysis = report->analysis;
    fputs("{\"schema\":1", out);
    write_member(out, "warnings", notes_to_json(&analysis->warnings));
    write_member(out, "verdict", export_verdict(analysis, main_process(analysis)));
    write_member(out, "clock", export_clock(analysis->timeline, analysis->clock_is_lower_bound));
    write_member(out, "expectations", json_incref(expectations));
    write_member(out, "processes", export_processes(analysis));
    write_member(out, "kinds", export_kinds_of_all(analysis));
    write_member(out, "threads", export_carriers(analysis));
    fputs(",\n\"spans\":[", out);
    for (size_t i = 0; i < analysis->span_count && !ferror(out); i++) {
        fputs(i ? ",\n" : "\n", out);
        export_json(out, export_span(analysis, i, false));
    }
    fputs("]}\n", out);
}

void report_csv(FILE *out, const struct report *report)
{
    const struct analysis *analysis = report->analysis;
    const struct attribution none = {0};
    json_t *blank = span_fields(&(struct timeline_span){.name = ""},
                                &(struct timeline_thread){.name = ""}, &none, 0);
    export_csv_header(out, with_effects(with_label(blank, analysis->timeline), 0,
                                        &(struct span_effect){0}, &none));
    for (size_t i = 0; i < analysis->span_count && !ferror(out); i++)
        export_csv_row(out, export_span(analysis, i, true));
}
