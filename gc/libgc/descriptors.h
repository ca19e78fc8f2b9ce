/* Tracing by libgc's descriptors: lengths, bitmaps, and the program's mark procedures. */
#ifndef RAMPGC_GC_LIBGC_DESCRIPTORS_H
#define RAMPGC_GC_LIBGC_DESCRIPTORS_H

#include "gc/libgc/layer.h"

bool descriptors_may_call_program(GC_word descriptor);

/* With the allocation lock: whether the program has a mark procedure. */
bool descriptors_has_procedures(void);

/* How often tracing has called a mark procedure or followed an object's type. Both happen only in
 * pauses. */
INTERNAL size_t descriptors_outside_reads;

/* By the kind's descriptor, which `data` leads to; by the object's last word; and by its last
 * three, which describe an array's elements. */
ramp_trace_fn descriptors_trace_kind, descriptors_trace_typed, descriptors_trace_array;

#endif
