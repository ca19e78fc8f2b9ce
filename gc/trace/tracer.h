/*
 * The one engine that follows references. A tracer is one thread's part in it: a short stack of its
 * own, beside a shared pool and a set of dirty cards.
 *
 * What is done with a reference is up to the *rules*: those of a minor (scavenge.c), of marking
 * (marking.c) and of evacuation (collect/slot_log.c and collect/evacuate.c). Each makes its own
 * copy of the inner loops, with its functions inlined. tests/models/termination.pml is how it ends.
 */
#ifndef RAMPGC_GC_TRACE_TRACER_H
#define RAMPGC_GC_TRACE_TRACER_H

#include "gc/trace/pool.h"
#include "gc/trace/scan.h"

#define LOCAL_ENTRIES 512
/* An array is scanned this much at a time, so that no step is long and threads can share it. */
#define ARRAY_PIECE (2 * KIB)

struct tracer;

struct tracer_rules {
    /* Scans what the tracer holds, until that is nothing, its work reaches `budget`, or `*stop`.
     * It scans something in any case, and returns whether it holds more. */
    bool (*drain)(struct tracer *tracer, size_t budget, const uint32_t *stop);
    void (*scan_entry)(struct tracer *tracer, work_entry entry);
    void (*scan_cards)(struct tracer *tracer, block_index block, uint64_t mask);
    /* Optional. Puts on its stack whatever else it holds. */
    void (*flush)(struct tracer *tracer);
    enum card_consumer cards;
};

struct tracer {
    struct ramp_visitor visitor;
    const struct tracer_rules *rules;
    const struct cell_class *classes;
    struct work_pool *pool;
    /* Where objects with outside slots wait for a pause; NULL if they may be scanned now. */
    struct work_pool *deferred;
    size_t work; /* bytes scanned */
    size_t outside_scans;
    work_entry *top;
    work_entry entries[LOCAL_ENTRIES];
};

/* The pool counts it as busy from the first call to the second, which gives back what it holds. */
void tracer_begin(struct tracer *tracer, const struct tracer_rules *rules,
                  struct ramp_visitor visitor, struct work_pool *pool);
void tracer_end(struct tracer *tracer);

/* Gives the pool all that it holds. */
void tracer_share_all(struct tracer *tracer);

/* Gives the pool half of what it holds, if another thread waits for work. */
void tracer_feed_hungry(struct tracer *tracer);

/* Works until there is nothing to take, its work reaches `budget`, or `*stop`. */
void tracer_run(struct tracer *tracer, bool takes_cards, size_t budget, const uint32_t *stop);

/* In a pause: works, and shares with the other threads that are in here, until none has any. That
 * ends the tracer, unless it is resumed. */
void tracer_finish(struct tracer *tracer);
void tracer_resume(struct tracer *tracer);

/* In a pause: scans a few objects of that pool, and not what they reach. False if it was empty. */
bool tracer_scan_deferred(struct tracer *tracer, struct work_pool *deferred);

/* For the rules. */
void tracer_spill(struct tracer *tracer);
void tracer_defer(struct tracer *tracer, size_t object);
struct piece tracer_piece_of_span(struct tracer *tracer, work_entry entry);

ALWAYS_INLINE void tracer_push(struct tracer *tracer, work_entry entry)
{
    if (UNLIKELY(tracer->top == tracer->entries + LOCAL_ENTRIES))
        tracer_spill(tracer);
    *tracer->top++ = entry;
}

/* The part of an entry's object that is to be scanned now. */
ALWAYS_INLINE struct piece tracer_piece(struct tracer *tracer, work_entry entry)
{
    const struct cell_class *class = &tracer->classes[work_class(entry)];
    return LIKELY(class->size) ? whole_cell(tracer->visitor.space, class, work_offset(entry))
                               : tracer_piece_of_span(tracer, entry);
}

/* Counts the work, and scans the piece unless that has to wait for a pause. */
ALWAYS_INLINE void tracer_scan(struct tracer *tracer, edge_fn *edge, ambiguous_fn *ambiguous,
                               const struct piece *piece)
{
    tracer->work += piece->to - piece->from;
    if (LIKELY(!piece->shape->outside_slots)) {
        scan_piece(&tracer->visitor, edge, ambiguous, piece);
    } else if (tracer->deferred) {
        tracer_defer(tracer, piece->object);
    } else {
        size_t visited = tracer->visitor.visited;
        tracer->outside_scans++;
        scan_piece_slowly(&tracer->visitor, piece);
        tracer->work += (tracer->visitor.visited - visited) * WORD_SIZE;
    }
}

/* A `drain`. `refill` may be NULL, or push more when the stack is empty and say if it had any. */
ALWAYS_INLINE bool tracer_drain(struct tracer *tracer, size_t budget, const uint32_t *stop,
                                void (*scan_entry)(struct tracer *tracer, work_entry entry),
                                bool (*refill)(struct tracer *tracer))
{
    do {
        if (LIKELY(tracer->top != tracer->entries))
            scan_entry(tracer, *--tracer->top);
        else if (!refill || !refill(tracer))
            return false;
    } while (tracer->work < budget && !LOAD(*stop));
    return true;
}

#endif
