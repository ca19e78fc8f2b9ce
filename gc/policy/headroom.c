#include "gc/policy/headroom.h"

/* For each live byte that has to be scanned, and for each that doesn't. */
#define HEADROOM 0.6
#define HEADROOM_UNDER_PEAK 1.25
#define LEAF_HEADROOM 0.15
/* What a small nursery leaves of this is headroom too, since its survivors need it. */
#define SPARE_OF_SMALL_HEAP (4 * MIB)
/* Up to this much, half of any heap costs little memory, and saves many majors. */
#define CHEAP_HEADROOM (8 * MIB)
/* Without minors all garbage takes headroom, and there is no nursery to keep beside it. */
#define UNTRACKED_HEADROOM 0.9
/* A heap is often largest just before much of it dies. */
#define GROWING_HEADROOM 0.55
#define UNTRACKED_HEADROOM_UNDER_PEAK 3
#define LEAST_UNTRACKED_HEADROOM (3 * MIB / 4)
#define CHEAP_UNTRACKED_HEADROOM (2 * MIB)
#define CHEAP_HEADROOM_A_COST 6
#define COST_OF_AN_EMPTY_MAJOR (48 * KIB)
/* So that a heap which the program has sized takes a finalizer for each 256 bytes of its room. */
#define COST_OF_ROOM_ASKED_FOR 64
#define LEAST_HOST_INTERVAL (64 * KIB)
#define SLOWEST_CLOCK 0.25
#define LEAST_EXTERNAL_HEADROOM (64 * MIB)

size_t pacer_cost_of_marking(const struct pacer *pacer, size_t live)
{
    return scaled(live, pacer->costly_share) + pacer->root_bytes / 4 + COST_OF_AN_EMPTY_MAJOR;
}

/* A sixteenth of a limit is left for holes. */
static size_t room_under(const struct pacer *pacer, size_t limit, size_t live)
{
    return max_size(excess(limit - limit / 16, pacer_nursery(pacer) + live), limit / 32);
}

/* A heap can outgrow its soft limit, and must not then spend all its time in cycles. */
static size_t within_limits(const struct pacer *pacer, size_t live, size_t growth)
{
    size_t soft_room = max_size(room_under(pacer, pacer->soft_limit, live), live / 8);
    return min_size(min_size(growth, soft_room), room_under(pacer, pacer->limit, live));
}

bool pacer_is_growing(const struct pacer *pacer)
{
    return pacer->live_bytes && pacer->growth_survival > 0.5;
}

static size_t generational_headroom(const struct pacer *pacer, size_t live)
{
    size_t costly = scaled(live, pacer->costly_share);
    size_t least = clamp_size(max_size(live / 2, excess(SPARE_OF_SMALL_HEAP, pacer->minors.fitted)),
                              LEAST_HEADROOM, CHEAP_HEADROOM);
    size_t wanted = scaled(costly, HEADROOM) + scaled(live - costly, LEAF_HEADROOM);
    return max_size(wanted, min_size(least, pacer->soft_limit / 8)) + pacer->minors.rescanned_bytes;
}

static size_t untracked_headroom(const struct pacer *pacer, size_t live)
{
    size_t costly = scaled(live, pacer->costly_share);
    size_t cheap = clamp_size(CHEAP_HEADROOM_A_COST * pacer_cost_of_marking(pacer, live),
                              LEAST_UNTRACKED_HEADROOM, CHEAP_UNTRACKED_HEADROOM);
    return scaled(costly, pacer_is_growing(pacer) ? GROWING_HEADROOM : UNTRACKED_HEADROOM) +
           scaled(live - costly, LEAF_HEADROOM) + min_size(cheap, pacer->soft_limit / 8) +
           pacer->root_bytes / 2;
}

static size_t as_asked_for(const struct pacer *pacer, size_t live, size_t wanted)
{
    return max_size(max_size(scaled(wanted, pacer->headroom_factor), pacer->least_headroom),
                    excess(pacer->least_heap, live));
}

/* How far the old generation may grow past `live`: in proportion to what a major costs. Memory that
 * the heap has lately used is there anyway, but for what a concurrent cycle needs as its runway. */
