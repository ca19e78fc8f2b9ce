#include "tests/trace/fixture.h"

#define SWITCH(cpu, us, prev, state, next)                                               \
    "  <...>-" #prev " [00" #cpu "] d..2 0.0000" #us ": sched_switch: prev_comm=t" #prev \
    " prev_pid=" #prev " prev_prio=120 prev_state=" state " ==> next_comm=t" #next       \
    " next_pid=" #next " next_prio=120\n"

TEST_LOOP(every_format_gives_the_machines_books, SAMPLE_FORMATS)
{
    const struct machine *machine = write_sample("trace", _i, 1500000);
    ck_assert_uint_gt(machine->counts[HAPPENING_END], 1000);
    expect_books(read_file("trace"), machine);
}

static const char *const resavings[] = {
    "sed 's/$/\\r/' trace",
    "sed 's/$/\\r\\r/' trace",
    "tr '\\n' '\\r' < trace",
    "printf '\\357\\273\\277'; cat trace",
    "printf 'adb: * daemon started *\\ncapturing trace... done\\nTRACE:\\n'; cat trace",
    "printf '\\n\\n          \\n'; sed G trace",
    "sed 's/$/ \\t/' trace",
    "cat trace; printf 'done\\n\\n  '",
    "head -c 600000 /dev/zero | tr '\\0' x; echo; cat trace",
};

TEST_LOOP(how_a_file_was_saved_changes_nothing, 3 * COUNT_OF(resavings))
{
    static const enum sample_format formats[] = {SAMPLE_TRACEFS, SAMPLE_TRACE_CMD, SAMPLE_HTML};
    const struct machine *machine = write_sample("trace", formats[_i % 3], 300000);
    ck_assert_int_eq(run_command("(%s) > saved", resavings[_i / 3]).status, 0);
    expect_books(read_file("saved"), machine);
}

TEST(utf16_from_powershell_is_read)
{
    if (TEST_EMULATED)
        SKIP("the emulated C library has no character-set modules");
    const struct machine *machine = write_sample("trace", SAMPLE_TRACEFS, 300000);
    shell("sed 's/$/\\r/' trace | iconv -f UTF-8 -t UTF-16 > saved");
    expect_books(read_file("saved"), machine);
}

static const struct {
    const char *line;
    const char *name;
    int32_t pid;
} columns[] = {
    {"Heap Daemon-12 [001] 1.5: tracing_mark_write: B|9|a", "Heap Daemon", 9},
    {"  a-1:b-2-12  (  10) [001] d..2. 1.500000: tracing_mark_write: B|9|a", "a-1:b-2", 10},
    {"<...>-12 (-----) [001] .... 1.500000000: tracing_mark_write: B|9|a", "", 9},
    {"x-1 [002] y-12 [001] ...1 1.500000: tracing_mark_write: B|9|a", "x-1 [002] y", 9},
    {"(sd-pam)-12 (-------) [001] 1.500000: 0: B|9|a", "(sd-pam)", 9},
    {"#1 回收é-12 [001] 1.500000: print:  tracing_mark_write: B|9|a", "#1 回收é", 9},
    {"\xef\xbb\xbf  first-12 [001] 1.500000: tracing_mark_write: B|9|a", "first", 9},
};

TEST_LOOP(columns_come_and_go, COUNT_OF(columns))
{
    const struct timeline *timeline = read_string(columns[_i].line);
    ck_assert_str_eq(spans_of(timeline), "a 1500000-?");
    ck_assert_str_eq(thread_of(timeline, 12)->name, columns[_i].name);
    ck_assert_int_eq(thread_of(timeline, 12)->pid, columns[_i].pid);
}

static const char *const imitations[] = {
    "x pid=7",         " pid=7 prio=1",   "x prev_pid=7",
    "x next_pid=7",    "a-1 [0] 1.0: b",  "a-1 [000] 1.5:",
    "a:7 [1] S ==> ",  "a:7 [1] R ==> b", " ==> ",
    "comm=a pid=7 x",  "prev_comm=a",     "a state=R",
    "next_comm=",      "<html>",          "# tracer: x",
    "CPU:0 [LOST 1]",  "{\"a\":1}",       "(7)",
    "[[[[[[[[[[[[[[[", "a pid=",
};

