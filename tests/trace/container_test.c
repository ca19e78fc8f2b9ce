#include "tests/trace/fixture.h"
#include "tools/rampgc/trace/readers.h"

#include <unistd.h>
#include <zlib.h>

static const char *const packings[] = {
    "gzip -c trace > packed",
    "head -c 1000 trace | gzip > packed; tail -c +1001 trace | gzip >> packed",
    "zip -q packed.zip trace && mv packed.zip packed",
    "zip -q - - < trace | cat > packed",
    "gzip trace && zip -q -0 packed.zip trace.gz && mv packed.zip packed",
    "mkdir é; echo notes > é/a; echo '<html>' | tee é/b > z; zip -qr - é trace z > packed",
};

TEST_LOOP(containers_change_nothing, 5 * COUNT_OF(packings))
{
    static const enum sample_format formats[] = {
        SAMPLE_TRACEFS, SAMPLE_HTML, SAMPLE_PERFETTO_COMPACT, SAMPLE_JSON, SAMPLE_TRACE_DAT};
    const struct machine *machine = write_sample("trace", formats[_i % 5], 600000);
    shell(packings[_i / 5]);
    expect_books(read_file("packed"), machine);
}

TEST(a_second_trace_in_a_zip_is_pointed_out)
{
    write_sample("second", SAMPLE_TRACEFS, 10000);
    const struct machine *machine = write_sample("first", SAMPLE_PERFETTO, 100000);
    shell("zip -q both.zip first second");
    const struct timeline *timeline = read_file("both.zip");
    ck_assert_uint_eq(timeline->switch_count, machine->counts[HAPPENING_SWITCH]);
    ck_assert(warns(timeline, "more than one trace"));
}

TEST_LOOP(atrace_z_is_read_even_through_a_terminal, 4)
{
    static const char *const line_ends[][2] = {
        {"\n", "\n"}, {"\r\n", "\r\n"}, {"\r\r\n", "\r\r\n"}, {"\r\n", "\n"}};
    const struct machine *machine = write_sample("trace", SAMPLE_TRACEFS, 300000);
    const char *text = read_whole_file(scratch_path("trace"));
    static Bytef packed[300000];
    uLongf size = sizeof packed;
    ck_assert_int_eq(compress(packed, &size, (const Bytef *)text, strlen(text)), Z_OK);

    FILE *file = create_file("atrace");
    fprintf(file, "capturing trace... done%sTRACE:%s", line_ends[_i][0], line_ends[_i][0]);
    for (size_t i = 0; i < size; i++) {
        if (packed[i] == '\n')
            fputs(line_ends[_i][1], file);
        else
            fputc(packed[i], file);
    }
    fclose(file);
    expect_books(read_file("atrace"), machine);
}

TEST(android_studio_joins_dumps_that_each_have_a_banner)
{
    const struct machine *machine = write_sample("trace", SAMPLE_TRACEFS, 300000);
    const char *text = read_whole_file(scratch_path("trace"));
    FILE *file = create_file("studio.trace");
    for (const char *end; *text; text = end) {
        static Bytef packed[100000];
        uLongf size = sizeof packed;
        end = strchr(text + strnlen(text, 70000) - 1, '\n') + 1;
        ck_assert_int_eq(compress(packed, &size, (const Bytef *)text, end - text), Z_OK);
        fputs("TRACE:\n", file);
        fwrite(packed, 1, size, file);
    }
    fclose(file);
    expect_books(read_file("studio.trace"), machine);
}

/* Starts a command whose output becomes standard input. */
static FILE *pipe_in(const char *command)
{
    ck_assert_int_eq(chdir(scratch_path("")), 0);
    FILE *pipe = popen(command, "r");
    ck_assert_ptr_nonnull(pipe);
    ck_assert_int_eq(dup2(fileno(pipe), STDIN_FILENO), STDIN_FILENO);
    return pipe;
}

TEST(a_slow_pipe_is_read_whole_and_shows_progress)
{
    const struct machine *machine = write_sample("trace", SAMPLE_PERFETTO, 300000);
    shell("zip -q trace.zip trace");
    /* The first part is more than a pipe holds, so the pause starts after the read has. */
    FILE *pipe = pipe_in("head -c 70000 trace.zip; sleep 1.2; tail -c +70001 trace.zip");
    struct trace_options options = {.progress = create_file("progress")};
    struct trace_error error;
    struct timeline *timeline = trace_read("-", &options, &error);
    ck_assert_msg(timeline, "%s", error.message);
    expect_books(timeline, machine);
    timeline_free(timeline);
    fclose(options.progress);
    pclose(pipe);
    ck_assert(text_starts(text_of(read_whole_file(scratch_path("progress"))), "rampgc: reading: "));
}

TEST(progress_on_a_terminal_is_one_line_that_is_erased)
{
    struct progress progress = {.out = create_file("progress"), .terminal = true};
    progress_update(&progress, "reading", 30, 120);
    progress.due_ms = INT64_MAX;
    progress_update(&progress, "reading", 60, 120);
    progress_end(&progress);
    fclose(progress.out);
    ck_assert_str_eq(read_whole_file(scratch_path("progress")),
                     "\r\033[Krampgc: reading: 25%\r\033[K");
}

