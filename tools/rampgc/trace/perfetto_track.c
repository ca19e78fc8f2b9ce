/* Track events, which programs write through Perfetto's SDK. Only spans on a thread's track, or on
 * a track below it, count: others have no thread to explain. A track may be described after its
 * events, so all but the plainest are placed on their threads at the end. */
#include "tools/rampgc/trace/perfetto.h"

#define TRACK_EVENT_BEGIN 1
#define TRACK_EVENT_END 2
#define MAX_TRACK_NESTING 64

static uint64_t thread_key(int32_t pid, int32_t tid)
{
    return (uint64_t)(uint32_t)pid << 32 | (uint32_t)tid;
}

static struct track *add_track(struct perfetto_reader *reader, struct id_map *map, uint64_t key)
{
    struct track track = {.thread_name = TIMELINE_NONE, .last_writer = TIMELINE_NONE};
    if (reader->tracks.count == TRACE_MAX_TRACKS)
        builder_fail(reader->builder,
                     "it has more than %d tracks, the limit; record a shorter trace",
                     TRACE_MAX_TRACKS);
    else if (!ARRAY_PUSH(reader->tracks, track))
        builder_out_of_memory(reader->builder);
    else
        perfetto_put(reader, map, key, (uint32_t)reader->tracks.count - 1);
    return builder_failed(reader->builder) ? NULL : &reader->tracks.items[reader->tracks.count - 1];
}

/* Adds it if need be. NULL after failing the builder. */
static inline struct track *find_track(struct perfetto_reader *reader, struct id_map *map,
                                       uint64_t key)
{
    uint32_t index = id_map_get(map, key);
    return index == TIMELINE_NONE ? add_track(reader, map, key) : &reader->tracks.items[index];
}

static uint32_t number_of(const struct perfetto_reader *reader, const struct track *track)
{
    return (uint32_t)(track - reader->tracks.items);
}

/* The one track that holds a thread's own spans, however many descriptors name that thread. */
static struct track *thread_track(struct perfetto_reader *reader, int32_t pid, int32_t tid)
{
    struct track *track = find_track(reader, &reader->track_by_thread, thread_key(pid, tid));
    if (track) {
        track->is_thread = true;
        track->pid = pid;
        track->tid = tid;
    }
    return track;
}

static struct track *read_thread(struct perfetto_reader *reader, const Pf__Packet *packet,
                                 const Pf__ThreadDescriptor *thread)
{
    struct track *track = thread_track(reader, thread->pid, thread->tid);
    if (track && thread->thread_name && *thread->thread_name)
        track->thread_name = builder_intern(reader->builder, text_of(thread->thread_name));
    if (track && packet->trusted_pid > 0)
        track->trusted_pid = packet->trusted_pid;
    return track;
}

static void read_thread_track(struct perfetto_reader *reader, const Pf__Packet *packet)
{
    const Pf__TrackDescriptor *descriptor = packet->track_descriptor;
    const Pf__ThreadDescriptor *thread = descriptor->thread;
    uint32_t early = id_map_get(&reader->track_by_uuid, descriptor->uuid);
    uint64_t key = thread_key(thread->pid, thread->tid);
    bool is_new = id_map_get(&reader->track_by_thread, key) == TIMELINE_NONE;
    bool came_early = early != TIMELINE_NONE && !reader->tracks.items[early].is_thread;
    if (came_early && is_new)
        perfetto_put(reader, &reader->track_by_thread, key, early);

    struct track *track = read_thread(reader, packet, thread);
    if (!track)
        return;
    track->is_sandboxed |= descriptor->chrome_thread && descriptor->chrome_thread->is_sandboxed_tid;
    if (came_early && !is_new)
        reader->tracks.items[early].parent_uuid = descriptor->uuid;
    perfetto_put(reader, &reader->track_by_uuid, descriptor->uuid, number_of(reader, track));
}

