/* A kind is a sized layout. Some kinds' objects have to be visited in every pause. */
#ifndef RAMPGC_GC_LIBGC_KINDS_H
#define RAMPGC_GC_LIBGC_KINDS_H

#include "gc/libgc/layer.h"

#define MOST_KINDS 64
/* The built-in ones: GC_free hands their young cells out again. */
#define REUSED_KINDS (KIND_ATOMIC_UNCOLLECTABLE + 1)

enum inner_kind {
    /* These three carry their descriptor in a trailer. */
    KIND_TYPED = REUSED_KINDS,
    KIND_TYPED_BY_PROCEDURE,
    KIND_TYPED_ARRAY,
    KIND_FINALIZED,
    FIRST_PROGRAM_KIND
};

struct kind {
    GC_word descriptor;
    ramp_sized_layout layout;
    enum ramp_layout_kind layout_kind;
    bool add_size;
    bool has_held; /* an object of it has been uncollectable; atomic */
    /* Its objects lead to the program's mark procedures, which may read memory that nothing
     * tracks. So they are traced only in pauses, and all of them in each. */
    bool retraced;
};

INTERNAL struct kind kinds[MOST_KINDS];
INTERNAL unsigned kind_count;

void kinds_init(void);

static inline int kind_of(struct host_object object)
{
    return (int)((const struct kind *)object.data - kinds);
}

#endif
