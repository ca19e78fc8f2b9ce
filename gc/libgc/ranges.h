/* Roots that are ranges of memory: static data, and what the program adds. */
#ifndef RAMPGC_GC_LIBGC_RANGES_H
#define RAMPGC_GC_LIBGC_RANGES_H

#include "gc/libgc/layer.h"

/* In a pause: every aligned word in [from, to). */
void ranges_scan(struct ramp_visitor *visitor, uintptr_t from, uintptr_t to);

/* With the allocation lock: lists the static data of all that is loaded, and calls `function` with
 * the loader's lock held, so that the list stays true. */
void ranges_with_libraries_fixed(void (*function)(void *data), void *data);

/* In such a pause. */
void ranges_visit(struct ramp_visitor *visitor, enum root_scope scope);

/* Bytes of roots that were scanned since it was last set to 0. */
INTERNAL size_t ranges_scanned_bytes;

#endif
