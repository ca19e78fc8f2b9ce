#include "gc/policy/runtime_pace.h"

#include "gc/policy/nursery.h"

#define LEAST_NURSERY MIB
/* Bytes allocated for each byte of a minor's work, where the headroom allows that. */
#define NURSERY_PER_WORK 16
/* Buffers cost nothing to trace and need no room in the cache, so they fill a nursery slowly. */
#define EXTERNAL_PER_CELL_BYTE 4
/* Of large buffers, this much takes no headroom, among the young and again among the kept. */
#define EXTERNAL_ALLOWANCE (4 * MIB)

#define LEAST_HEADROOM (2 * MIB)
#define HEADROOM_FOR_CELLS 0.38
#define HEADROOM_FOR_EXTERNAL 0.2
/* A program that builds and drops large structures is measured now with one and now without. */
#define FADING_OF_PEAK 0.9
#define MOST_HEADROOM_FROM_PEAK 4
/* Buffers cost a major nothing, and a program may declare some that it never takes off. */
#define HEADROOM_FROM_EXTERNAL_ALONE (32 * MIB)

/* Shares of the program's time. Marking past the first earns more headroom, up to the second. */
#define TOLERATED_BURDEN 0.14
#define WORST_BURDEN 0.28
#define MOST_RELIEF 2.5
#define RETENTION_OF_BUILDING 0.97
/* A smaller structure may well be one of many that a program builds and drops. */
#define LEAST_BUILT_CELLS (128 * MIB)
#define BURDEN_MEMORY_NS 2e9
#define LEAST_BURDEN_SAMPLE_NS 5e7

#define RUNWAYS_IN_HEADROOM 6
#define LEAST_RUNWAY (512 * KIB)
/* The rest of the runway is for what is allocated meanwhile, and for a low guess. */
#define HASTE 1.5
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
                                 .headroom = LEAST_HEADROOM,
                                 .is_growing = true,
                                 .runway = LEAST_RUNWAY,
                                 .least_rescan = SIZE_MAX};
}

/* Buffers count as large as far as they are out of proportion to the cells that came with them. */
static struct footprint less_allowance(struct footprint added)
{
    size_t large = excess(added.external, EXTERNAL_PER_CELL_BYTE * added.cells);
    return (struct footprint){added.cells, added.external - min_size(large, EXTERNAL_ALLOWANCE)};
}

static struct footprint growth_of(const struct runtime_pace *pace)
{
    return less_allowance((struct footprint){excess(pace->kept.cells, pace->live.cells),
                                             excess(pace->kept.external, pace->live.external)});
}

static size_t wanted_nursery(const struct runtime_pace *pace)
{
    return pace->fixed_nursery ? pace->fixed_nursery
                               : max_size(NURSERY_PER_WORK * pace->minor_work, LEAST_NURSERY);
}

/* Part of the headroom is for what is allocated while a cycle marks. */
static size_t usable_headroom(const struct runtime_pace *pace)
{
    return pace->headroom - pace->headroom / RUNWAYS_IN_HEADROOM;
}

static size_t room_left(const struct runtime_pace *pace)
{
    return excess(usable_headroom(pace), total_of(growth_of(pace)));
}

/* In less room than this, minors are no longer worth it. */
static size_t least_room(const struct runtime_pace *pace)
{
    return min_size(wanted_nursery(pace), usable_headroom(pace) / 4);
}

