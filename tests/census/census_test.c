#include "gc/collect/cycle.h"
#include "tests/support/command.h"
#include "tests/support/test.h"
#include "tests/support/text.h"
#include "tools/rampgc/census/gate.h"

#include <string.h>

#define SAMPLE_PATH TEST_SOURCE_DIR "/tests/census/sample.jsonl"
#define SAMPLE "'" SAMPLE_PATH "'"
#define MINOR(fields) "'{\"kind\":\"minor\",\"trigger\":\"nursery\"," fields "}' "

static json_t *json_of(struct command_result result)
{
    json_t *document = json_loads(result.out, 0, NULL);
    ck_assert_msg(document, "not JSON: %s%s", result.out, result.err);
    return document;
}

TEST(the_summary_has_counts_times_and_futile_majors)
{
    struct command_result result = run_command("rampgc census " SAMPLE);
    ck_assert_int_eq(result.status, 0);
    ck_assert_str_eq(result.err, "");
    assert_has(result.out, ": 4 cycles in 1.00 s\n");
    assert_has(result.out, "minor 2, major 2 (of which stw_full 1, futile 1)\n");
    assert_has(result.out, "nursery 2, external 1, heap_limit 1\n");
    assert_has(result.out, "capped 1 (last asked for 1024, granted 512)\n");
    assert_has(result.out, "5, 7.70 ms in all, the longest 6.00 ms\n");
    assert_has(result.out, "copied 1.0 MiB, in_place 4.0 MiB\n");
    assert_has(result.out, "gc.major.mark ");
    ck_assert(!strstr(result.out, "gc.major.bridge"));
    assert_has(result.out, "heap 1 cycle 2 (nursery) took 30.0 ms, freed 1.0 KiB");
}

TEST(json_has_exact_figures)
{
    json_t *document = json_of(run_command("rampgc census --json - <" SAMPLE));
    int schema, major, by_nursery, freed, minor_p50, major_total, futile_cycle;
    ck_assert_int_eq(json_unpack(document, "{si s[!] s[{s{si si si} s{s{si} s{si}} s[{si}!]}!]}",
                                 "schema", &schema, "warnings", "files", "counts", "major", &major,
                                 "trigger.nursery", &by_nursery, "freed_bytes", &freed, "times",
                                 "gc.minor", "p50_ns", &minor_p50, "gc.major", "total_ns",
                                 &major_total, "futile", "cycle", &futile_cycle),
                     0);
    ck_assert_int_eq(schema, 1);
    ck_assert_int_eq(major, 2);
    ck_assert_int_eq(by_nursery, 2); /* one led to a minor and one to a major */
    ck_assert_int_eq(freed, 7 << 20);
    ck_assert_int_eq(minor_p50, 600000);
    ck_assert_int_eq(major_total, 10000000); /* without the time between slices */
    ck_assert_int_eq(futile_cycle, 2);
    json_decref(document);
}

TEST(compaction_and_the_way_writes_were_found_are_counted)
{
    struct command_result result =
        run_command("printf '%%s\\n' " MINOR("\"dirty\":\"kernel\",\"evacuated_bytes\":2048") MINOR(
            "\"dirty\":\"off\",\"evacuated_bytes\":1024") "| rampgc census - --expect "
                                                          "evacuated_bytes==3k --expect "
                                                          "dirty.off==1 --expect dirty.barrier==0");
    ck_assert_msg(result.status == 0, "%s%s", result.out, result.err);
    assert_has(result.out, "3.0 KiB compacted");
    assert_has(result.out, "kernel 1, off 1\n");
}

TEST(two_files_are_compared)
{
    struct command_result result =
        run_command("head -1 " SAMPLE " >one; rampgc census " SAMPLE " one | tr -s ' '");
    assert_has(result.out, "\nminor 2 1 +1 2.00\nmajor 2 0 +2 -\n");
    assert_has(result.out, "\ngc.minor 0.600 0.400 0.800 0.400 1.20 0.400 3.00\n");

    result = run_command("rampgc census one " SAMPLE " --json --expect major==0");
    ck_assert_int_eq(result.status, 1);
    json_t *document = json_of(result);
    int major, first_met, second_met;
    ck_assert_int_eq(json_unpack(document, "{s{si} s[{sb}{sb}!]}", "delta", "major", &major,
                                 "expectations", "met", &first_met, "met", &second_met),
                     0);
    ck_assert_int_eq(major, -2);
    ck_assert(first_met && !second_met);
    json_decref(document);
}