TEST_LOOP(a_name_that_imitates_a_field_is_only_a_name, 2 * COUNT_OF(imitations))
{
    const char *name = imitations[_i / 2];
    char text[1024];
    snprintf(text, sizeof text,
             _i % 2
                 ? "%1$16s-12 [000] 0.000010: sched_switch: %1$s:12 [120] S ==> swapper:0 [120]\n"
                   "<idle>-0 [000] 0.000013: sched_wakeup: %1$s:12 [120] success=1 CPU:000\n"
                   "<idle>-0 [000] 0.000015: sched_switch: swapper:0 [120] R ==> %1$s:12 [120]\n"
                   "%1$s-12 [000] 0.000020: print: tracing_mark_write: B|9|a-1 [001] 1.0: b\n"
                 : "%1$16s-12 (  9) [000] d..2 0.000010: sched_switch: prev_comm=%1$s prev_pid=12 "
                   "prev_prio=120 prev_state=S ==> next_comm=swapper next_pid=0 next_prio=120\n"
                   "<idle>-0 [000] d..2 0.000013: sched_waking: comm=%1$s pid=12 prio=120 "
                   "target_cpu=000\n"
                   "<idle>-0 [000] d..2 0.000015: sched_switch: prev_comm=swapper prev_pid=0 "
                   "prev_prio=120 prev_state=R ==> next_comm=%1$s next_pid=12 next_prio=120\n"
                   "%1$s-12 [000] ...1 0.000020: tracing_mark_write: B|9|a-1 [001] 1.0: b\n",
             name);
    const struct timeline *timeline = read_string(text);
    ck_assert_str_eq(states_of(timeline, 12, 10, 20), "sleeping 3, runnable 2, cpu0 5");
    ck_assert_str_eq(spans_of(timeline), "a-1 [001] 1.0: b 20-?");
    ck_assert_uint_eq(timeline->thread_count, 1);
    ck_assert_uint_eq(timeline->warning_count, 1);
    if (_i % 2 == 0)
        ck_assert_str_eq(thread_of(timeline, 12)->name, name);
}

TEST(previous_states_of_every_kernel)
{
    const char *states[] = {"R", "R+",  "0", "256", "1024", "2048", "4096", /* then asleep */
                            "S", "D|K", "I", "x",   "1",    "2",    "130",  "1026"};
    for (int i = 0; i < COUNT_OF(states); i++) {
        char text[512];
        snprintf(text, sizeof text, SWITCH(0, 10, 7, "%s", 0) SWITCH(0, 20, 0, "R", 7), states[i]);
        ck_assert_str_eq(states_of(read_string(text), 7, 10, 20),
                         i < 7 ? "runnable 10" : "sleeping 10");
    }
}

TEST(frequencies_come_from_events_and_markers_but_not_limits)
{
    const struct timeline *timeline = read_string(
        "a-1 [000] 1.0: cpu_frequency: state=100 cpu_id=1\n"
        "a-1 [000] 1.0: tracing_mark_write: cpu_frequency: state=200 cpu_id=2\n"
        "a-1 [000] 1.0: print: 0xffff0000s: cpu_frequency_devlib:   state=300 cpu_id=3\n"
        "a-1 [000] 1.1: cpu_frequency_limits: min=7 max=8 cpu_id=1\n"
        "a-1 [000] 1.1: clock_set_rate: clk state=9 cpu_id=0\n");
    ck_assert_uint_eq(timeline->cpu_count, 4);
    for (uint32_t cpu = 0; cpu < 4; cpu++)
        ck_assert_uint_eq(timeline_khz_at(&timeline->cpus[cpu], INT64_MAX, NULL), 100 * cpu);
    ck_assert_uint_eq(timeline_limit_at(&timeline->cpus[1], INT64_MAX, NULL), 8);
}

