/* Writes names that came from a trace or a user so that they stay text, and formats figures. */
#ifndef RAMPGC_TOOLS_COMMON_TEXT_H
#define RAMPGC_TOOLS_COMMON_TEXT_H

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>

/* These return a string for free(). */
__attribute__((format(printf, 1, 2))) char *text_format(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *text_vformat(const char *format, va_list arguments);
/* Control characters, direction overrides and bytes that are not UTF-8 become \x1b or \u202e. */
char *text_visible(const char *text);
/* Cut to at most `columns`, with an ellipsis if anything was left out. */
char *text_shortened(const char *text, size_t columns);

/* A string written piece by piece: print to `out`, and text_finish returns it for free(). */
struct text_stream {
    FILE *out;
    char *text;
    size_t length;
};

FILE *text_start(struct text_stream *stream);
char *text_finish(struct text_stream *stream);

/* The terminal columns that text_visible(text) takes. */
size_t text_width(const char *text);

void text_to_terminal(FILE *out, const char *text);
__attribute__((format(printf, 2, 3))) void text_print_line(FILE *out, const char *format, ...);
/* Safe in an element and in a quoted attribute. */
void text_to_html(FILE *out, const char *text);
/* One quoted field, which a spreadsheet will not take for a formula. */
void text_to_csv(FILE *out, const char *text);
/* Bytes that are not UTF-8 become U+FFFD; all else is kept. */
json_t *text_to_json(const char *text);

/* A list of sentences, such as warnings. Zero is the empty list. */
struct notes {
    char **lines;
    size_t count;
};

/* Adds the line, unless the list has it already. */
__attribute__((format(printf, 2, 3))) void notes_add(struct notes *notes, const char *format, ...);
/* The same for a string from malloc, which the list then owns. */
void notes_take(struct notes *notes, char *line);
/* Prints each on a line of its own, after `prefix`. */
void notes_print(FILE *out, const char *prefix, const struct notes *notes);
json_t *notes_to_json(const struct notes *notes);
void notes_free(struct notes *notes);

/* Returned by value, for use within one expression: puts(figure_ms(ns).text). NAN gives "-". */
struct figure {
    char text[32];
};

struct figure figure_ms(double ns);        /* "36.9", "0.412": no unit, for tables */
struct figure figure_time(double ns);      /* "36.9 ms", "412 µs", "2.50 s" */
struct figure figure_percent(double part); /* of 1: "73%", "0.4%", "99.6%" */
struct figure figure_mhz(double mhz);      /* "2400" */

#endif