void perfetto_read_descriptors(struct perfetto_reader *reader, const Pf__Packet *packet)
{
    const Pf__TrackDescriptor *descriptor = packet->track_descriptor;
    const Pf__ProcessDescriptor *process =
        descriptor ? descriptor->process : packet->process_descriptor;
    if (process)
        builder_process_name(reader->builder, process->pid, perfetto_text(process->process_name));
    if (packet->thread_descriptor)
        read_thread(reader, packet, packet->thread_descriptor);

    if (descriptor && descriptor->thread && descriptor->thread->tid > 0) {
        read_thread_track(reader, packet);
    } else if (descriptor) {
        struct track *track = find_track(reader, &reader->track_by_uuid, descriptor->uuid);
        uint32_t parent = id_map_get(&reader->track_by_uuid, descriptor->parent_uuid);
        if (!track || track->is_thread)
            return;
        track->parent_uuid = descriptor->parent_uuid;
        track->is_threadless =
            process || (parent != TIMELINE_NONE && reader->tracks.items[parent].is_threadless);
    }
}

void perfetto_alias_thread(struct perfetto_reader *reader, int32_t pid, int32_t own_tid,
                           int32_t tid)
{
    if (tid > 0)
        perfetto_put(reader, &reader->kernel_tids, thread_key(pid, own_tid), (uint32_t)tid);
}

static bool may_be_in_namespace(const struct track *track)
{
    return track->is_sandboxed || (track->trusted_pid && track->trusted_pid != track->pid);
}

/* What the builder knows a thread's track by. */
static int32_t builder_tid(struct perfetto_reader *reader, struct track *track)
{
    if (track->builder_tid)
        return track->builder_tid;
    int32_t pid = track->pid;
    uint32_t tid = id_map_get(&reader->kernel_tids, thread_key(pid, track->tid));
    if (tid == TIMELINE_NONE && may_be_in_namespace(track)) {
        tid = id_map_get(&reader->kernel_tids, thread_key(track->trusted_pid, track->tid));
        pid = tid == TIMELINE_NONE ? pid : track->trusted_pid;
    }
    track->builder_tid =
        tid == TIMELINE_NONE
            ? builder_program_thread(reader->builder, pid, track->tid, !track->is_sandboxed)
            : builder_program_thread(reader->builder, pid, (int32_t)tid, true);
    return track->builder_tid;
}

static struct track *track_of(struct perfetto_reader *reader, const struct sequence *sequence,
                              const Pf__TrackEvent *event)
{
    const Pf__LegacyEvent *legacy = event->legacy_event;
    uint64_t uuid = event->has_track_uuid ? event->track_uuid : sequence->default_track;
    if (!legacy && (uuid || !sequence->tid))
        return find_track(reader, &reader->track_by_uuid, uuid);

    uint32_t own = id_map_get(&reader->track_by_uuid, uuid ? uuid : sequence->default_track);
    bool has_own = own != TIMELINE_NONE && reader->tracks.items[own].is_thread;
    int32_t pid = has_own ? reader->tracks.items[own].pid : sequence->pid;
    int32_t tid = has_own ? reader->tracks.items[own].tid : sequence->tid;
    if (legacy && legacy->has_tid_override)
        return thread_track(reader, legacy->has_pid_override ? legacy->pid_override : pid,
                            legacy->tid_override);
    if (legacy && legacy->has_pid_override)
        return NULL;
    return uuid || !tid ? find_track(reader, &reader->track_by_uuid, uuid)
                        : thread_track(reader, pid, tid);
}

static bool kind_of(const Pf__TrackEvent *event, enum slice_kind *kind)
{
    int32_t phase = event->legacy_event ? event->legacy_event->phase : 0;
    if (event->type == TRACK_EVENT_BEGIN || phase == 'B')
        *kind = SLICE_BEGIN;
    else if (event->type == TRACK_EVENT_END || phase == 'E')
        *kind = SLICE_END;
    else if (phase == 'X')
        *kind = SLICE_WHOLE;
    else
        return false;
    return true;
}

