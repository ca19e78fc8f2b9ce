/* A bundle of one CPU's kernel events. */
#include "tools/rampgc/trace/ftrace.h"
#include "tools/rampgc/trace/perfetto.h"

#define FTRACE_CLOCK_MONOTONIC_RAW 4

static uint64_t shift_to_trace(struct perfetto_reader *reader, const Pf__FtraceBundle *bundle)
{
    uint64_t boot_to_trace_ns = reader->to_trace_ns[PERFETTO_CLOCK_BOOT];
    if (!bundle->ftrace_clock)
        return boot_to_trace_ns;
    if (bundle->has_boot_timestamp && bundle->has_ftrace_timestamp) {
        reader->ftrace_to_boot_ns =
            (uint64_t)bundle->boot_timestamp - (uint64_t)bundle->ftrace_timestamp;
        reader->has_ftrace_shift = true;
    }
    if (!reader->has_ftrace_shift && bundle->ftrace_clock == FTRACE_CLOCK_MONOTONIC_RAW)
        return reader->to_trace_ns[PERFETTO_CLOCK_MONOTONIC_RAW];
    return reader->ftrace_to_boot_ns + boot_to_trace_ns;
}

static void read_switch(struct builder *builder, int64_t time_ns, uint32_t cpu,
                        const Pf__SchedSwitch *change)
{
    builder_switch(builder, time_ns, cpu, change->prev_pid,
                   ftrace_state_of((uint64_t)change->prev_state), change->next_pid);
    builder_thread_name_at(builder, time_ns, change->prev_pid, perfetto_text(change->prev_comm));
    builder_thread_name_at(builder, time_ns, change->next_pid, perfetto_text(change->next_comm));
}

static void read_event(struct builder *builder, int64_t time_ns, uint32_t cpu,
                       const Pf__FtraceEvent *event)
{
    if (event->print)
        builder_marker(builder, time_ns, (int32_t)event->pid, perfetto_text(event->print->buf));
    else if (event->sched_switch)
        read_switch(builder, time_ns, cpu, event->sched_switch);
    else if (event->sched_waking)
        builder_wakeup(builder, time_ns, event->sched_waking->pid);
    else if (event->sched_wakeup)
        builder_wakeup(builder, time_ns, event->sched_wakeup->pid);
    else if (event->sched_wakeup_new)
        builder_wakeup(builder, time_ns, event->sched_wakeup_new->pid);
    else if (event->cpu_frequency)
        builder_frequency(builder, time_ns, event->cpu_frequency->cpu_id,
                          event->cpu_frequency->state, CLOCK_SOURCE_EVENTS);
    else if (event->cpu_frequency_limits)
        builder_frequency_limit(builder, time_ns, event->cpu_frequency_limits->cpu_id,
                                event->cpu_frequency_limits->max_freq);
}

static bool columns_agree(const Pf__CompactSched *compact)
{
    return compact->n_switch_prev_state == compact->n_switch_timestamp &&
           compact->n_switch_next_pid == compact->n_switch_timestamp &&
           compact->n_waking_pid == compact->n_waking_timestamp;
}

static void read_compact(struct builder *builder, uint64_t shift_ns, uint32_t cpu,
                         const Pf__CompactSched *compact)
{
    uint64_t time_ns = shift_ns;
    for (size_t i = 0; i < compact->n_switch_timestamp; i++) {
        time_ns += compact->switch_timestamp[i];
        int32_t tid = compact->switch_next_pid[i];
        builder_switch(builder, (int64_t)time_ns, cpu, BUILDER_LAST_TID,
                       ftrace_state_of((uint64_t)compact->switch_prev_state[i]), tid);
        if (i < compact->n_switch_next_comm_index &&
            compact->switch_next_comm_index[i] < compact->n_intern_table) {
            const char *name = compact->intern_table[compact->switch_next_comm_index[i]];
            builder_thread_name_at(builder, (int64_t)time_ns, tid,
                                   (struct text){name, strnlen(name, NAME_MAX_BYTES)});
        }
    }
    time_ns = shift_ns;
    for (size_t i = 0; i < compact->n_waking_timestamp; i++) {
        time_ns += compact->waking_timestamp[i];
        builder_wakeup(builder, (int64_t)time_ns, compact->waking_pid[i]);
    }
}

void perfetto_read_bundle(struct perfetto_reader *reader, const Pf__FtraceBundle *bundle)
{
    struct builder *builder = reader->builder;
    uint64_t shift_ns = shift_to_trace(reader, bundle);
    bool bad_columns = bundle->compact_sched && !columns_agree(bundle->compact_sched);
    reader->malformed += bad_columns;
    perfetto_cover_bundle(reader, bundle, bad_columns, shift_ns);

    if (bundle->compact_sched && !bad_columns)
        read_compact(builder, shift_ns, bundle->cpu, bundle->compact_sched);
    for (size_t i = 0; i < bundle->n_event; i++) {
        const Pf__FtraceEvent *event = bundle->event[i];
        read_event(builder, (int64_t)(event->timestamp + shift_ns), bundle->cpu, event);
    }
}
