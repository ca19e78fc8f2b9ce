/* Reads a census, a checked line at a time. docs/explain/census-format.md has the fields. */
#ifndef RAMPGC_TOOLS_CENSUS_READ_H
#define RAMPGC_TOOLS_CENSUS_READ_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define CENSUS_MAX_LINE 65536

struct census_reader {
    FILE *file;
    size_t line_number;
    bool cut_off;    /* the last line was incomplete, and was left out */
    char error[256]; /* why reading stopped early, else empty */
};

/* The next line, for json_decref, or NULL at the end or on an error. The fields that the tools use
 * have the right types. A line without `kind` only reports dropped lines. */
json_t *census_next(struct census_reader *reader);

/* A field that is absent or null is 0, or NULL. */
int64_t census_number(const json_t *object, const char *field);
const char *census_text(const json_t *object, const char *field);

/* Calls `visit` with each time in a cycle's line, under the name of its span: first the whole
 * cycle (gc.minor, gc.major or gc.full), then the phases that ran, gc.assist and gc.pause. */
void census_each_span(json_t *line, void (*visit)(void *context, const char *name, int64_t ns),
                      void *context);

/* Stops at INT64_MAX. */
int64_t census_sum(int64_t a, int64_t b);

#endif
