#include "tests/report/fixture.h"
#include "tools/rampgc/common/stats.h"
#include "tools/rampgc/report/analysis.h"
#include "tools/rampgc/trace/builder.h"

static const struct actor bridge = {"rampgc-bridge", 11, 10, 0};

/* 4 ms at 600 MHz on CPU 0, 1 ms preempted, 2 ms asleep, 3 ms at 2400 MHz on CPU 1, and 5 ms on
 * CPU 2, whose first frequency comes afterwards. */
static void write_wandering_span(void)
{
    struct actor thread = bridge;
    trace_open("t");
    set_mhz(0, 600);
    set_mhz(1, 2400);
    switch_in(&thread);
    begin(&thread, "gc.major");
    pass(4);
    switch_out(&thread, "R+");
    pass(1);
    switch_in(&thread);
    switch_out(&thread, "S");
    pass(2);
    thread.cpu = 1;
    wake(&thread);
    switch_in(&thread);
    pass(3);
    switch_out(&thread, "R");
    thread.cpu = 2;
    switch_in(&thread);
    pass(5);
    end(&thread);
    set_mhz(2, 2400);
    trace_close();
}

TEST(each_part_follows_its_definition)
{
    write_wandering_span();
    json_t *report = parse_output(
        run_command("rampgc report t --json --max-mhz 1200,2400,2400 --capacity 256,1024,1024"));
    json_t *span = at(report, "spans/0");
    ck_assert_double_eq(number_at(span, "wall_ns"), 15 * MS);
    ck_assert_double_eq(number_at(span, "running_ns"), 12 * MS);
    ck_assert_double_eq(number_at(span, "runnable_ns"), 1 * MS);
    ck_assert_double_eq(number_at(span, "sleeping_ns"), 2 * MS);
    ck_assert_double_eq(number_at(span, "unknown_clock_ns"), 5 * MS);
    ck_assert_double_eq(number_at(span, "clock_ns"), 2 * MS);
    ck_assert_double_eq(number_at(span, "core_ns"), 1.5 * MS);
    ck_assert_double_eq(number_at(span, "work_ns"), 3.5 * MS);
    ck_assert_double_eq_tol(number_at(span, "mhz"), (4 * 600 + 3 * 2400) / 7.0, 0.001);
    ck_assert(has_warning(report, "clock unknown for 5.00 ms"));
    ck_assert(!has_warning(report, "lower bound"));
    ck_assert(!has_warning(report, "unlike"));
}

TEST(one_maximum_is_for_the_largest_cpus_only)
{
    write_wandering_span();
    json_t *report =
        parse_output(run_command("rampgc report t --json --max-mhz 4800 --capacity 256,1024,1024"));
    ck_assert_double_eq(number_at(report, "spans/0/clock_ns"), 1.5 * MS);
    ck_assert_double_eq(number_at(report, "spans/0/core_ns"), 3 * MS);
    assert_has(string_at(report, "verdict"), "clock is a lower bound");
}

TEST(unlike_cpus_without_capacities_get_a_warning)
{
    write_wandering_span();
    json_t *report = parse_output(run_command("rampgc report t --json"));
    ck_assert_double_eq(number_at(report, "spans/0/core_ns"), 0);
    ck_assert(has_warning(report, "pass --capacity"));
    ck_assert(has_warning(report, "pass --max-mhz"));
}

TEST(a_clock_above_the_maximum_counts_as_full)
{
    write_wandering_span();
    json_t *report = parse_output(run_command("rampgc report t --json --max-mhz 600"));
    ck_assert_double_eq(number_at(report, "spans/0/work_ns"), 7 * MS);
    ck_assert_double_eq(number_at(report, "spans/0/clock_ns"), 0);
    ck_assert(has_warning(report, "CPU 1 reached 2400 MHz"));
}

TEST(the_option_beats_the_trace_which_beats_the_highest_seen)
{
    struct timeline_cpu cpus[] = {{.max_khz = 1800, .highest_seen_khz = 900, .capacity = 300},
                                  {.highest_seen_khz = 1000, .capacity = 600},
                                  {.max_khz = 2000, .capacity = 1200}};
    const struct timeline *timeline = &(struct timeline){.cpus = cpus, .cpu_count = 3};
    struct reference_options options = {.max_khz = &(uint32_t){2400}, .max_count = 1};
    struct reference reference = reference_make(&options, &timeline, 1);
    ck_assert_uint_eq(reference.cpus[0].max_khz, 1800);
    ck_assert_uint_eq(reference.cpus[1].max_khz, 1000);
    ck_assert_uint_eq(reference.cpus[2].max_khz, 2400);
    ck_assert_int_eq(reference.sources[1], MAX_HIGHEST_SEEN);
    ck_assert_double_eq(reference.cpus[0].relative_capacity, 0.25);
    reference_free(&reference);
}

enum {
    CPUS = 4,
    THREADS = 6
};

