#include "tests/libgc/job.h"

#include <stdio.h>

static void check_on_ours(const struct job *job, const char *expected, const char *options,
                          const char *cycles)
{
    struct command_result ours = run_command(
        "rm -f census-*; RAMPGC_OPTIONS=%s,census=census-%%p rampgc run -- sh job", options);
    ck_assert_msg(!ours.status && !*ours.err, "%s with %s: status %d: %.2000s", job->command,
                  options, ours.status, ours.err);
    ck_assert_msg(strcmp(ours.out, expected) == 0, "%s with %s printed\n%.1500s\nand not\n%.1500s",
                  job->command, options, ours.out, expected);
    struct command_result census =
        run_command("rampgc census \"$(ls -S census-* | head -n 1)\" %s", cycles);
    ck_assert_msg(!census.status, "%s with %s: %.3000s%s", job->command, options, census.out,
                  census.err);
}

void job_compare(const struct job *job)
{
    FILE *script = fopen(scratch_path("job"), "w");
    ck_assert(script && fputs(job->command, script) >= 0 && fclose(script) == 0);
    struct command_result theirs = run_command("sh job");
    ck_assert_msg(!theirs.status && strstr(theirs.out, job->sign_of_life), "on libgc: %.999s%.999s",
                  theirs.out, theirs.err);
    char stressed[64];
    snprintf(stressed, sizeof stressed, "stress=%u,verify=1,poison=1", job->stress);
    check_on_ours(job, theirs.out, "verify=0", "--expect 'cycles>=3'");
    check_on_ours(job, theirs.out, stressed, "--expect 'minor>=30' --expect 'major>=2'");
    check_on_ours(job, theirs.out, "dirty=off", "--expect 'cycles>=3' --expect 'dirty.off>=3'");
}
