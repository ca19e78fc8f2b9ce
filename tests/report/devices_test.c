/* Real traces, against answers from an independent script. They are not part of the project. */
#include "tests/report/fixture.h"

#include <math.h>
#include <unistd.h>

#define NEED_TRACES()                     \
    if (access(SHARED_TRACES, R_OK) != 0) \
    SKIP("the reference traces are not beside this checkout")

static const struct {
    const char *trace, *answers;
    int rows;
} files[] = {
    {"pixel6a.perfetto-trace", "pixel6a", 293},
    {"pixel6a-compressed.perfetto-trace", "pixel6a", 293},
    {"systrace.html", "systrace", 18},
    {"lab-idle.txt", "lab-idle", 12},
    {"lab-boosted.txt", "lab-boosted", 12},
    {"lab-busy.txt", "lab-busy", 12},
};

static bool near(json_t *a, json_t *b, const char *key, double tolerance)
{
    json_t *left = json_object_get(a, key);
    json_t *right = json_object_get(b, key);
    return json_equal(left, right) ||
           (json_is_number(left) && json_is_number(right) &&
            fabs(json_number_value(left) - json_number_value(right)) <= tolerance);
}

static void check_row(json_t *spans, json_t *row)
{
    static const char *const times[] = {"wall_ns",     "running_ns",       "runnable_ns",
                                        "sleeping_ns", "unknown_state_ns", "unknown_clock_ns"};
    /* Spans of one name may nest and start together, so the length tells them apart. */
    json_t *span;
    for (size_t i = 0; (span = json_array_get(spans, i)); i++)
        if (near(span, row, "tid", 0) && near(span, row, "name", 0) &&
            near(span, row, "start_ns", 2000) && near(span, row, "wall_ns", 2000))
            break;
    ck_assert_msg(span, "no span for %s", json_dumps(row, 0));
    bool same = near(span, row, "mhz", 0.5);
    for (int i = 0; i < COUNT_OF(times); i++)
        same &= near(span, row, times[i], 2000);
    if (!same)
        ck_abort_msg("expected %s, got %s", json_dumps(row, 0), json_dumps(span, 0));
}

TEST_LOOP(every_expected_row_is_matched, COUNT_OF(files))
{
    NEED_TRACES();
    json_t *report = parse_output(
        run_command("rampgc report '%s/%s' --span '*' --json", SHARED_TRACES, files[_i].trace));
    json_t *rows = parse_output(run_command("echo [; paste -sd, '%s/expected/%s.jsonl'; echo ]",
                                            SHARED_TRACES, files[_i].answers));
    ck_assert_int_eq(json_array_size(rows), files[_i].rows);
    for (int i = 0; i < files[_i].rows; i++)
        check_row(at(report, "spans"), json_array_get(rows, i));
}

TEST_LOOP(each_lab_span_is_10_ms_of_work, 3)
{
    static const char *const arms[] = {"idle", "boosted", "busy"};
    NEED_TRACES();
    json_t *spans =
        at(parse_output(run_command("rampgc report '%s/lab-%s.txt' --max-mhz 2400 --json",
                                    SHARED_TRACES, arms[_i])),
           "spans");
    ck_assert_int_eq(json_array_size(spans), 12);
    for (size_t i = 0; i < 12; i++)
        ck_assert_double_eq_tol(number_at(json_array_get(spans, i), "work_ns"), 10 * MS, 0.05 * MS);
}

TEST(idle_against_busy_is_down_to_the_clock)
{
    NEED_TRACES();
    json_t *burst =
        at(parse_output(run_command("cd '%s' && rampgc compare lab-idle.txt lab-busy.txt "
                                    "--max-mhz 2400 --json",
                                    SHARED_TRACES)),
           "by_name/gc_burst");
    ck_assert_double_gt(number_at(burst, "delta_ns/wall"), 10 * MS);
    ck_assert_double_ge(number_at(burst, "delta_ns/clock"),
                        0.95 * number_at(burst, "delta_ns/wall"));
    assert_has(string_at(burst, "verdict"), "A is slower: same work at");
}

TEST(a_phone_trace_without_collections_suggests_names)
{
    NEED_TRACES();
    json_t *report = parse_output(
        run_command("rampgc report '%s/pixel6a.perfetto-trace' --json", SHARED_TRACES));
    ck_assert_int_eq(json_array_size(at(report, "spans")), 0);
    ck_assert(has_warning(report, "Likeliest for --span"));
    ck_assert(has_warning(report, "Likeliest for --thread"));
}

/* By Perfetto's trace_processor v47: the Choreographer#doFrame slices, the rows of
 * actual_frame_timeline_slice for SurfaceFlinger, and that table's late rows. */
TEST(frames_agree_with_perfetto)
{
    static const int counts[][3] = {{2348, 4, 1}, {513, 10, 0}, {1858, 18, 0},
                                    {2421, 1, 0}, {2969, 4, 0}, {7663, 3, 0}};
    NEED_TRACES();
    json_t *processes = at(parse_output(run_command(
                               "rampgc report '%s/pixel6a.perfetto-trace' --json", SHARED_TRACES)),
                           "processes");
    ck_assert_int_eq(json_array_size(processes), COUNT_OF(counts));
    for (int i = 0; i < COUNT_OF(counts); i++)
        ASSERT_NUMBERS(json_array_get(processes, i), {"pid", counts[i][0]},
                       {"frames", counts[i][1]}, {"late_frames", counts[i][2]}, {"collections", 0});
}
