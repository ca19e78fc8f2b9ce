#include "tools/rampgc/common/text.h"

#include "tools/rampgc/common/memory.h"

#include <locale.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

char *text_vformat(const char *format, va_list arguments)
{
    char *text;
    return must(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    return text;
}

struct character {
    bool valid;
    unsigned code; /* the byte, when not valid */
    size_t bytes;
};

/* jansson judges what is UTF-8, since mbrtowc needs a locale that phones and boards lack. */
static struct character first_character(const char *text)
{
    unsigned lead = (unsigned char)*text;
    if (lead < 0x80)
        return (struct character){true, lead, 1};
    size_t bytes = strnlen(text, lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2);
    json_t *checked = json_stringn(text, bytes);
    if (!checked)
        return (struct character){false, lead, 1};
    json_decref(checked);
    unsigned code = lead & (0x7fu >> bytes);
    for (size_t i = 1; i < bytes; i++)
        code = code << 6 | ((unsigned char)text[i] & 0x3f);
    return (struct character){true, code, bytes};
}

/* Without the locale every character counts as one column, which at worst misaligns a row. */
static int columns_of(unsigned code)
{
    static locale_t utf8;
    if (code < 0x80)
        return 1;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t users = uselocale(utf8);
    int columns = wcwidth((wchar_t)code);
    uselocale(users);
    return columns < 0 ? 1 : columns;
}

/* Writes the escape of a character that could steer a terminal; returns its length, or 0. */
static int escape(struct character character, char escaped[static 8])
{
    unsigned code = character.code;
    if (!character.valid || code < 0x20 || code == 0x7f)
        return snprintf(escaped, 8, "\\x%02x", code & 0xff);
    if ((code >= 0x80 && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
        (code >= 0x2066 && code <= 0x2069))
        return snprintf(escaped, 8, "\\u%04x", code);
    return 0;
}

/* Writes visible text, with each character of `special` replaced by its entry in `instead`. */
static void write_visible(FILE *out, const char *text, const char *special,
                          const char *const *instead)
{
    while (*text) {
        struct character character = first_character(text);
        const char *found = strchr(special, *text);
        char escaped[8];
        if (found && instead)
            fputs(instead[found - special], out);
        else if (escape(character, escaped))
            fputs(escaped, out);
        else
            fwrite(text, 1, character.bytes, out);
        text += character.bytes;
    }
}

void text_to_terminal(FILE *out, const char *text)
{
    write_visible(out, text, "", NULL);
}

void text_print_line(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = text_vformat(format, arguments);
    va_end(arguments);
    text_to_terminal(out, line);
    fputc('\n', out);
    free(line);
}

FILE *text_start(struct text_stream *stream)
{
    return stream->out = must(open_memstream(&stream->text, &stream->length));
}

char *text_finish(struct text_stream *stream)
{
    return must(fclose(stream->out) == 0 ? stream->text : NULL);
}

char *text_visible(const char *text)
{
    struct text_stream visible;
    text_to_terminal(text_start(&visible), text);
    return text_finish(&visible);
}

/* Moves `text` past as much as fits in `most` columns, and returns the columns taken. */
static size_t take_columns(const char **text, size_t most)
{
    size_t width = 0;
    while (**text) {
        struct character character = first_character(*text);
        char escaped[8];
        int length = escape(character, escaped);
        size_t columns = (size_t)(length ? length : columns_of(character.code));
        if (columns > most - width)
            break;
        width += columns;
        *text += character.bytes;
    }
    return width;
}

size_t text_width(const char *text)
{
    return take_columns(&text, SIZE_MAX);
}

char *text_shortened(const char *text, size_t columns)
{
    if (text_width(text) <= columns)
        return must(strdup(text));
    const char *end = text;
    take_columns(&end, columns - 1);
    return text_format("%.*s…", (int)(end - text), text);
}

void text_to_html(FILE *out, const char *text)
{
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    write_visible(out, text, "&<>\"'", entities);
}

void text_to_csv(FILE *out, const char *text)
{
    static const char *const doubled[] = {"\"\""};
    char first = text[strspn(text, " ")];
    fputs(first && strchr("=+-@", first) ? "\"'" : "\"", out);
    write_visible(out, text, "\"", doubled);
    fputc('"', out);
}

json_t *text_to_json(const char *text)
{
    json_t *string = json_string(text);
    if (string)
        return string;
    char *repaired = new_array(strlen(text) + 1, 3);
    for (char *end = repaired; *text;) {
        struct character character = first_character(text);
        end = character.valid ? mempcpy(end, text, character.bytes) : stpcpy(end, "\ufffd");
        text += character.bytes;
    }
    string = must(json_string(repaired));
    free(repaired);
    return string;
}

void notes_add(struct notes *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    notes_take(notes, text_vformat(format, arguments));
    va_end(arguments);
}

void notes_take(struct notes *notes, char *line)
{
    for (size_t i = 0; i < notes->count; i++) {
        if (strcmp(notes->lines[i], line) == 0) {
            free(line);
            return;
        }
    }
    APPEND(notes->lines, notes->count) = line;
}

void notes_print(FILE *out, const char *prefix, const struct notes *notes)
{
    for (size_t i = 0; i < notes->count; i++) {
        fputs(prefix, out);
        text_to_terminal(out, notes->lines[i]);
        fputc('\n', out);
    }
}

json_t *notes_to_json(const struct notes *notes)
{
    json_t *array = must(json_array());
    for (size_t i = 0; i < notes->count; i++)
        json_array_append_new(array, text_to_json(notes->lines[i]));
    return array;
}

void notes_free(struct notes *notes)
{
    for (size_t i = 0; i < notes->count; i++)
        free(notes->lines[i]);
    free(notes->lines);
    *notes = (struct notes){0};
}

static struct figure figure(double value, int decimals, const char *unit)
{
    struct figure figure = {"-"};
    if (fabs(value) * pow(10, decimals) < 0.5) /* never "-0.0" */
        value = 0;
    if (!isnan(value))
        snprintf(figure.text, sizeof figure.text, "%.*f%s", decimals, value, unit);
    return figure;
}

static int three_digits(double value)
{
    return fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
}

struct figure figure_ms(double ns)
{
    return figure(ns / 1e6, ns == 0 ? 0 : fabs(ns) < 999500 ? 3 : three_digits(ns / 1e6), "");
}

struct figure figure_time(double ns)
{
    if (fabs(ns) >= 999.5e6)
        return figure(ns / 1e9, three_digits(ns / 1e9), " s");
    if (fabs(ns) >= 999.5e3)
        return figure(ns / 1e6, three_digits(ns / 1e6), " ms");
    return figure(ns / 1e3, fabs(ns) < 9950 && ns != 0, " µs");
}

struct figure figure_percent(double part)
{
    double percent = 100 * part;
    if (percent > 0 && percent < 0.05)
        return (struct figure){"<0.1%"};
    if (percent >= 99.95 && percent < 100)
        return (struct figure){">99.9%"};
    bool near_an_end = (percent > 0 && percent < 0.95) || (percent > 99.05 && percent < 100);
    return figure(percent, near_an_end, "%");
}

struct figure figure_mhz(double mhz)
{
    return figure(mhz, 0, "");
}
