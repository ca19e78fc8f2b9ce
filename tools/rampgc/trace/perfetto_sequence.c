/* The state that one writer's packets build up: interned names, defaults and clocks. After a lost
 * packet none of it holds until the writer starts afresh. */
#include "tools/rampgc/trace/perfetto.h"

#define SEQUENCE_STATE_CLEARED 1
#define SEQUENCE_NEEDS_STATE 2
#define LAST_SEQUENCE_CLOCK 127

static struct sequence *find_sequence(struct perfetto_reader *reader, uint32_t id)
{
    uint32_t index = id_map_get(&reader->sequence_by_id, id);
    if (index == TIMELINE_NONE) {
        index = (uint32_t)reader->sequences.count;
        if (!ARRAY_PUSH(reader->sequences, (struct sequence){.id = index})) {
            builder_out_of_memory(reader->builder);
            return NULL;
        }
        perfetto_put(reader, &reader->sequence_by_id, id, index);
    }
    return &reader->sequences.items[index];
}

static struct sequence_clock *find_clock(struct sequence *sequence, uint32_t id)
{
    for (size_t i = 0; i < sequence->clocks.count; i++) {
        if (sequence->clocks.items[i].id == id)
            return &sequence->clocks.items[i];
    }
    return NULL;
}

static uint64_t unit_of(const Pf__Clock *clock)
{
    return clock->unit_multiplier_ns ? clock->unit_multiplier_ns : 1;
}

static uint32_t trace_clock(const struct perfetto_reader *reader)
{
    return reader->trace_clock ? reader->trace_clock : PERFETTO_CLOCK_BOOT;
}

/* The trace's time in a snapshot, through another clock if its own isn't there. */
static bool trace_time_of(const struct perfetto_reader *reader, const Pf__ClockSnapshot *snapshot,
                          uint64_t *trace_ns)
{
    bool found = false;
    for (size_t i = 0; i < snapshot->n_clocks; i++) {
        const Pf__Clock *clock = snapshot->clocks[i];
        uint32_t id = clock->clock_id;
        if (id == trace_clock(reader) || (!found && id < PERFETTO_SHARED_CLOCKS)) {
            *trace_ns = clock->timestamp * unit_of(clock) + reader->to_trace_ns[id];
            found = true;
        }
    }
    return found;
}

static void read_snapshot(struct perfetto_reader *reader, struct sequence *sequence,
                          const Pf__ClockSnapshot *snapshot)
{
    /* Times that were given out already can't be moved to another clock. */
    uint32_t primary = (uint32_t)snapshot->primary_trace_clock;
    if (!reader->trace_clock && !reader->machines.is_settled && primary < PERFETTO_SHARED_CLOCKS) {
        reader->trace_clock = primary;
        reader->to_trace_ns[trace_clock(reader)] = 0;
    }
    uint64_t trace_ns = 0;
    if (!trace_time_of(reader, snapshot, &trace_ns))
        return;
    for (size_t i = 0; i < snapshot->n_clocks; i++) {
        const Pf__Clock *clock = snapshot->clocks[i];
        struct sequence_clock own = {clock->clock_id, clock->is_incremental, unit_of(clock),
                                     clock->timestamp,
                                     trace_ns - clock->timestamp * unit_of(clock)};
        struct sequence_clock *known = find_clock(sequence, own.id);
        if (!own.id || own.id == trace_clock(reader) || own.id > LAST_SEQUENCE_CLOCK)
            continue;
        if (own.id < PERFETTO_SHARED_CLOCKS)
            reader->to_trace_ns[own.id] = own.to_trace_ns;
        else if (known)
            *known = own;
        else if (!ARRAY_PUSH(sequence->clocks, own))
            builder_out_of_memory(reader->builder);
    }
}

/* Negative, which the builder counts as impossible, on a clock that no snapshot has explained. */
static int64_t packet_time(const struct perfetto_reader *reader, struct sequence *sequence,
                           const Pf__Packet *packet)
{
    if (!packet->has_timestamp)
        return 0;
    uint32_t id =
        packet->has_timestamp_clock_id ? packet->timestamp_clock_id : sequence->default_clock;
    if (id < PERFETTO_SHARED_CLOCKS)
        return (int64_t)(packet->timestamp + reader->to_trace_ns[id]);
    struct sequence_clock *clock = find_clock(sequence, id);
    if (!clock)
        return -1;
    clock->last = packet->timestamp + (clock->incremental ? clock->last : 0);
    return (int64_t)(clock->last * clock->unit_ns + clock->to_trace_ns);
}

static void lose_packets(struct perfetto_reader *reader, struct sequence *sequence)
{
    perfetto_abandon_tracks(reader, sequence);
    id_map_clear(&sequence->event_names);
    sequence->clocks.count = 0;
    sequence->state_is_lost = true;
}