TEST_LOOP(a_lost_events_line_makes_that_cpu_unknown, 3)
{
    static const char *const notices[][2] = {
        {"CPU:1 [LOST 52 EVENTS]", "lost (52 by the tracer's count)"},
        {"CPU:1 [52 EVENTS DROPPED]", "lost (52 by the tracer's count)"},
        {"CPU:1 [LOST EVENTS]", "events were lost, so"},
    };
    char text[1024];
    snprintf(text, sizeof text, "%s%s\n%s", SWITCH(0, 10, 0, "R", 7) SWITCH(1, 10, 0, "R", 8),
             notices[_i][0], SWITCH(0, 20, 7, "S", 0) SWITCH(1, 20, 8, "S", 0));
    const struct timeline *timeline = read_string(text);
    ck_assert_str_eq(states_of(timeline, 7, 10, 20), "cpu0 10");
    ck_assert_str_eq(states_of(timeline, 8, 10, 20), "unknown 10");
    ck_assert(warns(timeline, notices[_i][1]));
}

#define WAKE(cpu, us, tid) \
    "  <...>-0 [00" #cpu "] 0.0000" #us ": sched_waking: comm=t pid=" #tid " prio=1\n"

/* Thread 7 sleeps at 12, is woken at 20 and runs at 60. CPU 1 is seen again at 50. */
TEST_LOOP(a_thread_may_have_run_where_a_cpu_was_not_seen, 4)
{
    static const char *const cases[][3] = {
        {"", "##### CPU 1 buffer started ####\n", "unknown 8, unknown 30, runnable 10"},
        {"# entries-in-buffer/entries-written: 4/9 #P:2\n", "",
         "unknown 8, unknown 30, runnable 10"},
        {WAKE(1, 10, 8), "CPU:1 [LOST 5 EVENTS]\n", "unknown 8, unknown 30, runnable 10"},
        {"", WAKE(1, 30, 8) "CPU:1 [LOST EVENTS]\n",
         "sleeping 8, runnable 10, unknown 20, runnable 10"},
    };
    char text[1024];
    snprintf(text, sizeof text, "%s%s%s%s", cases[_i][0], SWITCH(0, 12, 7, "S", 0) WAKE(0, 20, 7),
             cases[_i][1], SWITCH(1, 50, 8, "S", 0) SWITCH(0, 60, 0, "R", 7));
    const struct timeline *timeline = read_string(text);
    ck_assert_str_eq(states_of(timeline, 7, 12, 60), cases[_i][2]);
    ck_assert(warns(timeline, "events were lost"));
}

TEST(after_a_hole_the_next_event_tells_the_state)
{
    const struct timeline *timeline =
        read_string(SWITCH(0, 10, 7, "R", 8) SWITCH(0, 11, 8, "S", 9) SWITCH(0, 12, 9, "S", 5)
                        WAKE(1, 20, 6) "CPU:1 [LOST EVENTS]\n" WAKE(1, 30, 6) WAKE(0, 40, 7)
                            SWITCH(0, 45, 5, "S", 8) WAKE(0, 50, 6));
    ck_assert_str_eq(states_of(timeline, 7, 15, 50),
                     "runnable 5, unknown 10, sleeping 10, runnable 10");
    ck_assert_str_eq(states_of(timeline, 8, 15, 50), "sleeping 5, unknown 10, runnable 15, cpu0 5");
    ck_assert_str_eq(states_of(timeline, 9, 15, 50), "sleeping 5, unknown 10, unknown 20");
    ck_assert_str_eq(states_of(timeline, 5, 15, 50), "cpu0 30, sleeping 5");
}

TEST(the_headers_counts_show_loss_and_cuts)
{
#define HEADER(counts) "# tracer: nop\n# entries-in-buffer/entries-written: " counts " #P:2\n"
    ck_assert(warns(read_string(HEADER("1/31") SWITCH(0, 10, 0, "R", 7)), "lost (30 by"));
    ck_assert(warns(read_string(HEADER("3/3") SWITCH(0, 10, 0, "R", 7)), "1 of the 3 events"));
    ck_assert(!warns(read_string(HEADER("1/1") "a-1 [000] 1.0: cpu_idle: state=1"), "cut"));
    ck_assert(!warns(
        read_string(
            "# tracer: nop\n# entries-in-buffer/entries-written: 30624/30624   #P:4\n" SWITCH(
                0, 10, 0, "R", 7)),
        "cut"));
    ck_assert(warns(read_string(HEADER("0/0")), "no scheduling data"));
}

