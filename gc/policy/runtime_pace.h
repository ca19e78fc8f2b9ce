/*
 * When a runtime's heap collects, and in what slices. Pure, like the pacer. It sees time only as
 * the share that marking takes, which a slow clock leaves as it is.
 *
 * Its cycles take the program's own time, and its objects own most of their memory. So the nursery
 * takes as much of the headroom as its minors' cost calls for, and external bytes count with cells.
 * *Work* is in bytes of marking.
 */
#ifndef RAMPGC_GC_POLICY_RUNTIME_PACE_H
#define RAMPGC_GC_POLICY_RUNTIME_PACE_H

#include "gc/policy/pacer.h"

/* One or two milliseconds. */
#define SLICE_WORK (4 * MIB)

struct footprint {
    size_t cells;
    size_t external;
};

struct runtime_pace {
    size_t fixed_nursery; /* or 0 */
    size_t soft_limit;
    bool puts_off_majors;

    struct footprint young; /* added since the last cycle's marking ended */
    struct footprint kept;  /* by that cycle; external bytes fall as it sweeps */
    struct footprint live;  /* as the last major left them */
    size_t headroom;        /* over `live`, for the young and the growth of the kept together */

    size_t most_live_cells; /* lately */
    bool is_growing;        /* the last major found more than that */
    double marking_ns;      /* fading sums, over the cycles in which it was not growing */
    double elapsed_ns;

    size_t minor_work; /* a running average */
    size_t major_work;
    double retention; /* what cycles add to the kept cells for each young one; a running average */
    size_t rescan_work;  /* on roots, unprotected objects and weak slots, lately */
    size_t least_rescan; /* of a minor since the last major */
    size_t excess_rescans;
    unsigned tenurings; /* cycles that are to promote all their survivors */

    size_t young_at_poll;
    size_t last_step;
    double lateness; /* in runways: of the marking, or of a sweep that the next cycle waits for */

    /* The marking under way. */
    struct footprint young_at_start;
    size_t runway;
    size_t expected_work;
    size_t work;
};

struct runtime_outcome {
    bool is_major;
    bool was_paced;
    size_t work;
    size_t rescan_work;
    size_t fresh_bytes;
    size_t fresh_survivors;
    size_t aged_bytes;
    size_t aged_survivors;
    size_t kept_bytes;
};

struct runtime_pace runtime_pace_new(size_t fixed_nursery, size_t soft_limit);

size_t runtime_pace_nursery(const struct runtime_pace *pace);
size_t runtime_pace_young_external_limit(const struct runtime_pace *pace);
/* Of cells, as if external bytes stood still; and of those, as if cells did. */
struct pacer_thresholds runtime_pace_thresholds(const struct runtime_pace *pace);

/* How far the young bytes have come toward the next cycle, which is due at 1. */
double runtime_pace_fullness(const struct runtime_pace *pace);
enum ramp_trigger runtime_pace_trigger(const struct runtime_pace *pace);
enum ramp_escalation runtime_pace_escalation(const struct runtime_pace *pace);

/* The work that the next slice should do, or 0 if marking is ahead of allocation. */
size_t runtime_pace_slice(const struct runtime_pace *pace);

/* How many of `left` unswept blocks to sweep now, of `total`, to be done before the next cycle. */
size_t runtime_pace_sweep(const struct runtime_pace *pace, size_t left, size_t total);

/* `swept` is what the dead gave back. */
void runtime_pace_note_external(struct runtime_pace *pace, ptrdiff_t declared, size_t swept);
/* Since the last cycle's marking ended. */
void runtime_pace_note_time(struct runtime_pace *pace, uint64_t marking_ns, uint64_t elapsed_ns);
void runtime_pace_note_poll(struct runtime_pace *pace, bool is_marking);
void runtime_pace_note_begin(struct runtime_pace *pace, bool is_major);
void runtime_pace_note_marked(struct runtime_pace *pace, const struct runtime_outcome *outcome);
/* Only now is it known how many external bytes are live. */
void runtime_pace_note_major_swept(struct runtime_pace *pace, bool was_paced);

#endif
