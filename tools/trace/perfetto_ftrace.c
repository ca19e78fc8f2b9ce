/* A bundle of one CPU's kernel events. */
#include "tools/trace/ftrace.h"
#include "tools/trace/perfetto.h"

#define FTRACE_CLOCK_MONOTONIC_RAW 4

static uint64_t shift_to_boot(struct perfetto_reader *reader, const Pf__FtraceBundle *bundle)
{
    if (!bundle->ftrace_clock)
        return 0;
    if (bundle->has_boot_timestamp && bundle->has_ftrace_timestamp) {
        reader->ftrace_to_boot_ns =
            (uint64_t)bundle->boot_timestamp - (uint64_t)bundle->ftrace_timestamp;
        reader->has_ftrace_shift = true;
    }
    if (!reader->has_ftrace_shift && bundle->ftrace_clock == FTRACE_CLOCK_MONOTONIC_RAW)
        return reader->to_boot_ns[PERFETTO_CLOCK_MONOTONIC_RAW];
    return reader->ftrace_to_boot_ns;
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

static void mark_gap(struct builder *builder, uint64_t shift_ns, const Pf__FtraceBundle *bundle)
{
    const Pf__CompactSched *compact = bundle->compact_sched;
    uint64_t first_ns = UINT64_MAX;
    for (size_t i = 0; i < bundle->n_event; i++) {
        if (bundle->event[i]->timestamp < first_ns)
            first_ns = bundle->event[i]->timestamp;
    }
    if (compact && compact->n_switch_timestamp && compact->switch_timestamp[0] < first_ns)
        first_ns = compact->switch_timestamp[0];
    if (compact && compact->n_waking_timestamp && compact->waking_timestamp[0] < first_ns)
        first_ns = compact->waking_timestamp[0];

    if (first_ns == UINT64_MAX)
        builder_note_loss(builder);
    else
        builder_gap(builder, (int64_t)(first_ns + shift_ns), bundle->cpu);
}

void perfetto_read_bundle(struct perfetto_reader *reader, const Pf__FtraceBundle *bundle)
{
    struct builder *builder = reader->builder;
    uint64_t shift_ns = shift_to_boot(reader, bundle);
    bool bad_columns = bundle->compact_sched && !columns_agree(bundle->compact_sched);
    reader->malformed += bad_columns;
    if (bundle->lost_events || bad_columns)
        mark_gap(builder, shift_ns, bundle);

    if (bundle->compact_sched && !bad_columns)
        read_compact(builder, shift_ns, bundle->cpu, bundle->compact_sched);
    for (size_t i = 0; i < bundle->n_event; i++) {
        const Pf__FtraceEvent *event = bundle->event[i];
        read_event(builder, (int64_t)(event->timestamp + shift_ns), bundle->cpu, event);
    }
}
