/* For a host's explicit free. */
#ifndef RAMPGC_GC_COLLECT_FREEING_H
#define RAMPGC_GC_COLLECT_FREEING_H

#include <rampgc/gc.h>

/* Frees a large object that nothing will use again. An old one is left for the cycles if one has
 * begun to mark, since it may be in that cycle's hands. */
void freeing_free_large(struct ramp_mutator *mutator, size_t object);

#endif
