/* Collecting the young generation: all of a minor cycle, and the first part of a major's pauses. */
#ifndef RAMPGC_GC_COLLECT_YOUNG_H
#define RAMPGC_GC_COLLECT_YOUNG_H

#include "gc/collect/collector.h"

/* In a pause. Adds what it did to `cycle`. Only a minor cycle may leave anything young. */
void young_collect(struct collector *collector, struct cycle *cycle);

/* Later in such a pause, if marking has begun or ended: starts or stops tracking writes. */
void young_follow_mode(struct collector *collector);

/* settle.c: the young blocks and spans, before and after tracing. */

/* Takes them back from the threads, and counts what is in them. */
void young_close(struct collector *collector, struct young_outcome *outcome);
void young_hold_in_place(struct space *space);

/* Whether a young object that may hold references is larger than that. */
bool young_has_larger(const struct space *space, size_t size);

/* Dead objects come along. Their references stay valid because nothing young is freed. */
void young_promote_untraced(struct space *space);

/* Frees or offers each, and counts what became old where it was. */
void young_settle(struct space *space, struct young_outcome *outcome);

#endif
