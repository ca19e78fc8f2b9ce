/* The whole of `rampgc boost` but its options, in the test's process and under the fake kernel. */
#include "tests/boost/puppet.h"
#include "tests/sched/fake_kernel.h"
#include "tests/support/command.h"
#include "tests/support/test.h"
#include "tests/support/text.h"
#include "tools/rampgc/boost/claim.h"
#include "tools/rampgc/boost/escort.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static const char *globs[] = {"gc-*"};
static const struct choice choice = {.globs = globs, .glob_count = 1};
static int real_stderr;

static struct keeper_config prepare(int refusal, int pid)
{
    fake_kernel_start(refusal);
    fake_cpufreq("made-up", "schedutil");
    ck_assert_int_eq(chdir(scratch_path(".")), 0);
    real_stderr = dup(STDERR_FILENO);
    FILE *said = fopen("said", "we");
    dup2(fileno(said), STDERR_FILENO);
    fclose(said);
    return (struct keeper_config){
        .choice = &choice, .clamp = 700, .pid = pid, .root = fake_root(), .out = stderr};
}

static const char *said(void)
{
    dup2(real_stderr, STDERR_FILENO);
    return read_whole_file("said");
}

static int escort_script(struct keeper_config config, const char *script)
{
    return escort_command(config, (char *[]){"sh", "-c", (char *)script, NULL});
}

#define ONCE_CLAMPED \
    "printf gc-sh >/proc/$$/comm; until grep -q applied said; do sleep 0.01; done; "

TEST(a_command_keeps_its_exit_status)
{
    ck_assert_int_eq(escort_script(prepare(0, 0), ONCE_CLAMPED "exit 7"), 7);
    assert_has(said(), "gc-sh of process");
}

TEST(a_child_that_outlives_the_command_gets_its_clamp_back)
{
    if (prctl(PR_SET_CHILD_SUBREAPER, 0) != 0)
        SKIP("PR_SET_CHILD_SUBREAPER is refused, as under qemu-user, so no orphan is followed");
    int status =
        escort_script(prepare(0, 0), "(sh -c 'echo $$ >pid; printf gc-left >/proc/$$/comm; "
                                     "while :; do sleep 0.01; done' &); "
                                     "until grep -q 'gc-left.*applied' said; do sleep 0.01; done");
    int orphan = (int)strtol(read_whole_file("pid"), NULL, 10);
    kill(orphan, SIGKILL);
    ck_assert_int_eq(status, 0);
    ck_assert_int_eq(clamp_of(orphan), 0);
    assert_has(said(), "applied: clamp 700");
}

TEST(an_interrupt_reaches_the_command_after_the_clamps_are_back)
{
    int status =
        escort_script(prepare(0, 0),
                      "trap 'grep -q \"left no clamp\" said; exit $((40 + $?))' TERM; " ONCE_CLAMPED
                      "kill $PPID; while :; do sleep 0.01; done");
    ck_assert_int_eq(status, 40);
}

static const char *const survivable[] = {"QUIT", "HUP", "USR1"};

TEST_LOOP(a_command_that_survives_a_signal_stays_boosted, COUNT_OF(survivable))
{
    signal(SIGHUP, SIG_DFL);
    signal(SIGQUIT, SIG_DFL);
    setenv("SIGNAL", survivable[_i], 1);
    int status = escort_script(
        prepare(0, 0),
        "trap 'grep -q \"left no clamp\" said; exit $((40 + $?))' $SIGNAL; " ONCE_CLAMPED
        "kill -$SIGNAL $PPID; while :; do sleep 0.01; done");
    ck_assert_int_eq(status, 41);
}

TEST(a_second_boost_of_one_family_is_refused_and_changes_nothing)
{
    int top;
    int worker = start_process("gc-worker", 1, &top);
    struct keeper_config config = prepare(0, worker);
    set_clamps(worker, 500, 1024);
    struct claim first;
    ck_assert_int_eq(claim_try(&first, top), 0);
    ck_assert_int_eq(escort_process(&config), 3);
    ck_assert_int_eq(escort_script(config, "touch ran"), 3);
    assert_has(said(), "another rampgc boost or ab already tends process");
    ck_assert_int_eq(clamp_of(worker), 500);
    ck_assert_int_ne(access("ran", F_OK), 0);
    claim_release(&first);
    end_processes();
}

TEST(a_command_is_claimed_while_it_is_boosted)
{
    ck_assert_int_eq(escort_script(prepare(0, 0), "flock -E 9 -ns /proc/$PPID true"), 9);
    assert_has(said(), "no thread matched");
}

TEST(matching_nothing_is_said)
{
    ck_assert_int_eq(escort_script(prepare(0, 0), "true"), 0);
    assert_has(said(), "no thread matched --thread 'gc-*', so nothing was clamped");
}

static const struct {
    int error;
    const char *words;
} refusals[] = {
    {EOPNOTSUPP, "no uclamp; use a kernel built with CONFIG_UCLAMP_TASK\n"},
    {EPERM, "or with CAP_SYS_NICE"},
};

TEST_LOOP(a_refusal_exits_with_3_and_a_remedy_before_the_command_runs, COUNT_OF(refusals))
{
    ck_assert_int_eq(escort_script(prepare(refusals[_i].error, 0), "touch ran"), 3);
    assert_has(said(), refusals[_i].words);
    ck_assert_int_ne(access("ran", F_OK), 0);
}

TEST(a_missing_command_is_bad_input)
{
    ck_assert_int_eq(escort_command(prepare(0, 0), (char *[]){"./absent", NULL}), 2);
    assert_has(said(), "cannot run ./absent: No such file");
}

/* With 0 it is the process that ends. */
static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU, SIGPWR, SIGVTALRM, 0};
static int followed, ending;

static void *end_once_clamped(void *unused)
{
    while (clamp_of(followed) != 700)
        usleep(1000);
    if (ending)
        kill(getpid(), ending);
    else
        kill(followed, SIGKILL);
    return unused;
}

TEST_LOOP(a_process_is_followed_until_a_signal_or_its_end, COUNT_OF(endings))
{
    int top;
    followed = start_process("gc-daemon", 0, &top);
    ending = endings[_i];
    struct keeper_config config = prepare(0, followed);
    set_clamps(followed, 50, 1024);
    signal(SIGHUP, SIG_DFL);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pthread_t ender;
    ck_assert_int_eq(pthread_create(&ender, NULL, end_once_clamped, NULL), 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    ck_assert_int_eq(escort_process(&config), 0);
    pthread_join(ender, NULL);
    assert_has(said(), "clamped 1 of 1 matching thread");
    if (ending) {
        ck_assert_int_eq(clamp_of(followed), 50);
        ck_assert_int_eq(kill(followed, 0), 0);
    }
    end_processes();
}
