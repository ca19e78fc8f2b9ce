/* Opens the pages in headless Chromium, where probe.js measures what was drawn. */
#include "tests/report/fixture.h"

#include <math.h>

#define NAME "gc.<img src=x> a span whose name is far too long for any chart's margin"

/* Every part, two CPUs, a phase, and a kind a thousand times shorter. */
static void write_trace(const char *path, double mhz)
{
    struct actor thread = {"collector", 11, 10, 0};
    trace_open(path);
    for (int i = 0; i < 10; i++) {
        thread.cpu = i % 2;
        if (i > 1)
            set_mhz(thread.cpu, mhz + 40 * i);
        begin(&thread, NAME);
        pass(3);
        switch_in(&thread);
        span_for(&thread, "mark", 30000 / mhz + i);
        switch_out(&thread, "R");
        pass(6);
        switch_in(&thread);
        switch_out(&thread, "S");
        pass(6);
        switch_in(&thread);
        end(&thread);
        span_for(&thread, "gc.minor", 0.03);
        switch_out(&thread, "S");
        pass(500);
    }
    trace_close();
}

static const struct actor shop = {"shop", 100, 100, 0};
static const struct actor collector = {"HeapTaskDaemon", 101, 100, 1};

static void draw_frame(double ms)
{
    burst(&shop, "Choreographer#doFrame", ms, 0);
    pass(2);
}

/* Four collections, from the least harm to the most. The last lasts 60 ms at a quarter of its CPU's
 * clock, under a limit of half, and waits for a CPU from 50 to 54. A frame from 2 to 22 is late by
 * itself, and one from 24 to 64 waits for the collection from 30. */
static void write_app(const char *path)
{
    const struct actor other = {"<b>launcher", 200, 200, 2};
    const struct actor elsewhere = {"HeapTaskDaemon", 301, 300, 2};
    trace_open(path);
    set_mhz(0, 2000);
    set_mhz(1, 500);
    burst(&other, "Choreographer#doFrame", 20, 2000);
    burst(&elsewhere, "Explicit concurrent copying GC", 0.02, 0);
    burst(&collector, "Alloc concurrent copying GC", 70, 0);
    draw_frame(5);
    burst(&collector, "Explicit concurrent copying GC", 90, 0);
    draw_frame(30);
    switch_in(&collector);
    begin(&collector, "Background young concurrent copying GC");
    draw_frame(20);
    end(&collector);
    switch_out(&collector, "S");
    pass(100);

    switch_in(&collector);
    begin(&collector, "Background concurrent copying GC");
    span_for(&collector, "TinyPhase", 0.1);
    begin(&collector, "MarkingPhase");
    pass(1.9);
    draw_frame(20);
    switch_in(&shop);
    begin(&shop, "Choreographer#doFrame");
    pass(6);
    begin(&shop, "GC: Wait For Completion Alloc");
    switch_out(&shop, "S");
    end(&collector);
    pass(20);
    switch_out(&collector, "R");
    pass(4);
    switch_in(&collector);
    pass(6);
    end(&collector);
    switch_out(&collector, "S");
    switch_in(&shop);
    end(&shop);
    pass(4);
    end(&shop);
    switch_out(&shop, "S");
    pass(2);
    draw_frame(5);
    draw_frame(5);
    trace_close();
    ck_assert_int_eq(run_command("sed -i '3{p;s/cpu_frequency:.*/cpu_frequency_limits: min=300000 "
                                 "max=1000000 cpu_id=1/}' %s",
                                 path)
                         .status,
                     0);
}

/* Phones, and each side of where the layout changes. */
static const int widths[] = {360, 390, 800, 1060, 1280};

/* What probe.js finds in the command's page at each of the widths, all of them faultless. A window
 * cannot be as narrow as a phone, so the page is in frames. */
static json_t *probe(const char *command, bool dark)
{
    ck_assert_int_eq(run_command("rampgc %s --html page.html", command).status, 0);
    FILE *frames = fopen(scratch_path("frames.html"), "we");
    ck_assert_ptr_nonnull(frames);
    fputs("<script>onload = () => document.body.textContent = "
          "`[${Array.from(window, frame => frame.document.body.textContent.trim())}]`</script>",
          frames);
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        fprintf(frames, "<iframe src=probed.html width=%d height=900 scrolling=no></iframe>",
                widths[i]);
    ck_assert_int_eq(fclose(frames), 0);
    json_t *views = parse_output(run_command(
        "{ grep -v Content-Security-Policy page.html; echo '<script>'; "
        "cat '%s/tests/report/probe.js'; echo '</script>'; } >probed.html && "
        "HOME=$PWD chromium --headless --no-sandbox --disable-gpu --disable-dev-shm-usage "
        "--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' "
        "--user-data-dir=profile --allow-file-access-from-files "
        "--blink-settings=preferredColorScheme=%d --dump-dom \"file://$PWD/frames.html\" | "
        "sed -n 's/.*<body>\\(\\[.*\\]\\).*/\\1/p' | sed 's/&lt;/</g; s/&gt;/>/g'",
        TEST_SOURCE_DIR, !dark));
    ck_assert_uint_eq(json_array_size(views), COUNT_OF(widths));
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        json_t *view = json_array_get(views, i);
        ck_assert_double_eq(number_at(view, "width"), widths[i]);
        ck_assert_int_eq(json_is_true(at(view, "dark")), dark);
        ck_assert_msg(!json_array_size(at(view, "faults")), "at %d px: %.3000s", widths[i],
                      json_dumps(at(view, "faults"), 0));
    }
    return views;
}

