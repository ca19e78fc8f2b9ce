/* Takes a trace's events in any order and makes the timeline. Events of equal time keep the order
 * in which they were given. Nothing here returns an error: the first failure (a limit passed, no
 * memory) sticks, later calls do nothing, and builder_finish reports it. */
#ifndef RAMPGC_TOOLS_TRACE_BUILDER_H
#define RAMPGC_TOOLS_TRACE_BUILDER_H

#include "tools/rampgc/trace/text.h"
#include "tools/rampgc/trace/timeline.h"

#define TRACE_MAX_CPUS 4096
#define TRACE_MAX_THREADS (1 << 20)
#define TRACE_MAX_SPAN_DEPTH 1024
#define TRACE_MAX_TRACKS (1 << 22)
/* Leaves room to pack a state beside a duration, and for sums of a few times. It is 73 years. */
#define TRACE_MAX_NS (INT64_C(1) << 61)

/* For a switch whose format leaves out the previous thread: it is whichever ran there last. */
#define BUILDER_LAST_TID (-1)

struct trace_error {
    bool system;       /* the system refused (exit status 3); otherwise bad input (2) */
    char message[256]; /* one line with the cause and the way out, without the file's name */
};

struct builder;
struct progress;

/* NULL without memory. */
struct builder *builder_new(void);

/* Frees the builder. Returns NULL, and fills `error`, if anything failed. */
struct timeline *builder_finish(struct builder *builder, struct trace_error *error);

/* `prev_state` is THREAD_RUNNABLE or THREAD_SLEEPING. Thread 0 is the idle thread. */
void builder_switch(struct builder *builder, int64_t time_ns, uint32_t cpu, int32_t prev_tid,
                    enum thread_state prev_state, int32_t next_tid);
void builder_wakeup(struct builder *builder, int64_t time_ns, int32_t tid);
void builder_frequency(struct builder *builder, int64_t time_ns, uint32_t cpu, uint32_t khz,
                       enum clock_source source);
/* The kernel names only a policy's first CPU. The limit also holds for those that share its clock.
 */
void builder_frequency_limit(struct builder *builder, int64_t time_ns, uint32_t cpu,
                             uint32_t max_khz);

/* Events of `cpu` are missing just before `time_ns`. */
void builder_gap(struct builder *builder, int64_t time_ns, uint32_t cpu);
/* Some CPU's events are missing for this long, so a thread that seems to wait may have run. */
void builder_unseen(struct builder *builder, int64_t from_ns, int64_t to_ns);
/* The CPU's events stop after this one, though the trace may go on. */
void builder_cpu_ends(struct builder *builder, int64_t time_ns, uint32_t cpu);
/* Adds to the count of events that the tracer says it lost. */
void builder_count_lost(struct builder *builder, uint64_t events);
/* The tracer says that it lost events, but not where or how many. */
void builder_note_loss(struct builder *builder);

void builder_begin(struct builder *builder, int64_t time_ns, int32_t tid, struct text name);
void builder_end(struct builder *builder, int64_t time_ns, int32_t tid);

/* The thread's open spans lost their ends. */
void builder_abandon_spans(struct builder *builder, int64_t time_ns, int32_t tid);

/* A number for a name that is used again and again. TIMELINE_NONE after failing the builder. */
uint32_t builder_intern(struct builder *builder, struct text name);
struct text builder_interned(const struct builder *builder, uint32_t name);
void builder_begin_interned(struct builder *builder, int64_t time_ns, int32_t tid, uint32_t name);

enum slice_kind {
    SLICE_BEGIN,
    SLICE_END, /* its name may be TIMELINE_NONE */
    SLICE_WHOLE,
    SLICE_ENDLESS, /* a begin that no end is for */
    SLICE_ABANDON, /* the ends of the open ones are lost */
};

/* A span, or one end of it, on a track. Each track nests apart from all else. The caller numbers
 * them from 0, and places each on a thread at any time; slices on the others are dropped. */
void builder_slice(struct builder *builder, uint32_t track, enum slice_kind kind, int64_t time_ns,
                   int64_t duration_ns, uint32_t name);
void builder_place_track(struct builder *builder, uint32_t track, int32_t tid, bool is_child);
/* Is added to every slice's time. At most TRACE_MAX_NS either way. */
void builder_shift_slices(struct builder *builder, int64_t shift_ns);

/* Frames of one process with the same positive token are layers of one frame, and are merged. */
void builder_frame(struct builder *builder, struct timeline_frame frame);

/* What a thread wrote to the marker file: "B|pid|name", "E", "I|pid|rampgc.cycle heap=1 cycle=2"
 * and the others of docs/explain/trace-formats.md. The rest is ignored. */
void builder_marker(struct builder *builder, int64_t time_ns, int32_t tid, struct text marker);

/* Whether a marker has shown that rampgc record wrote the trace. Then one buffer held all CPUs'
 * events, and a CPU without any was only running other threads. */
bool builder_is_recording(const struct builder *builder);

/* The name with the latest time wins; one without a time counts as time 0. */
void builder_thread_name_at(struct builder *builder, int64_t time_ns, int32_t tid,
                            struct text name);
void builder_thread_name(struct builder *builder, int32_t tid, struct text name);
void builder_thread_process(struct builder *builder, int32_t tid, int32_t pid);
/* A thread that a program names by its own process and thread IDs. Returns what to pass as its
 * `tid`: not the same number if another process has that one, or if it is not `of_kernel`. */
int32_t builder_program_thread(struct builder *builder, int32_t pid, int32_t tid, bool of_kernel);
void builder_process_name(struct builder *builder, int32_t pid, struct text name);

/* Either may be 0, for not stated. */
void builder_cpu_limits(struct builder *builder, uint32_t cpu, uint32_t max_khz, uint32_t capacity);

/* builder_finish then shows how far it is. */
void builder_show_progress(struct builder *builder, struct progress *progress);

/* `format` must be a literal. */
void builder_format(struct builder *builder, const char *format);
__attribute__((format(printf, 2, 3))) void builder_warn(struct builder *builder, const char *format,
                                                        ...);
/* For a warning that means events are missing. */
__attribute__((format(printf, 2, 3))) void builder_warn_of_loss(struct builder *builder,
                                                                const char *format, ...);
__attribute__((format(printf, 2, 3))) void builder_fail(struct builder *builder, const char *format,
                                                        ...);
/* The same, when the input is not to blame. */
#define builder_fail_in_system(builder, ...) \
    (builder_blame_system(builder), builder_fail(builder, __VA_ARGS__))
void builder_blame_system(struct builder *builder);
void builder_refuse_threads(struct builder *builder);
void builder_out_of_memory(struct builder *builder);
bool builder_failed(const struct builder *builder);

#endif
