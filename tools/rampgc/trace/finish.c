/* The builder's last step: replay the events, say what the trace lacks, and publish. */
#include "tools/rampgc/trace/store.h"

#include <inttypes.h>
#include <stdio.h>

static void warn_of_loss(struct builder *builder)
{
    const struct timeline *timeline = &builder->store->timeline;
    struct hole hull;
    char amount[96] = "";
    if (builder->lost_count)
        snprintf(amount, sizeof amount, " (%" PRIu64 " by the tracer's count)",
                 builder->lost_count);
    else if (builder->broken_chains)
        snprintf(amount, sizeof amount, " (the switches don't join up in %" PRIu64 " place%s)",
                 builder->broken_chains, builder->broken_chains == 1 ? "" : "s");
    else if (!builder->lost_some &&
             !find_holes(builder, timeline->start_ns, timeline->end_ns, &hull))
        return;
    builder_warn_of_loss(
        builder,
        "events were lost%s, so some time may be of unknown state and spans near it may "
        "be wrong; record with a larger buffer or fewer events",
        amount);
}

static void warn_of_missing_data(struct builder *builder)
{
    const struct timeline *timeline = &builder->store->timeline;
    if (!timeline->switch_count)
        builder_warn(builder, "no scheduling data, so all time is of unknown state; record "
                              "sched/sched_switch and sched/sched_waking (atrace category sched)");
    else if (!timeline->wakeup_count)
        builder_warn(builder, "no wake-up events, so wake latency is hidden in sleeping; record "
                              "sched/sched_waking too (atrace category sched)");

    if (timeline->clock_source == CLOCK_SOURCE_NONE && builder->machine_has_no_clock)
        builder_warn(builder,
                     "no CPU frequency data, so the clock is unknown; record on a machine that has "
                     "cpufreq or a cycle counter, as most virtual machines don't");
    else if (timeline->clock_source == CLOCK_SOURCE_NONE)
        builder_warn(builder, "no CPU frequency data, so the clock is unknown; record "
                              "power/cpu_frequency (atrace category freq) on a machine with "
                              "cpufreq");
    else if (timeline->clock_source == CLOCK_SOURCE_POLLED)
        builder_warn(builder, "the CPU frequency was only polled, so its changes show late or not "
                              "at all; record power/cpu_frequency too (atrace category freq)");

    if (builder->bad_times)
        builder_warn_of_loss(builder,
                             "%" PRIu64
                             " events with impossible times were left out; record again with "
                             "the boot or mono trace clock",
                             builder->bad_times);
}

static void publish(struct timeline_store *store)
{
    for (size_t i = 0; i < store->cpus.count; i++) {
        struct timeline_cpu *cpu = &store->cpus.items[i];
        cpu->steps = store->stored_cpus.items[i].steps.items;
        cpu->step_count = store->stored_cpus.items[i].steps.count;
        cpu->limits = store->stored_cpus.items[i].limits.items;
        cpu->limit_count = store->stored_cpus.items[i].limits.count;
        for (size_t step = 0; step < cpu->step_count; step++) {
            if (cpu->steps[step].khz > cpu->highest_seen_khz)
                cpu->highest_seen_khz = cpu->steps[step].khz;
        }
    }
    struct timeline *timeline = &store->timeline;
    for (size_t i = 0; i < store->threads.count; i++) {
        struct timeline_thread *thread = &store->threads.items[i];
        thread->process_name = timeline_process_name(timeline, thread->pid);
    }
    timeline->threads = store->threads.items;
    timeline->thread_count = (uint32_t)store->threads.count;
    timeline->cpus = store->cpus.items;
    timeline->cpu_count = (uint32_t)store->cpus.count;
    timeline->span_count = (uint32_t)store->spans.count;
    timeline->frames = store->frames.items;
    timeline->frame_count = (uint32_t)store->frames.count;
    timeline->warnings = store->warnings.items;
    timeline->warning_count = (uint32_t)store->warnings.count;
    timeline->default_spans = store->default_spans.items;
    timeline->default_span_count = (uint32_t)store->default_spans.count;
    timeline->default_threads = store->default_threads.items;
    timeline->default_thread_count = (uint32_t)store->default_threads.count;
    id_map_clear(&store->names.by_hash);
}

struct timeline *builder_finish(struct builder *builder, struct trace_error *error)
{
    struct timeline *timeline = &builder->store->timeline;
    if (!timeline->frequency_count)
        timeline->clock_source = CLOCK_SOURCE_NONE;
    if (!builder->failed)
        replay_events(builder);
    warn_of_loss(builder);
    warn_of_missing_data(builder);

    if (builder->failed) {
        if (error)
            *error = builder->error;
        timeline_free(timeline);
        timeline = NULL;
    } else {
        order_frames(builder->store);
        publish(builder->store);
        share_limits(builder->store);
    }
    sorter_free(&builder->events);
    free(builder->holes.items);
    free(builder->slices.items);
    free(builder->tracks.items);
    free(builder);
    return timeline;
}
