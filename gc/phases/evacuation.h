/*
 * Compacting the old generation, a few blocks in each pause.
 *
 * The sweep picks the blocks that leave, by the marks of its own cycle, and offers them to nobody.
 * Cards don't find old-to-old references, so each such block gets a log of the slots that point
 * into it. A pause turns recording on. Then every old object is scanned once, beside the mutators,
 * and from that pause on every harvest, promotion and evacuation has its cards scanned too. A block
 * leaves only in a pause that has emptied the young generation and those cards, so its log and the
 * roots are then all that can refer to it. After the sweep no object holds a dangling reference.
 *
 * A block stays if an ambiguous word or a watch points into it, or if its log grows too long.
 */
#ifndef RAMPGC_GC_PHASES_EVACUATION_H
#define RAMPGC_GC_PHASES_EVACUATION_H

#include "gc/heap/layout.h"

struct cycle;
struct slot_chunk;
struct watch;

/* It belongs to whoever drives the major cycle, and to pauses. */
struct evacuation {
    bool surveying;
    bool choosing;
    bool urgent;      /* somebody wants the memory more than the time */
    bool recording;   /* changes only in pauses */
    uint32_t classes; /* as many as had blocks to survey */
    size_t surveyed_blocks;
    block_index leaving;
    struct slot_chunk *log;
    uint32_t chunk_count;
    uint32_t chunks_used;
};

/* slot_log.c */
bool slot_log_open(struct ramp_heap *heap);
void slot_log_close(struct ramp_heap *heap);

/* Logs the slots on the cards that were made grey, and returns the bytes scanned. Outside a pause
 * it leaves the layouts with outside slots, and ends early if the world is stopping. */
size_t slot_log_scan_cards(struct ramp_heap *heap, bool in_pause, size_t budget);

/* Beside the mutators: the same for a whole block. */
size_t slot_log_scan_block(struct ramp_heap *heap, block_index block);

/* In a pause: scans each logged slot of `block`, if it is still part of an object. */
void slot_log_replay(struct ramp_visitor *visitor, block_index block);

void evacuation_keep_in_place(struct ramp_heap *heap, size_t offset);
void evacuation_keep_watched(struct ramp_heap *heap, const struct watch *list);

/* evacuate.c, in a pause. With `moving` false the blocks are only given back to their classes. */
void evacuate_some(struct ramp_heap *heap, struct cycle *cycle, bool moving);

/* evacuation_stages.c, for the sweep, under the space's lock: whether the block is to leave. */
bool evacuation_claims(struct ramp_heap *heap, struct cell_class *class, block_index block);

#endif
