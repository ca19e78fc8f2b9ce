/* Finalizers, in libgc's four orders. */
#ifndef RAMPGC_GC_LIBGC_FINALIZATION_H
#define RAMPGC_GC_LIBGC_FINALIZATION_H

#include "gc/libgc/layer.h"

/* In a major's pause: the finalizers' data. */
void finalization_visit(struct ramp_visitor *visitor);

/* When all that the program can reach is marked: marks what the finalizers that are due need. */
void finalization_mark_due(void);

/* When marking ends: finds the finalizers that are due, and marks all that any finalizer may still
 * need. Returns how many fell due. */
size_t finalization_judge(void);

/* In the same hold of the allocation lock, once the threads run again: tells the program of that
 * many newest ones. */
void finalization_announce(size_t count);

/* From the program's call, with no lock: runs those that are due, or tells the program of them. */
void finalization_run_or_notify(void);

size_t finalization_count(void);

/* In a pause: whether any thread is in a finalizer. */
bool finalization_is_running(void);

#endif
