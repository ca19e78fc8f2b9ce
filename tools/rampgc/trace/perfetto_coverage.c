/* Finds where a CPU's bundles start late, have holes, or end early. */
#include "tools/rampgc/trace/perfetto.h"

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
    if (builder_is_recording(reader->builder))
        reader->coverage.cpus[bundle->cpu].last_ns =
            first_ns < reader->last_bundled_ns ? first_ns : reader->last_bundled_ns;
    else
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

void perfetto_cover_bundle(struct perfetto_reader *reader, const Pf__FtraceBundle *bundle,
                           bool bad_columns, uint64_t shift_ns)
{
    if (bundle->lost_events || bad_columns)
        builder_note_loss(reader->builder);
    if (bundle->cpu < TRACE_MAX_CPUS) {
        reader->cpu_count = bundle->cpu < reader->cpu_count ? reader->cpu_count : bundle->cpu + 1;
        if (bundle->lost_events || bad_columns)
            lose_in_kernel(reader, bundle->cpu);
        cover(reader, bundle, bad_columns ? NULL : bundle->compact_sched, shift_ns);
        if (bad_columns)
            lose_in_kernel(reader, bundle->cpu);
    }
}
