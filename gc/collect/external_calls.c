/* The mutator's side of external bytes, which bring cycles nearer. */
#include "gc/collect/collector.h"
#include "gc/mutator/runs.h"
#include "gc/refs/external.h"

/* Under the lock. */
static void set_bytes(struct collector *collector, struct ramp_external *external, size_t bytes)
{
    size_t *account = externals_account(&collector->pacer, external);
    if (account)
        *account += bytes - external->bytes;
    collector->stats.external_bytes += bytes - external->bytes;
    external->bytes = bytes;
}

void ramp_external_resize(struct ramp_mutator *mutator, struct ramp_external *external,
                          size_t bytes)
{
    struct collector *collector = mutator->collector;
    struct pacer *pacer = &collector->pacer;
    lock_acquire(&collector->lock);
    bool old_grows =
        externals_account(pacer, external) == &pacer->old_external && bytes > external->bytes;
    if (old_grows)
        pacer_note_old_external(pacer, bytes - external->bytes);
    set_bytes(collector, external, bytes);
    bool due = pacer_external_is_due(pacer);
    bool major_due =
        old_grows && !major_is_pending(&collector->major) && pacer_old_external_is_due(pacer);
    lock_release(&collector->lock);
    if (major_due)
        major_request(collector, (struct cycle_identity){.kind = RAMP_MAJOR,
                                                         .trigger = RAMP_TRIGGER_EXTERNAL});
    /* This is no safepoint, and tiny owners would take long to reach one. So make the next
     * allocation ask the pacer. */
    if (due || major_due) {
        runs_close_all(mutator);
        mutator->credit = 0;
    }
}

struct ramp_external *ramp_external_declare(struct ramp_mutator *mutator, void *owner, size_t bytes)
{
    struct ramp_external *external =
        refs_is_object(mutator->refs, owner)
            ? records_take(&mutator->cursors, &mutator->refs->tables[RECORD_EXTERNAL])
            : NULL;
    if (!external)
        return NULL;
    records_set(&mutator->cursors, external, (uintptr_t)owner);
    ramp_external_resize(mutator, external, bytes);
    return external;
}

void ramp_external_release(struct ramp_mutator *mutator, struct ramp_external *external)
{
    if (!external)
        return;
    lock_acquire(&mutator->collector->lock);
    set_bytes(mutator->collector, external, 0);
    STORE(external->word, 0);
    lock_release(&mutator->collector->lock);
    records_free(&mutator->cursors, external);
}