static const struct {
    const char *condition;
    int status;
} gates[] = {
    {"major==2", 0},          {"major==1", 1},
    {" stw_full == 1 ", 0},   {"minor!=2", 1},
    {"minor!=3", 0},          {"minor<2", 1},
    {"minor<=2", 0},          {"minor>2", 1},
    {"minor>=2", 0},          {"dropped<0", 1},
    {"futile==0", 1},         {"trigger.stress==0", 0},
    {"freed_bytes==7m", 0},   {"freed_bytes<7M", 1},
    {"majors==0", 2},         {"trigger.nurse==0", 2},
    {"major=2", 2},           {"major", 2},
    {"major==", 2},           {"major==-1", 2},
    {"major==2x", 2},         {"==2", 2},
    {"major<9999999999g", 2}, {"major<99999999999999999999", 2},
};

TEST_LOOP(a_gate_sets_the_exit_status, COUNT_OF(gates))
{
    struct command_result result = run_command(
        "rampgc census " SAMPLE " --expect '%s' --expect cycles==4", gates[_i].condition);
    ck_assert_msg(result.status == gates[_i].status, "%s: %d", gates[_i].condition, result.status);
    if (result.status != 0)
        assert_has(result.err, gates[_i].condition);
}

TEST_LOOP(every_trigger_of_the_collector_can_be_gated_where_it_never_fired, TRIGGERS)
{
    struct command_result result =
        run_command("rampgc census - --expect trigger.%s==0 </dev/null", trigger_names[_i]);
    ck_assert_msg(result.status == 0, "%s", result.err);
}

/* Two minors are in the file, and three cycles of unknown kinds are not. */
static const char *const lossy_files[] = {
    MINOR("\"dropped\":2") MINOR("\"dropped\":3"),
    MINOR("\"heap\":1,\"dropped\":2") MINOR("\"heap\":2,\"dropped\":1"),
    MINOR("\"cycle\":1") MINOR("\"cycle\":5,\"dropped\":3"),
    MINOR("\"cycle\":1") MINOR("\"cycle\":5"),
    MINOR("\"cycle\":1") MINOR("\"cycle\":2") "'{\"dropped\":3}'",
};

TEST_LOOP(a_gate_passes_only_if_missing_lines_cannot_break_it, COUNT_OF(lossy_files))
{
    struct command_result result = run_command(
        "printf '%%s\\n' %s >c; rampgc census c --expect 'major<=3' --expect 'minor>=2' "
        "--expect missing==3 --expect 'minor!=6'",
        lossy_files[_i]);
    ck_assert_msg(result.status == 0, "%s", result.err);
    assert_has(result.err, "warning: c: ");

    result = run_command("rampgc census c --expect major==0 --expect 'major<3' --expect 'minor!=5' "
                         "--expect 'marked_bytes<1g'");
    ck_assert_int_eq(result.status, 1);
    assert_has(result.err, "cannot confirm major==0: major is 0, but 3 of the cycles have no line");
    assert_has(result.out, "met: 0 of 4");
}

TEST(a_file_cut_anywhere_gives_its_whole_lines_and_a_warning)
{
    const char *text = read_whole_file(SAMPLE_PATH);
    int64_t whole_lines = 0;
    for (size_t length = 1; length <= strlen(text); length++) {
        whole_lines += text[length] == '\n';
        struct census_reader reader = {.file = fmemopen((char *)text, length, "r")};
        struct census_summary summary;
        ck_assert_msg(census_summarize(&reader, "c", &summary), "%zu: %s", length, reader.error);
        ck_assert_int_eq(census_number(summary.counts, "cycles"), whole_lines);
        ck_assert_int_eq(reader.cut_off, text[length] != '\n' && text[length - 1] != '\n');
        census_summary_free(&summary);
        fclose(reader.file);
    }
    struct command_result result = run_command("(head -c -20 " SAMPLE "; echo) | rampgc census -");
    ck_assert_int_eq(result.status, 0);
    ck_assert_str_eq(result.err,
                     "rampgc: warning: -: the last line is cut off, and is not counted\n");
}

