/* What the recorder's tests share. */
#ifndef RAMPGC_TESTS_RECORD_TRACES_H
#define RAMPGC_TESTS_RECORD_TRACES_H

#include <string.h>

#include "tests/support/command.h"
#include "tests/support/test.h"
#include "tests/support/text.h"
#include "tools/rampgc/record/record.h"
#include "tools/rampgc/record/writer.h"
#include "tools/rampgc/trace/timeline.h"

/* See programs/subject.c. */
#define SUBJECT TEST_BUILD_DIR "/tests/record-subject"

#define PROGRAMS TEST_SOURCE_DIR "/tests/record/programs"
#define JAVA_CLASSES TEST_BUILD_DIR "/java/record"

/* LeakSanitizer can't check a process that the recorder still holds. */
#define UNCHECKED_FOR_LEAKS "env ASAN_OPTIONS=detect_leaks=0 "

#define NEED_BPF()                         \
    do {                                   \
        const char *reason = why_no_bpf(); \
        if (reason)                        \
            SKIP(reason);                  \
    } while (0)

/* NULL when this process may record. Probes that it may load but that fail, fail the test. */
const char *why_no_bpf(void);

/* From the scratch folder. It lasts until the next call. */
const struct timeline *read_trace(const char *name);

/* A writer of the file named "trace", and the timeline that it comes to at 1 ms. One at a time. */
struct writer *start_trace(const struct writer_config *config);
const struct timeline *finish_trace(struct writer *writer, uint32_t lost);

/* For a command that must succeed, and has written the file named "trace". */
const struct timeline *recorded(struct command_result result);

unsigned count_spans(const struct timeline *timeline, const char *name); /* closed ones */
/* Of the spans gc.RUNTIME and gc.RUNTIME.cycle, those of one process and identity count once. */
unsigned count_collections(const struct timeline *timeline, const char *runtime);
struct timeline_span nth_span(const struct timeline *timeline, const char *name, unsigned index);
int64_t time_in_state(const struct timeline *timeline, struct timeline_span span,
                      enum thread_state state);
bool has_warning(const struct timeline *timeline, const char *part);
unsigned count_lines(const char *text);

#endif
