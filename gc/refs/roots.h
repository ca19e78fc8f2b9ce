/* The cycles' visits to the roots. Each adds to `counts`, which is indexed by enum root_source. */
#ifndef RAMPGC_GC_REFS_ROOTS_H
#define RAMPGC_GC_REFS_ROOTS_H

#include "gc/refs/refs.h"

/* In a pause: first those that pin, and then the rest. Both return the bytes that they scanned and
 * that the next minor will have to scan again, whatever happens meanwhile. */
size_t roots_visit_pinning(struct refs *refs, struct ramp_visitor *visitor, enum root_scope scope,
                           size_t *counts);
size_t roots_visit_movable(struct refs *refs, struct ramp_visitor *visitor, enum root_scope scope,
                           size_t *counts);
size_t roots_visit(struct refs *refs, struct ramp_visitor *visitor, enum root_scope scope,
                   size_t *counts);

/* After any minor, traced or not. */
void roots_end_minor(struct refs *refs, bool any_young);

/* In a pause: has the major cycle visit all records and parked fibers, a few at a time. */
void roots_start_major(struct refs *refs);

/* For the major's driver. Each does a little, and returns the bytes scanned, or 0 if none are left.
 * A fiber may be resumed at any time, so those are scanned only in pauses. */
size_t roots_visit_some_records(struct refs *refs, struct ramp_visitor *visitor, bool weak_too,
                                size_t *counts);
size_t roots_visit_a_fiber(struct refs *refs, struct ramp_visitor *visitor, size_t *counts);

#endif
