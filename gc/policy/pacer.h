/*
 * When to collect, and how hard. Pure: it sees bytes and never time, so a slow clock can't fool it
 * and a test can replay it.
 *
 * No threshold is stored. Each is derived from the live size when it is needed, so there is no
 * baseline that a path could forget to update.
 */
#ifndef RAMPGC_GC_POLICY_PACER_H
#define RAMPGC_GC_POLICY_PACER_H

#include "gc/policy/mode.h"
#include "gc/policy/weak_pace.h"

/* The major cycle under way, from its `roots` pause on. */
struct pacer_plan {
    size_t old_bytes;
    size_t old_external;
    size_t runway;          /* growth by which it must be done */
    size_t external_runway; /* the same for external bytes */
    size_t expected_work;
    size_t promoted;
    size_t promoted_external;
    size_t promoted_while_marking;
    bool is_marking;
    bool awaits_sweep; /* from `remark` to the end of `sweep` */
    size_t added_peers;
    size_t added_peer_cost;
};

struct pacer {
    size_t nursery; /* 0: by the survivors and the number of threads */
    size_t limit;
    size_t soft_limit; /* past it memory is dear, and headroom small */
    size_t allowance;  /* 0 once it has ended */
    size_t peer_limit;
    bool scans_pages;
    bool cannot_track; /* so it is in MODE_PAUSED, whatever that costs */

    /* What a host's program asks for. */
    bool is_hosted;
    bool minors_judge; /* its finalizers and links */
    size_t least_heap;
    size_t least_headroom;
    double headroom_factor;
    size_t heap_of_libgc; /* the least that it would have by now */

    size_t young_bytes; /* allocated, or granted to a thread, since the last minor */
    size_t aged_bytes;
    size_t young_cards;   /* dirtied in old blocks since the last minor */
    size_t young_threads; /* that have gone on allocating since then */
    size_t young_slack;   /* the room that they are expected to leave in their blocks */
    size_t old_bytes;
    size_t live_bytes;
    size_t root_bytes; /* that a pause lately scanned */
    size_t peak_bytes; /* of the old generation, fading with each major */
    size_t young_external;
    size_t old_external;
    size_t live_external;
    size_t peers;
    size_t peer_cost;
    size_t live_peers;
    size_t live_peer_cost;

    double survival;        /* of young bytes, at the last minor */
    double growth_survival; /* of old bytes added between the last two majors */
    double growth_per_mark; /* bytes promoted for each byte that the last major marked */
    double costly_share;    /* of the live bytes, by what marking them costs */
    double bulk_share;      /* of them, in medium and large objects without references */
    size_t futile_marking;  /* bytes marked by futile majors in a row */
    struct nursery_policy minors;
    struct mode_policy modes;
    struct weak_pace weak;
    bool futile_round; /* the last major freed next to no peers */
    uint64_t stress_cycles;

    bool planned;
    struct pacer_plan plan;
};

struct pacer_thresholds {
    size_t start_bytes;
    size_t goal_bytes;
    size_t external_start_bytes;
};

struct major_outcome {
    bool was_paced; /* the old generation's growth started it */
    bool was_concurrent;
    size_t marked_bytes;
    size_t freed_bytes;
    size_t dead_external;
    size_t dead_peers;
    /* Of what the sweep kept. */
    size_t kept_bytes;
    size_t costly_bytes;
    size_t bulk_bytes;
};

struct pacer pacer_new(size_t nursery, size_t limit, size_t allowance);

/* Lets the cost of the kernel's tracking choose the mode. */
void pacer_adapt(struct pacer *pacer, bool may_stop_the_world);
/* Paces for a host, whose program is measured against a collector that only stops the world. */
void pacer_adopt(struct pacer *pacer);

enum collection_mode pacer_mode(const struct pacer *pacer);
bool pacer_minors_trace(const struct pacer *pacer);
/* In bytes of marking. */
size_t pacer_major_cost(const struct pacer *pacer);
/* The most that one of that many threads should be granted at a time. */
size_t pacer_largest_credit(const struct pacer *pacer, unsigned threads);

/* Lowers the soft limit to the heap's share of the `bytes` that the whole process has. */
void pacer_note_quota(struct pacer *pacer, size_t bytes);

size_t pacer_nursery(const struct pacer *pacer);
struct pacer_thresholds pacer_thresholds(const struct pacer *pacer);

/* Whether `bytes` more may be allocated before the young generation is collected. */
bool pacer_admits(const struct pacer *pacer, size_t bytes, bool in_major);
/* For a host: whether the next major is due already, so that allocation has to wait for this one.
 */
bool pacer_is_lapped(const struct pacer *pacer);
bool pacer_external_is_due(const struct pacer *pacer);
bool pacer_old_external_is_due(const struct pacer *pacer);

/* Whether a trigger for a minor should start a major. `incoming` bytes wait to be allocated. */
enum ramp_escalation pacer_escalation(const struct pacer *pacer, enum ramp_trigger trigger,
                                      size_t incoming);

/* Whether blocks of `held` bytes have far more holes than the heap will grow into. */
bool pacer_wants_compaction(const struct pacer *pacer, size_t live, size_t held);

/* Whether the next major may well be done in one short pause. */
bool pacer_expects_quick_major(const struct pacer *pacer);

bool pacer_skips_tracing(const struct pacer *pacer);

/* Whether the peers call for a major cycle, and if so as which trigger. */
bool pacer_peers_are_due(const struct pacer *pacer, enum ramp_trigger *trigger);

/* Whether peers are being added so much faster than rounds free them that adding must wait. */
bool pacer_peers_overrun(const struct pacer *pacer);

/* Bytes of collector work by which the major cycle is behind, having done `work`. `allocated` is
 * nonzero where nothing but allocation may be driving it. Past the goal it is SIZE_MAX. */
size_t pacer_debt(const struct pacer *pacer, size_t work, size_t allocated);
/* Whether allocation must wait for the sweep, having `extended` the heap since `remark`. */
bool pacer_has_outrun_sweep(const struct pacer *pacer, size_t extended);
/* By how many of its whole runways the heap has grown past the goal during this cycle. */
size_t pacer_overruns(const struct pacer *pacer);

/* A thread allocates again after a minor, at which its blocks had that much room left. */
void pacer_note_thread(struct pacer *pacer, size_t unused_room, unsigned cores);
/* The one way into the old generation. */
void pacer_note_young(struct pacer *pacer, const struct young_outcome *outcome);
/* An old owner declared more. The cycle under way can't judge those bytes. */
void pacer_note_old_external(struct pacer *pacer, size_t growth);
void pacer_note_peer(struct pacer *pacer, size_t cost);
void pacer_note_roots(struct pacer *pacer);
void pacer_note_remark(struct pacer *pacer);
void pacer_note_swept(struct pacer *pacer);
/* Returns whether the cycle was futile. */
bool pacer_note_major(struct pacer *pacer, const struct major_outcome *outcome);

#endif
