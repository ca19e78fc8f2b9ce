/* How many cores there are to use. */
#ifndef RAMPGC_GC_OS_CORES_H
#define RAMPGC_GC_OS_CORES_H

#include <stddef.h>

/* By the calling thread's affinity, and at most a cgroup's `quota`. At least 1. */
size_t cores_usable(size_t quota);

#endif
