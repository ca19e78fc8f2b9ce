#include "tools/rampgc/record/writer.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include <rampgc/sched.h>

#include "tools/rampgc/record/writer_state.h"
#include "tools/rampgc/trace/timeline.h"

static struct stamp stamp_of(const struct probe_event *event)
{
    return (struct stamp){event->time_ns, event->cpu, event->thread.tid};
}

static struct stamp stamp_of_start(const struct writer *writer)
{
    return (struct stamp){.time_ns = writer->config.start_ns};
}

/* The clock */

static bool uses_counter(const struct writer *writer)
{
    return writer->config.clock == WRITER_CLOCK_CYCLES ||
           writer->config.clock == WRITER_CLOCK_CPU_CLOCK;
}

static void advance_clock(struct writer *writer, uint32_t cpu, struct counter_reading reading)
{
    struct clock_stretch stretch;
    if (uses_counter(writer) &&
        counter_clock_advance(&writer->cpus[cpu].reading, reading, &stretch))
        packets_frequency(writer->packets, (struct stamp){stretch.start_ns, cpu, 0}, cpu,
                          stretch.khz);
}

static void read_clock(struct writer *writer, const struct probe_event *event, bool busy)
{
    advance_clock(writer, event->cpu,
                  (struct counter_reading){event->time_ns, event->counter, busy});
}

/* Where the driver's word is not the clock, it is kept on a track of its own. */
static void write_frequency(struct writer *writer, const struct probe_event *event)
{
    if (writer->config.clock == WRITER_CLOCK_CPUFREQ)
        packets_frequency(writer->packets, stamp_of(event), event->frequency.cpu,
                          event->frequency.khz);
    else
        packets_marker(writer->packets, stamp_of(event), "C|%d|rampgc.driver_khz.cpu%u|%u\n",
                       TIMELINE_OTHERS_TID, event->frequency.cpu, event->frequency.khz);
}

/* The kernel names one CPU for its whole policy. */
static void write_limits(struct writer *writer, const struct probe_event *event)
{
    const struct machine *machine = writer->config.machine;
    for (uint32_t cpu = 0; cpu < (uint32_t)machine->cpu_count; cpu++)
        if (machine_shares_clock(machine, cpu, event->limits.cpu))
            packets_limits(writer->packets, event, cpu);
}

/* Spans */

/* Ends may be among the lost events, and then a later end would close the wrong span. */
static void abandon_spans(struct writer *writer, struct thread *thread,
                          const struct probe_event *event)
{
    if (thread->depth > 0)
        packets_marker(writer->packets, stamp_of(event), "I|%d|rampgc.abandon\n",
                       event->thread.pid);
    thread->depth = 0;
}

static struct span_facts *innermost(struct thread *thread)
{
    return thread->depth > 0 && thread->depth <= REMEMBERED_DEPTH ? &thread->open[thread->depth - 1]
                                                                  : NULL;
}

static void write_clamp(struct writer *writer, const struct probe_event *event,
                        const struct span_facts *known)
{
    if (event->span.clamp != PROBE_NO_CLAMP && (!known || known->clamp != event->span.clamp))
        packets_marker(writer->packets, stamp_of(event), "I|%d|rampgc.clamp effective=%d\n",
                       event->thread.pid, event->span.clamp);
}

static const char *span_name(const struct writer *writer, const struct probe_event *event)
{
    if (event->span.source != PROBE_OWN_SOURCE)
        return writer->config.sources[event->span.source - 1].name;
    return event->span.name[0] ? event->span.name : "(unnamed)";
}

