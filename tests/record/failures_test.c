/* Each failure gives one line and its exit status, and destroys nothing. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/record/traces.h"

static void assert_fails(struct command_result result, int status, const char *cause)
{
    ck_assert_msg(result.status == status, "status %d: %s", result.status, result.err);
    ck_assert_msg(count_lines(result.err) == 1, "%s", result.err);
    assert_has(result.err, cause);
}

static const char *const bad_usages[][2] = {
    {"--bogus -o trace -- true", "unknown option --bogus"},
    {"-o", "-o needs a value"},
    {"-- true", "-o FILE"},
    {"-o - -- true", "give -o a file"},
    {"-o trace", "either -p PID or -- COMMAND"},
    {"-o trace -p 1 -- true", "either -p PID or -- COMMAND"},
    {"-o trace -p 12x", "-p takes a PID, not '12x'"},
    {"-o trace -p -1", "-p takes a PID"},
    {"-o trace -p 99999999999", "-p takes a PID"},
    {"-o trace -p 1 -p 2", "-p is given twice"},
    {"-o trace --preset jvm -- true", "hotspot, cpython, ruby, v8, mono, go or libgc, not 'jvm'"},
    {"-o trace --preset go --preset go -- true", "asked for twice"},
    {"-o trace --preset cpython --usdt python:gc__start,line -- true", "asked for twice"},
    {"-o trace --usdt python:gc__start -- true", "PROVIDER:BEGIN,END"},
    {"-o trace --function 'Heap::collect' -- true", "as nm prints it"},
    {"-o trace $(seq -f '--function f%g' 17) -- true", "at most 16"},
    {"-o trace --thread '' -- true", "--thread takes"},
    {"-o trace --clock sundial -- true", "--clock takes"},
    {"-o trace --buffer 3 -- true", "a power of two"},
};

TEST_LOOP(bad_usage, COUNT_OF(bad_usages))
{
    assert_fails(run_command("rampgc record %s", bad_usages[_i][0]), 2, bad_usages[_i][1]);
    ck_assert_int_ne(access(scratch_path("trace"), F_OK), 0);
}

TEST(an_unknown_pid_leaves_an_old_trace_alone)
{
    assert_fails(run_command("echo old >trace; rampgc record -o trace -p 4194305"), 2,
                 "no process has PID 4194305");
    ck_assert_str_eq(read_whole_file(scratch_path("trace")), "old\n");
}

TEST(an_unknown_command_leaves_the_path_as_it_was)
{
    NEED_BPF();
    assert_fails(run_command("rampgc record -o trace -- no-such-command"), 2,
                 "cannot run no-such-command: No such file");
    ck_assert_int_ne(access(scratch_path("trace"), F_OK), 0);
    assert_fails(run_command("echo old >trace; rampgc record -o trace -- ./trace"), 2,
                 "cannot run ./trace: Permission denied");
    ck_assert_str_eq(read_whole_file(scratch_path("trace")), "old\n");
}

TEST(a_file_that_cannot_be_written_keeps_the_command_from_running)
{
    NEED_BPF();
    assert_fails(run_command("rampgc record -o no/folder -- touch ran"), 2,
                 "cannot write no/folder");
    assert_fails(run_command("rampgc record -o /dev/full -- touch ran"), 3, "No space left");
    ck_assert_int_ne(access(scratch_path("ran"), F_OK), 0);
}

TEST(a_disk_that_fills_leaves_the_command_running_and_the_start_readable)
{
    NEED_BPF();
    if (run_command("mkdir small && unshare -m mount -t tmpfs none small").status != 0)
        SKIP("cannot mount a small file system");
    struct command_result result = run_command(
        "unshare -m sh -c 'mount -t tmpfs -o size=128k none small; "
        "rampgc record -o small/trace -- sh -c \"" SUBJECT " flood 20000; echo finished\"; "
        "status=$?; cp small/trace .; exit $status'");
    assert_fails(result, 3, "cannot write small/trace: No space left on device; make room");
    ck_assert_str_eq(result.out, "finished\n");
    ck_assert_uint_gt(count_spans(read_trace("trace"), "gc.minor"), 100);
}

TEST(without_the_right_to_load_bpf_nothing_is_run_or_written)
{
    if (TEST_EMULATED)
        SKIP("qemu-user has no BPF");
    bool has_the_right = !why_no_bpf();
    struct command_result result =
        run_command("%s rampgc record -o trace -- touch ran",
                    has_the_right ? "setpriv --bounding-set -all --inh-caps -all" : "");
    assert_fails(result, 3, "BPF");
    if (has_the_right)
        assert_has(result.err, "cannot load BPF: Operation not permitted; run as root (sudo)");
    ck_assert_int_ne(access(scratch_path("ran"), F_OK), 0);
    ck_assert_int_ne(access(scratch_path("trace"), F_OK), 0);
}

TEST(a_command_that_fails_is_recorded_whole)
{
    NEED_BPF();
    struct command_result result =
        run_command("rampgc record -o trace -- sh -c '" SUBJECT " flood 3; kill -KILL $$'");
    ck_assert_int_eq(result.status, 1);
    assert_has(result.err, "sh failed with status 137");
    ck_assert_uint_eq(count_spans(read_trace("trace"), "gc.minor"), 3);
}

TEST(children_that_outlive_the_command_are_let_go_with_a_warning)
{
    NEED_BPF();
    struct command_result result =
        run_command("mkfifo fifo; rampgc record -o trace -- sh -c 'cat fifo >copy &' && "
                    "echo alive >fifo && until [ -s copy ]; do sleep 0.02; done");
    ck_assert(has_warning(recorded(result), "ended before some of its children"));
}

/* A shell starts its background jobs with SIGINT ignored, hence env. setsid makes a process group,
 * to all of which a terminal sends Ctrl-C. */
