/* What the parts of the Perfetto reader share. Private to them. */
#ifndef RAMPGC_TOOLS_TRACE_PERFETTO_H
#define RAMPGC_TOOLS_TRACE_PERFETTO_H

#include "tools/rampgc/common/array.h"
#include "tools/rampgc/common/id_map.h"
#include "tools/rampgc/trace/coverage.h"
#include "tools/rampgc/trace/names.h"
#include "tools/rampgc/trace/perfetto.pb-c.h"
#include "tools/rampgc/trace/stream.h"

#include <stdio.h>

#define PERFETTO_CLOCK_MONOTONIC 3
#define PERFETTO_CLOCK_MONOTONIC_RAW 5
#define PERFETTO_CLOCK_BOOT 6
#define PERFETTO_SHARED_CLOCKS 64

/* Times are unsigned here, so that nonsense wraps around; the builder then leaves it out. */
struct sequence_clock {
    uint32_t id;
    bool incremental;
    uint64_t unit_ns;
    uint64_t last;
    uint64_t to_trace_ns;
};

/* One writer's packets, which share names, defaults and clocks. */
struct sequence {
    uint32_t id;               /* its index */
    struct id_map event_names; /* to the builder's numbers */
    uint64_t default_track;
    uint32_t default_clock;
    ARRAY_OF(struct sequence_clock) clocks;
    /* Older writers name their thread, and count microseconds from a time that they give. */
    int32_t pid;
    int32_t tid;
    uint64_t legacy_us;
    ARRAY_OF(uint32_t) tracks; /* those that it has written to since it last lost packets */
    uint64_t unreadable_seen;
    bool has_begun;
    bool has_bundles;
    bool state_is_lost;
};

struct track {
    uint64_t parent_uuid;
    int32_t pid;
    int32_t tid;
    int32_t trusted_pid;
    uint32_t thread_name;
    uint32_t last_writer; /* a sequence, which lists this track; else TIMELINE_NONE */
    int64_t last_ns;
    int32_t builder_tid; /* 0 until it is needed */
    bool is_direct;      /* its begins and ends go straight onto its thread */
    bool is_thread;
    bool is_threadless; /* a process's, or below one */
    bool is_sandboxed;
    bool has_events;
};

struct bundled_cpu {
    uint64_t last_unshifted_ns;
    int64_t unvouched_start_ns; /* its first event, if its bundle doesn't say what came before */
    bool has_events;
    bool lost_in_kernel; /* since its last event */
};

struct frame_start {
    struct timeline_frame frame;
    bool is_expected;
};

struct frame_end {
    int64_t cookie;
    int64_t time_ns;
};

struct machine_choice {
    uint32_t chosen;
    uint32_t guest;
    FILE *kept;
    bool is_settled;
    bool guest_has_events;
    bool left_some_out;
};

struct perfetto_reader {
    struct builder *builder;
    struct machine_choice machines;

    ARRAY_OF(struct sequence) sequences;
    struct id_map sequence_by_id;
    uint32_t trace_clock; /* 0, for the boot clock, until a snapshot names one */
    uint64_t to_trace_ns[PERFETTO_SHARED_CLOCKS];

    ARRAY_OF(struct track) tracks;
    struct id_map track_by_uuid;
    struct id_map track_by_thread; /* these two by process and thread ID, as the program has them */
    struct id_map kernel_tids;
    bool has_whole_slices;

    ARRAY_OF(struct frame_start) frames;
    ARRAY_OF(struct frame_end) frame_ends;
    struct id_map frame_by_cookie;

    uint64_t ftrace_to_boot_ns;
    bool has_ftrace_shift;
    struct coverage coverage;
    struct bundled_cpu cpus[TRACE_MAX_CPUS];
    uint32_t cpu_count;
    int64_t last_bundled_ns;
    bool bundles_overlap;
    bool buffer_overwritten;
    bool buffer_discarded;
    uint64_t lost_at_start;
    uint64_t lost_at_end;

    uint64_t packets;
    uint64_t malformed;
    uint64_t unreadable; /* of those, the ones that may have been anyone's */
};

/* `frame` is the packet as it is in the file. */
bool perfetto_is_of_chosen_machine(struct perfetto_reader *reader, const Pf__Packet *packet,
                                   struct text frame);
/* After the last packet. A guest's packets, if it is chosen, go through `read_packets` now. */
void perfetto_settle_machine(struct perfetto_reader *reader, struct reading *reading,
                             stream_reader *read_packets);

void perfetto_read_bundle(struct perfetto_reader *reader, const Pf__FtraceBundle *bundle);
/* Comes before the bundle's events are read. */
void perfetto_cover_bundle(struct perfetto_reader *reader, const Pf__FtraceBundle *bundle,
                           bool bad_columns, uint64_t shift_ns);
void perfetto_finish_bundles(struct perfetto_reader *reader, bool cut_short);

/* Follows the packet's sequence, reads what it says of tracks, and returns its time on the trace's
 * clock. */
int64_t perfetto_read_sequenced(struct perfetto_reader *reader, const Pf__Packet *packet);
void perfetto_free_sequences(struct perfetto_reader *reader);

void perfetto_read_descriptors(struct perfetto_reader *reader, const Pf__Packet *packet);
void perfetto_read_track_event(struct perfetto_reader *reader, struct sequence *sequence,
                               int64_t time_ns, const Pf__TrackEvent *event);
/* The ends of the spans that are open on the sequence's tracks may be lost. */
void perfetto_abandon_tracks(struct perfetto_reader *reader, struct sequence *sequence);
/* In its PID namespace, thread `tid` of process `pid` is `own_tid`. */
void perfetto_alias_thread(struct perfetto_reader *reader, int32_t pid, int32_t own_tid,
                           int32_t tid);
void perfetto_finish_tracks(struct perfetto_reader *reader);

void perfetto_read_frame(struct perfetto_reader *reader, int64_t time_ns,
                         const Pf__FrameEvent *event);
void perfetto_finish_frames(struct perfetto_reader *reader);

static inline void perfetto_put(struct perfetto_reader *reader, struct id_map *map, uint64_t key,
                                uint32_t value)
{
    if (value == TIMELINE_NONE || !id_map_put(map, key, value))
        builder_out_of_memory(reader->builder);
}

static inline struct text perfetto_text(const char *string)
{
    return text_of(string ? string : "");
}

#endif
