#include "tests/workloads/workload.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *text(const char *format, ...)
{
    static char buffers[4][512];
    static int calls;
    char *buffer = buffers[calls++ % COUNT_OF(buffers)];
    va_list arguments;
    va_start(arguments, format);
    ck_assert_int_lt(vsnprintf(buffer, sizeof *buffers, format, arguments), sizeof *buffers);
    va_end(arguments);
    return buffer;
}

struct workload_line run_program(const char *program, const char *options, const char *arguments)
{
    /* The emulator spends half a second on the address space of a heap with no limit. */
    const char *limit = TEST_EMULATED ? "heap_limit=256m," : "";
    struct command_result run =
        run_command("RAMPGC_OPTIONS='%s%s' '%s' %s", limit, options, program, arguments);
    ck_assert_msg(run.status == 0 && !*run.err, "%s with '%s': status %d: %.1500s", arguments,
                  options, run.status, run.err);
    ck_assert_pstr_eq(strchr(run.out, '\n'), "\n");

    struct workload_line line = {.late_frames = -1};
    const char *name;
    json_error_t error;
    json_t *json = json_loads(run.out, 0, NULL);
    int unpacked = json_unpack_ex(
        json, &error, JSON_STRICT, "{ss sI sF sF sI sI sI sI s{sI sI sI sI} s?I}", "workload",
        &name, "result", &line.result, "wall_ms", &line.wall_ms, "max_gap_ms", &line.max_gap_ms,
        "minor", &line.minor, "major", &line.major, "stw_full", &line.stw_full, "copied_objects",
        &line.copied_objects, "sharing", "allocated_bytes", &line.allocated_bytes, "locks_taken",
        &line.locks_taken, "locks_contended", &line.locks_contended, "shared_atomics",
        &line.shared_atomics, "late_frames", &line.late_frames);
    ck_assert_msg(unpacked == 0, "%s in %s", error.text, run.out);
    ck_assert_uint_eq(strlen(name), strcspn(arguments, " "));
    ck_assert_mem_eq(name, arguments, strlen(name));
    ck_assert_double_le(line.max_gap_ms, line.wall_ms);
    json_decref(json);
    return line;
}
