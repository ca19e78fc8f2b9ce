/* Finds collections in the bursts of a collector's threads. Those hand a collection back and forth
 * in many short bursts, and wake for timers and handshakes far more often than to collect, so the
 * bursts themselves say nothing about collections. */
#ifndef RAMPGC_TOOLS_REPORT_EPISODES_H
#define RAMPGC_TOOLS_REPORT_EPISODES_H

#include "tools/rampgc/report/ledger.h"

/* A stretch in which some thread of one process is awake, but for short gaps. */
struct episode {
    const struct span *first, *end; /* its bursts */
    int64_t end_ns;
    double work_ns; /* of all its threads, at full speed where the clock is known */
    bool is_whole;  /* the trace has all of each burst */
};

/* Sorts the bursts, into which the episodes point. By process and then by time; for free(). */
struct episode *find_episodes(const struct timeline *timeline, const struct reference *reference,
                              struct span *bursts, size_t burst_count, size_t *count);

/* Keeps the whole ones that are large enough to be collections, and returns how many. */
size_t keep_collections(struct episode *episodes, size_t count);

/* Where `spans` have the pauses of ZGC or Shenandoah but not their cycles: a span for each episode
 * that holds such a pause. For free(). */
struct span *infer_cycles(const struct timeline *timeline, const struct reference *reference,
                          const struct span *spans, size_t span_count, size_t *count);

#endif
