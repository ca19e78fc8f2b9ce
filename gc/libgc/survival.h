/* What finalizers and links share: keeping their objects through the next minor, and judging them
 * when marking ends. */
#ifndef RAMPGC_GC_LIBGC_SURVIVAL_H
#define RAMPGC_GC_LIBGC_SURVIVAL_H

#include "gc/libgc/layer.h"

/* With the allocation lock: the objects around these addresses, if any, will become old.
 * False if out of memory. */
bool survival_keep(const void *first, const void *second);

/* In a pause. */
void survival_visit_kept(struct ramp_visitor *visitor);
void survival_forget_promoted(void);

/* When marking ends. An address outside the heap is never dead. */
bool survival_is_dead(uintptr_t address);

#endif
