/* Writes small ftrace text traces, and reads the commands' JSON. */
#ifndef RAMPGC_TESTS_REPORT_FIXTURE_H
#define RAMPGC_TESTS_REPORT_FIXTURE_H

#include "tests/support/command.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define MS 1000000
#define SHARED_TRACES TEST_SOURCE_DIR "/../shared/traces"

struct actor {
    const char *name;
    int tid, pid, cpu;
};

/* Each call below writes at the time that `pass` has reached, which starts at one second. */
void trace_open(const char *name);
void trace_close(void);
void pass(double ms);
void set_mhz(int cpu, double mhz);
void set_limit(int cpu, double mhz);
void wake(const struct actor *actor);
void switch_in(const struct actor *actor);
void switch_out(const struct actor *actor, const char *state);
void begin(const struct actor *actor, const char *name);
void begin_cycle(const struct actor *actor, const char *name, int heap, int cycle);
void end(const struct actor *actor);
void instant(const struct actor *actor, const char *text);
/* Begins, passes and ends. */
void span_for(const struct actor *actor, const char *name, double ms);
/* Wakes and begins; ends and sleeps. */
void start_span(const struct actor *actor, const char *name);
void finish_span(const struct actor *actor);
/* Wakes, runs a span at that clock, and sleeps. */
void burst(const struct actor *actor, const char *name, double ms, double mhz);

/* The same collection on a Pixel 5's dedicated thread, in dedicated.txt, and on its render
 * thread, in render.txt. */
void write_pixel5_traces(int dedicated_cpu, int render_cpu);

/* The output of a command that must succeed. It lasts until the test ends. */
json_t *parse_output(struct command_result result);
/* By a path of keys and indexes, such as "spans/0/name", which must exist. */
json_t *at(json_t *root, const char *path);
double number_at(json_t *root, const char *path);
const char *string_at(json_t *root, const char *path);
bool has_warning(json_t *root, const char *part);

struct expected_number {
    const char *path;
    double value;
};

/* Each is {path, value}, to the nearest whole number. */
#define ASSERT_NUMBERS(root, ...) assert_numbers(root, (struct expected_number[]){__VA_ARGS__, {0}})
void assert_numbers(json_t *root, const struct expected_number *expected);

#endif
