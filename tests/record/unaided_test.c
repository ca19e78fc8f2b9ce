/* With no option, a recording has as many collections as the runtime itself counts. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/record/traces.h"

#define RECORD "rampgc record -o trace -- "
#define RUBY "timeout -s KILL 60 ruby "
#define GO_BUILD "HOME=$PWD GOCACHE=$PWD/cache CGO_ENABLED=0 go build -o churn "
#define COMPILE_FOR_LIBGC "cc -O2 -o churn '" PROGRAMS "/churn.c' "

#define NEED(command, what)                                     \
    do {                                                        \
        NEED_BPF();                                             \
        if (run_command("%s", command).status != 0)             \
            SKIP("no " what "; see tests/record/packages.txt"); \
    } while (0)

/* The recorder's code is the same for every case, so one of a kind is enough under a sanitizer. */
#define ONLY_PLAINLY_UNLESS(condition)     \
    if (!TEST_PLAIN_BUILD && !(condition)) \
    SKIP("slow, and run in the plain build")

/* The command prints the runtime's own count first. */
static const struct timeline *assert_counts_agree(const char *runtime, struct command_result result)
{
    const struct timeline *timeline = recorded(result);
    unsigned own = (unsigned)strtoul(result.out, NULL, 10);
    ck_assert_uint_ge(own, 3);
    ck_assert_uint_eq(count_collections(timeline, runtime), own);
    assert_has(result.err, "recognised");
    assert_has(result.err, runtime);
    ck_assert_msg(!strstr(result.err, "warning"), "%s", result.err);
    return timeline;
}

static unsigned number_from(const char *command)
{
    return (unsigned)strtoul(run_command("%s", command).out, NULL, 10);
}

static const struct {
    const char *options;
    bool has_cycles;
} collectors[] = {
    {"-XX:+UseG1GC -XX:InitiatingHeapOccupancyPercent=10", true},
    {"-XX:+UseSerialGC", false},
    {"-XX:+UseParallelGC", false},
    {"-XX:+UseZGC", true},
    {"-XX:+UseShenandoahGC", true},
};

TEST_LOOP(hotspot, COUNT_OF(collectors))
{
    ONLY_PLAINLY_UNLESS(_i == 0);
    NEED("test -r '" JAVA_CLASSES "/Churn.class' && java -version", "JDK");
    const struct timeline *timeline = assert_counts_agree(
        "hotspot",
        run_command(RECORD "java -Xmx96m %s -Xlog:gc,gc+start,gc+phases -cp '" JAVA_CLASSES
                           "' Churn 15 >log && grep -o 'GC([0-9]*)' log | sort -u | wc -l",
                    collectors[_i].options));
    ck_assert_uint_eq(count_spans(timeline, "gc.hotspot"),
                      number_from("grep -cE 'GC\\([0-9]+\\) (.: )?Pause .*ms$' log"));
    ck_assert_int_eq(count_spans(timeline, "gc.hotspot.cycle") > 0, collectors[_i].has_cycles);
    ck_assert_str_eq(timeline->threads[nth_span(timeline, "gc.hotspot", 0).thread].name,
                     "VM Thread");
}

TEST(a_hotspot_without_symbols_is_found_by_its_usdt_probes)
{
    ONLY_PLAINLY_UNLESS(false);
    NEED("test -r '" JAVA_CLASSES "/Garbage.class' && mkdir -p jdk/bin && "
         "home=$(echo /usr/lib/jvm/java-17-openjdk-*) && cp $home/bin/java jdk/bin && "
         "cp -rs $home/lib jdk && rm jdk/lib/server/libjvm.so jdk/lib/libjli.so && "
         "cp $home/lib/libjli.so jdk/lib && "
         "strip -o jdk/lib/server/libjvm.so $home/lib/server/libjvm.so",
         "OpenJDK 17 of Debian's");
    struct command_result result = run_command(
        RECORD "jdk/bin/java -Xmx64m -Xmn8m -XX:+UseSerialGC -Xlog:gc -cp '" JAVA_CLASSES
               "' Garbage >log && grep -c Pause log");
    assert_has(result.err, "/jdk/lib/server/libjvm.so");
    assert_counts_agree("hotspot", result);
}

static const char *const pythons[] = {
    "/usr/bin/python3", "./without-probes", /* and stripped, as Debian's is */
};

TEST_LOOP(cpython, COUNT_OF(pythons))
{
    NEED("objcopy -R .note.stapsdt /usr/bin/python3 without-probes", "/usr/bin/python3");
    assert_counts_agree("cpython",
                        run_command(RECORD "%s -I '" PROGRAMS "/churn.py' 1", pythons[_i]));
}

TEST(ruby_has_a_span_for_each_step_of_a_collection)
{
    NEED(RUBY "-e GC.total_time", "Ruby 3.1 or later");
    const struct timeline *timeline =
        assert_counts_agree("ruby", run_command(RECORD RUBY "'" PROGRAMS "/churn.rb' 5"));
    ck_assert_uint_gt(count_spans(timeline, "gc.ruby"), count_collections(timeline, "ruby"));
}

