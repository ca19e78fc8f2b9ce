#include "tests/trace/fixture.h"
#include "tools/trace/readers.h"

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

TEST_LOOP(containers_change_nothing, 3 * COUNT_OF(packings))
{
    static const enum sample_format formats[] = {SAMPLE_TRACEFS, SAMPLE_HTML,
                                                 SAMPLE_PERFETTO_COMPACT};
    const struct machine *machine = write_sample("trace", formats[_i % 3], 600000);
    shell(packings[_i / 3]);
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

TEST_LOOP(a_trace_cut_short_is_read_as_far_as_it_goes, 3 * SAMPLE_FORMATS)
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
    {"echo '{\"traceEvents\": [{\"na' > file", "cut short or damaged"},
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
