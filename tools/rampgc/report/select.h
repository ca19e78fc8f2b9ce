/* Chooses the stretches of a timeline that a report is about. */
#ifndef RAMPGC_TOOLS_REPORT_SELECT_H
#define RAMPGC_TOOLS_REPORT_SELECT_H

#include "tools/rampgc/common/text.h"
#include "tools/rampgc/report/roles.h"
#include "tools/rampgc/trace/timeline.h"

/* Zero selects collections, ours and other runtimes', with their phases, and whatever a
 * recording says that it was made for. */
struct selection {
    const char **span_globs;
    size_t span_glob_count;
    bool phases; /* also the spans inside those of span_globs, and all phases in tables */
    const char *thread_glob;  /* alone: each wake-to-sleep burst; with span_globs: a filter */
    const char *process;      /* a PID, or a glob for the process's name */
    const char **frame_globs; /* in place of the frames that are known by name */
    size_t frame_glob_count;
    int64_t frame_ns; /* a longer frame is late; 0 is DEFAULT_FRAME_NS */
};

#define DEFAULT_FRAME_NS 16700000

/* For spans that the trace does not mark. */
#define SOURCE_BURST TIMELINE_NONE
#define SOURCE_INFERRED_CYCLE (TIMELINE_NONE - 1)
#define INFERRED_CYCLE_NAME "gc.hotspot.cycle"

struct span {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t thread; /* an index into the timeline's threads */
    uint32_t source; /* its index in the timeline, or one of the SOURCE_ values */
    uint32_t parent; /* the nearest selected span around it, or TIMELINE_NONE */
    bool closed;
};

struct spans {
    struct span *items;
    size_t count;
};

static inline bool span_is_marked(const struct span *span)
{
    return span->source < SOURCE_INFERRED_CYCLE;
}

/* A thread whose process the trace doesn't give is a process by itself. */
static inline int32_t pid_of(const struct timeline *timeline, uint32_t thread)
{
    const struct timeline_thread *member = &timeline->threads[thread];
    return member->pid ? member->pid : member->tid;
}

/* Appends each of the thread's bursts, from a wake to the next sleep. */
void add_bursts(struct spans *spans, const struct timeline *timeline, uint32_t thread);
/* Moves spans with no parent, in any order, into `spans`, which stay in the order of their starts.
 */
void merge_spans(struct spans *spans, struct spans loose);

/* The selected spans in the order of their starts, for free(). */
struct span *select_spans(const struct timeline *timeline, const struct selection *selection,
                          size_t *count);

/* Its name, identity and boost. A burst has its thread's name and nothing else. */
struct timeline_span span_details(const struct timeline *timeline, const struct span *span);

/* Whether `rampgc record` was asked for the threads of this name. */
bool was_recorded_for_thread(const struct timeline *timeline, const char *name);
bool selects_bursts(const struct timeline *timeline, const struct selection *selection);
bool selects_frame(const struct selection *selection, const char *name);
bool selects_pid(const struct selection *selection, int32_t pid, const char *name);
bool selects_process(const struct timeline *timeline, const struct selection *selection,
                     uint32_t thread);
/* The name of a thread's process, else of its main thread, else "". */
const char *process_name(const struct timeline *timeline, uint32_t thread);
/* A name is also taken literally, since real ones hold brackets and stars. */
bool glob_matches(const char *glob, const char *name);

bool any_process_matches(const struct timeline *timeline, const struct selection *selection);

/* Says that nothing matched, and lists the names that the user most likely wants. */
void suggest_names(const struct timeline *timeline, const struct selection *selection,
                   struct notes *notes);
void suggest_frames(const struct timeline *timeline, const struct selection *selection,
                    struct notes *notes);

#endif
