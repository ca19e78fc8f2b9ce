/* Objects that every pause visits though nothing may refer to them: the uncollectable ones, and
 * those of retraced kinds. */
#ifndef RAMPGC_GC_LIBGC_STANDING_H
#define RAMPGC_GC_LIBGC_STANDING_H

#include "gc/libgc/layer.h"

/* False if there is no memory. */
bool standing_init(void);

/* By any thread, without a lock, while it holds the object's address. */
void standing_hold(size_t object);
void standing_release(size_t object);
bool standing_is_held(size_t object);
void standing_note_retraced(size_t object);

/* In a pause. */
void standing_visit_held(struct ramp_visitor *visitor, enum root_scope scope);
void standing_retrace(struct ramp_visitor *visitor, enum root_scope scope);

#endif