TEST_LOOP(a_trace_cut_short_is_read_as_far_as_it_goes, 3 * SAMPLE_JSON)
{
    static const char *const packers[] = {"cat trace", "gzip -c trace", "zip -q - trace"};
    const struct machine *machine = write_sample("trace", _i / 3, 400000);
    run_command("%s > whole; head -c $(($(wc -c < whole) * 2 / 3)) whole > cut", packers[_i % 3]);
    const struct timeline *timeline = read_file("cut");
    ck_assert(warns(timeline, "cut short"));
    ck_assert_uint_gt(timeline->span_count, machine->counts[HAPPENING_BEGIN] / 2);
    ck_assert_uint_lt(timeline->span_count, machine->counts[HAPPENING_BEGIN]);
}

static const char *const non_traces[][2] = {
    {": > file", "it is empty"},
    {"echo 'Dear diary [1] 2.5: hello' > file", "not a trace; give"},
    {"printf '\\n\\n\\n\\n\\n\\n\\n\\n\\n\\n\\n\\n\\n' > file", "not a trace; give"},
    {"cp /bin/sh file", "not a trace; give"},
    {"echo '<html><script>x</script></html>' > file", "not a trace; give"},
    {"echo '{\"name\": [1, {\"ph\": \"X\"}]}' > file", "not a trace; give"},
    {"printf '{\"traceEvents\": [{\"na' > file", "cut short or damaged"},
    {"printf '\\3757zXZ' > file", "not gzip, zstd or zip"},
    {"printf 'BZh91AY&SY' > file", "not gzip, zstd or zip"},
    {"cp '" TEST_SOURCE_DIR "/tests/census/sample.jsonl' file", "rampgc census"},
    {"echo hello | gzip > file", "not a trace; give"},
    {"echo hello | gzip | head -c 12 > file", "cut short or damaged"},
    {"echo hello > a; zip -q -P secret a.zip a; mv a.zip file", "encrypted"},
    {"printf '\\027\\010Dtracing6' > file", "libtracecmd cannot read"},
    {"echo 'a-1 [000] 1.0: cpu_frequency: state=1 cpu_id=5000' > file", "limit of 4096 CPUs"},
    {"mkdir file", "Is a directory"},
    {":", "No such file"},
};

TEST_LOOP(what_is_not_a_trace_gets_a_one_line_cause, COUNT_OF(non_traces))
{
    shell(non_traces[_i][0]);
    expect_refusal("file", NULL, non_traces[_i][1]);
}

static const char *const foreigners[][2] = {
    {"FLR\\0\\0\\2\\0\\1\\n<html>", "Flight Recorder"},
    {"[0.004s][info][gc] Using G1\\n", "JDK GC log"},
    {"[2024-05-01T10:00:00.1+0000][0.1s][info ][gc,init] CardTable entry size: 512\\n",
     "JDK GC log"},
    {"GC(0) Pause Young (Normal) (G1 Evacuation Pause) 24M->3M(256M) 2.1ms\\n", "JDK GC log"},
    {"0.2: [GC (Allocation Failure) [PSYoungGen: 1K->0K(9K)] 1K->1K(20K), 0.1 secs]\\n",
     "JDK GC log"},
    {"[Full GC (System.gc())  1K->1K(20K), 0.1 secs]\\n", "JDK GC log"},
    {"go 1.22 trace\\0\\0\\0\\1", "Go execution trace"},
    {"go 1.5 trace\\0\\0\\0\\0", "Go execution trace"},
    {"gc 1 @0.012s 2%%: 0.02+1.1+0.003 ms clock, 0.1+0/1/0+0.01 ms cpu\\n", "Go GC log"},
    {"*version\\n3\\ndata-file-overflow=false\\n", "Android method trace"},
    {"SLOW\\363\\0\\040\\0", "Android method trace"},
    {"SIMPLEPERF\\1\\0", "simpleperf"},
    {"PERFILE2h\\0", "perf.data"},
    {"JAVA PROFILE 1.0.2\\0", "heap dump"},
    {"H\\1\\n\\4\\10\\1\\20\\2", "pprof"},
    {"\\n\\4\\10\\1\\20\\2", "pprof"},
    {"{\"nodes\":[{\"id\":1}],\"samples\":[1]}", "V8 CPU"},
    {"{\"$schema\":\"x\",\"shared\":{},\"profiles\":[]}", "speedscope"},
};

TEST_LOOP(a_file_without_scheduling_data_is_named, COUNT_OF(foreigners))
{
    run_command("printf '%s' > file; gzip -k file; zip -q file.zip file", foreigners[_i][0]);
    expect_refusal("file", NULL, foreigners[_i][1]);
    expect_refusal("file", NULL, "`rampgc record -o FILE -- COMMAND`");
    expect_refusal("file.gz", NULL, foreigners[_i][1]);
    expect_refusal("file.zip", NULL, foreigners[_i][1]);
}

