/* Each model passes a complete search, and fails as it should with any one step taken out. */
#include "tests/support/command.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

#include <stdlib.h>

#define MODELS TEST_SOURCE_DIR "/tests/models"
#define DEADLOCK "pan:1: invalid end state"
#define VIOLATES(check) "pan:1: assertion violated " check

#define NEEDS_SPIN                                               \
    if (run_command("command -v spin && command -v gcc").status) \
    SKIP("needs spin, and gcc to compile its verifiers")

static const char *const models[] = {"safepoint", "barrier", "termination"};

static const struct {
    const char *model;
    const char *option;
    const char *error;
} omissions[] = {
    {"safepoint", "-DWITHOUT_LOCK_AFTER_SPIN", VIOLATES("pause_sees_writes")},
    {"safepoint", "-DWITHOUT_HELPER_RELEASE", VIOLATES("pause_sees_writes")},
    {"safepoint", "-DWITHOUT_CHAIN", DEADLOCK},
    {"safepoint", "-DWITHOUT_FUTEX_ORDER", DEADLOCK},
    {"safepoint", "-DWITHOUT_WAKING_ANNOUNCER", DEADLOCK},
    {"safepoint", "-DWITHOUT_WAKING_POSTER", DEADLOCK},
    {"barrier", "-DWITHOUT_STORE_FENCE", VIOLATES("object_is_zeroed")},
    {"barrier", "-DWITHOUT_TAG_BEFORE_FENCE", VIOLATES("reference_is_remembered")},
    {"barrier", "-DWITHOUT_LOAD_FENCE", VIOLATES("reference_is_remembered")},
    {"barrier", "-DWITHOUT_PAUSE_ORDER", VIOLATES("reference_is_remembered")},
    {"barrier", "-DWITHOUT_YOUNG_SUMMARY", VIOLATES("reference_is_remembered")},
    {"barrier", "-DWITHOUT_REMEMBERING_AGED", VIOLATES("reference_is_remembered")},
    {"termination", "-DWITHOUT_BUSY", VIOLATES("reachable_is_marked")},
    {"termination", "-DWITHOUT_RECHECK", VIOLATES("reachable_is_marked")},
    {"termination", "-DWITHOUT_BARRIER", VIOLATES("reachable_is_marked")},
    {"termination", "-DWITHOUT_ROOT_RESCAN", VIOLATES("reachable_is_marked")},
    {"termination", "-DWITHOUT_INTERRUPTED_CHECK", VIOLATES("pool_is_at_rest")},
    {"termination", "-DWITHOUT_SAFEPOINT_RELEASE", VIOLATES("reachable_is_marked")},
};

/* Optimizing a verifier takes longer than it saves. Partial-order reduction has nothing to
 * gain, since every step of these models touches shared state. */
static const char *search(const char *model, const char *option)
{
    struct command_result run =
        run_command("spin %s -a '" MODELS "/%s.pml' && "
                    "gcc -O0 -w -DSAFETY -DNOREDUCE -DMEMLIM=1024 pan.c -o pan && "
                    "./pan -n -w22 -m100000",
                    option, model);
    ck_assert_msg(run.status == 0, "%s %s: %.1000s%.1000s", model, option, run.out, run.err);
    return run.out;
}

TEST_LOOP(a_whole_model_has_no_error, COUNT_OF(models))
{
    NEEDS_SPIN;
    const char *report = search(models[_i], "");
    assert_has(report, "errors: 0\n");
    ck_assert_msg(!strstr(report, "Search not completed") && !strstr(report, "depth too small"),
                  "the search of %s is incomplete: %.2000s", models[_i], report);
}

TEST_LOOP(a_model_fails_without_a_step, COUNT_OF(omissions))
{
    NEEDS_SPIN;
    assert_has(search(omissions[_i].model, omissions[_i].option), omissions[_i].error);
}

TEST(every_switch_is_tried)
{
    const char *count =
        run_command("grep -o 'WITHOUT_[A-Z_]*' '" MODELS "'/*.pml | sort -u | wc -l").out;
    ck_assert_int_eq(strtol(count, NULL, 10), COUNT_OF(omissions));
}
