/* The roots as they stand in a pause, each with its kind. Peers are left to reach_peers. */
#ifndef RAMPGC_GC_INSPECT_ROOT_LIST_H
#define RAMPGC_GC_INSPECT_ROOT_LIST_H

#include "gc/inspect/reach.h"

struct listed_root {
    size_t object;
    size_t offset; /* where in it the root points */
    enum ramp_holder holder;
};

/* Adds the roots that `chosen` accepts (NULL: all) to the walk. */
void root_list_reach(struct reach *reach,
                     bool (*chosen)(const struct reach *reach, const struct listed_root *root));

#endif