TEST(a_fork_counts_only_the_collections_that_it_starts)
{
    NEED(RUBY "-e GC.total_time", "Ruby 3.1 or later");
    assert_counts_agree("ruby",
                        run_command(RECORD RUBY
                                    "-e 'GC.start(immediate_mark: false, immediate_sweep: false)\n"
                                    "before = GC.count\n"
                                    "Process.wait(fork { 3.times { GC.start }; "
                                    "exit!(GC.count - before) })\n"
                                    "print GC.count + $?.exitstatus; $stdout.flush; exit!(0)'"));
}

TEST(node_with_two_isolates)
{
    ONLY_PLAINLY_UNLESS(false);
    NEED("node --version", "Node");
    const struct timeline *timeline = assert_counts_agree(
        "v8", run_command(RECORD "node --trace-gc '" PROGRAMS "/churn.js' 5 >log && "
                                 "grep -o ' ms: [SM]' log | wc -l"));
    if (number_from("nproc") > 1)
        ck_assert_uint_gt(count_spans(timeline, "gc.v8.worker"), 0);
}

TEST(mono)
{
    NEED("mcs -out:Churn.exe '" PROGRAMS "/Churn.cs'", "Mono");
    assert_counts_agree("mono",
                        run_command("MONO_GC_DEBUG=1:log " RECORD "mono Churn.exe 8 >/dev/null && "
                                    "cat log.* | grep -cE 'Start (nursery|major) collection'"));
}

static const char *const go_links[] = {"-ldflags=-s", ""};

TEST_LOOP(go_has_two_stops_in_each_collection, COUNT_OF(go_links))
{
    ONLY_PLAINLY_UNLESS(_i == 0);
    NEED("go version", "Go");
    const struct timeline *timeline = assert_counts_agree(
        "go",
        run_command(GO_BUILD "%s '" PROGRAMS "/churn.go' && " RECORD "./churn 5", go_links[_i]));
    ck_assert_uint_eq(count_spans(timeline, "gc.go"), 2 * count_collections(timeline, "go"));
    ck_assert_uint_gt(count_spans(timeline, "gc.go.worker"), 0);
    ck_assert_uint_gt(count_spans(timeline, "gc.go.assist"), 0);
}

TEST_LOOP(a_go_function_has_a_span_for_each_call_though_its_stack_moves, COUNT_OF(go_links))
{
    ONLY_PLAINLY_UNLESS(_i == 0);
    NEED("go version", "Go");
    const struct timeline *timeline =
        recorded(run_command(GO_BUILD "%s '" PROGRAMS "/churn.go' && rampgc record -o trace "
                                      "--function main.descend --function main.nap -- ./churn 5",
                             go_links[_i]));
    ck_assert_uint_eq(count_spans(timeline, "main.descend"), 5 * 200);
    ck_assert_uint_eq(count_spans(timeline, "main.nap"), 5);
    ck_assert_uint_gt(count_collections(timeline, "go"), 0);
    for (unsigned i = 0; i < 5; i++) {
        struct timeline_span nap = nth_span(timeline, "main.nap", i);
        ck_assert_int_ge(nap.end_ns - nap.start_ns, 2000000);
    }
}

TEST(a_go_function_is_refused_if_its_table_cannot_be_read)
{
    ONLY_PLAINLY_UNLESS(false);
    NEED("go version", "Go");
    const struct timeline *timeline = recorded(run_command(
        GO_BUILD "'" PROGRAMS "/churn.go' && "
                 "at=$(grep -abo '[.]gopclntab' churn | cut -d: -f1) && for at in $at; do "
                 "printf X | dd of=churn bs=1 seek=$at conv=notrunc status=none; done && "
                 "rampgc record -o trace --function main.descend -- ./churn 2"));
    ck_assert_uint_eq(count_spans(timeline, "main.descend"), 0);
    ck_assert(has_warning(timeline, "cannot probe"));
}

static const char *const libgc_builds[][2] = {
    {"-lgc", "./churn"},
    {"-lgc", "env GC_ENABLE_INCREMENTAL=1 ./churn"},
    {"-l:libgc.a", "./churn"},
    {"-s -static -lgc", "./churn"},
    {"-lgc", "sh -c '\"$0\" \"$1\"; true' ./churn"},
};

TEST_LOOP(libgc, COUNT_OF(libgc_builds))
{
    NEED("echo '#include <gc/gc.h>' | cc -E -", "libgc");
    assert_counts_agree("libgc", run_command(COMPILE_FOR_LIBGC "%s 2>/dev/null && " RECORD "%s 5",
                                             libgc_builds[_i][0], libgc_builds[_i][1]));
}

static const struct {
    const char *options;
    bool has_collections;
} additions[] = {
    {"--function frame=main", true},
    {"--function frame=main --preset libgc", true},
    {"--function gc.mine=main", false},
};

