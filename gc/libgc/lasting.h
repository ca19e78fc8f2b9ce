/* Objects that every pause visits though nothing may refer to them: the uncollectable ones, and
 * those of retraced kinds. */
#ifndef RAMPGC_GC_LIBGC_LASTING_H
#define RAMPGC_GC_LIBGC_LASTING_H

#include "gc/libgc/layer.h"

/* False if there is no memory. */
bool lasting_init(void);

/* By any thread, without a lock, while it holds the object's address. */
void lasting_hold(size_t object);
void lasting_release(size_t object);
bool lasting_is_held(size_t object);
void lasting_note_retraced(size_t object);

/* In a pause. */
void lasting_visit_held(struct ramp_visitor *visitor, enum root_scope scope);
void lasting_retrace(struct ramp_visitor *visitor, enum root_scope scope);

#endif
