#include "gc/policy/runtime_pace.h"

#include "gc/policy/nursery.h"

#define LEAST_NURSERY MIB
/* Bytes allocated for each byte of a minor's work, where the headroom allows that. */
#define NURSERY_PER_WORK 16
/* Buffers cost nothing to trace and need no room in the cache, so they fill a nursery slowly. */
#define EXTERNAL_PER_CELL_BYTE 4
/* External bytes that take none of the headroom, among the young and again among the kept. */
#define EXTERNAL_ALLOWANCE (8 * MIB)

#define LEAST_HEADROOM (2 * MIB)
#define HEADROOM_FOR_CELLS 0.5
#define HEADROOM_FOR_EXTERNAL 0.25
/* A program that builds and drops large structures is measured now with one and now without. */
#define FADING_OF_PEAK 0.9
#define MOST_HEADROOM_FROM_PEAK 4

/* One or two milliseconds. */
#define SLICE_WORK (4 * MIB)
#define RUNWAYS_IN_HEADROOM 4
#define LEAST_MARKING_RATE 8
#define MOST_BLOCKS_AT_ONCE 64
#define TENURINGS_IN_A_ROW 7

static size_t total_of(struct footprint footprint)
{
    return footprint.cells + footprint.external;
}

struct runtime_pace runtime_pace_new(size_t fixed_nursery, size_t soft_limit)
{
    return (struct runtime_pace){.fixed_nursery = fixed_nursery,
                                 .soft_limit = soft_limit,
                                 .headroom = 2 * LEAST_HEADROOM,
                                 .least_rescan = SIZE_MAX};
}

static struct footprint growth_of(const struct runtime_pace *pace)
{
    return (struct footprint){
        excess(pace->kept.cells, pace->live.cells),
        excess(pace->kept.external, pace->live.external + EXTERNAL_ALLOWANCE)};
}

static size_t wanted_nursery(const struct runtime_pace *pace)
{
    return pace->fixed_nursery ? pace->fixed_nursery
                               : max_size(NURSERY_PER_WORK * pace->minor_work, LEAST_NURSERY);
}

static size_t room_left(const struct runtime_pace *pace)
{
    return excess(pace->headroom, total_of(growth_of(pace)));
}

/* While majors are put off, the kept bytes outgrow the headroom, and minors must not crowd. */
static size_t room_for_young(const struct runtime_pace *pace)
{
    size_t least = max_size(pace->headroom / 3, pace->kept.cells / 8);
    return pace->fixed_nursery ? pace->fixed_nursery : max_size(room_left(pace), least);
}

size_t runtime_pace_nursery(const struct runtime_pace *pace)
{
    return min_size(wanted_nursery(pace), room_for_young(pace));
}

size_t runtime_pace_young_external_limit(const struct runtime_pace *pace)
{
    return min_size(EXTERNAL_PER_CELL_BYTE * excess(wanted_nursery(pace), pace->young.cells),
                    EXTERNAL_ALLOWANCE + excess(room_for_young(pace), pace->young.cells));
}

static size_t least_room(const struct runtime_pace *pace)
{
    return min_size(wanted_nursery(pace), pace->headroom / 3);
}

struct pacer_thresholds runtime_pace_thresholds(const struct runtime_pace *pace)
{
    size_t growth = pace->headroom - least_room(pace);
    return (struct pacer_thresholds){
        .start_bytes = pace->live.cells + growth,
        .goal_bytes = pace->live.cells + pace->headroom + pace->headroom / RUNWAYS_IN_HEADROOM,
        .external_start_bytes = pace->live.external + EXTERNAL_ALLOWANCE + growth};
}

static double fullness_of(const struct runtime_pace *pace, struct footprint young)
{
    double by_cost =
        share(young.cells + young.external / EXTERNAL_PER_CELL_BYTE, wanted_nursery(pace));
    double by_room =
        share(young.cells + excess(young.external, EXTERNAL_ALLOWANCE), room_for_young(pace));
    return by_cost > by_room ? by_cost : by_room;
}

double runtime_pace_fullness(const struct runtime_pace *pace)
{
    return fullness_of(pace, pace->young);
}

enum ramp_trigger runtime_pace_trigger(const struct runtime_pace *pace)
{
    return fullness_of(pace, (struct footprint){.external = pace->young.external}) >
                   fullness_of(pace, (struct footprint){.cells = pace->young.cells})
               ? RAMP_TRIGGER_EXTERNAL
               : RAMP_TRIGGER_NURSERY;
}

