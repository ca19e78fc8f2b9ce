/* Finds a runtime's collections in the bursts of its collector threads. Those hand a collection
 * back and forth in many short bursts, and wake for timers and handshakes far more often than to
 * collect, so the median of the bursts themselves says nothing about collections. */
#ifndef RAMPGC_TOOLS_AB_EPISODES_H
#define RAMPGC_TOOLS_AB_EPISODES_H

#include "tools/boost/choice.h"
#include "tools/report/reference.h"

/* A stretch in which some chosen thread of one process is awake, but for short gaps. */
struct episode {
    int32_t pid;
    struct attribution time; /* each moment is told by the thread that has been awake longest */
    double work_ns;          /* of all its threads, at full speed where the clock is known */
};

/* Those that are large enough to be collections, by process and then by time. For free(). */
struct episode *find_collections(const struct timeline *timeline, const struct reference *reference,
                                 const struct choice *choice, size_t *count);

#endif