static void begin_span(struct writer *writer, struct thread *thread,
                       const struct probe_event *event)
{
    const struct span_facts *parent = innermost(thread);
    struct span_facts facts = {event->span.heap, event->span.cycle, event->span.clamp};
    packets_marker(writer->packets, stamp_of(event), "B|%d|%s\n", event->thread.pid,
                   span_name(writer, event));
    if (event->span.source != PROBE_OWN_SOURCE) {
        facts.heap = parent ? parent->heap : 0;
        facts.cycle = parent ? parent->cycle : 0;
    } else if (!parent || parent->heap != facts.heap || parent->cycle != facts.cycle) {
        packets_marker(writer->packets, stamp_of(event), "I|%d|rampgc.cycle heap=%llu cycle=%llu\n",
                       event->thread.pid, event->span.heap, event->span.cycle);
    }
    write_clamp(writer, event, parent);
    thread->depth++;
    if (innermost(thread))
        *innermost(thread) = facts;
    writer->counts.spans++;
}

static void write_boost(struct writer *writer, const struct probe_event *event)
{
    const char *status = ramp_boost_status_name((enum ramp_boost_status)event->boost.status);
    if (status)
        packets_marker(writer->packets, stamp_of(event),
                       "I|%d|rampgc.boost status=%s requested=%d granted=%d\n", event->thread.pid,
                       status, event->boost.requested, event->boost.granted);
}

/* What comes outside a span belongs to one that began before the recording did. */
static void write_span_event(struct writer *writer, struct thread *thread,
                             const struct probe_event *event)
{
    schedule_note_running(writer, event);
    if (thread->lost_so_far != event->lost_so_far)
        abandon_spans(writer, thread, event);
    thread->lost_so_far = event->lost_so_far;
    if (event->kind != PROBE_BOOST)
        read_clock(writer, event, true);

    if (event->kind == PROBE_SPAN_BEGIN) {
        begin_span(writer, thread, event);
    } else if (thread->depth > 0 && event->kind == PROBE_BOOST) {
        write_boost(writer, event);
    } else if (thread->depth > 0) {
        write_clamp(writer, event, innermost(thread));
        packets_marker(writer->packets, stamp_of(event), "E|%d\n", event->thread.pid);
        thread->depth--;
    }
}

/* Events */

static void note_loss(struct writer *writer, const struct probe_event *event)
{
    struct cpu *cpu = &writer->cpus[event->cpu];
    if (cpu->lost_so_far == event->lost_so_far)
        return;
    schedule_settle(writer, event->cpu);
    cpu->lost_so_far = event->lost_so_far;
    cpu->reading.busy = false;
    cpu->running = (struct probe_thread){0};
    packets_mark_loss(writer->packets, event->cpu);
    packets_marker(writer->packets, (struct stamp){event->time_ns, event->cpu, 0},
                   "C|%d|rampgc.lost_events|%u\n", TIMELINE_OTHERS_TID, event->lost_so_far);
}

/* One file under two overlays, as in two containers of an image, can't be told from two files. It
 * is probed twice, and then both probes report each trap. */
static bool is_echo(struct thread *thread, struct probe_origin origin)
{
    if (!origin.file)
        return false;
    if (thread->last_hit.file && origin.file != thread->last_hit.file &&
        origin.address == thread->last_hit.address)
        return true;
    thread->last_hit = origin;
    return false;
}

void writer_event(struct writer *writer, const struct probe_event *event)
{
    if (event->cpu >= CPU_SETSIZE)
        return;
    writer->counts.events++;
    note_loss(writer, event);
    struct thread *thread = schedule_meet_thread(writer, &event->thread);
    if (thread && is_echo(thread, event->origin))
        return;
    switch ((enum probe_event_kind)event->kind) {
    case PROBE_SWITCH:
        schedule_switch(writer, event);
        read_clock(writer, event, event->switched.next.tid != 0);
        break;
    case PROBE_WAKING:
    case PROBE_FIRST_WAKING:
        schedule_waking(writer, event);
        break;
    case PROBE_FREQUENCY:
        write_frequency(writer, event);
        break;
    case PROBE_LIMITS:
        write_limits(writer, event);
        break;
    case PROBE_POINT:
        schedule_note_running(writer, event);
        read_clock(writer, event, true);
        if (thread)
            collections_point(writer, thread, event);
        break;
    case PROBE_SPAN_BEGIN:
    case PROBE_SPAN_END:
    case PROBE_BOOST:
        if (thread)
            write_span_event(writer, thread, event);
        break;
    case PROBE_FORK:
        packets_process(writer->packets, event->child.pid, event->thread.pid, event->child.comm);
        collections_fork(writer, event);
        break;
    case PROBE_EXEC:
        schedule_exec(writer, event);
        collections_exec(writer, event->thread.pid);
        if (thread) {
            abandon_spans(writer, thread, event);
            thread->last_hit = (struct probe_origin){0};
        }
        packets_process(writer->packets, event->thread.pid, 0, event->thread.comm);
        break;
    case PROBE_EXIT:
        collections_exit(writer, event->thread.pid);
        break;
    case PROBE_NEW_CODE:
        break;
    }
}

