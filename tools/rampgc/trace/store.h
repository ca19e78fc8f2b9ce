/* How a timeline is kept, and the builder's own state. Private to this folder. */
#ifndef RAMPGC_TOOLS_TRACE_STORE_H
#define RAMPGC_TOOLS_TRACE_STORE_H

#include "tools/rampgc/trace/builder.h"
#include "tools/rampgc/trace/names.h"
#include "tools/rampgc/trace/sorter.h"
#include "tools/rampgc/trace/state_log.h"

#define SPAN_OPEN (-1)
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

struct stored_span {
    int64_t start_ns;
    int64_t end_ns; /* or SPAN_OPEN */
    uint32_t name;
    uint32_t parent;
    uint32_t note; /* an index into notes, or TIMELINE_NONE */
    uint32_t thread : 20;
    uint32_t on_child_track : 1;
    uint32_t depth : 11;
};

_Static_assert((TRACE_MAX_THREADS - 1) >> 20 == 0 && TRACE_MAX_SPAN_DEPTH <= 1 << 11,
               "the fields fit");

/* What rampgc's own markers say about a span. */
struct span_note {
    uint64_t heap;
    uint64_t cycle;
    uint32_t boost_status; /* a name, or TIMELINE_NONE */
    int16_t boost_requested;
    int16_t boost_granted;
    int16_t effective_clamp;
    bool has_cycle;
};

#define EMPTY_NOTE ((struct span_note){0, 0, TIMELINE_NONE, -1, -1, -1, false})

struct stored_thread {
    struct state_log log;
    int64_t named_ns;
    bool pid_is_stated; /* by the kernel, rather than by a marker */
    /* Where the replay stands: the state that began at the log's end, and the innermost span. */
    enum thread_state state;
    uint32_t cpu;
    uint32_t open_span;
    bool is_in_note;
};

typedef ARRAY_OF(struct frequency_step) step_list;

struct stored_cpu {
    step_list steps;
    step_list limits;
    bool has_frequency_events;
    uint64_t switch_count;
    uint64_t switches_replayed;
    /* Where the replay stands: the last switch, and the actor that it brought in. */
    int64_t switched_ns;
    uint32_t actor;
};

typedef ARRAY_OF(const char *) name_list;

struct timeline_store {
    struct timeline timeline;
    struct names names;
    struct id_map thread_by_tid;
    struct id_map process_names;
    /* Each public array has a private one beside it, with the same indexes. */
    ARRAY_OF(struct timeline_thread) threads;
    ARRAY_OF(struct stored_thread) stored_threads;
    ARRAY_OF(struct timeline_cpu) cpus;
    ARRAY_OF(struct stored_cpu) stored_cpus;
    ARRAY_OF(struct stored_span) spans;
    ARRAY_OF(struct span_note) notes;
    ARRAY_OF(struct timeline_frame) frames;
    name_list warnings;
    name_list default_spans;
    name_list default_threads;
};

/* Who is on a CPU. Threads follow these, as ACTOR_FIRST_THREAD plus their index. */
enum actor {
    ACTOR_UNSTATED,
    ACTOR_NOBODY, /* the idle thread, or one that the recording leaves out */
    ACTOR_FIRST_THREAD,
};

enum event_kind {
    EVENT_SWITCH_TO_SLEEP, /* CPU, previous actor, next actor */
    EVENT_SWITCH_PREEMPTED,
    EVENT_WAKEUP,       /* thread */
    EVENT_FREQUENCY,    /* CPU, kHz, enum clock_source */
    EVENT_LIMIT,        /* CPU, kHz */
    EVENT_GAP,          /* CPU */
    EVENT_CPU_END,      /* CPU */
    EVENT_BEGIN,        /* thread, name */
    EVENT_END,          /* thread */
    EVENT_NOTE,         /* thread, note */
    EVENT_SECTION_NOTE, /* the same, and the thread's next end is this note's */
    EVENT_ABANDON,      /* thread: its open spans will never be closed */
    EVENT_SLICE,        /* slice, one more than its parent slice */
};

struct hole {
    int64_t from_ns;
    int64_t to_ns;
};

struct slice {
    int64_t start_ns;
    int64_t end_ns; /* of a begin without an end: until when others nest in it */
    uint32_t track;
    uint32_t name;
    union {
        uint32_t order; /* of arrival */
        uint32_t span;  /* once it is replayed */
    };
    uint8_t kind;
};

struct track_place {
    uint32_t thread;
    bool is_child;
};

struct builder {
    struct timeline_store *store;
    struct sorter events;
    ARRAY_OF(struct hole) holes;
    ARRAY_OF(struct slice) slices;
    ARRAY_OF(struct track_place) tracks;
    int64_t slice_shift_ns;
    int64_t last_slice_end_ns;
    struct progress *progress;
    bool machine_has_no_clock; /* the recorder looked, and found no way to measure it */
    bool is_recording;
    bool lost_some;
    uint64_t lost_count;
    uint64_t broken_chains; /* switches that contradict the ones before them */
    uint64_t bad_times;
    bool failed;
    struct trace_error error;
};

/* Passes `enough` through, having failed the builder if it is false. */
static inline bool builder_had_memory(struct builder *builder, bool enough)
{
    if (!enough)
        builder_out_of_memory(builder);
    return enough;
}

/* Applies to the span that is innermost at that time. `kind` is one of the two for notes. */
void builder_note(struct builder *builder, int64_t time_ns, int32_t tid, enum event_kind kind,
                  const struct span_note *note);

/* TIMELINE_NONE for an ID that is no one thread's, and after a failure. */
uint32_t builder_thread_index(struct builder *builder, int32_t tid);

void builder_refuse_depth(struct builder *builder, uint32_t thread);

/* Adds a name, unless the list has it or is full. */
void builder_list_name(struct builder *builder, name_list *list, struct text name);

/* Like builder_thread_process, but yields to it: a marker's PID may be from another namespace. */
void builder_claim_process(struct builder *builder, int32_t tid, int32_t pid);

const char *builder_keep_name(struct builder *builder, struct text name);

/* Sorts the holes, and joins those that touch. */
void merge_holes(struct builder *builder);

/* Adds a hole that has no end to those that are merged. */
void add_last_hole(struct builder *builder, int64_t from_ns);

/* Whether merged holes touch a stretch. `hull` is its part from the first of them to the last. */
bool find_holes(const struct builder *builder, int64_t from_ns, int64_t to_ns, struct hole *hull);

/* Pairs and nests the slices, and adds an event for each. */
void order_slices(struct builder *builder);

/* Turns the events into states, frequency steps and spans. */
void replay_events(struct builder *builder);

/* The part of the replay that makes spans, and its last step. */
void replay_span_event(struct builder *builder, const struct event *event);
void inherit_notes(struct timeline_store *store);

/* Gives published CPUs that have no limits those of the CPU whose clock they share. */
void share_limits(struct timeline_store *store);

/* Merges each frame's layers, and sorts the frames. */
void order_frames(struct timeline_store *store);

#endif