TEST(a_log_beside_a_trace_in_a_zip_is_passed_over)
{
    const struct machine *machine = write_sample("trace", SAMPLE_PERFETTO, 100000);
    shell("echo '[0.1s][info][gc] Using G1' > log; echo '{\"nodes\":[]}' | tee a > b;"
          "zip -q all.zip log a trace b");
    expect_books(read_file("all.zip"), machine);
}

TEST(nested_compression_has_a_limit)
{
    const struct machine *machine = write_sample("trace", SAMPLE_TRACEFS, 200000);
    for (int layer = 0; layer < TRACE_MAX_LAYERS; layer++)
        shell("gzip -1 trace && mv trace.gz trace");
    expect_books(read_file("trace"), machine);
    shell("gzip trace");
    expect_refusal("trace.gz", NULL, "nested more than 8 deep");
}

TEST(size_has_a_limit_before_and_after_decompression)
{
    write_sample("trace", SAMPLE_TRACEFS, 1200000);
    shell("gzip -k trace && cp trace huge && truncate -s 17G huge");
    struct trace_options options = {.max_bytes = 1 << 20};
    expect_refusal("trace", &options, "the limit");
    expect_refusal("trace.gz", &options, "the limit");
    expect_refusal("huge", NULL, "more than 16 GiB");
}

TEST(a_bomb_is_refused_long_before_the_size_limit)
{
    shell("head -c 8M /dev/zero | gzip > part; echo '# tracer: nop' | gzip > bomb;"
          "for i in $(seq 40); do cat part; done >> bomb");
    expect_refusal("bomb", NULL, "more than 200 times its size");
}

static const struct {
    const char *name;
    unsigned switches;
    unsigned frequencies;
    unsigned warnings;
} real_traces[] = {
    {"pixel6a.perfetto-trace", 11086, 1442, 0},
    {"pixel6a-compressed.perfetto-trace", 11086, 1442, 0},
    {"systrace.html", 715, 104, 0},
    {"trace-cmd-raw.txt", 1856, 12, 0},
    {"trace-cmd-report.txt", 399, 22, 1},
    {"lab-idle.txt", 130, 28, 0},
};

TEST_LOOP(real_traces_give_their_counts, COUNT_OF(real_traces))
{
    char path[4096];
    snprintf(path, sizeof path, TEST_SOURCE_DIR "/../shared/traces/%s", real_traces[_i].name);
    if (access(path, R_OK) != 0)
        SKIP("the traces from real devices are not on this machine");
    const struct timeline *timeline = read_file(path);
    ck_assert_uint_eq(timeline->switch_count, real_traces[_i].switches);
    ck_assert_uint_eq(timeline->frequency_count, real_traces[_i].frequencies);
    ck_assert_uint_eq(timeline->warning_count, real_traces[_i].warnings);
}

static const struct {
    const char *name;
    int64_t from_us;
    int64_t to_us;
    const char *states;
    const char *spans;
    unsigned warnings;
} shared_cases[] = {
    {"ring-buffer.pftrace", 1010000, 1110000,
     "cpu0 5000, unknown 5000, unknown 80000, runnable 5000, cpu0 5000", "GC 1010000-1110000", 1},
    {"lost-packets.pftrace", 0, 1, "unknown 1", "gc.major 1001000-1021000, gc.major 1026000-?", 3},
    {"two-machines.pftrace", 1010000, 1030000, "cpu0 20000", "GC 1010000-1030000", 2},
    {"traceconv-header.txt", 100015000, 100020000, "sleeping 3000, runnable 2000", "GC 1", 0},
    {"thread-name.txt", 100015000, 100020000, "sleeping 3000, runnable 2000", "GC 1", 0},
};

TEST_LOOP(small_hard_traces_give_their_answers, COUNT_OF(shared_cases))
{
    char path[4096];
    snprintf(path, sizeof path, TEST_SOURCE_DIR "/../shared/cases/traces/%s",
             shared_cases[_i].name);
    if (access(path, R_OK) != 0)
        SKIP("those traces are not on this machine");
    const struct timeline *timeline = read_file(path);
    ck_assert_str_eq(states_of(timeline, 101, shared_cases[_i].from_us, shared_cases[_i].to_us),
                     shared_cases[_i].states);
    ck_assert_ptr_nonnull(strstr(spans_of(timeline), shared_cases[_i].spans));
    ck_assert_uint_eq(timeline->warning_count, shared_cases[_i].warnings);
}

TEST(a_real_phones_frames_are_those_that_perfetto_finds)
{
    const char *path = TEST_SOURCE_DIR "/../shared/traces/pixel6a.perfetto-trace";
    if (access(path, R_OK) != 0)
        SKIP("the traces from real devices are not on this machine");
    const struct timeline *timeline = read_file(path);
    ck_assert_uint_eq(timeline->frame_count, 16);
    for (uint32_t i = 0; i < timeline->frame_count; i++)
        ck_assert_int_eq(timeline->frames[i].late, timeline->frames[i].token == 191058);
}
