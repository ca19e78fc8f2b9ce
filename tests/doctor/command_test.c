#include "tests/support/command.h"
#include "tests/support/test.h"
#include "tools/rampgc/doctor/findings.h"

#include <jansson.h>
#include <string.h>

static const char *status_of_a_real_request(void)
{
    struct ramp_boost_report report = {.struct_size = sizeof report};
    ck_assert_int_eq(ramp_boost_set(0, RAMP_CLAMP_MAX, &report), 0);
    ramp_boost_clear(0);
    return ramp_boost_status_name(report.status);
}

TEST(json_agrees_with_the_library_whatever_the_options_say)
{
    struct command_result result =
        run_command("RAMPGC_OPTIONS=boost=nonsense rampgc doctor --json");
    ck_assert_int_eq(result.status, 0);
    json_t *document = json_loads(result.out, 0, NULL);
    json_t *findings;
    const char *boost;
    int schema;
    double idle, boosted, busy;
    ck_assert_int_eq(json_unpack(document, "{si ss so s{sF sF sF}}", "schema", &schema, "boost",
                                 &boost, "findings", &findings, "burst", "idle_ms", &idle,
                                 "boosted_ms", &boosted, "busy_ms", &busy),
                     0);
    ck_assert_int_eq(schema, 1);
    ck_assert_str_eq(boost, status_of_a_real_request());
    ck_assert(idle > 0 && boosted > 0 && busy > 0);
    ck_assert_uint_eq(json_array_size(findings), CHECK_COUNT);
    json_decref(document);
}

TEST(the_text_has_every_check_and_ends_with_the_status)
{
    struct command_result result = run_command("rampgc doctor");
    ck_assert_int_eq(result.status, 0);
    ck_assert_str_eq(result.err, "");
    for (enum check check = 0; check < CHECK_COUNT; check++)
        ck_assert_ptr_nonnull(strstr(result.out, check_name(check)));
    ck_assert_ptr_nonnull(strstr(result.out, "\n\nboost: "));
    ck_assert_int_eq(run_command("rampgc doctor now").status, 2);
}
