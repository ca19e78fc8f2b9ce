/* Makes trace files in the scratch folder, reads them, and says in words what a timeline holds. */
#ifndef RAMPGC_TESTS_TRACE_FIXTURE_H
#define RAMPGC_TESTS_TRACE_FIXTURE_H

#include "tests/support/command.h"
#include "tests/support/test.h"
#include "tests/trace/sample.h"
#include "tools/rampgc/trace/read.h"

FILE *create_file(const char *name);
void write_bytes(const char *name, const void *bytes, size_t size);

/* Returns the machine's books. They last until the next call. */
const struct machine *write_sample(const char *name, enum sample_format format, size_t bytes);

/* Runs a command in the scratch folder, and fails the test if it fails. */
void shell(const char *command);

/* These fail the test on a refusal. The timeline lasts until the next is made. */
const struct timeline *read_file(const char *name);
const struct timeline *read_string(const char *text);
const struct timeline *finish(struct builder *builder);

/* Fails the test unless the file is refused as bad input, in one line that holds `cause`. */
void expect_refusal(const char *name, const struct trace_options *options, const char *cause);

/* Fails the test unless the timeline is all that the machine did, and has no warning. */
void expect_books(const struct timeline *timeline, const struct machine *machine);

bool warns(const struct timeline *timeline, const char *part);

/* A thread's states in microseconds, such as "sleeping 5, runnable 2, cpu1 10, unknown 3". */
const char *states_of(const struct timeline *timeline, int32_t tid, int64_t from_us, int64_t to_us);

/* All spans, in microseconds, such as "a 1-9, >b 2-3, c 9-?": ">" is depth and "?" is not closed.
 */
const char *spans_of(const struct timeline *timeline);

const struct timeline_thread *thread_of(const struct timeline *timeline, int32_t tid);

#define US(count) ((int64_t)(count)*1000)

#endif
