#include "gc/collect/cycle.h"
#include "tests/gc/fixture.h"

#include <errno.h>

/* Fault C: the nursery's trigger is counted whichever kind it led to, and a kind only as itself. */
TEST(kinds_and_triggers_are_separate_axes)
{
    open_heap("roots=precise,carrier=caller,nursery=1m,allowance=20m");
    check_list(new_list(self, 1000000), 1000000);
    while (ramp_collect_slice(self, RAMP_UNLIMITED, RAMP_UNLIMITED))
        continue;
    struct ramp_stats stats = {.struct_size = sizeof stats};
    ramp_stats_read(heap, &stats);
    ck_assert_uint_eq(stats.by_kind[RAMP_MAJOR], 1);
    ck_assert_uint_eq(stats.by_escalation[RAMP_ESCALATION_OLD_GROWTH], 1);
    ck_assert_uint_eq(stats.by_trigger[RAMP_TRIGGER_NURSERY], stats.by_kind[RAMP_MINOR] + 1);
    ck_assert_uint_eq(stats.by_escalation[RAMP_ESCALATION_NONE], stats.by_kind[RAMP_MINOR]);
    ck_assert_uint_ge(stats.pauses.count, stats.by_kind[RAMP_MINOR] + 2);
    ck_assert_uint_eq(stats.allocated_bytes, stats.old_bytes + stats.freed_bytes);
    close_heap();
}

TEST(a_histogram_bucket_includes_its_bound)
{
    struct ramp_histogram histogram = {0};
    uint64_t samples[] = {0, 1000, 1001, 2000, UINT64_MAX / 2};
    for (int index = 0; index < COUNT_OF(samples); index++)
        histogram_add(&histogram, samples[index]);
    ck_assert(histogram.buckets[0] == 2 && histogram.buckets[1] == 2);
    ck_assert_uint_eq(histogram.buckets[RAMP_HISTOGRAM_BUCKETS - 1], 1);
}

TEST(an_older_struct_is_not_overrun_and_an_unknown_name_is_refused)
{
    open_heap("boost=off");
    ramp_collect(self, RAMP_MINOR);
    struct ramp_stats stats = {offsetof(struct ramp_stats, by_trigger), .by_trigger = {99}};
    ramp_stats_read(heap, &stats);
    ck_assert(stats.by_kind[RAMP_MINOR] == 1 && stats.by_trigger[0] == 99);
    const char *unknown[] = {"", "kind", "kind.", "kind.minors", "old_bytes.x", "old"};
    for (int index = 0; index < COUNT_OF(unknown); index++)
        ck_assert_int_eq(ramp_stats_get(heap, unknown[index], &stats.peers), -ENOENT);
    close_heap();
}

TEST(openmetrics_text_has_the_counts_and_tells_its_length)
{
    open_heap("boost=off");
    ramp_collect(self, RAMP_MINOR);
    ramp_collect(self, RAMP_STW_FULL);
    char text[16384];
    size_t length = ramp_stats_openmetrics(heap, text, sizeof text);
    ck_assert_uint_eq(length, strlen(text));
    ck_assert_uint_eq(ramp_stats_openmetrics(heap, NULL, 0), length);
    const char *lines[] = {
        "# TYPE rampgc_cycles counter\nrampgc_cycles_total{kind=\"minor\"} 1\n",
        "\nrampgc_triggers_total{trigger=\"explicit\"} 2\n",
        "\nrampgc_pause_seconds_bucket{le=\"+Inf\"} 2\nrampgc_pause_seconds_count 2\n",
        "\nrampgc_assist_seconds_bucket{le=\"0.000001000\"} 0\n",
        "\nrampgc_boost{rampgc_boost=\"off\"} 1\n",
    };
    for (int index = 0; index < COUNT_OF(lines); index++)
        ck_assert_msg(strstr(text, lines[index]), "no %s", lines[index]);
    ck_assert_str_eq(text + length - 6, "# EOF\n");
    close_heap();
}

static void read_or_allocate(struct ramp_mutator *mutator, int index)
{
    for (int round = 0; round < 200; round++) {
        struct ramp_stats stats = {.struct_size = sizeof stats};
        ramp_stats_read(heap, &stats);
        REQUIRE(stats.by_kind[RAMP_MINOR] == stats.by_trigger[RAMP_TRIGGER_NURSERY]);
        make_garbage(mutator, index * 20000);
        ramp_safepoint(mutator);
    }
}

TEST(a_reading_is_consistent_while_cycles_run)
{
    open_heap("nursery=64k");
    run_threads(3, read_or_allocate);
    ck_assert_uint_gt(stat_of("kind.minor"), 50);
    close_heap();
}
