#include "sched/platform.h"
#include "tests/libgc/fixture.h"
#include "tests/support/command.h"

/* (gc) is first: a major starts Guile's finalizer thread, which briefly disables collection. */
#define ALLOCATE "guile-3.0 -c '(gc) (do ((n 0 (+ n 1))) ((= n 1000)) (iota 1000)) (exit 7)'"

#define NEEDS_COMMAND() \
    if (ON_ANDROID)     \
    SKIP("a build for Android has no rampgc command")

static void check_fails(struct command_result result, int status, const char *words)
{
    ck_assert_msg(result.status == status && strstr(result.err, words), "status %d: %s",
                  result.status, result.err);
}

TEST(the_command_gets_our_folder_first_and_gives_its_status)
{
    NEEDS_COMMAND();
    struct command_result result = run_command("LD_LIBRARY_PATH=/other rampgc run -- sh -c 'echo "
                                               "\"$LD_LIBRARY_PATH\" \"$0\"; exit 7' '$a b'");
    ck_assert_int_eq(result.status, 7);
    ck_assert_ptr_nonnull(strstr(result.out, "/lib/rampgc:/other $a b\n"));
    result = run_command("LD_LIBRARY_PATH= rampgc run printenv LD_LIBRARY_PATH");
    ck_assert_ptr_nonnull(strstr(result.out, "/lib/rampgc\n"));
}

TEST(bad_usage_names_its_cause)
{
    NEEDS_COMMAND();
    check_fails(run_command("rampgc run"), 2, "say what to run");
    check_fails(run_command("rampgc run --record"), 2, "--record needs a value");
    check_fails(run_command("rampgc run --record - -- true"), 2, "--record takes a file");
    check_fails(run_command("rampgc run --fast true"), 2, "unknown option --fast");
    check_fails(run_command("rampgc run -- ./absent"), 2, "cannot run ./absent: No such file");
}

TEST(it_never_falls_back_on_the_systems_libgc)
{
    NEEDS_COMMAND();
    if (TEST_EMULATED)
        SKIP("the programs are wrapper scripts here");
    check_fails(run_command("mkdir -p a:b/bin && cp " TEST_BUILD_DIR "/bin/rampgc a:b/bin && "
                            "a:b/bin/rampgc run -- true"),
                3, "rampgc/libgc.so.1; install it");
    check_fails(run_command("mkdir a:b/lib && cp -r " TEST_BUILD_DIR "/lib/rampgc a:b/lib && "
                            "a:b/bin/rampgc run -- true"),
                3, "LD_LIBRARY_PATH can't name");
}

TEST(bad_settings_stop_the_program_with_a_message)
{
    if (!TEST_PLAIN_BUILD)
        SKIP("Debian's programs are built without a sanitizer, for this machine");
    check_fails(run_command("RAMPGC_OPTIONS=nursey=1m rampgc run -- " ALLOCATE), 2, "'nursey'");
    check_fails(run_command("RAMPGC_OPTIONS=moving=1 rampgc run -- " ALLOCATE), 2,
                "moving=1 needs");
    check_fails(run_command("GC_MAXIMUM_HEAP_SIZE=1g,verify=1 rampgc run -- " ALLOCATE), 2,
                "GC_MAXIMUM_HEAP_SIZE must be");
    check_fails(run_command("GC_FIND_LEAK=1 rampgc run -- " ALLOCATE), 2, "not supported");
    struct command_result limited =
        run_command("GC_MAXIMUM_HEAP_SIZE=16M rampgc run -- guile-3.0 -c '(make-vector 4000000)'");
    ck_assert(limited.status && strstr(limited.err, "out of memory"));
    ck_assert_int_eq(run_command("GC_DONT_GC=1 RAMPGC_OPTIONS=census=c rampgc run -- " ALLOCATE
                                 "; test $? = 7 && test ! -s c")
                         .status,
                     0);
}

TEST(a_recording_has_the_cycles_of_an_unmodified_program)
{
    if (!TEST_PLAIN_BUILD)
        SKIP("Debian's programs are built without a sanitizer, for this machine");
    /* Linking the recorder would add its libraries' data to this suite's roots. */
    if (run_command("rampgc record -o trace -- true").status != 0)
        SKIP("BPF cannot be loaded here");
    check_fails(run_command("rampgc run --record trace -- " ALLOCATE), 7, "wrote trace");
    struct command_result report = run_command("rampgc report trace --json");
    ck_assert_int_eq(report.status, 0);
    ck_assert(strstr(report.out, "\"gc.minor\"") && strstr(report.out, "\"gc.full\""));
}