static const struct {
    const char *command;
    bool dark;
    int panels;
} pages[] = {
    {"report a --max-mhz 2400,2400 --capacity 1,2", false, 10},
    {"report a --max-mhz 2400,2400 --capacity 1,2", true, 10},
    {"compare a b --max-mhz 2400,2400 --capacity 1,2", true, 40},
};

TEST_LOOP(a_page_is_readable_in_chromium, COUNT_OF(pages))
{
    if (run_command("command -v chromium").status != 0)
        SKIP("chromium is not installed");
    write_trace("a", 600);
    write_trace("b", 2000);
    json_t *page = at(probe(pages[_i].command, pages[_i].dark), "0");
    ck_assert_double_eq(number_at(page, "panels"), pages[_i].panels);
    assert_has(string_at(page, "verdict"), NAME);
    assert_has(string_at(page, "charts"), "Mean wall time, part by part");
    assert_has(string_at(page, "charts"), "Each CPU's clock through the trace");
    assert_has(string_at(page, "charts"), "Wall time against clock");
    assert_has(string_at(page, "charts"), "Distribution of wall times");
}

/* Against the chart's own axis, in milliseconds, to within a hundredth of its length. */
static void assert_drawn(json_t *chart, const char *row, const char *ink, double from, double to)
{
    json_t *ends = at(at(at(chart, "rows"), row), ink);
    ck_assert_msg(fabs(number_at(ends, "0") - from) < 0.9 && fabs(number_at(ends, "1") - to) < 0.9,
                  "%s, %s: %s", row, ink, json_dumps(ends, 0));
}

static void assert_worst_collection(json_t *scene)
{
    ck_assert_double_gt(number_at(scene, "share"), 0.55);
    ck_assert_str_eq(
        string_at(scene, "caption"),
        "It blocked 1 late frame for 30.0 ms. It overlaps 1 other late frame, with no "
        "wait for it in the trace. Its time: 70% lost to a low clock (67% of that to a "
        "frequency limit), 23% work, 7% waiting for a CPU.");
    assert_drawn(scene, "frames", "late, only overlapping GC", 2, 22);
    assert_drawn(scene, "frames", "late because blocked", 24, 64);
    assert_drawn(scene, "frames", "deadlines", 18.7, 40.7);
    assert_drawn(scene, "collection", "concurrent", 0, 60);
    assert_drawn(scene, "shop (100)", "blocked by GC", 30, 60);
    assert_drawn(scene, "HeapTaskDaemon (101)", "running for it", 0, 60);
    assert_drawn(scene, "HeapTaskDaemon (101)", "waiting for a CPU", 50, 54);
    assert_drawn(scene, "CPU 1", "lost to a frequency limit", 0, 60);
    ck_assert_str_eq(string_at(scene, "rows/CPU 1/note"), "500 of 2000 MHz; limit 1000");
}

TEST_LOOP(the_answer_comes_first_and_then_the_worst_collection_to_scale, 2)
{
    if (run_command("command -v chromium").status != 0)
        SKIP("chromium is not installed");
    write_app("t");
    json_t *views = probe("report t --max-mhz 2000,2000,2000 --capacity 1,1,1", _i);
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        json_t *page = json_array_get(views, i);
        ck_assert_str_eq(string_at(page, "headings"),
                         "shop (100): GC made 1 of 7 frames late; "
                         "process 300: the trace shows no thread blocked by GC; "
                         "1Background concurrent copying GC; "
                         "2Background young concurrent copying GC; "
                         "3Explicit concurrent copying GC; 4Explicit concurrent copying GC; "
                         "The whole trace; Where the time went in shop (100); "
                         "Where the time went in process 300; Threads");
        assert_worst_collection(at(page, "scenes/0"));
        json_t *bars = at(page, "bars/0");
        assert_drawn(bars, "Explicit concurrent copying GC", "lost to a low clock", 22.5, 90);
        assert_drawn(bars, "MarkingPhase", "lost to a low clock", 7.5, 29.9);
        ck_assert_ptr_null(json_object_get(at(bars, "rows"), "TinyPhase"));
    }
}

TEST(few_samples_get_no_p99_and_no_plot_of_their_spread)
{
    write_app("t");
    const char *page = run_command("rampgc report t --html -; rampgc compare t t --html -").out;
    assert_has(page, ">p50<");
    assert_has(page, ">A: count<");
    assert_lacks(page, "p99");
    assert_lacks(page, "Wall time against clock");
    assert_lacks(page, "Distribution");
}

