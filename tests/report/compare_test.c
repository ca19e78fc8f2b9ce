#include "tests/report/fixture.h"

#define PIXEL5_SPAN "by_name/Explicit concurrent copying GC"

static const struct {
    int dedicated_cpu, render_cpu;
    const char *options;
} pixel5[] = {{7, 7, "--max-mhz 2400"}, {6, 7, "--max-mhz 2400"}, {7, 7, ""}, {6, 7, ""}};

TEST_LOOP(the_pixel_5_did_the_same_work_at_a_lower_clock, COUNT_OF(pixel5))
{
    write_pixel5_traces(pixel5[_i].dedicated_cpu, pixel5[_i].render_cpu);
    struct command_result result =
        run_command("rampgc compare dedicated.txt render.txt %s", pixel5[_i].options);
    ck_assert_int_eq(result.status, 0);
    assert_has(result.out, "takes 24.0 ms in A and 11.0 ms in B. A is slower: ");
    assert_has(result.out, "same work at 0.43 of the clock (955 against 2223 MHz); the thread is "
                           "idle 99.6% of the time; try raising its uclamp_min");
    ck_assert_int_eq(strstr(result.out, "lower bound") != NULL, !*pixel5[_i].options);
}

TEST(both_traces_share_one_reference_clock)
{
    write_pixel5_traces(7, 7);
    json_t *span = at(parse_output(run_command("rampgc compare dedicated.txt render.txt --json")),
                      PIXEL5_SPAN);
    double work_a = (27 * 866 + 25 * 941 + 20 * 1094) / 2400.0 / 3 * MS;
    double work_b = (12 * 2090 + 11 * 2208 + 10 * 2400) / 2400.0 / 3 * MS;
    ck_assert_double_eq(number_at(span, "delta_ns/wall"), 13 * MS);
    ck_assert_double_eq_tol(number_at(span, "delta_ns/work"), work_a - work_b, 2);
    ck_assert_double_eq_tol(number_at(span, "delta_ns/clock"), 13 * MS - (work_a - work_b), 2);
    /* Welch: a standard error of 2.160 ms, and t = 3.80 at 2.306 degrees of freedom. */
    ck_assert_double_eq_tol(number_at(span, "ci_ns/wall/0"), 4.79 * MS, 0.02 * MS);
    ck_assert_double_eq_tol(number_at(span, "ci_ns/wall/1"), 21.21 * MS, 0.02 * MS);
    ck_assert_double_eq_tol(number_at(span, "a/duty"), 0.004, 1e-6);
    ck_assert_double_eq_tol(number_at(span, "b/duty"), 0.95, 1e-6);
}

TEST(swapping_the_traces_swaps_the_sign_and_the_culprit)
{
    write_pixel5_traces(7, 7);
    json_t *span = at(parse_output(run_command("rampgc compare render.txt dedicated.txt --json")),
                      PIXEL5_SPAN);
    ck_assert_double_eq(number_at(span, "delta_ns/wall"), -13 * MS);
    assert_has(string_at(span, "verdict"), "B is slower: same work at 0.43 of the clock");
}

struct round {
    double running_ms, mhz;
    int cpu;
    const char *off_cpu; /* the state in which it spends 8 ms more, or NULL */
    int count;
};

static void write_rounds(const char *name, struct round round)
{
    const struct actor thread = {"collector", 11, 10, round.cpu};
    trace_open(name);
    for (int i = 0; i < round.count; i++) {
        if (round.mhz > 0)
            set_mhz(thread.cpu, round.mhz);
        wake(&thread);
        switch_in(&thread);
        begin(&thread, "gc.major");
        span_for(&thread, "mark", round.running_ms + (i - 1) * 0.1);
        if (round.off_cpu) {
            switch_out(&thread, round.off_cpu);
            pass(8);
            switch_in(&thread);
        }
        end(&thread);
        switch_out(&thread, "S");
        pass(100);
    }
    trace_close();
}

