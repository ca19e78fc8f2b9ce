/* What the slow clock costs a 60 Hz loop. */
#include "tests/lab/checks/findings.h"

#include <math.h>
#include <string.h>

LAB_TEST(only_the_idle_arm_drops_frames)
{
    double work_ms = sum_of(measured_spans("frames", "boosted", "gc.major"), "work_ns") / 1e6;
    EXPECT_WITHIN(work_ms / ROUNDS, 9, 11, "frames: a round's work, ms");
    EXPECT_WITHIN(number(finding("frames", "idle.json"), "late_frames"), 1, INFINITY,
                  "frames: late frames, idle");
    EXPECT_WITHIN(number(finding("frames", "boosted.json"), "late_frames"), 0, 0,
                  "frames: late frames, boosted");
}

/* Of the frames after the warm-up, the late ones that a collector at full clock would have saved.
 */
static void count_late_frames(const char *arm, const char *file, double *late, double *savable)
{
    json_t *first = json_array_get(measured_spans("frames", arm, "gc.major"), ROUNDS - 1);
    json_t *frames = field(json_array_get(field(finding("frames", file), "processes"), 0), "late");
    *late = *savable = 0;
    for (size_t i = 0; i < json_array_size(frames); i++) {
        json_t *frame = json_array_get(frames, i);
        if (number(frame, "start_ns") + number(frame, "wall_ns") < number(first, "start_ns"))
            continue;
        ++*late;
        *savable += strcmp(text(frame, "gc"), "cause") == 0 &&
                    number(frame, "clock_ns") == number(frame, "lateness_ns");
    }
}

LAB_TEST(the_report_finds_the_late_frames_and_foretells_the_boost)
{
    double own_count = number(finding("frames", "idle.json"), "late_frames");
    double late, savable;
    count_late_frames("idle", "idle.unaided.json", &late, &savable);
    EXPECT_WITHIN(late / own_count, 1, 1, "frames: the report's late frames / the program's");
    EXPECT_WITHIN(savable / own_count, 1, 1, "frames: those that it says a full clock would save");
    count_late_frames("boosted", "boosted.unaided.json", &late, &savable);
    EXPECT_WITHIN(late, 0, 0, "frames: the report's late frames, boosted");
}

/* The software counter counts nanoseconds, whatever the frequency. */
LAB_TEST(a_counter_can_stand_in_for_cpu_frequency)
{
    EXPECT_WITHIN(sum_of(measured_spans("frames", "counter", "gc.major"), "mhz") / ROUNDS, 990,
                  1010, "frames: MHz by the software counter");
}