/* The trace as a whole */

static void write_default_span(struct writer *writer, const char *name)
{
    char glob[2 * sizeof writer->config.sources->name];
    size_t length = 0;
    for (; *name; name++) {
        if (strchr("*?[\\", *name))
            glob[length++] = '\\';
        glob[length++] = *name;
    }
    packets_marker(writer->packets, stamp_of_start(writer), "I|%d|rampgc.default span=%.*s\n",
                   TIMELINE_OTHERS_TID, (int)length, glob);
}

static void write_opening(struct writer *writer)
{
    static const char *const clock_names[] = {
        [WRITER_CLOCK_NONE] = "none",
        [WRITER_CLOCK_CPUFREQ] = "cpufreq",
        [WRITER_CLOCK_CYCLES] = "cycles",
        [WRITER_CLOCK_CPU_CLOCK] = "cpu-clock",
    };
    const struct writer_config *config = &writer->config;
    const char *driver = config->machine->driver;
    packets_machine(writer->packets, config->machine);
    packets_marker(writer->packets, stamp_of_start(writer),
                   "I|%d|rampgc.clock source=%s driver=%s\n", TIMELINE_OTHERS_TID,
                   clock_names[config->clock], driver[0] ? driver : "none");
    for (size_t i = 0; i < config->source_count; i++)
        write_default_span(writer, config->sources[i].name);
    if (config->thread_glob)
        writer_default_thread(writer, config->thread_glob);
}

struct writer *writer_new(struct output *output, const struct writer_config *config)
{
    struct writer *writer = calloc(1, sizeof *writer);
    if (!writer || !(writer->packets = packets_new(output))) {
        free(writer);
        return NULL;
    }
    writer->config = *config;
    write_opening(writer);
    return writer;
}

void writer_free(struct writer *writer)
{
    if (!writer)
        return;
    tdestroy(writer->threads, free);
    collections_free(writer);
    packets_free(writer->packets);
    free(writer);
}

void writer_process(struct writer *writer, int pid, int parent, const char *name)
{
    packets_process(writer->packets, pid, parent, name);
}

void writer_default_thread(struct writer *writer, const char *glob)
{
    packets_marker(writer->packets, stamp_of_start(writer), "I|%d|rampgc.default thread=%s\n",
                   TIMELINE_OTHERS_TID, glob);
}

void writer_warning(struct writer *writer, const char *text)
{
    packets_marker(writer->packets, stamp_of_start(writer), "I|%d|rampgc.warning %s\n",
                   TIMELINE_OTHERS_TID, text);
}

void writer_flush(struct writer *writer)
{
    packets_flush(writer->packets);
}

void writer_finish(struct writer *writer, uint64_t end_ns, uint64_t lost_events)
{
    collections_finish(writer);
    for (uint32_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        schedule_settle(writer, cpu);
        advance_clock(writer, cpu, (struct counter_reading){.time_ns = end_ns});
    }
    packets_flush(writer->packets);
    packets_total_lost(writer->packets, lost_events);
}

struct writer_counts writer_counts(const struct writer *writer)
{
    return writer->counts;
}