TEST(a_pause_is_not_drawn_asleep_while_its_workers_run)
{
    const struct actor leader = {"VM Thread", 11, 10, 0};
    const struct actor worker = {"GC Thread#0", 12, 10, 1};
    trace_open("t");
    set_mhz(1, 1000);
    for (int i = 0; i < 5; i++) {
        switch_in(&leader);
        begin(&leader, "gc.hotspot");
        switch_out(&leader, "S");
        switch_in(&worker);
        pass(10);
        switch_out(&worker, "S");
        switch_in(&leader);
        end(&leader);
        switch_out(&leader, "S");
        pass(50);
    }
    trace_close();
    const char *page = run_command("rampgc report t --max-mhz 2000,2000 --html -").out;
    assert_has(page, "Its time: 50% work, 50% lost to a low clock.");
    assert_has(page, "GC Thread#0 (12) <small>worker; ran 10.0 ms");
    const char *panels = strstr(page, "class=\"panels\"");
    ck_assert_ptr_nonnull(panels);
    assert_has(panels, ">1000 MHz<");
    /* The clock's line lies at half of a panel's height, from end to end. */
    assert_has(panels, "class=\"trace\" d=\"M0 58H0V58H226\"");
}

TEST(a_crowded_collection_keeps_to_its_lanes_and_marks)
{
    const struct actor leader = {"rampgc-bridge", 11, 10, 0};
    trace_open("t");
    switch_in(&leader);
    begin(&leader, "gc.major");
    for (int i = 0; i < 6000; i++) {
        struct actor thread = {"mutator", 1000 + i % 300, 10, 1 + i % 7};
        set_mhz(thread.cpu, 500 + i * 37 % 1500);
        switch_in(&thread);
        begin(&thread, "Choreographer#doFrame");
        span_for(&thread, "gc.assist", 0.1 + i % 5 * 0.1);
        end(&thread);
        switch_out(&thread, "S");
    }
    end(&leader);
    trace_close();
    const char *page = run_command("rampgc report t --html -").out;
    assert_has(page, "0 of 6000 in view late");
    assert_has(page, "rampgc-bridge (11) <small>leads");
    assert_has(page, "Not drawn: 291 more threads");
    assert_has(page, "Not drawn: 3 more CPUs");
    ck_assert_uint_lt(strlen(page), 300000);
}

TEST(a_frame_that_is_lost_in_a_long_cycle_gets_a_close_up)
{
    trace_open("t");
    begin(&collector, "Background concurrent copying GC");
    for (int i = 0; i < 120; i++)
        draw_frame(14.7);
    begin(&shop, "Choreographer#doFrame");
    span_for(&shop, "GC: Wait For Completion Alloc", 40);
    end(&collector);
    end(&shop);
    draw_frame(5);
    trace_close();
    const char *page = run_command("rampgc report t --html -").out;
    assert_has(page, "1 of 122 in view late");
    const char *close_up = strstr(page, "Closer: ");
    ck_assert_ptr_nonnull(close_up);
    assert_has(close_up, "1 of 5 in view late");
    assert_has(close_up, ">23.3 ms late<");
}

TEST(a_trace_with_no_collection_says_so)
{
    trace_open("frames");
    draw_frame(5);
    draw_frame(25);
    trace_close();
    const char *page = run_command("rampgc report frames --html -").out;
    assert_has(page, "<h2>The trace shows frames, but no collection");
    assert_has(page, "1 of 2 frames late");
    assert_has(page, "late, with no collection");

    trace_open("nothing");
    burst(&shop, "work", 5, 0);
    trace_close();
    page = run_command("rampgc report nothing --html -").out;
    assert_has(page, "<h2>The trace shows no collection and no frame");
    assert_lacks(page, "class=\"chart");
}

TEST(a_page_stays_small_however_many_spans_there_are)
{
    const struct actor thread = {"app", 10, 10, 0};
    trace_open("t");
    for (int i = 0; i < 5000; i++)
        burst(&thread, "gc.minor", 1 + i % 7, 500 + i % 1000);
    trace_close();
    const char *page = run_command("rampgc report t --html -").out;
    assert_has(page, "the 200 longest of 5000");
    assert_has(page, "thinned");
    ck_assert_uint_lt(strlen(page), 500000);
}

TEST(a_page_without_a_clock_or_a_length_draws_nothing_false)
{
    const struct actor thread = {"app", 10, 10, 0};
    trace_open("t");
    burst(&thread, "gc.minor", 0, 0);
    burst(&thread, "gc.major", 2, 0);
    trace_close();
    const char *page = run_command("rampgc report t --html -; rampgc compare t t --html -").out;
    assert_has(page, "running, clock unknown");
    assert_lacks(page, "against clock");
    assert_lacks(page, " MHz");
    assert_lacks(page, "nan");
}
