#include "gc/refs/refs.h"

#include "gc/refs/external.h"
#include "gc/refs/finalizers.h"

#include <errno.h>

_Static_assert(RECORD_CURSORS == RECORD_KINDS + 1,
               "one for each table, and one for due finalizers");

void refs_init(struct refs *refs, struct space *space, struct world *world, struct marker *marker)
{
    *refs = (struct refs){.space = space, .world = world, .marker = marker};
    for (enum record_kind kind = 0; kind < RECORD_FINALIZER; kind++)
        records_init(&refs->tables[kind], space, kind, WORD_SIZE);
    records_init(&refs->tables[RECORD_FINALIZER], space, RECORD_FINALIZER,
                 sizeof(struct ramp_finalizer));
    records_init(&refs->tables[RECORD_EXTERNAL], space, RECORD_EXTERNAL,
                 sizeof(struct ramp_external));
    records_init(&refs->tables[RECORD_LINK], space, RECORD_LINK, sizeof(struct link));
    callbacks_init(&refs->callbacks);
    peers_init(&refs->peers);
}

void refs_destroy(struct refs *refs)
{
    for (enum record_kind kind = 0; kind < RECORD_KINDS; kind++)
        records_destroy(&refs->tables[kind]);
    keyed_destroy(&refs->keyed);
    callbacks_destroy(&refs->callbacks);
}

void refs_check(struct refs *refs)
{
    for (enum record_kind kind = 0; kind < RECORD_KINDS; kind++)
        records_check(&refs->tables[kind]);
    finalizers_check(refs);
    callbacks_check(&refs->callbacks);
}

bool refs_is_object(const struct refs *refs, const void *object)
{
    if (space_has_reached(refs->space, (uintptr_t)object - refs->space->map.start) &&
        cells_is_reference(refs->space, object))
        return true;
    errno = EINVAL;
    return false;
}