static uint32_t name_of(struct perfetto_reader *reader, const struct sequence *sequence,
                        const Pf__TrackEvent *event)
{
    uint32_t name = TIMELINE_NONE;
    if (event->has_name_iid)
        name = id_map_get(&sequence->event_names, event->name_iid);
    else if (event->legacy_event && event->legacy_event->has_name_iid)
        name = id_map_get(&sequence->event_names, event->legacy_event->name_iid);
    return name != TIMELINE_NONE ? name
                                 : builder_intern(reader->builder, perfetto_text(event->name));
}

static void note_writer(struct perfetto_reader *reader, struct sequence *sequence,
                        struct track *track)
{
    /* Whole slices must be sorted among the begins and ends to nest with them. */
    if (!track->has_events && track->is_thread && !may_be_in_namespace(track) &&
        !reader->has_whole_slices) {
        track->is_direct = true;
        builder_tid(reader, track);
    }
    track->has_events = true;
    track->last_writer = sequence->id;
    if (!ARRAY_PUSH(sequence->tracks, number_of(reader, track)))
        builder_out_of_memory(reader->builder);
}

void perfetto_read_track_event(struct perfetto_reader *reader, struct sequence *sequence,
                               int64_t time_ns, const Pf__TrackEvent *event)
{
    enum slice_kind kind;
    struct track *track = kind_of(event, &kind) ? track_of(reader, sequence, event) : NULL;
    if (!track || track->is_threadless)
        return;
    reader->has_whole_slices |= kind == SLICE_WHOLE;
    if (track->last_writer != sequence->id)
        note_writer(reader, sequence, track);
    track->last_ns = time_ns > track->last_ns ? time_ns : track->last_ns;

    uint32_t name = kind == SLICE_END ? TIMELINE_NONE : name_of(reader, sequence, event);
    if (track->is_direct && kind == SLICE_BEGIN) {
        builder_begin_interned(reader->builder, time_ns, track->builder_tid, name);
    } else if (track->is_direct && kind == SLICE_END) {
        builder_end(reader->builder, time_ns, track->builder_tid);
    } else {
        int64_t us = kind == SLICE_WHOLE ? event->legacy_event->duration_us : 0;
        builder_slice(reader->builder, number_of(reader, track), us < 0 ? SLICE_ENDLESS : kind,
                      time_ns, us < 0 ? 0 : (int64_t)((uint64_t)us * 1000), name);
    }
}

void perfetto_abandon_tracks(struct perfetto_reader *reader, struct sequence *sequence)
{
    for (size_t i = 0; i < sequence->tracks.count; i++) {
        struct track *track = &reader->tracks.items[sequence->tracks.items[i]];
        track->last_writer = TIMELINE_NONE;
        if (track->is_direct)
            builder_abandon_spans(reader->builder, track->last_ns, track->builder_tid);
        else
            builder_slice(reader->builder, number_of(reader, track), SLICE_ABANDON, track->last_ns,
                          0, TIMELINE_NONE);
    }
    sequence->tracks.count = 0;
}

static struct track *thread_above(struct perfetto_reader *reader, struct track *track)
{
    for (int nesting = 0; nesting < MAX_TRACK_NESTING && !track->is_thread; nesting++) {
        uint32_t parent = id_map_get(&reader->track_by_uuid, track->parent_uuid);
        if (!track->parent_uuid || parent == TIMELINE_NONE)
            break;
        track = &reader->tracks.items[parent];
    }
    return track->is_thread ? track : NULL;
}

void perfetto_finish_tracks(struct perfetto_reader *reader)
{
    for (uint32_t i = 0; i < reader->tracks.count; i++) {
        struct track *track = &reader->tracks.items[i];
        struct track *thread = thread_above(reader, track);
        if (!thread)
            continue;
        int32_t tid = builder_tid(reader, thread);
        builder_place_track(reader->builder, i, tid, track != thread);
        if (track->thread_name != TIMELINE_NONE)
            builder_thread_name(reader->builder, tid,
                                builder_interned(reader->builder, track->thread_name));
    }
    free(reader->tracks.items);
    id_map_clear(&reader->track_by_uuid);
    id_map_clear(&reader->track_by_thread);
    id_map_clear(&reader->kernel_tids);
}
