/*
 * When a host's finalizers and links call for a cycle. Its program declares nothing that they hold,
 * and was written for a collector that judges them all every `interval` bytes. Pure.
 */
#ifndef RAMPGC_GC_POLICY_WEAK_PACE_H
#define RAMPGC_GC_POLICY_WEAK_PACE_H

#include "gc/include/basics.h"

struct weak_counts {
    size_t added;      /* finalizers, ever */
    size_t finalizers; /* that are not due */
    size_t links;
};

struct weak_pace {
    struct weak_counts now;
    struct weak_counts at_minor; /* after the last */
    struct weak_counts at_roots;
    struct weak_counts at_major;
    size_t survivors;        /* finalizers that the last minor left */
    size_t allocated;        /* up to the last minor, since the last major began */
    size_t allocated_before; /* between the two majors before that */
    bool is_dense;           /* with finalizers, in that time */
    unsigned quiet_majors;   /* in a row, with no finalizer added or due */
};

struct weak_terms {
    size_t interval;
    size_t major_cost;
    size_t young_bytes;
    bool minors_judge;
    bool is_one_pause; /* the next major, as far as is known */
};

/* The bytes after which a major is due, whatever minors free. */
size_t weak_pace_period(const struct weak_pace *pace, struct weak_terms terms);
/* The new finalizers for which a major is. */
size_t weak_pace_quota(const struct weak_pace *pace, struct weak_terms terms);

/* 1 or more when a major is due. */
double weak_pace_urgency(const struct weak_pace *pace, struct weak_terms terms);
/* While one is marking: how much of that should be done by now. */
double weak_pace_progress(const struct weak_pace *pace, struct weak_terms terms);
/* Whether so many finalizers have come meanwhile that the program should wait for its end. */
bool weak_pace_has_overrun(const struct weak_pace *pace, struct weak_terms terms);
bool weak_pace_wants_minor(const struct weak_pace *pace, struct weak_terms terms);

/* Whether they come so fast that it should be asked often. */
bool weak_pace_is_brisk(const struct weak_pace *pace);

void weak_pace_note_roots(struct weak_pace *pace);
/* Each after `now` has been set. */
void weak_pace_note_minor(struct weak_pace *pace, size_t fresh_bytes);
void weak_pace_note_major(struct weak_pace *pace, size_t finalizers_queued);

#endif
