#include "tools/rampgc/census/read.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MAX_NAME 64

static bool is_count(const json_t *value)
{
    double number = json_number_value(value);
    return json_is_number(value) && number >= 0 && number < 0x1p63 && number == floor(number);
}

static bool is_name(const json_t *value)
{
    return json_string_length(value) > 0 && json_string_length(value) <= MAX_NAME;
}

/* Other names may be new, but a cycle of an unknown kind would slip past a gate on majors. */
static bool is_kind(const json_t *value)
{
    const char *kind = is_name(value) ? json_string_value(value) : "";
    return !strcmp(kind, "minor") || !strcmp(kind, "major") || !strcmp(kind, "stw_full");
}

static bool is_flag(const json_t *value)
{
    return json_is_boolean(value);
}

static bool is_counts_by_name(const json_t *value)
{
    const char *name;
    json_t *count;
    json_object_foreach((json_t *)value, name, count)
    {
        if (strlen(name) > MAX_NAME || !is_count(count))
            return false;
    }
    return json_is_object(value);
}

static bool is_boost(const json_t *value)
{
    const json_t *requested = json_object_get(value, "requested");
    const json_t *granted = json_object_get(value, "granted");
    return is_name(json_object_get(value, "status")) && (!requested || is_count(requested)) &&
           (!granted || is_count(granted));
}

static const struct field_type {
    bool (*holds)(const json_t *value);
    const char *description;
    const char *fields[24]; /* NULL follows the last */
} field_types[] = {
    {is_count,
     "a whole number of 0 or more",
     {"schema",        "heap",         "cycle",           "start_ns",          "wall_ns",
      "pauses",        "pause_ns",     "max_pause_ns",    "young_bytes",       "copied_objects",
      "pinned_bytes",  "freed_bytes",  "old_bytes",       "finalizers_queued", "dropped",
      "parent_cycles", "marked_bytes", "old_freed_bytes", "assist_ns",         "evacuated_bytes"}},
    {is_kind, "minor, major or stw_full", {"kind"}},
    {is_name, "a name of 1 to 64 bytes", {"trigger", "escalation", "dirty"}},
    {is_flag, "true or false", {"futile"}},
    {is_counts_by_name, "an object of whole numbers", {"phases_ns", "promoted", "roots"}},
    {is_boost, "an object with a status and two clamps", {"boost"}},
};

__attribute__((format(printf, 2, 3))) static bool fail(struct census_reader *reader,
                                                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reader->error, sizeof reader->error, format, arguments);
    va_end(arguments);
    return false;
}

static bool refuse_line(struct census_reader *reader, const char *fault)
{
    return fail(reader, "line %zu %s; give a file that the option census=PATH wrote",
                reader->line_number, fault);
}

static bool check_line(struct census_reader *reader, const json_t *line)
{
    if (census_number(line, "schema") > 1)
        return refuse_line(reader, "has a schema newer than 1, which needs a newer rampgc");
    for (size_t i = 0; i < sizeof field_types / sizeof *field_types; i++) {
        const struct field_type *type = &field_types[i];
        for (const char *const *field = type->fields; *field; field++) {
            const json_t *value = json_object_get(line, *field);
            if (value && !json_is_null(value) && !type->holds(value))
                return fail(reader, "line %zu: \"%s\" must be %s; repair or remove that line",
                            reader->line_number, *field, type->description);
        }
    }
    bool has_kind = census_text(line, "kind");
    bool has_trigger = census_text(line, "trigger");
    bool only_drops = !has_kind && !has_trigger && census_number(line, "dropped") > 0;
    return (has_kind && has_trigger) || only_drops ||
           refuse_line(reader, "is not a cycle with a \"kind\" and a \"trigger\"");
}

/* Not getline, which would hold all of a file that has no line ends. */
static bool read_line(struct census_reader *reader, char *text, size_t *length)
{
    reader->line_number++;
    *length = 0;
    int byte;
    while ((byte = getc_unlocked(reader->file)) != EOF && byte != '\n') {
        if (*length == CENSUS_MAX_LINE)
            return refuse_line(reader, "is longer than 64 KiB");
        text[(*length)++] = (char)byte;
    }
    while (*length > 0 && text[*length - 1] == '\r')
        --*length;
    text[*length] = '\0';
    if (ferror(reader->file))
        return fail(reader, "cannot be read: %s", strerror(errno));
    return byte != EOF || *length > 0;
}

static bool only_blanks_remain(FILE *file)
{
    char next;
    return fscanf(file, " %c", &next) == EOF;
}

static bool ends_too_early(const char *text, size_t length, const json_error_t *error)
{
    enum json_error_code code = json_error_code(error);
    bool inside_a_token = code == json_error_invalid_syntax && text[length - 1] != '}' &&
                          (size_t)error->position >= length;
    return text[0] == '{' && (code == json_error_premature_end_of_input || inside_a_token);
}

static json_t *parse_line(struct census_reader *reader, const char *text, size_t length)
{
    json_error_t error;
    json_t *line = json_loadb(text, length, JSON_REJECT_DUPLICATES, &error);
    if (line && check_line(reader, line))
        return line;
    if (line)
        json_decref(line);
    else if (json_error_code(&error) == json_error_duplicate_key)
        refuse_line(reader, "has a field twice");
    else if (ends_too_early(text, length, &error) && only_blanks_remain(reader->file))
        reader->cut_off = true;
    else
        refuse_line(reader, "is not one JSON object in UTF-8");
    return NULL;
}

json_t *census_next(struct census_reader *reader)
{
    char text[CENSUS_MAX_LINE + 1];
    size_t length;
    while (read_line(reader, text, &length)) {
        size_t skip = strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
        skip += strspn(text + skip, " \t\r");
        if (skip < length)
            return parse_line(reader, text + skip, length - skip);
    }
    return NULL;
}

int64_t census_number(const json_t *object, const char *field)
{
    const json_t *value = json_object_get(object, field);
    if (!is_count(value))
        return 0;
    return json_is_integer(value) ? json_integer_value(value) : (int64_t)json_real_value(value);
}

const char *census_text(const json_t *object, const char *field)
{
    return json_string_value(json_object_get(object, field));
}

int64_t census_sum(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

void census_each_span(json_t *line, void (*visit)(void *context, const char *name, int64_t ns),
                      void *context)
{
    const char *kind = census_text(line, "kind");
    char name[sizeof "gc.." + 2 * MAX_NAME];
    size_t length =
        (size_t)snprintf(name, sizeof name, "gc.%s", strcmp(kind, "stw_full") ? kind : "full");

    /* The phases' sum, like the spans of a trace, leaves out the time between a caller's slices. */
    json_t *phases = json_object_get(line, "phases_ns");
    const char *phase;
    json_t *value;
    int64_t own_ns = 0;
    json_object_foreach(phases, phase, value)
    {
        own_ns = census_sum(own_ns, census_number(phases, phase));
    }
    if (own_ns > 0 || json_is_number(json_object_get(line, "wall_ns")))
        visit(context, name, own_ns > 0 ? own_ns : census_number(line, "wall_ns"));

    json_object_foreach(phases, phase, value)
    {
        snprintf(name + length, sizeof name - length, ".%s", phase);
        if (strcmp(phase, kind) != 0 && census_number(phases, phase) > 0)
            visit(context, name, census_number(phases, phase));
    }
    if (census_number(line, "assist_ns") > 0)
        visit(context, "gc.assist", census_number(line, "assist_ns"));
    if (census_number(line, "pause_ns") > 0)
        visit(context, "gc.pause", census_number(line, "pause_ns"));
}
