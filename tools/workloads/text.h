/* Strings in the heap, and the writing of their text. */
#ifndef RAMPGC_TOOLS_WORKLOADS_TEXT_H
#define RAMPGC_TOOLS_WORKLOADS_TEXT_H

#include "tools/workloads/runtime.h"

#include <string.h>

struct string {
    size_t length;
    char bytes[];
};

extern ramp_sized_layout string_layout;

/* Once, before the first string is made. */
void strings_register(struct ramp_heap *heap);

/* The text must lie outside the heap, since objects may move. */
static inline struct string *string_new(struct ramp_mutator *mutator, const char *text,
                                        const char *end)
{
    size_t length = (size_t)(end - text);
    struct string *string = new_sized(mutator, string_layout, sizeof *string + length);
    string->length = length;
    memcpy(string->bytes, text, length);
    return string;
}

uint64_t string_hash(const struct string *string);

static inline int string_compare(const struct string *a, const struct string *b)
{
    int order = memcmp(a->bytes, b->bytes, a->length < b->length ? a->length : b->length);
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

/* These return the end of what they wrote. snprintf would take most of a workload's time. */
static inline char *put_number(char *out, int64_t number)
{
    if (number >= 10)
        out = put_number(out, number / 10);
    *out = (char)('0' + number % 10);
    return out + 1;
}

static inline char *put_string(char *out, const struct string *string)
{
    return mempcpy(out, string->bytes, string->length);
}

static inline char *put_quoted(char *out, const struct string *string)
{
    *out++ = '"';
    out = put_string(out, string);
    *out++ = '"';
    return out;
}

/* A prefix of at most 40 bytes, and then the number. */
static inline struct string *string_numbered(struct ramp_mutator *mutator, const char *prefix,
                                             int64_t number)
{
    char text[64];
    return string_new(mutator, text, put_number(stpcpy(text, prefix), number));
}

#endif
