/* What a trace says, whatever its format: threads and their states, CPUs and their clocks, and
 * spans. It is made by trace_read (read.h) or by hand (builder.h), and never changes afterwards.
 * Times are nanoseconds on the trace's clock. Names are valid UTF-8 and may hold control
 * characters; they last as long as the timeline. */
#ifndef RAMPGC_TOOLS_TRACE_TIMELINE_H
#define RAMPGC_TOOLS_TRACE_TIMELINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TIMELINE_NONE UINT32_MAX

/* Stands for every thread that a filtered recording leaves out. No kernel hands out this ID.
 * Like the idle thread, it is not among the timeline's threads. */
#define TIMELINE_OTHERS_TID 4194304

enum thread_state {
    THREAD_UNKNOWN,
    THREAD_RUNNING,
    THREAD_RUNNABLE,
    THREAD_SLEEPING,
};

enum clock_source {
    CLOCK_SOURCE_NONE,
    CLOCK_SOURCE_POLLED,   /* sampled now and then, so changes show late */
    CLOCK_SOURCE_EVENTS,   /* the cpufreq driver's word at each change */
    CLOCK_SOURCE_CYCLES,   /* a cycle counter over time on the CPU */
    CLOCK_SOURCE_SOFTWARE, /* a timer standing in for that counter: not a real clock */
};

struct timeline_thread {
    int32_t tid;              /* may repeat, where processes number their own threads */
    int32_t pid;              /* 0 when the trace doesn't say */
    const char *name;         /* the last one it had; "" when the trace doesn't say */
    const char *process_name; /* likewise */
};

struct frequency_step {
    int64_t start_ns;
    uint32_t khz; /* holds until the next step; 0 is unknown, as is the time before the first */
};

struct timeline_cpu {
    const struct frequency_step *steps;
    size_t step_count;
    /* The highest frequency that a thermal or policy limit allowed. */
    const struct frequency_step *limits;
    size_t limit_count;
    uint32_t max_khz;          /* as the trace states it, else 0 */
    uint32_t highest_seen_khz; /* among the steps, else 0 */
    uint32_t capacity;         /* as the trace states it, else 0 */
};

struct timeline_span {
    const char *name; /* interned: equal names are equal pointers */
    int64_t start_ns;
    int64_t end_ns;  /* the end of the trace when it is not closed */
    uint32_t thread; /* an index into threads */
    uint32_t parent; /* the index of the span around it, always a lower one, or TIMELINE_NONE */
    uint32_t depth;  /* 0 for an outermost span */
    bool closed;
    /* On a track of its own beside the thread's, where it may overlap the thread's other spans. */
    bool on_child_track;
    /* The rest is inherited from the span around it, unless it has its own. */
    uint64_t heap; /* 0 where they don't apply */
    uint64_t cycle;
    const char *boost_status; /* "applied", "capped"…, or NULL when the trace doesn't say */
    int32_t boost_requested;  /* these three are -1 when the trace doesn't say */
    int32_t boost_granted;
    int32_t effective_clamp;
};

/* A frame as Android's FrameTimeline saw it: an app's, or one that SurfaceFlinger composed. */
struct timeline_frame {
    int64_t start_ns;
    int64_t end_ns;
    int64_t deadline_ns; /* the expected frame's end, or 0 */
    int64_t token;       /* the vsync ID, as in "Choreographer#doFrame ID" */
    int32_t pid;
    uint32_t jank; /* FrameTimeline's jank_type bits */
    bool late;
};

struct timeline {
    const char *format; /* "perfetto", "ftrace text", "systrace HTML"… */
    int64_t start_ns;   /* the first and the last event */
    int64_t end_ns;
    const struct timeline_thread *threads;
    uint32_t thread_count;
    const struct timeline_cpu *cpus; /* indexed by CPU number */
    uint32_t cpu_count;
    uint32_t span_count;
    /* In the order of their starts: one for each process and token, however many layers it drew. */
    const struct timeline_frame *frames;
    uint32_t frame_count;
    enum clock_source clock_source;
    const char *clock_driver; /* the cpufreq driver, or NULL when the trace doesn't say */
    /* Globs for the spans and threads that the recorder was asked for. */
    const char *const *default_spans;
    uint32_t default_span_count;
    const char *const *default_threads;
    uint32_t default_thread_count;
    uint64_t switch_count;
    uint64_t wakeup_count;
    uint64_t frequency_count;
    /* One line each: what the trace lacks, and what to record next time. */
    const char *const *warnings;
    uint32_t warning_count;
    bool is_incomplete; /* events were lost or left out, or the file is cut short */
    struct timeline_store *store;
};

void timeline_free(struct timeline *timeline);

/* Spans are numbered in the order of their starts, across all threads. */
struct timeline_span timeline_span(const struct timeline *timeline, uint32_t index);

/* The index of the thread that the kernel knows by this ID, or TIMELINE_NONE. */
uint32_t timeline_find_thread(const struct timeline *timeline, int32_t tid);

/* "" when the trace doesn't say. */
const char *timeline_process_name(const struct timeline *timeline, int32_t pid);

/* A CPU's frequency at a moment (0 is unknown), and when it next changes (or INT64_MAX). */
uint32_t timeline_khz_at(const struct timeline_cpu *cpu, int64_t time_ns, int64_t *until_ns);

/* The same for the highest frequency that it was allowed. */
uint32_t timeline_limit_at(const struct timeline_cpu *cpu, int64_t time_ns, int64_t *until_ns);

struct state_interval {
    int64_t start_ns;
    int64_t end_ns;
    enum thread_state state;
    uint32_t cpu; /* below cpu_count while running, else TIMELINE_NONE */
};

/* States are stored packed, and read through a cursor. Its fields are private. */
struct state_cursor {
    const struct state_log *log;
    size_t block;
    size_t offset;
    struct state_interval entry;
    int64_t at_ns;
    int64_t to_ns;
};

/* A thread's states from `from_ns` to `to_ns`. The intervals are never empty and cover that time
 * exactly, in order; what the trace doesn't tell is THREAD_UNKNOWN. Seeking is logarithmic. */
struct state_cursor timeline_states(const struct timeline *timeline, uint32_t thread,
                                    int64_t from_ns, int64_t to_ns);
bool timeline_next_state(struct state_cursor *cursor, struct state_interval *interval);

#endif
