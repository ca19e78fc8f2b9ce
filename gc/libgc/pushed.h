/* Roots that the program pushes. A pause may scan the roots twice, or not at all, but the program
 * is asked exactly once, so what it pushes is kept until the pause ends. */
#ifndef RAMPGC_GC_LIBGC_PUSHED_H
#define RAMPGC_GC_LIBGC_PUSHED_H

#include "gc/libgc/layer.h"

/* With the threads stopped. From the first call to the second, the program may push. */
void pushed_begin(void);
void pushed_ask_program(void);

void pushed_visit(struct ramp_visitor *visitor);

/* For GC_push_all and its kin, while the program's code runs in a pause. */
INTERNAL struct ramp_visitor *pushed_to;

#endif
