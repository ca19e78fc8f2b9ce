#include "tests/workloads/workload.h"

#include <string.h>

static const struct {
    const char *command;
    int status;
    const char *cause;
} failures[] = {
    {"rampgc-workload", 2, "no workload given"},
    {"rampgc-workload forest", 2, "unknown workload 'forest'"},
    {"rampgc-workload trees 0", 2, "depth must be a whole number from 1 to 30, not '0'"},
    {"rampgc-workload trees 31", 2, "not '31'"},
    {"rampgc-workload churn 1g", 2, "not '1g'"},
    {"rampgc-workload pump 99999999999999999999", 2, "requests must be"},
    {"rampgc-workload pump ''", 2, "requests must be"},
    {"rampgc-workload pump 1 2", 2, "unexpected argument '2'"},
    {"rampgc-workload pump --threads 0", 2, "threads must be"},
    {"rampgc-workload pump --threads", 2, "--threads"},
    {"rampgc-workload pump --frobnicate", 2, "--frobnicate"},
    {"rampgc-workload trees --threads 2", 2, "trees takes no --threads"},
    {"rampgc-workload trees --work 10", 2, "trees takes no --work"},
    {"rampgc-workload rounds --sleep -1", 2, "sleep must be"},
    {"rampgc-workload rounds-fit --live 64", 2, "rounds-fit takes no --live"},
    {"rampgc-workload tiny --work 0", 2, "work must be"},
    {"RAMPGC_OPTIONS=nursry=1m rampgc-workload pump 1", 2, "nursry"},
    {"RAMPGC_OPTIONS=moving=2 rampgc-workload pump 1", 2, "moving"},
    {"RAMPGC_OPTIONS=heap_limit=16m rampgc-workload churn 1024", 3, "out of memory"},
    {"rampgc-workload pump 1 >/dev/full", 3, "No space left on device"},
    {"rampgc-workload pump 1 --steps no/steps", 2, "cannot write no/steps"},
};

TEST_LOOP(a_failure_is_one_line_with_its_cause, COUNT_OF(failures))
{
    struct command_result run = run_command("%s", failures[_i].command);
    ck_assert_msg(strstr(run.err, failures[_i].cause), "%s said: %s", failures[_i].command,
                  run.err);
    ck_assert_pstr_eq(strchr(run.err, '\n'), "\n");
    ck_assert_int_eq(run.status, failures[_i].status);
    ck_assert_str_eq(run.out, "");
}

TEST(the_help_lists_every_workload)
{
    struct command_result run =
        run_command("rampgc-workload --help | sed -n 's/^  \\([a-z][^ ]*\\).*/\\1/p' | xargs");
    const char *names =
        text("churn deeplist external %sfinalizers frames gcbench handles ordered phases pipeline "
             "pump queue retain retain-wide retain1 rewire rounds rounds-fit script serve store "
             "tiny trees weak\n",
             HAS_FIBERS ? "fibers " : "");
    ck_assert_str_eq(run.out, names);
}