static void notice_loss(struct perfetto_reader *reader, struct sequence *sequence,
                        const Pf__Packet *packet)
{
    if (!sequence->has_begun) {
        /* A writer's first packet always claims that the one before it was dropped. */
        sequence->state_is_lost = packet->previous_packet_dropped &&
                                  packet->sequence_flags == SEQUENCE_NEEDS_STATE &&
                                  !packet->incremental_state_cleared;
        if (sequence->state_is_lost)
            builder_note_loss(reader->builder);
    } else if (packet->previous_packet_dropped) {
        builder_note_loss(reader->builder);
        lose_packets(reader, sequence);
        if (sequence->has_bundles || packet->ftrace_events)
            coverage_lose_all(&reader->coverage);
    } else if (sequence->unreadable_seen != reader->unreadable) {
        lose_packets(reader, sequence);
    }
    sequence->has_begun = true;
    sequence->unreadable_seen = reader->unreadable;
}

static void follow_sequence(struct perfetto_reader *reader, struct sequence *sequence,
                            const Pf__Packet *packet)
{
    if (packet->sequence_flags & SEQUENCE_STATE_CLEARED || packet->incremental_state_cleared) {
        id_map_clear(&sequence->event_names);
        sequence->default_track = 0;
        sequence->default_clock = 0;
        sequence->state_is_lost = false;
    }
    const Pf__PacketDefaults *defaults = packet->trace_packet_defaults;
    if (defaults) {
        sequence->default_clock = defaults->timestamp_clock_id;
        sequence->default_track =
            defaults->track_event_defaults ? defaults->track_event_defaults->track_uuid : 0;
    }
    if (packet->clock_snapshot)
        read_snapshot(reader, sequence, packet->clock_snapshot);
    for (size_t i = 0; packet->interned_data && i < packet->interned_data->n_event_names; i++) {
        const Pf__EventName *entry = packet->interned_data->event_names[i];
        perfetto_put(reader, &sequence->event_names, entry->iid,
                     builder_intern(reader->builder, perfetto_text(entry->name)));
    }
    const Pf__ThreadDescriptor *thread = packet->thread_descriptor;
    if (thread) {
        sequence->pid = thread->pid;
        sequence->tid = thread->tid;
        sequence->legacy_us = (uint64_t)thread->reference_timestamp_us;
    }
}

/* Not every writer says so in its flags. */
static bool needs_state(const struct sequence *sequence, const Pf__Packet *packet)
{
    const Pf__TrackEvent *event = packet->track_event;
    uint32_t clock =
        packet->has_timestamp_clock_id ? packet->timestamp_clock_id : sequence->default_clock;
    return packet->sequence_flags & SEQUENCE_NEEDS_STATE || clock >= PERFETTO_SHARED_CLOCKS ||
           !event->has_track_uuid || event->has_name_iid || event->has_timestamp_delta_us;
}

static void read_event(struct perfetto_reader *reader, struct sequence *sequence, int64_t time_ns,
                       const Pf__Packet *packet)
{
    const Pf__TrackEvent *event = packet->track_event;
    if (sequence->state_is_lost && needs_state(sequence, packet)) {
        /* It may be the end of a span that began after the loss. */
        perfetto_abandon_tracks(reader, sequence);
        return;
    }
    if (event->has_timestamp_delta_us || event->has_timestamp_absolute_us) {
        sequence->legacy_us += (uint64_t)event->timestamp_delta_us;
        uint64_t us = event->has_timestamp_delta_us ? sequence->legacy_us
                                                    : (uint64_t)event->timestamp_absolute_us;
        time_ns = (int64_t)(us * 1000 + reader->to_trace_ns[PERFETTO_CLOCK_MONOTONIC]);
    } else if (!packet->has_timestamp) {
        return;
    }
    perfetto_read_track_event(reader, sequence, time_ns, event);
}

int64_t perfetto_read_sequenced(struct perfetto_reader *reader, const Pf__Packet *packet)
{
    struct sequence *sequence = find_sequence(reader, packet->trusted_packet_sequence_id);
    if (!sequence)
        return 0;
    notice_loss(reader, sequence, packet);
    follow_sequence(reader, sequence, packet);
    int64_t time_ns = packet_time(reader, sequence, packet);
    if (packet->ftrace_events)
        sequence->has_bundles = true;
    if (packet->track_descriptor || packet->thread_descriptor || packet->process_descriptor)
        perfetto_read_descriptors(reader, packet);
    if (packet->track_event)
        read_event(reader, sequence, time_ns, packet);
    return time_ns;
}

void perfetto_free_sequences(struct perfetto_reader *reader)
{
    for (size_t i = 0; i < reader->sequences.count; i++) {
        id_map_clear(&reader->sequences.items[i].event_names);
        free(reader->sequences.items[i].clocks.items);
        free(reader->sequences.items[i].tracks.items);
    }
    free(reader->sequences.items);
    id_map_clear(&reader->sequence_by_id);
}
