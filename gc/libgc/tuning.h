/* How the program, or its environment, trades memory for time. */
#ifndef RAMPGC_GC_LIBGC_TUNING_H
#define RAMPGC_GC_LIBGC_TUNING_H

#include "gc/libgc/layer.h"

void tuning_read_environment(void);

/* With the allocation lock: tells the heap, if there is one. A program may assign
 * GC_free_space_divisor itself, so each pause does this too. */
void tuning_apply(void);

#endif
