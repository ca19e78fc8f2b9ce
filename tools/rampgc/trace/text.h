/* A view of bytes, and the small steps that parsers take through one. A text_take function moves
 * past what it matched, and leaves the view alone when it returns false. */
#ifndef RAMPGC_TOOLS_TRACE_TEXT_H
#define RAMPGC_TOOLS_TRACE_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The bytes need not end in a NUL, nor be valid UTF-8. */
struct text {
    const char *start;
    size_t length;
};

static inline struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

static inline bool char_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool char_is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline bool text_starts(struct text text, const char *prefix)
{
    return text.length >= strlen(prefix) && memcmp(text.start, prefix, strlen(prefix)) == 0;
}

static inline bool text_is(struct text text, const char *string)
{
    return text.length == strlen(string) && text_starts(text, string);
}

static inline bool text_holds(struct text text, const char *part)
{
    return memmem(text.start, text.length, part, strlen(part)) != NULL;
}

static inline void text_skip(struct text *text, size_t count)
{
    text->start += count;
    text->length -= count;
}

static inline void text_skip_spaces(struct text *text)
{
    size_t count = 0;
    while (count < text->length && char_is_space(text->start[count]))
        count++;
    text_skip(text, count);
}

static inline void text_trim_end(struct text *text)
{
    while (text->length && char_is_space(text->start[text->length - 1]))
        text->length--;
}

static inline bool text_take(struct text *text, const char *prefix)
{
    if (!text_starts(*text, prefix))
        return false;
    text_skip(text, strlen(prefix));
    return true;
}

static inline bool text_drop_end(struct text *text, const char *suffix)
{
    size_t length = strlen(suffix);
    if (text->length < length || memcmp(text->start + text->length - length, suffix, length) != 0)
        return false;
    text->length -= length;
    return true;
}

/* Moves past the first `mark`. `before`, unless NULL, gets what preceded it. */
static inline bool text_take_through(struct text *text, const char *mark, struct text *before)
{
    /* The marks are short and near, where this beats memmem's set-up. */
    struct text rest = *text;
    for (const char *at; (at = memchr(rest.start, *mark, rest.length)); text_skip(&rest, 1)) {
        text_skip(&rest, (size_t)(at - rest.start));
        if (text_take(&rest, mark)) {
            if (before)
                *before = (struct text){text->start, (size_t)(at - text->start)};
            *text = rest;
            return true;
        }
    }
    return false;
}

/* The next run of bytes without a space; empty at the end. */
static inline struct text text_take_word(struct text *text)
{
    text_skip_spaces(text);
    struct text word = {text->start, 0};
    while (word.length < text->length && !char_is_space(word.start[word.length]))
        word.length++;
    text_skip(text, word.length);
    return word;
}

/* Decimal digits whose value is at most `limit`. */
static inline bool text_take_number(struct text *text, uint64_t limit, uint64_t *number)
{
    uint64_t value = 0;
    size_t digits = 0;
    for (; digits < text->length && char_is_digit(text->start[digits]); digits++) {
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, text->start[digits] - '0', &value))
            return false;
    }
    if (!digits || value > limit)
        return false;
    text_skip(text, digits);
    *number = value;
    return true;
}

static inline bool text_take_int(struct text *text, int32_t *number)
{
    uint64_t value;
    if (!text_take_number(text, INT32_MAX, &value))
        return false;
    *number = (int32_t)value;
    return true;
}

#endif
