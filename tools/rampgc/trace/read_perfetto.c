/* Perfetto's protobuf, a packet at a time, so that neither the file's size nor a cut matters. */
#include "tools/rampgc/trace/arena.h"
#include "tools/rampgc/trace/layers.h"
#include "tools/rampgc/trace/perfetto.h"
#include "tools/rampgc/trace/readers.h"

#include <inttypes.h>

#define PACKET_TAG "\x0a" /* field 1, with a length */
#define MAX_LENGTH_BYTES 5
#define STATS_AT_START 1

static bool read_packets(struct stream *stream, void *context);

static void read_processes(struct perfetto_reader *reader, int64_t time_ns,
                           const Pf__ProcessTree *tree)
{
    struct builder *builder = reader->builder;
    for (size_t i = 0; i < tree->n_processes; i++) {
        const Pf__Process *process = tree->processes[i];
        builder_thread_process(builder, process->pid, process->pid);
        if (process->n_nspid)
            perfetto_alias_thread(reader, process->pid, process->nspid[process->n_nspid - 1],
                                  process->pid);
        if (process->n_cmdline)
            builder_process_name(builder, process->pid, text_of(process->cmdline[0]));
    }
    for (size_t i = 0; i < tree->n_threads; i++) {
        const Pf__Thread *thread = tree->threads[i];
        builder_thread_process(builder, thread->tid, thread->tgid);
        if (thread->n_nstid)
            perfetto_alias_thread(reader, thread->tgid, thread->nstid[thread->n_nstid - 1],
                                  thread->tid);
        builder_thread_name_at(builder, time_ns, thread->tid, perfetto_text(thread->name));
    }
}

static void read_cpus(struct builder *builder, const Pf__CpuInfo *info)
{
    for (uint32_t number = 0; number < info->n_cpus; number++) {
        const Pf__Cpu *cpu = info->cpus[number];
        uint32_t max_khz = 0;
        for (size_t i = 0; i < cpu->n_frequencies; i++)
            max_khz = cpu->frequencies[i] > max_khz ? cpu->frequencies[i] : max_khz;
        builder_cpu_limits(builder, number, max_khz, cpu->capacity);
    }
}

/* The kernel's counters run on from earlier traces, so only their growth is ours. */
static void read_ftrace_stats(struct perfetto_reader *reader, const Pf__FtraceStats *stats)
{
    uint64_t lost = 0;
    for (size_t i = 0; i < stats->n_cpu_stats; i++) {
        const Pf__FtraceCpuStats *cpu = stats->cpu_stats[i];
        lost += cpu->overrun + cpu->commit_overrun + cpu->dropped_events;
    }
    *(stats->phase == STATS_AT_START ? &reader->lost_at_start : &reader->lost_at_end) = lost;
}

static void read_buffer_stats(struct perfetto_reader *reader, const Pf__TraceStats *stats)
{
    for (size_t i = 0; i < stats->n_buffer_stats; i++) {
        reader->buffer_overwritten |= stats->buffer_stats[i]->chunks_overwritten != 0;
        reader->buffer_discarded |= stats->buffer_stats[i]->chunks_discarded != 0;
    }
    if (reader->buffer_overwritten || reader->buffer_discarded)
        builder_note_loss(reader->builder);
}

static void read_packet(struct perfetto_reader *reader, const Pf__Packet *packet)
{
    struct builder *builder = reader->builder;
    int64_t time_ns = perfetto_read_sequenced(reader, packet);
    if (packet->ftrace_events)
        perfetto_read_bundle(reader, packet->ftrace_events);
    if (packet->process_tree)
        read_processes(reader, time_ns, packet->process_tree);
    if (packet->frame_timeline_event)
        perfetto_read_frame(reader, time_ns, packet->frame_timeline_event);
    if (packet->cpu_info)
        read_cpus(builder, packet->cpu_info);
    if (packet->ftrace_stats)
        read_ftrace_stats(reader, packet->ftrace_stats);
    if (packet->trace_stats)
        read_buffer_stats(reader, packet->trace_stats);
    for (uint32_t cpu = 0; packet->sys_stats && cpu < packet->sys_stats->n_cpufreq_khz; cpu++)
        builder_frequency(builder, time_ns, cpu, packet->sys_stats->cpufreq_khz[cpu],
                          CLOCK_SOURCE_POLLED);
}

