/* Finalizers, in libgc's four orders. */
#ifndef RAMPGC_GC_LIBGC_FINALIZATION_H
#define RAMPGC_GC_LIBGC_FINALIZATION_H

#include "gc/libgc/layer.h"

void finalization_note_verdict(const struct host_verdict *verdict);

/* In the same hold of the allocation lock, once the threads run again: tells the program of those
 * that fell due. */
void finalization_announce(void);

/* From the program's call, with no lock: runs those that are due, or tells the program of them. */
void finalization_run_or_notify(void);

/* In a pause: whether any thread is in a finalizer. */
bool finalization_is_running(void);

#endif
