/* What collections did to each process: who worked for them, who waited, and which frames suffered.
 * Every index of a thread is one into the timeline's. */
#ifndef RAMPGC_TOOLS_REPORT_IMPACT_H
#define RAMPGC_TOOLS_REPORT_IMPACT_H

#include "tools/rampgc/common/id_map.h"
#include "tools/rampgc/report/attribution.h"
#include "tools/rampgc/report/roles.h"
#include "tools/rampgc/report/stretches.h"

/* A stretch of one thread's time that went to a collection. */
struct stint {
    int64_t start_ns, end_ns;
    uint32_t thread;
    uint32_t collection; /* TIMELINE_NONE if the trace doesn't show which */
    enum role role;
    bool closed;
    bool stops_silently;
    bool is_inferred; /* from the scheduling, with no span to say so */
    bool blocks;      /* the program needed this thread meanwhile */
};

/* One cycle of a collector, with all its pauses and slices. */
struct collection {
    const char *name;
    int64_t start_ns, end_ns; /* of its pauses and cycle spans */
    uint32_t process;
    uint32_t first_stint, stint_count;
    bool closed;
    bool is_concurrent;
    bool has_stw_spans;
    int64_t wall_ns; /* without the time between its slices */
    int64_t pause_ns;
    int64_t blocked_ns;     /* summed over the program's threads */
    int64_t frames_held_ns; /* of that, in late frames */
    uint32_t late_frames;   /* that it overlaps */
};

/* Where a collector marks its pauses, its other spans may hold work that stopped nobody. */
static inline bool is_pause_of(const struct collection *collection, const struct stint *stint)
{
    return stint->role == (collection->has_stw_spans ? ROLE_STW : ROLE_PAUSE);
}

/* What the trace shows of a late frame and its process's collections. */
enum blame {
    BLAME_NONE,    /* it is on time, or met no collection */
    BLAME_OVERLAP, /* they ran at the same time, and no more is known */
    BLAME_PART,    /* its thread was blocked, for less than the frame was late */
    BLAME_CAUSE,   /* without the time blocked it would have been on time */
};

struct frame {
    int64_t start_ns, end_ns;
    uint32_t process;
    uint32_t thread; /* or TIMELINE_NONE */
    bool late;
    enum blame blame;
    int64_t lateness_ns; /* 0 for a late frame that ended by its own deadline */
    /* The rest is for late frames only. */
    int64_t blocked_ns;
    int64_t clock_ns;       /* of the lateness, what a collector at full clock would have removed */
    int64_t capped_ns;      /* of that, what a frequency limit puts out of a boost's reach */
    int64_t known_clock_ns; /* of the time blocked, that for which the trace has the clock */
};

/* The figures of a process, or of several. */
struct toll {
    int64_t collections;
    int64_t concurrent_cycles; /* among them */
    int64_t pauses, pause_ns, longest_pause_ns;
    int64_t blocked_ns;
    int64_t frames, late_frames, late_frames_in_gc;
    int64_t late_frames_blocked; /* BLAME_PART and BLAME_CAUSE */
    int64_t late_frames_from_gc; /* BLAME_CAUSE */
};

struct process {
    int32_t pid; /* a thread's ID where the trace doesn't give its process */
    const char *name;
    struct toll toll;
    int64_t collecting_ns; /* with a collection under way */
    int64_t longest_block_ns;
    uint32_t first_frame;  /* toll.frames of them follow */
    uint32_t *collections; /* toll.collections of them, by start */
    uint32_t *workers;     /* the threads that work for its collections, with no spans to say so */
    size_t worker_count;
    struct stretches frame_times;
    struct stretches pause_times;
};

/* What a selected span meant to others. */
struct span_effect {
    int64_t blocked_ns;
    int64_t workers_running_ns;
    uint32_t collection; /* the one that it leads or is a phase of, or TIMELINE_NONE */
    uint32_t relief;     /* an index into reliefs, or TIMELINE_NONE */
};

struct impact {
    struct process *processes;
    size_t process_count;
    struct id_map process_by_pid;
    uint32_t *ranking; /* the processes with a collection or a frame, worst first */
    size_t ranked_count;
    unsigned char *thread_jobs; /* by thread: enum thread_job */
    struct collection *collections;
    size_t collection_count;
    bool has_stand_ins;   /* they are spans that the user chose, of no known collector */
    struct stint *stints; /* by collection, then by start */
    size_t stint_count;
    struct frame *frames; /* by process, then by start */
    size_t frame_count;
    struct span_effect *effects; /* by selected span */
    struct attribution *reliefs; /* what a span's workers did while its own thread slept */
    size_t relief_count;
};

struct analysis;
struct selection;

/* Needs the analysis's spans, and fills in its `impact`. */
void impact_assess(struct analysis *analysis, const struct selection *selection);
void impact_free(struct impact *impact);

/* An index into processes, which it may add to. */
uint32_t impact_meet_process(struct impact *impact, const struct timeline *timeline, int32_t pid);
/* The process must have a selected span, a stint or a frame. */
const struct process *impact_find_process(const struct impact *impact, int32_t pid);
const struct process *impact_process_of(const struct impact *impact,
                                        const struct timeline *timeline, uint32_t thread);
struct toll impact_total(const struct impact *impact);
/* The times of the late frames that were blocked, summed. A full clock would have saved `saved`. */
struct frame blocked_frames_sum(const struct impact *impact, const struct process *process,
                                int64_t *saved);

/* It has frames, and nothing in the trace says that it collects. */
static inline bool process_only_draws(const struct process *process)
{
    return !process->toll.collections && !process->toll.late_frames_in_gc;
}

/* The steps of impact_assess, in its order. */
void find_frames(struct analysis *analysis, const struct selection *selection);
void find_collections_and_stints(struct analysis *analysis, const struct selection *selection);
void find_jobs(struct analysis *analysis);
void find_stopped_threads(struct analysis *analysis);
void find_effects(struct analysis *analysis);
void blame_frames(struct analysis *analysis);

#endif