static const char *const interrupts[] = {"-INT -$!", "-INT $!", "-TERM $!"};

TEST_LOOP(an_interrupt_leaves_a_whole_file_and_ends_the_command, COUNT_OF(interrupts))
{
    NEED_BPF();
    const struct timeline *timeline =
        recorded(run_command("env --default-signal=INT setsid rampgc record -o trace -- " SUBJECT
                             " forever >pid & until [ -s pid ]; do sleep 0.02; done; "
                             "kill %s; wait $! && ! kill -0 $(cat pid)",
                             interrupts[_i]));
    ck_assert_uint_ge(count_spans(timeline, "gc.major"), 1);
}

TEST(an_interrupt_leaves_a_running_process_running)
{
    NEED_BPF();
    const struct timeline *timeline = recorded(
        run_command(SUBJECT " forever >pid & until [ -s pid ]; do sleep 0.02; done; "
                            "rampgc record -o trace -p $! 2>log & "
                            "until grep -qs gc.major trace; do sleep 0.05; done; "
                            "kill -INT $!; wait $!; status=$?; kill $(cat pid) && exit $status"));
    ck_assert_uint_ge(count_spans(timeline, "gc.major"), 1);
}

TEST(lost_events_are_counted_and_make_no_false_spans)
{
    NEED_BPF();
    /* The recorder is stopped while 60,000 events arrive, and 1 MiB holds about 8,000. */
    struct command_result result =
        run_command("rampgc record -o trace --buffer 1 -- " SUBJECT " await go flood 30000 >pid & "
                    "until [ -s pid ]; do sleep 0.02; done; kill -STOP $!; touch go; "
                    "until grep -q zombie /proc/$(cat pid)/status; do sleep 0.02; done; "
                    "kill -CONT $!; wait $!");
    const struct timeline *timeline = recorded(result);
    const char *warning = strstr(result.err, "warning: ");
    ck_assert_ptr_nonnull(warning);
    assert_has(warning, "events were lost; record with a larger --buffer");
    unsigned long lost = strtoul(warning + strlen("warning: "), NULL, 10);
    ck_assert_uint_ge(lost + 2UL * timeline->span_count, 60000);
    ck_assert_uint_gt(timeline->span_count, 1000);
    ck_assert(has_warning(timeline, "lost"));
}

static void interrupt_self(const char *warning, void *context)
{
    (void)warning, (void)context;
    raise(SIGINT);
}

TEST(an_interrupt_after_the_command_has_ended_reaches_the_caller)
{
    NEED_BPF();
    /* The warning that `true` has no probes comes while the file is being finished. */
    struct record_options options = {.output = scratch_path("trace"),
                                     .argv = (char *[]){"true", NULL},
                                     .on_warning = interrupt_self};
    struct record_result result;
    ck_assert_int_eq(record_run(&options, &result), RECORD_DONE);
    ck_assert_int_eq(result.interrupted, SIGINT);
}
