#include "tools/rampgc/report/expect.h"

#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define FIGURE(name)                       \
    {                                      \
#name, offsetof(struct toll, name) \
    }

static const struct {
    const char *name;
    size_t offset;
} figures[] = {
    FIGURE(collections),
    FIGURE(frames),
    FIGURE(late_frames),
    FIGURE(late_frames_in_gc),
    FIGURE(blocked_ns),
    FIGURE(late_frames_blocked),
    FIGURE(late_frames_from_gc),
    FIGURE(concurrent_cycles),
    FIGURE(pauses),
    FIGURE(pause_ns),
    FIGURE(longest_pause_ns),
};

enum {
    FIGURE_COUNT = sizeof figures / sizeof *figures
};

static int64_t value_of(const struct toll *toll, size_t figure)
{
    return *(const int64_t *)((const char *)toll + figures[figure].offset);
}

static size_t figure_named(const char *name)
{
    size_t figure = 0;
    while (figure < FIGURE_COUNT && strcmp(figures[figure].name, name) != 0)
        figure++;
    return figure;
}

json_t *toll_to_json(const struct toll *toll)
{
    json_t *object = must(json_object());
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        json_object_set_new(object, figures[i].name, json_integer(value_of(toll, i)));
    return object;
}

int expect_parse(const char *text, struct gate *gate)
{
    bool is_well_formed = gate_parse(text, gate);
    if (is_well_formed && figure_named(gate->name) < FIGURE_COUNT)
        return CLI_DONE;
    struct text_stream message;
    FILE *out = text_start(&message);
    fputs("--expect '", out);
    text_to_terminal(out, text);
    fputs(is_well_formed ? "': no count has that name; use one of"
                         : "': write " GATE_SYNTAX ", as in 'late_frames_in_gc==0'",
          out);
    for (size_t i = 0; is_well_formed && i < FIGURE_COUNT; i++)
        fprintf(out, "%s %s", i ? "," : "", figures[i].name);
    char *line = text_finish(&message);
    cli_fail(CLI_BAD_INPUT, "%s", line);
    free(line);
    return CLI_BAD_INPUT;
}

int expect_check(const struct gate *gates, size_t count, const char *path,
                 const struct analysis *analysis, json_t *results)
{
    struct toll total = impact_total(&analysis->impact);
    char *name = text_visible(path);
    int status = CLI_DONE;
    for (const struct gate *gate = gates; count && gate < gates + count; gate++) {
        int64_t value = value_of(&total, figure_named(gate->name));
        bool is_bound = analysis->timeline->is_incomplete || analysis->missed_option;
        enum gate_outcome outcome = gate_judge(gate, value, is_bound ? INT64_MAX : value);
        json_array_append_new(results, json_pack("{so so sI sb}", "path", text_to_json(path),
                                                 "expect", text_to_json(gate->text), "value",
                                                 (json_int_t)value, "met", outcome == GATE_MET));
        if (outcome == GATE_FAILED)
            status = cli_fail(CLI_GATE_FAILED, "%s: expected %s, but %s is %" PRId64, name,
                              gate->text, gate->name, value);
        if (outcome == GATE_UNPROVEN)
            status = cli_fail(
                CLI_GATE_FAILED, "%s: cannot confirm %s: %s is %" PRId64 ", but %s %s", name,
                gate->text, gate->name, value,
                analysis->missed_option ? analysis->missed_option : "the trace",
                analysis->missed_option ? "matches nothing" : "lost events or is cut short");
    }
    free(name);
    return status;
}

void expect_warn(const struct gate *gates, size_t count, struct analysis *analysis)
{
    for (size_t i = 0; i < count; i++)
        if (strncmp(gates[i].name, "late_", 5) == 0 && !analysis->impact.frame_count)
            notes_add(&analysis->warnings,
                      "no frames found, so none is late; name their spans with --frame, and add "
                      "--expect 'frames>0' if the program must draw");
}
