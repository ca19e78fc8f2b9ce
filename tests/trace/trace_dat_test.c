#include "tests/trace/fixture.h"

#include <fcntl.h>
#include <unistd.h>

TEST_LOOP(version_7_is_read_plain_and_compressed, 2)
{
    if (run_command("command -v trace-cmd").status != 0)
        SKIP("trace-cmd is not installed");
    const struct machine *machine = write_sample("old.dat", SAMPLE_TRACE_DAT, 300000);
    struct command_result converted = run_command(
        "trace-cmd convert -i old.dat -o new.dat --file-version 7 --compression %s >&2 && "
        "head -c 11 new.dat | tail -c 1",
        _i ? "zstd" : "none");
    ck_assert_str_eq(converted.out, "7");
    const struct timeline *timeline = read_file("new.dat");
    ck_assert_str_eq(timeline->format, "trace.dat");
    expect_books(timeline, machine);
}

TEST(a_pipe_gives_the_same_report_as_the_file)
{
    write_sample("trace.dat", SAMPLE_TRACE_DAT, 100000);
    shell("rampgc report --span '*' --json - < trace.dat > direct &&"
          "cat trace.dat | rampgc report --span '*' --json - > piped &&"
          "grep -q Renderer direct && cmp direct piped");
}

TEST(a_page_after_lost_events_warns)
{
    static struct machine machine;
    machine_start(&machine, 1, 50);
    FILE *file = create_file("trace.dat");
    sample_write_trace_dat(file, &machine, 100000, 3);
    fclose(file);
    const struct timeline *timeline = read_file("trace.dat");
    ck_assert(warns(timeline, "events were lost"));
    ck_assert_uint_eq(timeline->switch_count, machine.counts[HAPPENING_SWITCH]);
}

TEST(a_clock_that_counts_ticks_is_refused)
{
    write_sample("trace.dat", SAMPLE_TRACE_DAT, 1000);
    shell("LC_ALL=C sed -i 's/.mono_raw./[x86-tsc] /' trace.dat");
    expect_refusal("trace.dat", NULL, "counts ticks");
}

TEST_LOOP(a_cut_is_never_silent, 4)
{
    static const int lengths[] = {20, 900, 5000, 90000};
    write_sample("trace.dat", SAMPLE_TRACE_DAT, 100000);
    run_command("head -c %d trace.dat > cut", lengths[_i]);
    struct trace_error error;
    struct timeline *timeline = trace_read(scratch_path("cut"), NULL, &error);
    ck_assert(timeline ? warns(timeline, "cut short") : strstr(error.message, "cut short") != NULL);
    timeline_free(timeline);
}

TEST(damage_makes_no_noise)
{
    write_sample("trace.dat", SAMPLE_TRACE_DAT, 20000);
    int file = open(scratch_path("trace.dat"), O_RDWR);
    for (off_t at = 14; at < 1400; at += 67) {
        char saved[4];
        ck_assert(pread(file, saved, 4, at) == 4 && pwrite(file, "\0\0\0\x7f", 4, at) == 4);
        struct command_result result = run_command("rampgc report --json trace.dat");
        ck_assert_int_le(result.status, 2);
        for (const char *line = result.err; *line; line = strchr(line, '\n') + 1)
            ck_assert_msg(text_starts(text_of(line), "rampgc"), "%s", line);
        ck_assert(!*result.out || *result.out == '{');
        ck_assert_int_eq(pwrite(file, saved, 4, at), 4);
    }
    close(file);
}