/* While majors are put off, the kept bytes outgrow the headroom, and minors must not crowd. */
static size_t room_for_young(const struct runtime_pace *pace)
{
    size_t least = pace->puts_off_majors ? max_size(pace->headroom, pace->kept.cells / 4)
                                         : least_room(pace) / 2;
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

struct pacer_thresholds runtime_pace_thresholds(const struct runtime_pace *pace)
{
    size_t growth = usable_headroom(pace) - least_room(pace);
    return (struct pacer_thresholds){.start_bytes = pace->live.cells + growth,
                                     .goal_bytes = pace->live.cells + pace->headroom,
                                     .external_start_bytes =
                                         pace->live.external + EXTERNAL_ALLOWANCE + growth};
}

static double fullness_of(const struct runtime_pace *pace, struct footprint young)
{
    double by_cost =
        share(young.cells + young.external / EXTERNAL_PER_CELL_BYTE, wanted_nursery(pace));
    double by_room = share(total_of(less_allowance(young)), room_for_young(pace));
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

/* A minor that would leave no room for another is wasted. And dead unprotected objects are traced
 * in every minor, until a major finds them dead. */
enum ramp_escalation runtime_pace_escalation(const struct runtime_pace *pace)
{
    struct footprint growth = growth_of(pace);
    if (room_left(pace) < least_room(pace) + scaled(pace->young.cells, pace->retention))
        return growth.external > growth.cells ? RAMP_ESCALATION_EXTERNAL
                                              : RAMP_ESCALATION_OLD_GROWTH;
    return pace->excess_rescans > max_size(2 * pace->major_work, 2 * SLICE_WORK)
               ? RAMP_ESCALATION_OLD_GROWTH
               : RAMP_ESCALATION_NONE;
}

/* A program may poll once for each of many huge buffers, and slices then have to grow. One such
 * step alone says nothing of the next, so it counts for no more than a runway. */
void runtime_pace_note_poll(struct runtime_pace *pace, bool is_marking)
{
    size_t step = excess(total_of(pace->young), pace->young_at_poll);
    if (is_marking || runtime_pace_fullness(pace) >= 1)
        pace->lateness +=
            share(min_size(step, max_size(pace->last_step, pace->runway)), pace->runway);
    pace->young_at_poll = total_of(pace->young);
    pace->last_step = step;
}

static size_t lengthened(const struct runtime_pace *pace, size_t usual)
{
    return pace->lateness < 16 ? usual << 2 * (size_t)pace->lateness : SIZE_MAX / 4;
}

size_t runtime_pace_slice(const struct runtime_pace *pace)
{
    size_t added = excess(pace->young.cells, pace->young_at_start.cells) +
                   excess(pace->young.external, pace->young_at_start.external);
    double share_owed = share(added, pace->runway) * HASTE;
    size_t owed = max_size(scaled(pace->expected_work, share_owed), added * LEAST_MARKING_RATE);
    return owed < pace->work && added < pace->runway ? 0 : lengthened(pace, SLICE_WORK);
}

size_t runtime_pace_sweep(const struct runtime_pace *pace, size_t left, size_t total)
{
    double fullness = runtime_pace_fullness(pace);
    if (fullness >= 1)
        return min_size(left, lengthened(pace, MOST_BLOCKS_AT_ONCE));
    /* Allocation itself sweeps most of a minor's blocks, just as it needs them in the cache. */
    size_t tolerated = scaled(total, 1.25 * (1 - fullness));
    return min_size(excess(left, tolerated), MOST_BLOCKS_AT_ONCE);
}

void runtime_pace_note_begin(struct runtime_pace *pace, bool is_major)
{
    pace->young_at_start = pace->young;
    pace->runway = max_size(
        (is_major ? pace->headroom : total_of(pace->young)) / RUNWAYS_IN_HEADROOM, LEAST_RUNWAY);
    pace->expected_work =
        is_major ? max_size(pace->major_work, 2 * (pace->kept.cells + pace->young.cells))
                 : pace->minor_work;
    pace->work = 0;
    pace->lateness = 0;
}

/* Ageing only marks everything twice while a program builds what it will keep. */
static void note_survival(struct runtime_pace *pace, const struct runtime_outcome *outcome)
{
    bool keeps_fresh = outcome->fresh_survivors > outcome->fresh_bytes / 4;
    bool keeps_aged = outcome->aged_bytes >= LEAST_NURSERY / 4 &&
                      outcome->aged_survivors > outcome->aged_bytes / 16 * 15;
    size_t retained =
        excess(outcome->fresh_survivors + outcome->aged_survivors, outcome->aged_bytes);
    pace->retention = (pace->retention + share(retained, outcome->fresh_bytes)) / 2;
    if (!keeps_fresh || !pace->is_growing)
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
    pace->young_at_poll = 0;
    pace->lateness = 0;
    pace->rescan_work = max_size(outcome->rescan_work, pace->rescan_work / 2);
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

void runtime_pace_note_time(struct runtime_pace *pace, uint64_t marking_ns, uint64_t elapsed_ns)
{
    if (pace->is_growing)
        return;
    double fading = BURDEN_MEMORY_NS / (BURDEN_MEMORY_NS + (double)elapsed_ns);
    pace->marking_ns = pace->marking_ns * fading + (double)marking_ns;
    pace->elapsed_ns = pace->elapsed_ns * fading + (double)elapsed_ns;
}

/* Bytes can't tell a program that does little but allocate from one that has time for its cycles.
 */
static double relief(const struct runtime_pace *pace)
{
    double burden = pace->marking_ns / (pace->elapsed_ns + LEAST_BURDEN_SAMPLE_NS);
    double over = (burden - TOLERATED_BURDEN) / (WORST_BURDEN - TOLERATED_BURDEN);
    return 1 + (MOST_RELIEF - 1) * (over < 0 ? 0 : over > 1 ? 1 : over);
}

/* Then headroom is filled with what lives, and costs no memory. */
static bool only_builds(const struct runtime_pace *pace)
{
    return pace->is_growing && pace->retention > RETENTION_OF_BUILDING &&
           pace->live.cells >= LEAST_BUILT_CELLS;
}

/* Stacks and the like are memory too, and every cycle goes through them. */
static size_t earned_headroom(const struct runtime_pace *pace)
{
    size_t for_cells = scaled(pace->live.cells, HEADROOM_FOR_CELLS);
    size_t for_external =
        min_size(scaled(excess(pace->live.external, EXTERNAL_ALLOWANCE), HEADROOM_FOR_EXTERNAL),
                 HEADROOM_FROM_EXTERNAL_ALONE + pace->live.cells);
    return scaled(max_size(for_cells + for_external, LEAST_HEADROOM) + pace->rescan_work / 2,
                  only_builds(pace) ? MOST_RELIEF : relief(pace));
}

void runtime_pace_note_major_swept(struct runtime_pace *pace, bool was_paced)
{
    size_t peak = was_paced ? scaled(total_of(pace->live) + pace->headroom, FADING_OF_PEAK) : 0;
    pace->live = pace->kept;
    pace->is_growing = pace->live.cells > pace->most_live_cells + pace->most_live_cells / 8;
    pace->most_live_cells =
        max_size(pace->most_live_cells - pace->most_live_cells / 32, pace->live.cells);
    size_t live = total_of(pace->live);
    size_t earned = earned_headroom(pace);
    size_t headroom = clamp_size(excess(peak, live), earned, MOST_HEADROOM_FROM_PEAK * earned);
    size_t affordable = max_size(excess(pace->soft_limit, live) / 4 * 3, live / 16);
    pace->headroom = max_size(min_size(headroom, affordable), LEAST_NURSERY / 4);
}

/* What the program frees itself is taken to be young, as far as any is. */
void runtime_pace_note_external(struct runtime_pace *pace, ptrdiff_t declared, size_t swept)
{
    size_t freed = declared < 0 ? (size_t)-declared : 0;
    pace->kept.external = excess(pace->kept.external, swept + excess(freed, pace->young.external));
    pace->young.external =
        excess(pace->young.external, freed) + (declared > 0 ? (size_t)declared : 0);
    pace->live.external = min_size(pace->live.external, pace->kept.external);
}