TEST(the_way_a_file_was_saved_changes_nothing)
{
    struct command_result saved =
        run_command("(printf '\\357\\273\\277'; sed 's/$/ \\r\\n\\r/; s/:400000,/:4.0e5,/; "
                    "s/^{/{\"new\":[1],/' " SAMPLE ") | rampgc census --json -");
    ck_assert_str_eq(saved.out, run_command("rampgc census --json - <" SAMPLE).out);
}

static const struct {
    const char *command;
    const char *cause;
} bad_inputs[] = {
    {"rampgc census", "give one census"},
    {"rampgc census a b c", "give one census"},
    {"rampgc census absent", "cannot open absent: No such file"},
    {"rampgc census .", "Is a directory"},
    {"rampgc census - </dev/zero", "line 1 is longer than 64 KiB"},
    {"echo hello | rampgc census -", "line 1 is not one JSON object"},
    {"echo '{\"workload\":\"pump\"}' | rampgc census -", "line 1 is not a cycle"},
    {"sed '2s/.....$//' " SAMPLE " | rampgc census -", "line 2 is not one JSON object"},
    {"sed '$s/$/,/' " SAMPLE " | rampgc census -", "line 4 is not one JSON object"},
    {"sed '$s/}$/,}/' " SAMPLE " | rampgc census -", "line 4 is not one JSON object"},
    {"sed s/major/MAJOR/ " SAMPLE " | rampgc census -", "line 3: \"kind\" must be minor, major"},
    {"tr -d '\\n' <" SAMPLE " | rampgc census -", "line 1 is not one JSON object"},
    {"echo " MINOR("\"schema\":2") "| rampgc census -", "needs a newer rampgc"},
    {"echo " MINOR("\"dropped\":\"3\"") "| rampgc census -", "\"dropped\" must be a whole number"},
    {"echo " MINOR("\"phases_ns\":{\"a\":-1}") "| rampgc census -", "\"phases_ns\" must be"},
    {"echo " MINOR("\"kind\":\"major\"") "| rampgc census -", "has a field twice"},
    {"seq 2000 | sed 's/.*/{\"kind\":\"minor\",\"trigger\":\"t&\"}/' >c; rampgc census c",
     "limit of 1024 names"},
};

TEST_LOOP(bad_input_gets_one_line, COUNT_OF(bad_inputs))
{
    struct command_result result = run_command("%s", bad_inputs[_i].command);
    ck_assert_int_eq(result.status, 2);
    ck_assert_str_eq(result.out, "");
    assert_has(result.err, bad_inputs[_i].cause);
    ck_assert_str_eq(strchr(result.err, '\n'), "\n");
}

TEST(an_empty_census_is_a_warning)
{
    struct command_result result = run_command("rampgc census /dev/null --expect major==0");
    ck_assert_int_eq(result.status, 0);
    assert_has(result.err, "no cycles");
}

TEST(an_unknown_trigger_is_counted_and_stays_text)
{
    struct command_result result =
        run_command("printf '%%s' '{\"kind\":\"minor\",\"trigger\":\"\\u001b[2J\"}' | "
                    "rampgc census - --expect cycles==1");
    ck_assert_int_eq(result.status, 0);
    assert_has(result.out, "\\x1b[2J 1");
}

TEST(a_real_census_agrees_with_the_collectors_own_counts)
{
    json_t *workload = json_of(
        run_command("RAMPGC_OPTIONS=census=c,nursery=256k,heap_limit=64m rampgc-workload pump 10"));
    json_int_t minors = json_integer_value(json_object_get(workload, "minor"));
    ck_assert_int_gt(minors, 0);
    struct command_result result =
        run_command("rampgc census c --expect minor==%lld --expect missing==0 --expect "
                    "copied_objects==%lld",
                    minors, json_integer_value(json_object_get(workload, "copied_objects")));
    ck_assert_msg(result.status == 0, "%s", result.err);
    json_decref(workload);

    result =
        run_command("RAMPGC_OPTIONS=census=c,heap_limit=64m rampgc-workload frames 3 --period 1 "
                    "--live 256 && rampgc census c --expect major==3 --expect trigger.explicit==3");
    ck_assert_msg(result.status == 0, "%s", result.err);
    assert_has(result.out, "gc.major.mark ");
}