static void read_compressed(struct perfetto_reader *reader, struct reading *reading,
                            const Pf__Packet *packet)
{
    if (packet->has_compressed_packets) {
        ProtobufCBinaryData bytes = packet->compressed_packets;
        struct stream source = stream_of_memory(reading, bytes.data, bytes.len);
        unwrap_deflate(&source, read_packets, reader);
    }
    if (packet->has_zstd_compressed_packets) {
        ProtobufCBinaryData bytes = packet->zstd_compressed_packets;
        struct stream source = stream_of_memory(reading, bytes.data, bytes.len);
        unwrap_zstd(&source, read_packets, reader);
    }
}

enum frame_status {
    FRAME_NONE,
    FRAME_WHOLE,
    FRAME_BROKEN,
    FRAME_TOO_LARGE,
};

/* Finds the next packet's bytes. Its frame, which it doesn't consume, ends where they do. */
static enum frame_status peek_frame(struct stream *stream, struct text *body)
{
    struct text head = stream_peek(stream, 1 + MAX_LENGTH_BYTES);
    if (!head.length)
        return FRAME_NONE;
    if (!text_starts(head, PACKET_TAG))
        return FRAME_BROKEN;
    size_t header = 1;
    size_t length = 0;
    for (bool more = true; more; header++) {
        if (header == head.length || header > MAX_LENGTH_BYTES)
            return FRAME_BROKEN;
        length |= (size_t)(head.start[header] & 0x7f) << 7 * (header - 1);
        more = head.start[header] & 0x80;
    }
    bool too_large = length > PERFETTO_MAX_PACKET_BYTES;
    size_t wanted = header + (too_large ? PERFETTO_MAX_PACKET_BYTES : length);
    struct text frame = head.length < wanted ? stream_peek(stream, wanted) : head;
    if (frame.length < wanted)
        return FRAME_BROKEN;
    *body = (struct text){frame.start + header, length};
    return too_large ? FRAME_TOO_LARGE : FRAME_WHOLE;
}

static void refuse_large_packet(struct builder *builder)
{
    builder_fail(builder,
                 "a packet is past the limit of %zu MiB, or %zu MiB unpacked; check that the file "
                 "is intact",
                 PERFETTO_MAX_PACKET_BYTES >> 20, ARENA_MAX_BYTES >> 20);
}

static bool has_rare_fields(const Pf__CommonPacket *common)
{
    for (unsigned i = 0; i < common->base.n_unknown_fields; i++) {
        if (protobuf_c_message_descriptor_get_field(&pf__packet__descriptor,
                                                    common->base.unknown_fields[i].tag))
            return true;
    }
    return false;
}

/* A common packet is returned in `room`, whose other fields stay empty. */
static const Pf__Packet *unpack_in_arena(struct arena *arena, struct text body, Pf__Packet *room)
{
    const uint8_t *bytes = (const uint8_t *)body.start;
    ProtobufCAllocator allocator = arena_allocator(arena);
    arena_reset(arena);
    const Pf__CommonPacket *common = pf__common_packet__unpack(&allocator, body.length, bytes);
    if (!common)
        return NULL;
    if (has_rare_fields(common)) {
        arena_reset(arena);
        return pf__packet__unpack(&allocator, body.length, bytes);
    }
    room->ftrace_events = common->ftrace_events;
    room->has_timestamp = common->has_timestamp;
    room->timestamp = common->timestamp;
    room->trusted_packet_sequence_id = common->trusted_packet_sequence_id;
    room->track_event = common->track_event;
    room->interned_data = common->interned_data;
    room->sequence_flags = common->sequence_flags;
    room->has_timestamp_clock_id = common->has_timestamp_clock_id;
    room->timestamp_clock_id = common->timestamp_clock_id;
    room->trusted_pid = common->trusted_pid;
    return room;
}

