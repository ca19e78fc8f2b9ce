/* A probe belongs to a file, which others may probe too, rewrite, or reach by another path. */
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "tests/record/traces.h"

#define RECORD "rampgc record -o trace -- "

#define COLLECTOR "PyGC_Collect"
#define BYSTANDER "PyGC_Correct"

/* With the first symbol it passes for CPython. It collects five times, and prints its own code. */
static void compile(const char *name, const char *symbol)
{
    if (run_command("echo '#include <stdio.h>\nint %s, count;"
                    "__attribute__((noipa)) void gc_collect_main(void) { count++; }"
                    "int main(void) { for (int i = 0; i < 5; i++) gc_collect_main();"
                    "printf(\"%%lx\", *(volatile long *)gc_collect_main); }' | cc -O1 -x c -o %s -",
                    symbol, name)
            .status != 0)
        SKIP("no C compiler");
}

TEST(a_file_that_another_recorder_has_probed_is_read_without_its_breakpoints)
{
    NEED_BPF();
    compile("collector", COLLECTOR);
    const struct timeline *timeline =
        recorded(run_command("mkfifo probed done; rampgc record -o first -- sh -c './collector; "
                             "echo >probed; cat done' & cat probed; " RECORD "./collector; "
                             "status=$?; echo >done; wait; exit $status"));
    ck_assert_uint_eq(count_spans(timeline, "gc.cpython"), 5);
    ck_assert_uint_eq(count_spans(read_trace("first"), "gc.cpython"), 5);
}

TEST(a_file_that_is_rewritten_in_place_loses_its_probes_and_is_searched_again)
{
    NEED_BPF();
    compile("collector", COLLECTOR);
    compile("other", BYSTANDER);
    const struct timeline *timeline = recorded(
        run_command("./other >other.plain && " RECORD
                    "sh -ec 'for next in other collector other collector other; do "
                    "cat $next >program; chmod +x program; ./program >$next.recorded; done' && "
                    "cmp other.plain other.recorded >&2"));
    ck_assert_uint_eq(count_spans(timeline, "gc.cpython"), 2 * 5);
    ck_assert_uint_eq(timeline->span_count, 2 * 5);
}

TEST(a_probed_library_can_be_opened_for_writing_and_a_warning_says_so)
{
    NEED_BPF();
    compile("collector", COLLECTOR);
    const struct timeline *timeline =
        recorded(run_command("echo 'int PyGC_Collect; void gc_collect_main(void) {}' | "
                             "cc -shared -x c -o fake.so - && " RECORD
                             "sh -ec 'LD_PRELOAD=./fake.so /bin/true; : >>fake.so'"));
    ck_assert(has_warning(timeline, "fake.so was opened for writing"));
}

TEST(a_file_under_two_overlays_gives_each_span_once)
{
    NEED_BPF();
    compile("collector", COLLECTOR);
#define IN_OVERLAYS                                                    \
    "unshare -m sh -ec 'for name in a b; do mount -t overlay overlay " \
    "-o lowerdir=image:empty $name; done; \"$@\"' - "
    if (run_command("mkdir image empty a b && cp collector '" SUBJECT "' image && " IN_OVERLAYS
                    "true")
            .status != 0)
        SKIP("can't mount an overlay");
    struct command_result result =
        run_command(IN_OVERLAYS RECORD "sh -ec 'for name in a b a; do $name/collector; "
                                       "$name/record-subject flood 7; done'");
    const struct timeline *timeline = recorded(result);
    ck_assert_uint_eq(count_spans(timeline, "gc.cpython"), 3 * 5);
    ck_assert_uint_eq(count_spans(timeline, "gc.minor"), 3 * 7);
    ck_assert_msg(!strstr(result.err, "warning"), "%s", result.err);
}

TEST_LOOP(a_mapped_file_is_searched_unless_it_is_for_another_architecture, 2)
{
    NEED_BPF();
    compile("guest", COLLECTOR);
    int descriptor = open(scratch_path("guest"), O_RDWR);
    Elf64_Ehdr header;
    ck_assert_int_eq(pread(descriptor, &header, sizeof header, 0), sizeof header);
    if (_i)
        header.e_machine = header.e_machine == EM_X86_64 ? EM_AARCH64 : EM_X86_64;
    ck_assert_int_eq(pwrite(descriptor, &header, sizeof header, 0), sizeof header);
    close(descriptor);
    struct command_result result =
        run_command("echo '#include <sys/mman.h>\nint main(void) { return mmap(0, 1, PROT_EXEC, "
                    "MAP_PRIVATE, 0, 0) == MAP_FAILED; }' | cc -x c -o emulator - && " RECORD
                    "./emulator <guest");
    recorded(result);
    ck_assert_int_eq(strstr(result.err, "recognised") == NULL, _i);
}
