/* The report on a recording has as many pauses as the census of the same run. */
#include <jansson.h>

#include "tests/record/traces.h"

#define ROUNDS_WORKLOAD "rampgc-workload rounds 3 --live 2048 --sleep 1"

static const struct {
    const char *options, *command;
    bool is_on_libgc;
} runs[] = {
    {"stress=20000", "'" TEST_BUILD_DIR "/examples/runtime'", false},
    {"carrier=bridge", ROUNDS_WORKLOAD, false},
    {"carrier=caller", ROUNDS_WORKLOAD " --slice 200", false},
    {"carrier=bridge", "rampgc run ./majors", true},
};

/* Each major has ended before the next begins, and before the exit. */
#define BUILD_MAJORS                                                                          \
    "echo '#include <gc/gc.h>\n"                                                              \
    "int main(void) { GC_INIT(); GC_enable_incremental(); for (int i = 0; i < 3; i++) {"      \
    "GC_start_incremental_collection(); while (GC_collect_a_little()) GC_MALLOC(99); } }' | " \
    "cc -x c -o majors - -lgc"

static json_t *json_from(const char *command)
{
    struct command_result result = run_command("%s", command);
    json_t *json = json_loads(result.out, 0, NULL);
    ck_assert_msg(json, "%s: %s", command, result.err);
    return json;
}

TEST_LOOP(a_report_counts_the_pauses_that_the_census_does, sizeof runs / sizeof *runs)
{
    NEED_BPF();
    if (runs[_i].is_on_libgc && !TEST_PLAIN_BUILD)
        SKIP("a plain program can't load a sanitized library");
    if (runs[_i].is_on_libgc && run_command(BUILD_MAJORS).status != 0)
        SKIP("no libgc; see tests/record/packages.txt");
    recorded(run_command(
        "RAMPGC_OPTIONS=census=census,%s rampgc record -o trace -- " UNCHECKED_FOR_LEAKS "%s",
        runs[_i].options, runs[_i].command));

    if (runs[_i].is_on_libgc &&
        strstr(read_whole_file(scratch_path("census")), "\"dirty\":\"off\""))
        SKIP("this kernel cannot track writes, so libgc programs get no concurrent majors");

    json_t *census = json_from("echo \"[$(paste -sd, census)]\"");
    json_int_t counted = 0, in_majors = 0;
    for (size_t i = 0; i < json_array_size(census); i++) {
        json_int_t pauses;
        const char *kind;
        ck_assert_int_eq(
            json_unpack(json_array_get(census, i), "{sI ss}", "pauses", &pauses, "kind", &kind), 0);
        counted += pauses;
        in_majors += strcmp(kind, "major") == 0 ? pauses : 0;
    }
    ck_assert_int_ge(in_majors, 3);

    json_t *report = json_from("rampgc report trace --json");
    json_int_t reported;
    ck_assert_int_eq(json_unpack(report, "{s[{sI}]}", "processes", "pauses", &reported), 0);
    ck_assert_int_eq(reported, counted);
    json_decref(report);
    json_decref(census);
}