/* Mostly a plausible schedule, with lost events, unknown clocks and orphan ends among it. */
static struct timeline *random_timeline(struct rng *rng)
{
    struct builder *builder = builder_new();
    int32_t current[CPUS] = {0};
    int64_t now = 0;
    static const char *const names[] = {"gc.major", "gc.hotspot", "gc.wait", "gc.mark_thread",
                                        "frame",    "phase",      "phase"};
    for (int32_t tid = 1; tid <= THREADS; tid++)
        builder_thread_process(builder, tid, 1);
    builder_thread_name(builder, THREADS, text_of("ZWorker#0"));
    for (uint32_t cpu = 0; cpu < CPUS; cpu++)
        builder_cpu_limits(builder, cpu, rng_below(rng, 3000000), 1 + rng_below(rng, 1024));
    for (int i = 0; i < 1500; i++) {
        now += rng_below(rng, (size_t)1 << rng_below(rng, 30));
        uint32_t cpu = rng_below(rng, CPUS);
        int32_t tid = 1 + rng_below(rng, THREADS);
        size_t choice = rng_below(rng, 100);
        if (choice < 40) {
            for (int other = 0; other < CPUS; other++)
                tid = current[other] == tid ? 0 : tid;
            builder_switch(builder, now, cpu, current[cpu],
                           choice % 2 ? THREAD_RUNNABLE : THREAD_SLEEPING, tid);
            current[cpu] = tid;
        } else if (choice < 50) {
            builder_wakeup(builder, now, tid);
        } else if (choice < 51) {
            builder_frequency_limit(builder, now, cpu, rng_below(rng, 3000000));
        } else if (choice < 70) {
            builder_frequency(builder, now, cpu, choice < 53 ? 0 : rng_below(rng, 3000000),
                              CLOCK_SOURCE_EVENTS);
        } else if (choice < 72) {
            builder_gap(builder, now, cpu);
        } else if (choice < 85) {
            builder_begin(builder, now, tid, text_of(names[rng_below(rng, COUNT_OF(names))]));
        } else {
            builder_end(builder, now, tid);
        }
    }
    return builder_finish(builder, &(struct trace_error){0});
}

TEST_LOOP(the_parts_add_up_to_the_wall_time, 10)
{
    struct rng rng = {_i};
    struct attribution all = {0};
    for (int round = 0; round < 20; round++) {
        const struct timeline *timeline = random_timeline(&rng);
        struct reference reference = reference_make(NULL, &timeline, 1);
        struct selection selection = {.thread_glob = round % 2 ? "*" : NULL};
        struct analysis analysis = analyze(timeline, &reference, &selection, GROUP_BY_PLACE);
        int64_t closed_ns = 0;
        bool exact = true;
        for (const struct span *span = analysis.spans; span < analysis.spans + analysis.span_count;
             span++) {
            struct attribution time = attribute(timeline, &reference, span);
            int64_t left_ns = span->end_ns - span->start_ns;
            closed_ns += span->closed ? left_ns : 0;
            for (int part = 0; part < PART_COUNT; part++) {
                exact &= time.ns[part] >= 0;
                left_ns -= time.ns[part];
            }
            exact &= left_ns == 0;
            attribution_add(&all, &time);
        }
        ck_assert(exact);
        for (size_t i = 0; i < analysis.kind_count; i++)
            closed_ns -= (int64_t)analysis.kinds[i].total_ns;
        ck_assert_int_eq(closed_ns, 0);
        analysis_free(&analysis);
        reference_free(&reference);
        timeline_free((struct timeline *)timeline);
    }
    for (int part = 0; part < PART_COUNT; part++)
        ck_assert_msg(all.ns[part] > 0, "no span had any %s", part_name(part));
}

static void check_shortcuts(const struct analysis *analysis, size_t index)
{
    const struct span *span = &analysis->spans[index];
    struct attribution walked = attribute(analysis->timeline, analysis->reference, span);
    struct attribution own = own_time(analysis, span);
    struct attribution shared = shared_time(analysis, index);
    bool right = memcmp(own.ns, walked.ns, sizeof own.ns) == 0 &&
                 own.capped_ns == walked.capped_ns && own.capped_ns <= own.ns[PART_CLOCK] &&
                 attribution_wall(&shared) == span->end_ns - span->start_ns;
    for (int part = 0; part < PART_COUNT; part++)
        right &= shared.ns[part] >= (part == PART_SLEEPING ? 0 : own.ns[part]);

    size_t frames = 0;
    for (size_t i = 0; i < analysis->impact.frame_count; i++) {
        const struct frame *frame = &analysis->impact.frames[i];
        frames += frame->start_ns < frame->end_ns && frame->start_ns < span->end_ns &&
                  frame->end_ns > span->start_ns;
    }
    right &= frames == stretches_overlapping(&analysis->impact.processes->frame_times,
                                             span->start_ns, span->end_ns);
    if (!right)
        ck_abort_msg("span %zu", index);
}

TEST_LOOP(running_totals_give_what_a_walk_gives, 10)
{
    struct rng rng = {100 + _i};
    size_t reliefs = 0;
    int64_t blocked_frames = 0;
    for (int round = 0; round < 20; round++) {
        const struct timeline *timeline = random_timeline(&rng);
        struct reference reference = reference_make(NULL, &timeline, 1);
        struct analysis analysis =
            analyze(timeline, &reference, &(struct selection){0}, GROUP_BY_PROCESS);
        for (size_t i = 0; i < analysis.span_count; i++)
            check_shortcuts(&analysis, i);
        reliefs += analysis.impact.relief_count;
        blocked_frames += impact_total(&analysis.impact).late_frames_blocked;
        analysis_free(&analysis);
        reference_free(&reference);
        timeline_free((struct timeline *)timeline);
    }
    ck_assert_uint_gt(reliefs, 0);
    ck_assert_int_gt(blocked_frames, 0);
}
