#include "tests/lab/checks/findings.h"

#include "tools/rampgc/common/text.h"

#include <stdlib.h>
#include <string.h>

static const char *architecture;

bool findings_choose(int index)
{
    const char *chosen = getenv("LAB_ARCHES");
    architecture = index ? "x86_64" : "arm64";
    return !chosen || strstr(chosen, architecture);
}

const char *finding_path(const char *scenario, const char *file)
{
    return text_format("%s/build/lab/%s/%s/%s", TEST_SOURCE_DIR, architecture, scenario, file);
}

json_t *finding(const char *scenario, const char *file)
{
    json_error_t error;
    json_t *json = json_load_file(finding_path(scenario, file), JSON_DECODE_ANY, &error);
    ck_assert_msg(json, "%s/%s: %s", scenario, file, error.text);
    return json;
}

json_t *arm_of(const char *scenario, const char *arm)
{
    return field(field(finding(scenario, "results.json"), "arms"), arm);
}

json_t *field(json_t *object, const char *path)
{
    size_t length = strcspn(path, ".");
    json_t *value = json_object_getn(object, path, length);
    ck_assert_msg(value, "no field %s on %s", path, architecture);
    return path[length] ? field(value, path + length + 1) : value;
}

double number(json_t *object, const char *path)
{
    ck_assert_msg(json_is_number(field(object, path)), "%s is no number", path);
    return json_number_value(field(object, path));
}

const char *text(json_t *object, const char *path)
{
    ck_assert_msg(json_is_string(field(object, path)), "%s is no string", path);
    return json_string_value(field(object, path));
}

json_t *measured_spans(const char *scenario, const char *arm, const char *name)
{
    json_t *spans = field(finding(scenario, text_format("%s.report.json", arm)), "spans");
    json_t *measured = json_array();
    double cycle = -1;
    int cycles_from_end = 0;
    for (size_t i = json_array_size(spans); i-- > 0;) {
        json_t *span = json_array_get(spans, i);
        if (strcmp(text(span, "name"), name) != 0)
            continue;
        cycles_from_end += number(span, "cycle") != cycle;
        cycle = number(span, "cycle");
        if (cycles_from_end <= ROUNDS)
            json_array_append(measured, span);
    }
    ck_assert_msg(cycles_from_end >= ROUNDS, "%s/%s has %s in only %d cycles", scenario, arm, name,
                  cycles_from_end);
    return measured;
}

double sum_of(json_t *spans, const char *key)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(spans); i++)
        sum += number(json_array_get(spans, i), key);
    return sum;
}

bool show_figure(double value, double least, double most, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *label = text_vformat(format, arguments);
    va_end(arguments);
    bool within = value >= least && value <= most;
    printf("%s %-6s emulated  %-54s %9.4g  [%g, %g]\n", within ? "    " : "FAIL", architecture,
           label, value, least, most);
    fflush(stdout);
    free(label);
    return within;
}
