/* Times the collections that are found in the bursts of a runtime's collector threads. */
#ifndef RAMPGC_TOOLS_AB_EPISODES_H
#define RAMPGC_TOOLS_AB_EPISODES_H

#include "tools/rampgc/boost/choice.h"
#include "tools/rampgc/report/reference.h"

struct timed_episode {
    int32_t pid;
    struct attribution time; /* each moment is told by the thread that has been awake longest */
};

/* Those that are large enough to be collections, by process and then by time. For free(). */
struct timed_episode *find_collections(const struct timeline *timeline,
                                       const struct reference *reference,
                                       const struct choice *choice, size_t *count);

#endif
