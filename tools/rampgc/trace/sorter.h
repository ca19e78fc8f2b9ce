/* Puts events in the order of time, stably, in about seven bytes each: a batch at a time is sorted
 * and packed into a run, and the runs are merged on the way out. A zeroed sorter is empty. */
#ifndef RAMPGC_TOOLS_TRACE_SORTER_H
#define RAMPGC_TOOLS_TRACE_SORTER_H

#include "tools/rampgc/common/array.h"

#include <stdint.h>

#define EVENT_OPERANDS 3

/* What the kind (below 32) and the operands mean is up to the user. Small ones pack best. */
struct event {
    int64_t time_ns; /* not negative */
    uint32_t kind;
    uint32_t operand[EVENT_OPERANDS];
};

struct sorter {
    struct batch *batch;
    struct event *free_event; /* of the batch */
    size_t room;
    ARRAY_OF(struct sorted_run) runs;
    uint64_t total; /* complete once closed */
};

/* These three are false without memory. */
bool sorter_make_room(struct sorter *sorter);

static inline bool sorter_add(struct sorter *sorter, struct event event)
{
    if (!sorter->room && !sorter_make_room(sorter))
        return false;
    sorter->room--;
    *sorter->free_event++ = event;
    return true;
}

/* Ends the adding and starts the taking. */
bool sorter_close(struct sorter *sorter);

/* False after the last event. Memory is given back along the way. */
bool sorter_take(struct sorter *sorter, struct event *event);

void sorter_free(struct sorter *sorter);

#endif