/* Dead unprotected objects are traced in every minor, until a major finds them dead. */
enum ramp_escalation runtime_pace_escalation(const struct runtime_pace *pace)
{
    struct footprint growth = growth_of(pace);
    if (room_left(pace) < least_room(pace))
        return growth.external > growth.cells ? RAMP_ESCALATION_EXTERNAL
                                              : RAMP_ESCALATION_OLD_GROWTH;
    return pace->excess_rescans > max_size(2 * pace->major_work, 2 * SLICE_WORK)
               ? RAMP_ESCALATION_OLD_GROWTH
               : RAMP_ESCALATION_NONE;
}

/* One allocation can be any size, so past the end of a runway each slice is longer. */
static size_t lengthened(size_t usual, double runways)
{
    return runways < 16 ? usual << 2 * (size_t)runways : SIZE_MAX / 4;
}

size_t runtime_pace_first_slice(const struct runtime_pace *pace)
{
    double fullness = runtime_pace_fullness(pace);
    return lengthened(SLICE_WORK, fullness > 1 ? fullness - 1 : 0);
}

size_t runtime_pace_slice(const struct runtime_pace *pace)
{
    size_t added = excess(pace->young.cells, pace->young_at_start.cells) +
                   excess(pace->young.external, pace->young_at_start.external);
    double runways = share(added, pace->runway);
    size_t owed = max_size(scaled(pace->expected_work, runways), added * LEAST_MARKING_RATE);
    return owed < pace->work && runways < 1 ? 0 : lengthened(SLICE_WORK, runways);
}

size_t runtime_pace_sweep(const struct runtime_pace *pace, size_t left, size_t total)
{
    double fullness = runtime_pace_fullness(pace);
    if (fullness >= 1)
        return min_size(left, lengthened(MOST_BLOCKS_AT_ONCE, 4 * (fullness - 1)));
    /* Allocation itself sweeps most of a minor's blocks, just as it needs them in the cache. */
    size_t tolerated = scaled(total, 1.25 * (1 - fullness));
    return min_size(excess(left, tolerated), MOST_BLOCKS_AT_ONCE);
}

void runtime_pace_note_begin(struct runtime_pace *pace, bool is_major)
{
    pace->young_at_start = pace->young;
    pace->runway =
        max_size((is_major ? pace->headroom : total_of(pace->young)) / RUNWAYS_IN_HEADROOM, MIB);
    pace->expected_work =
        is_major ? max_size(pace->major_work, 2 * pace->kept.cells) : pace->minor_work;
    pace->work = 0;
}

/* Ageing only marks everything twice while a program builds what it will keep. */
static void note_survival(struct runtime_pace *pace, const struct runtime_outcome *outcome)
{
    bool keeps_fresh = outcome->fresh_survivors > outcome->fresh_bytes / 4;
    bool keeps_aged = outcome->aged_bytes >= LEAST_NURSERY / 4 &&
                      outcome->aged_survivors > outcome->aged_bytes / 16 * 15;
    if (!keeps_fresh)
        pace->tenurings = 0;
    else if (pace->tenurings)
        pace->tenurings--;
    else if (keeps_aged)
        pace->tenurings = TENURINGS_IN_A_ROW;
}

void runtime_pace_note_marked(struct runtime_pace *pace, const struct runtime_outcome *outcome)
{
    pace->kept =
        (struct footprint){outcome->kept_bytes, pace->kept.external + pace->young.external};
    pace->young = (struct footprint){0};
    if (outcome->was_paced)
        note_survival(pace, outcome);
    if (outcome->is_major) {
        pace->major_work = outcome->work;
        pace->least_rescan = SIZE_MAX;
        pace->excess_rescans = 0;
        return;
    }
    pace->minor_work = outcome->work > pace->minor_work
                           ? outcome->work
                           : (3 * pace->minor_work + outcome->work) / 4;
    pace->least_rescan = min_size(pace->least_rescan, outcome->rescan_work);
    pace->excess_rescans += excess(outcome->rescan_work, pace->least_rescan / 2 * 3);
}

void runtime_pace_note_major_swept(struct runtime_pace *pace, bool was_paced)
{
    size_t peak = was_paced ? scaled(total_of(pace->live) + pace->headroom, FADING_OF_PEAK) : 0;
    pace->live = pace->kept;
    size_t live = total_of(pace->live);
    size_t earned = max_size(scaled(pace->live.cells, HEADROOM_FOR_CELLS) +
                                 scaled(pace->live.external, HEADROOM_FOR_EXTERNAL),
                             LEAST_HEADROOM);
    size_t headroom = clamp_size(excess(peak, live), earned, MOST_HEADROOM_FROM_PEAK * earned);
    size_t affordable = max_size(excess(pace->soft_limit, live) / 4 * 3, live / 16);
    pace->headroom = max_size(min_size(headroom, affordable), LEAST_NURSERY / 4);
}
