/* Selected spans, attributed and grouped: all that a report, a comparison or an A/B run shows. */
#ifndef RAMPGC_TOOLS_REPORT_ANALYSIS_H
#define RAMPGC_TOOLS_REPORT_ANALYSIS_H

#include "tools/rampgc/report/impact.h"
#include "tools/rampgc/report/ledger.h"

enum grouping {
    GROUP_BY_NAME,
    GROUP_BY_PLACE,   /* a phase is a kind of its own under each parent that it has */
    GROUP_BY_PROCESS, /* likewise, and each process has its own */
};

/* The least and the most of a clamp value; both -1 when the trace doesn't say. */
struct clamp_range {
    int32_t low, high;
};

struct boost_tally {
    const char *status;
    size_t spans;
    struct clamp_range requested, granted, effective;
};

/* The spans of one name. A sample is the sum of those that share a process, heap and cycle; a span
 * with no cycle is a sample by itself. A sample with an unclosed span is left out. */
struct kind {
    const char *name;
    uint32_t parent; /* the kind around its first span, or TIMELINE_NONE */
    uint32_t depth;
    int32_t pid; /* of its first span */
    bool has_several_processes;
    /* In the order of their starts. While a span's thread slept, the parts are its workers'. */
    struct attribution *samples;
    struct attribution *own_samples; /* of the spans' threads alone; NULL if they are the same */
    double total_ns;
    int64_t workers_running_ns;
    uint32_t *first_spans; /* for each sample, an index into the analysis's spans */
    size_t sample_count;
    size_t span_count; /* in the samples */
    size_t unclosed_count;
    int64_t longest_span_ns;
    uint32_t carrier; /* the one with most of its time, as an index into carriers */
    struct boost_tally *boosts;
    size_t boost_count;
};

/* A thread that has selected spans. */
struct carrier {
    uint32_t thread;
    size_t span_count;  /* outermost ones */
    double duty;        /* the share of the trace for which it ran; NAN without scheduling data */
    int64_t *ns_on_cpu; /* by CPU: its running time within its spans */
};

/* It points into the timeline and the reference, which must outlast it. */
struct analysis {
    const struct timeline *timeline;
    const struct reference *reference;
    struct span *spans;
    uint32_t *span_kinds; /* for each span, an index into kinds */
    size_t span_count;
    struct ledger *ledgers; /* by thread */
    struct impact impact;
    int64_t frame_ns;
    const char *missed_option; /* one of the selection's that matched nothing, or NULL */
    bool folds_phases;         /* tables leave out the small ones */
    struct kind *kinds; /* the longest in total first and waits last, each followed by its phases */
    size_t kind_count;
    struct carrier *carriers;
    size_t carrier_count;
    bool clock_is_lower_bound; /* spans ran on a CPU whose maximum is only the highest seen */
    struct notes warnings;     /* the timeline's, the reference's and its own */
};

struct analysis analyze(const struct timeline *timeline, const struct reference *reference,
                        const struct selection *selection, enum grouping grouping);
void analysis_free(struct analysis *analysis);

/* The first kind of that name, or NULL. */
const struct kind *analysis_find(const struct analysis *analysis, const char *name);

int64_t thread_running_ns(const struct timeline *timeline, uint32_t thread);
const struct attribution *kind_own_samples(const struct kind *kind);

/* Any stretch of a thread's time. */
struct attribution own_time(const struct analysis *analysis, const struct span *span);
/* A selected span's, with its workers' parts in the place of its own thread's sleep. */
struct attribution shared_time(const struct analysis *analysis, size_t span);

/* Whether the clock is the lab's emulated one; every figure must then be labelled so. */
bool clock_is_emulated(const struct timeline *timeline);
bool driver_is_emulated(const char *driver); /* NULL is not */
/* Where the frequencies come from, or "clock unknown…"; for free(). */
char *describe_clock(const struct timeline *timeline);

#endif
