/*
 * Compacting the old generation, a few blocks in each pause.
 *
 * The sweep picks the blocks that leave, by the marks of its own cycle, and offers them to nobody.
 * Cards don't find old-to-old references, so each such block gets a log of the slots and records
 * that point into it. A pause turns recording on. Then every old object and record is scanned once,
 * beside the mutators, and from that pause on whatever is written, promoted or evacuated is scanned
 * too. A block leaves only in a pause that has emptied the young generation and done all that, so
 * its log and the untracked roots are then all that can refer to it. After the sweep no object
 * holds a dangling reference.
 *
 * A block stays if an ambiguous word, a parked fiber or a peer points into it, or if its log grows
 * too long.
 */
#ifndef RAMPGC_GC_COLLECT_EVACUATION_H
#define RAMPGC_GC_COLLECT_EVACUATION_H

#include "gc/os/list.h"
#include "gc/trace/tracer.h"

struct collector;
struct cycle;
struct slot_chunk;

/* It belongs to whoever drives the major cycle, and to pauses. */
struct evacuation {
    bool surveying;
    bool choosing;
    bool urgent;      /* somebody wants the memory more than the time */
    uint32_t classes; /* as many as had blocks to survey */
    size_t surveyed_blocks;
    block_index leaving;
    struct slot_chunk *log;
    uint32_t chunk_count;
    uint32_t chunks_used;
};

/* slot_log.c: the tracer whose rules log the slots that it meets. It is ended with tracer_end. */
struct slot_logger {
    struct tracer tracer;
    struct evacuation *evacuation;
    struct piece piece;    /* that is being scanned; its shape is NULL for a root */
    size_t retracing_cost; /* of that piece, or 0 until it is needed */
};

bool slot_log_open(struct collector *collector);
void slot_log_close(struct evacuation *evacuation);
void slot_logger_begin(struct slot_logger *logger, struct collector *collector, bool in_pause);

/* In a pause: scans each logged slot of `block`, if it is still part of an object or a record. */
void slot_log_replay(const struct evacuation *evacuation, struct ramp_visitor *visitor,
                     block_index block);

void evacuation_keep_in_place(struct space *space, size_t offset);
void evacuation_keep_peers(struct space *space, const struct list *peers);

/* evacuate.c, in a pause, with all logged. Without `moving` the blocks only go back to their
 * classes. */
void evacuate_some(struct collector *collector, struct cycle *cycle, bool moving);

/* evacuation_stages.c, for the sweep, under the space's lock: whether the block is to leave. */
bool evacuation_claims(struct collector *collector, struct cell_class *class, block_index block);

#endif