size_t headroom_in(const struct pacer *pacer, enum collection_mode mode, size_t live)
{
    size_t costly = scaled(live, pacer->costly_share);
    size_t under_peak = excess(pacer->peak_bytes, live);
    bool is_paused = mode == MODE_PAUSED;
    size_t wanted = as_asked_for(pacer, live,
                                 is_paused ? untracked_headroom(pacer, live)
                                           : generational_headroom(pacer, live));
    size_t at_hand = is_paused ? min_size(under_peak, UNTRACKED_HEADROOM_UNDER_PEAK * costly)
                               : min_size(under_peak / 3 * 2, scaled(costly, HEADROOM_UNDER_PEAK));
    /* A program that asks for less memory means that too. One that asks for more would otherwise
     * raise the peak with each major. */
    if (pacer->headroom_factor < 1)
        at_hand = scaled(at_hand, pacer->headroom_factor);
    return within_limits(pacer, live, max_size(max_size(wanted, at_hand), SMALLEST_NURSERY));
}

size_t headroom_now(const struct pacer *pacer, size_t live)
{
    return headroom_in(pacer, pacer_mode(pacer), live);
}

/* libgc lets its heap grow by two thirds of what it scans, and a twelfth of the rest. Where
 * finalizers are dense, it collects sooner. */
size_t headroom_of_libgc(const struct pacer *pacer)
{
    size_t costly = scaled(pacer->live_bytes, pacer->costly_share);
    size_t growth = (2 * costly + (pacer->live_bytes - costly) / 4) / 3;
    if (pacer->weak.is_dense)
        return max_size(growth / 2, min_size(growth, CHEAP_HEADROOM / 2));
    return growth + pacer->root_bytes / 3;
}

/* And it fills the heap that it has before it collects. */
struct weak_terms headroom_weak_terms(const struct pacer *pacer, size_t young)
{
    size_t live = pacer->live_bytes;
    size_t interval = headroom_of_libgc(pacer);
    if (!pacer->weak.is_dense || interval > LEAST_HOST_INTERVAL)
        interval = clamp_size(excess(pacer->heap_of_libgc, live), interval, 3 * interval);
    return (struct weak_terms){
        .interval = max_size(as_asked_for(pacer, live, interval), LEAST_HOST_INTERVAL),
        .major_cost =
            pacer_major_cost(pacer) + excess(pacer->least_heap, live) * COST_OF_ROOM_ASKED_FOR,
        .young_bytes = young,
        .is_one_pause = pacer_mode(pacer) == MODE_PAUSED || pacer_expects_quick_major(pacer),
        .minors_judge = pacer->minors_judge && pacer_minors_trace(pacer),
    };
}

/* A major that starts at twice what the futile ones before it marked keeps their sum, with its own,
 * within one and a half times the live size. Buffers cost nothing to mark, and earn no such wait.
 * Without minors nothing would show that objects have begun to die; and libgc has no such wait. */
static size_t backed_off_start(const struct pacer *pacer, size_t live)
{
    if (pacer->is_hosted || pacer_mode(pacer) != MODE_GENERATIONAL)
        return 0;
    size_t growth = scaled(excess(2 * pacer->futile_marking, live), 1 - pacer->bulk_share);
    return live + min_size(growth, within_limits(pacer, live, SIZE_MAX) / 2);
}

/* How far it may grow on, during the cycle. That is what the last cycle would have needed at the
 * slowest clock; where it is more than half the headroom, assists make up the rest. While the old
 * generation's growth mostly stays live, it has come far enough already. */
static size_t runway(const struct pacer *pacer, size_t live, size_t room)
{
    bool stands_still = pacer_mode(pacer) == MODE_PAUSED;
    size_t needed = pacer_is_growing(pacer) || stands_still
                        ? 0
                        : scaled(live, pacer->growth_per_mark / SLOWEST_CLOCK);
    return clamp_size(needed, room / 8, room / 2);
}

struct pacer_thresholds pacer_thresholds(const struct pacer *pacer)
{
    size_t live = pacer->live_bytes;
    size_t room = headroom_now(pacer, live);
    size_t ahead = runway(pacer, live, room);
    size_t goal = live + within_limits(pacer, live, room + ahead);
    size_t start = goal - ahead;
    size_t put_off_to = max_size(pacer->allowance, backed_off_start(pacer, live));
    if (start < put_off_to) {
        start = put_off_to;
        goal = start + headroom_now(pacer, start) / 8;
    }
    size_t external_headroom = max_size((pacer->live_external + live) / 2, LEAST_EXTERNAL_HEADROOM);
    return (struct pacer_thresholds){start, goal, pacer->live_external + external_headroom};
}