/* The function is found first, in the program, and the collector only later in a library. */
TEST_LOOP(a_function_of_the_program_hides_no_collection, COUNT_OF(additions))
{
    NEED(COMPILE_FOR_LIBGC "-lgc", "libgc");
    struct command_result result =
        run_command("rampgc record -o trace %s -- ./churn 2", additions[_i].options);
    if (additions[_i].has_collections)
        ck_assert_uint_eq(count_spans(assert_counts_agree("libgc", result), "frame"), 1);
    else
        ck_assert_uint_eq(count_collections(recorded(result), "libgc"), 0);
}

TEST(a_program_with_only_the_probes_asked_for_is_let_go)
{
    NEED("echo '#include <stdlib.h>\n#include <sys/sdt.h>\n#include <unistd.h>\n"
         "int main(void) { DTRACE_PROBE(app, begin); for (int i = 0; i < 200; i++) getppid();"
         "DTRACE_PROBE(app, end); return system(\"grep TracerPid /proc/$PPID/status\"); }' | "
         "cc -x c -o app -",
         "sys/sdt.h");
    struct command_result result =
        run_command("rampgc record -o trace --usdt frame=app:begin,end -- ./app");
    ck_assert_uint_eq(count_spans(recorded(result), "frame"), 1);
    ck_assert_str_eq(result.out, "TracerPid:\t0\n");
}

TEST(libgc_is_recognised_in_a_running_process)
{
    NEED("echo '#include <gc/gc.h>' | cc -E -", "libgc");
    assert_counts_agree(
        "libgc",
        run_command(
            "echo '#include <gc/gc.h>\n#include <stdio.h>\n#include <unistd.h>\n"
            "int main(void) { GC_INIT(); close(1); while (access(\"go\", F_OK)) usleep(9999);"
            "for (int i = 0; i < 7; i++) GC_gcollect(); }' | cc -x c -o waits - -lgc && "
            "mkfifo ready && { ./waits >ready & pid=$!; cat ready; "
            "(until grep -qs recording log; do sleep 0.02; done; touch go) & "
            "rampgc record -o trace -p $pid 2>log; cat log >&2; echo 7; }"));
}

TEST(a_program_on_our_own_libgc_has_only_our_spans)
{
    if (!TEST_PLAIN_BUILD)
        SKIP("a plain program can't load a sanitized library");
    NEED(COMPILE_FOR_LIBGC "-lgc", "libgc");
    struct command_result result = run_command(RECORD "rampgc run ./churn 2");
    const struct timeline *timeline = recorded(result);
    ck_assert_uint_gt(count_spans(timeline, "gc.full"), 0);
    ck_assert_uint_eq(count_collections(timeline, "libgc"), 0);
    ck_assert_msg(count_lines(result.err) == 1, "%s", result.err);
}

static const struct {
    const char *symbol;
    const char *warning;
    bool has_threads;
} bare_builds[] = {
    {"gHotSpotVMStructs", "collector's threads stand in", true},
    {"PyGC_Collect", "--with-dtrace", false},
};

TEST_LOOP(a_build_with_nothing_to_probe_falls_back_or_says_what_it_lacks, COUNT_OF(bare_builds))
{
    NEED("cc --version", "C compiler");
    const struct timeline *timeline = recorded(
        run_command("echo 'int %s; int main(void) {}' | cc -x c -o bare - && " RECORD "./bare",
                    bare_builds[_i].symbol));
    ck_assert(has_warning(timeline, bare_builds[_i].warning));
    ck_assert_int_eq(timeline->default_thread_count > 0, bare_builds[_i].has_threads);
}

TEST(an_exception_passes_through_a_probed_collector_and_gets_no_length)
{
    NEED("g++ --version", "C++ compiler");
    const struct timeline *timeline = recorded(run_command(
        "echo 'extern \"C\" { int PyGC_Collect; "
        "__attribute__((noipa)) void gc_collect_main(int i) { if (i %% 2) throw i; } }\n"
        "int main() { int caught = 0; for (int i = 0; i < 9; i++) "
        "try { gc_collect_main(i); } catch (int) { caught++; } return caught != 4; }' | "
        "g++ -O2 -x c++ -o throws - && " RECORD "./throws"));
    ck_assert_uint_eq(count_spans(timeline, "gc.cpython"), 5);
    ck_assert_uint_eq(timeline->span_count, 5);
    ck_assert(has_warning(timeline, "exception or a longjmp: 4"));
}

static const char *const tail_calls[] = {"getpid()", "hook()"};

TEST_LOOP(a_collector_that_ends_in_a_tail_call_has_its_spans, 2 * COUNT_OF(tail_calls))
{
    NEED("cc --version", "C compiler");
    const struct timeline *timeline = recorded(
        run_command("echo '#include <unistd.h>\nint PyGC_Collect; int (*hook)(void) = getpid; "
                    "__attribute__((noipa)) int gc_collect_main(void) { getppid(); return %s; }\n"
                    "int main(void) { for (int i = 0; i < 9; i++) gc_collect_main(); }' | "
                    "cc -O2 %s -x c -o tail - && " RECORD "./tail",
                    tail_calls[_i / 2], _i % 2 ? "-fno-plt" : ""));
    ck_assert_uint_eq(count_spans(timeline, "gc.cpython"), 9);
}