/* Each against three rounds of 10 ms at 2000 MHz on the big core. */
static const struct {
    struct round round;
    const char *delta;
    const char *verdict;
} causes[] = {
    {{20, 2000, 1, NULL, 3}, "work", "2.00 times the work at 1.00 of the clock"},
    {{20, 1000, 1, NULL, 3}, "clock", "same work at 0.50 of the clock"},
    {{20, 2000, 0, NULL, 3}, "core", "same work on a smaller core, which costs 10.0 ms"},
    {{25, 1600, 0, NULL, 3}, NULL, "smaller core, which costs 10.0 ms; a lower clock adds 5.00 ms"},
    {{10, 2000, 1, "R", 3}, "runnable", "same work, but 8.00 ms more waiting for a CPU; try"},
    {{10, 2000, 1, "D", 3}, "sleeping", "same work, but 8.00 ms more asleep"},
    {{20, 0, 1, NULL, 3}, NULL, "10.0 ms more, and with the clock unknown that may be work or"},
    {{10, 0, 1, "R", 3}, "runnable", "A is slower: 8.00 ms more waiting for a CPU"},
    {{10.8, 2000, 1, NULL, 3}, "work", "1.08 times the work"},
    {{10.1, 2000, 1, NULL, 1}, "work", "about the same"},
    {{10.05, 2000, 1, NULL, 3}, "work", "no clear difference"},
    {{20, 2000, 1, NULL, 1}, "work", "too few spans to rule out chance"},
};

TEST_LOOP(the_verdict_names_the_cause, COUNT_OF(causes))
{
    static const char *const parts[] = {"work", "clock", "core", "runnable", "sleeping", "unknown"};
    write_rounds("a", causes[_i].round);
    write_rounds("b", (struct round){10, 2000, 1, NULL, 3});
    json_t *by_name = at(
        parse_output(run_command("rampgc compare a b --json --max-mhz 2000,2000 --capacity 1,2")),
        "by_name");
    assert_has(string_at(by_name, "gc.major/verdict"), causes[_i].verdict);
    assert_has(string_at(by_name, "mark/verdict"), "mark takes");
    json_t *deltas = at(by_name, "gc.major/delta_ns");
    double sum = 0;
    for (int i = 0; i < COUNT_OF(parts); i++)
        sum += number_at(deltas, parts[i]);
    ck_assert_double_eq_tol(sum, number_at(deltas, "wall"), 4);
    if (causes[_i].delta)
        ck_assert_double_eq_tol(number_at(deltas, causes[_i].delta), sum, 4);
}

TEST(names_in_only_one_trace_are_listed)
{
    write_pixel5_traces(7, 7);
    json_t *comparison =
        parse_output(run_command("rampgc compare dedicated.txt render.txt --span '*' --json"));
    ck_assert_int_eq(json_object_size(at(comparison, "by_name")), 1);
    ck_assert(has_warning(comparison, "only in B, so not compared: 'DrawFrame'"));
    struct command_result result =
        run_command("rampgc compare dedicated.txt render.txt --span DrawFrame");
    ck_assert_int_eq(result.status, 2);
    assert_has(result.err, "A: no span matches 'DrawFrame'");
}

TEST(the_phase_of_an_unpaired_span_stands_alone)
{
    const struct actor thread = {"collector", 11, 10, 0};
    trace_open("a");
    span_for(&thread, "gc.major", 9);
    begin(&thread, "gc.full");
    span_for(&thread, "mark", 2);
    end(&thread);
    trace_close();
    write_rounds("b", (struct round){10, 2000, 1, NULL, 3});
    assert_has(run_command("rampgc compare a b").out, "\nmark  ");
    assert_has(run_command("rampgc compare b b").out, "\n  mark  ");
    assert_has(run_command("rampgc compare a b").out, "lack the scheduling data to say why");
}

TEST(the_csv_has_a_row_for_each_name)
{
    write_pixel5_traces(7, 7);
    ck_assert_str_eq(
        run_command("rampgc compare dedicated.txt render.txt --csv | cut -d, -f1-3,7,10").out,
        "name,a_count,a_mean_ns,b_mean_ns,wall_delta_ns\n"
        "\"Explicit concurrent copying GC\",3,24000000,11000000,13000000\n");
}

TEST_LOOP(longer_but_fewer_collections_are_said_to_take_less_in_all, 2)
{
    write_rounds("a.txt", (struct round){20, 2000, 1, NULL, 3});
    write_rounds("b.txt", (struct round){10, 2000, 1, NULL, _i ? 9 : 3});
    const char *out = run_command("rampgc compare a.txt b.txt").out;
    assert_has(out, "A is slower");
    ck_assert_int_eq(strstr(out, "in all it takes less") != NULL, _i);
    if (_i)
        assert_has(out, "3 of them against 9, so in all it takes less: 60.0 ms against 92.7 ms");
}