TEST(a_line_cut_anywhere_is_never_misread)
{
    const char whole[] = SWITCH(0, 10, 0, "R", 1234) SWITCH(0, 20, 1234, "S", 5678);
    for (size_t length = strchr(whole, '\n') - whole + 4; length < sizeof whole - 2; length++) {
        write_bytes("cut", whole, length);
        const struct timeline *timeline = read_file("cut");
        ck_assert(warns(timeline, "cut short") && !warns(timeline, "malformed"));
        ck_assert_uint_eq(timeline->thread_count, timeline->switch_count);
        ck_assert_int_eq(timeline->threads[timeline->thread_count - 1].tid,
                         timeline->switch_count == 2 ? 5678 : 1234);
    }
    write_bytes("unended", whole, sizeof whole - 2);
    ck_assert(!warns(read_file("unended"), "cut short"));
}

TEST(an_event_spoilt_by_no_break_spaces_is_not_dropped_in_silence)
{
    const struct timeline *timeline = read_string(SWITCH(
        0, 10, 0, "R", 7) "a-7 [000]\u00a01.0:\u00a0tracing_mark_write:\u00a0B|7|gc.minor\n");
    ck_assert(warns(timeline, "the first on line 2") && timeline->is_incomplete);
}

TEST(a_malformed_event_is_named_by_its_line)
{
    const struct timeline *timeline =
        read_string("# tracer: nop\n\na-1 [000] 1.0: cpu_frequency: state=1,200,000 cpu_id=1\n"
                    "a-1 [000] 1.0: sched_switch: what\n");
    ck_assert(warns(timeline, "(2, the first on line 3)"));
    ck_assert_uint_eq(timeline->frequency_count + timeline->switch_count, 0);
}

TEST(html_has_processes_and_names_that_look_like_tags)
{
    const struct timeline *timeline =
        read_string("<!doctype html>\n<script class=\"trace-data\" type=\"application/text\">\n"
                    "PROCESS DUMP\nUSER   PID  PPID  VSZ  RSS WCHAN  PC S NAME  COMM\n"
                    "u0_a1   9    1  100  10 poll   0 S com.example.game  app_process64\n"
                    "USER   PID   TID CMD\nu0_a1   9   12 HeapTaskDaemon\n"
                    "</script><script type=\"application/text\" class=\"trace-data\">\n"
                    "a-12 [000] 0.000001: tracing_mark_write: B|9|</script><b>\n"
                    "a-12 [000] 0.000002: tracing_mark_write: E\n</script>\n"
                    "a-12 [000] 0.000003: tracing_mark_write: B|9|outside\n");
    ck_assert_str_eq(timeline->format, "systrace HTML");
    ck_assert_str_eq(spans_of(timeline), "</script><b> 1-2");
    ck_assert_str_eq(thread_of(timeline, 12)->process_name, "com.example.game");
    ck_assert(!warns(timeline, "cut"));
}

TEST(an_older_page_keeps_its_trace_in_a_string)
{
    const struct machine *machine = write_sample("trace", SAMPLE_TRACEFS, 300000);
    shell(
        "(printf '<!DOCTYPE html>\\n<script>\\nfind(/^  var linuxPerfData = \"/);\\n';"
        " printf '  var linuxPerfData = \"\\\\\\n'; sed 's/$/\\\\n\\\\/; $s/.$/\";/' trace;"
        " printf 'a-1 [000] 1.0: 0: B|1|outside\\n</script>\\n') > page; head -n 2000 page > cut");
    expect_books(read_file("page"), machine);
    ck_assert(warns(read_file("cut"), "cut short"));
}

TEST(a_trace_clock_that_counts_ticks_is_named)
{
    const char text[] = "# tracer: nop\na-1 [000] d..2 81723456123: sched_waking: comm=b pid=2 x\n";
    write_bytes("ticks", text, strlen(text));
    expect_refusal("ticks", NULL, "line 2");
    expect_refusal("ticks", NULL, "trace_clock");
}
