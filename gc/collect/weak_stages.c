/* The phase `weak`. Weak references are cleared first, so none leads to an object that only a
 * finalizer keeps alive. All unreachable finalizable objects are found before any is revived. */
#include "gc/collect/step.h"
#include "gc/refs/external.h"
#include "gc/refs/finalizers.h"
#include "gc/trace/ephemerons.h"

static size_t clear_block(struct collector *collector, block_index block)
{
    return ephemerons_clear(collector->marker, block);
}

bool stage_clear_weak(struct carrier *carrier)
{
    bool more = !carrier->collector->world->host &&
                carrier_visit_blocks(carrier, clear_block, &carrier->cycle->weak_cleared);
    if (!more)
        major_set_verdict(carrier->collector, VERDICT_REVIVING);
    return more;
}

/* The next segment of a walk that takes a step for each, or NULL at its end. */
static struct record_segment *next_segment(struct carrier *carrier, enum record_kind kind)
{
    struct record_table *table = &carrier->collector->refs->tables[kind];
    bool *walking = &carrier->collector->major.walks_records;
    if (table->is_keyed)
        return NULL;
    if (!*walking) {
        lock_acquire(&table->lock);
        table->walk = table->segments;
        lock_release(&table->lock);
    }
    struct record_segment *segment = table->walk;
    table->walk = segment ? segment->next : NULL;
    *walking = segment;
    carrier->work = segment ? SEGMENT_SIZE : 0;
    return segment;
}

bool stage_check_externals(struct carrier *carrier)
{
    struct collector *collector = carrier->collector;
    struct record_segment *segment = next_segment(carrier, RECORD_EXTERNAL);
    if (!segment)
        return false;
    lock_acquire(&collector->lock);
    size_t dead = externals_judge(collector->refs, segment);
    collector->pacer.old_external -= dead;
    lock_release(&collector->lock);
    carrier->cycle->major.dead_external += dead;
    return true;
}

bool stage_doom_finalizers(struct carrier *carrier)
{
    struct record_segment *segment = next_segment(carrier, RECORD_FINALIZER);
    if (segment)
        finalizers_doom(carrier->collector->refs, segment);
    return segment;
}

bool stage_revive_doomed(struct carrier *carrier)
{
    struct record_segment *segment = next_segment(carrier, RECORD_FINALIZER);
    if (!segment)
        return false;
    struct marking marking;
    marking_begin(&marking, carrier->collector->marker, carrier_place(carrier));
    finalizers_revive(segment, &marking.tracer.visitor);
    marking_end(&marking);
    return true;
}

bool stage_queue_finalizers(struct carrier *carrier)
{
    struct record_segment *segment = next_segment(carrier, RECORD_FINALIZER);
    if (segment)
        carrier->cycle->finalizers_queued += finalizers_make_due(carrier->collector->refs, segment);
    return segment;
}

/* A peer that a finalizer revived stays in the table, for the next round to judge. */
bool stage_reap_peers(struct carrier *carrier)
{
    struct collector *collector = carrier->collector;
    struct peers *peers = &collector->refs->peers;
    struct list dead;
    list_init(&dead);
    lock_acquire(&collector->lock);
    bool more = peers_sort_step(peers, collector->space, &peers->answered, &dead);
    LIST_FOR_EACH (node, &dead)
        peer_of(node)->object = 0;
    list_append_all(&peers->dead, &dead);
    lock_release(&collector->lock);
    if (more)
        return true;
    carrier->cycle->major.marked_bytes = LOAD(collector->marker->marked_bytes);
    major_set_verdict(collector, VERDICT_SETTLED);
    return false;
}