/* NULL if it is malformed, or after failing the builder. */
static const Pf__Packet *unpack(struct builder *builder, struct arena *arena, struct text body,
                                Pf__Packet *room)
{
    const Pf__Packet *packet = unpack_in_arena(arena, body, room);
    if (arena->over_limit)
        refuse_large_packet(builder);
    if (arena->out_of_memory)
        builder_out_of_memory(builder);
    return packet;
}

static bool read_packets(struct stream *stream, void *context)
{
    struct perfetto_reader *reader = context;
    struct arena arena = {0};
    Pf__Packet room = PF__PACKET__INIT;
    struct text body;
    for (enum frame_status status; (status = peek_frame(stream, &body)) != FRAME_NONE;) {
        if (status == FRAME_TOO_LARGE)
            refuse_large_packet(reader->builder);
        if (status != FRAME_WHOLE) {
            stream->reading->cut_short = true;
            break;
        }
        const Pf__Packet *packet = unpack(reader->builder, &arena, body, &room);
        struct text frame = {stream->unread.start,
                             (size_t)(body.start - stream->unread.start) + body.length};
        stream_skip(stream, frame.length);
        if (!packet) {
            reader->malformed++;
            reader->unreadable++;
            coverage_lose_all(&reader->coverage);
            continue;
        }
        reader->packets++;
        if (perfetto_is_of_chosen_machine(reader, packet, frame))
            read_packet(reader, packet);
        /* The host compresses its guests' packets too, and each says whose it is. */
        if (!packet->machine_id)
            read_compressed(reader, stream->reading, packet);
    }
    arena_free(&arena);
    return reader->packets != 0;
}

bool read_perfetto(struct stream *stream, void *context)
{
    (void)context;
    struct perfetto_reader reader = {.builder = stream->reading->builder};
    bool found = read_packets(stream, &reader);
    perfetto_settle_machine(&reader, stream->reading, read_packets);
    perfetto_finish_bundles(&reader, stream->reading->cut_short);
    perfetto_finish_tracks(&reader);
    perfetto_finish_frames(&reader);
    builder_format(reader.builder, "perfetto");
    if (reader.lost_at_end > reader.lost_at_start)
        builder_count_lost(reader.builder, reader.lost_at_end - reader.lost_at_start);
    if (reader.malformed)
        builder_warn_of_loss(reader.builder,
                             "damaged packets were left out (%" PRIu64
                             "); copy the trace again in binary mode, or record it again",
                             reader.malformed);
    perfetto_free_sequences(&reader);
    return found;
}

static bool is_binary(struct text bytes)
{
    for (size_t i = 0; i < bytes.length; i++) {
        if ((uint8_t)bytes.start[i] < ' ' && !char_is_space(bytes.start[i]))
            return true;
    }
    return false;
}

/* The tag is a line feed, and a row of spaces is a well-formed packet, so text that starts with a
 * blank line comes close. But it has no control characters. */
bool perfetto_starts(struct stream *stream)
{
    struct text head = stream_peek(stream, 1024);
    head.length = head.length < 1024 ? head.length : 1024;
    if (!text_starts(head, PACKET_TAG) || !is_binary(head))
        return false;

    struct text body;
    enum frame_status status = peek_frame(stream, &body);
    if (status != FRAME_WHOLE)
        return status == FRAME_TOO_LARGE;
    struct arena arena = {0};
    Pf__Packet room = PF__PACKET__INIT;
    bool well_formed = unpack(stream->reading->builder, &arena, body, &room) != NULL;
    arena_free(&arena);
    return well_formed;
}
