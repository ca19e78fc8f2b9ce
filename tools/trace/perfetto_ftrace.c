/* A bundle of one CPU's kernel events. */
#include "tools/trace/ftrace.h"
#include "tools/trace/perfetto.h"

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

struct extent {
    uint64_t first_ns;
    uint64_t last_ns;
};

static void include(struct extent *extent, uint64_t first_ns, uint64_t last_ns)
{
    extent->first_ns = first_ns < extent->first_ns ? first_ns : extent->first_ns;
    extent->last_ns = last_ns > extent->last_ns ? last_ns : extent->last_ns;
}

static void include_column(struct extent *extent, const uint64_t *steps, size_t count)
{
    uint64_t last_ns = 0;
    for (size_t i = 0; i < count; i++)
        last_ns += steps[i];
    if (count)
        include(extent, steps[0], last_ns);
}

/* The first is after the last if there are none. */
static struct extent extent_of(const Pf__FtraceBundle *bundle, const Pf__CompactSched *compact)
{
    struct extent extent = {UINT64_MAX, 0};
    for (size_t i = 0; i < bundle->n_event; i++)
        include(&extent, bundle->event[i]->timestamp, bundle->event[i]->timestamp);
    if (compact) {
        include_column(&extent, compact->switch_timestamp, compact->n_switch_timestamp);
        include_column(&extent, compact->waking_timestamp, compact->n_waking_timestamp);
    }
    return extent;
}

/* Newer bundles say when the one before them ended, which shows exactly what is missing. Returns
 * from when this one has the CPU's events. */
static int64_t join_previous(struct perfetto_reader *reader, const Pf__FtraceBundle *bundle,
                             uint64_t shift_ns, int64_t first_ns)
{
    struct bundled_cpu *cpu = &reader->cpus[bundle->cpu];
    bool is_exact = bundle->has_previous_bundle_end_timestamp;
    if (!is_exact && !bundle->has_last_read_event_timestamp) {
        cpu->unvouched_start_ns = cpu->has_events ? cpu->unvouched_start_ns : first_ns;
        return first_ns;
    }
    uint64_t end_ns =
        is_exact ? bundle->previous_bundle_end_timestamp : bundle->last_read_event_timestamp;
    int64_t from_ns = (int64_t)(end_ns + shift_ns);
    from_ns = from_ns < first_ns ? from_ns : first_ns;
    if (!cpu->has_events && end_ns)
        builder_unseen(reader->builder, 0, from_ns);
    else if (cpu->has_events && is_exact && end_ns > cpu->last_unshifted_ns)
        coverage_lose(&reader->coverage, bundle->cpu);
    else if (cpu->has_events && end_ns == cpu->last_unshifted_ns && !cpu->lost_in_kernel)
        coverage_vouch(&reader->coverage, bundle->cpu);
    return end_ns && !cpu->lost_in_kernel ? from_ns : first_ns;
}

static void cover(struct perfetto_reader *reader, const Pf__FtraceBundle *bundle,
                  const Pf__CompactSched *compact, uint64_t shift_ns)
{
    struct bundled_cpu *cpu = &reader->cpus[bundle->cpu];
    struct extent extent = extent_of(bundle, compact);
    if (extent.first_ns > extent.last_ns)
        return;
    int64_t first_ns = (int64_t)(extent.first_ns + shift_ns);
    int64_t last_ns = (int64_t)(extent.last_ns + shift_ns);
    reader->bundles_overlap |= first_ns < reader->last_bundled_ns;
    reader->last_bundled_ns = last_ns;

    size_t holes = reader->coverage.holes;
    bool may_start_late = !cpu->has_events && (bundle->previous_bundle_end_timestamp ||
                                               bundle->last_read_event_timestamp);
    int64_t from_ns = join_previous(reader, bundle, shift_ns, first_ns);
    coverage_extend(&reader->coverage, reader->builder, bundle->cpu, from_ns, last_ns);
    /* A compact switch doesn't name the thread that leaves, so that one too ran unseen. */
    if ((may_start_late || reader->coverage.holes != holes) && compact &&
        compact->n_switch_timestamp)
        builder_unseen(reader->builder, from_ns,
                       (int64_t)(compact->switch_timestamp[0] + shift_ns));
    cpu->has_events = true;
    cpu->lost_in_kernel = false;
    cpu->last_unshifted_ns = extent.last_ns;
}

void perfetto_finish_bundles(struct perfetto_reader *reader, bool cut_short)
{
    /* Each CPU is written out in turn, so where writing stopped some had got further than others.
     * That can't happen in a file that is in the order of time. */
    bool ends_unevenly = (cut_short || reader->buffer_discarded) && reader->bundles_overlap;
    for (uint32_t cpu = 0; cpu < reader->cpu_count; cpu++) {
        if (!reader->cpus[cpu].has_events)
            continue;
        if (reader->buffer_overwritten)
            builder_unseen(reader->builder, 0, reader->cpus[cpu].unvouched_start_ns);
        if (ends_unevenly || reader->cpus[cpu].lost_in_kernel)
            builder_cpu_ends(reader->builder, reader->coverage.cpus[cpu].last_ns, cpu);
    }
}

static void lose_in_kernel(struct perfetto_reader *reader, uint32_t cpu)
{
    reader->cpus[cpu].lost_in_kernel = true;
    coverage_lose(&reader->coverage, cpu);
}

void perfetto_read_bundle(struct perfetto_reader *reader, const Pf__FtraceBundle *bundle)
{
    struct builder *builder = reader->builder;
    uint64_t shift_ns = shift_to_trace(reader, bundle);
    bool bad_columns = bundle->compact_sched && !columns_agree(bundle->compact_sched);
    reader->malformed += bad_columns;
    if (bundle->lost_events || bad_columns)
        builder_note_loss(builder);
    if (bundle->cpu < TRACE_MAX_CPUS) {
        reader->cpu_count = bundle->cpu < reader->cpu_count ? reader->cpu_count : bundle->cpu + 1;
        if (bundle->lost_events || bad_columns)
            lose_in_kernel(reader, bundle->cpu);
        cover(reader, bundle, bad_columns ? NULL : bundle->compact_sched, shift_ns);
        if (bad_columns)
            lose_in_kernel(reader, bundle->cpu);
    }

    if (bundle->compact_sched && !bad_columns)
        read_compact(builder, shift_ns, bundle->cpu, bundle->compact_sched);
    for (size_t i = 0; i < bundle->n_event; i++) {
        const Pf__FtraceEvent *event = bundle->event[i];
        read_event(builder, (int64_t)(event->timestamp + shift_ns), bundle->cpu, event);
    }
}
