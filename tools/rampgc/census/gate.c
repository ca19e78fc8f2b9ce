#include "tools/rampgc/census/gate.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

/* Sizes take k, m and g, as in the collector's options. */
static bool parse_amount(const char *text, int64_t *amount)
{
    static const char units[] = "kmg";
    if (!isdigit((unsigned char)*text))
        return false;
    char *end;
    *amount = strtoll(text, &end, 10);
    const char *unit = *end ? strchr(units, tolower((unsigned char)*end)) : NULL;
    if (unit && __builtin_mul_overflow(*amount, INT64_C(1) << 10 * (unit - units + 1), amount))
        return false;
    return *amount < INT64_MAX && *skip_blanks(end + (unit != NULL)) == '\0';
}

bool gate_parse(const char *text, struct gate *gate)
{
    *gate = (struct gate){.text = text, .high = INT64_MAX};
    const char *name = skip_blanks(text);
    size_t length = strcspn(name, " \t=!<>");
    if (length == 0 || length >= sizeof gate->name)
        return false;
    memcpy(gate->name, name, length);

    const char *relation = skip_blanks(name + length);
    if (!*relation || !strchr("=!<>", *relation))
        return false;
    bool or_equal = relation[1] == '=';
    int64_t amount;
    if (!parse_amount(skip_blanks(relation + 1 + or_equal), &amount))
        return false;
    if (*relation == '<') {
        gate->high = amount - !or_equal;
    } else if (*relation == '>') {
        gate->low = amount + !or_equal;
    } else {
        gate->low = gate->high = amount;
        gate->inverted = *relation == '!';
        return or_equal;
    }
    return true;
}

enum gate_outcome gate_judge(const struct gate *gate, int64_t least, int64_t most)
{
    bool all_inside = least >= gate->low && most <= gate->high;
    bool all_outside = most < gate->low || least > gate->high;
    if (!all_inside && !all_outside)
        return GATE_UNPROVEN;
    return all_inside != gate->inverted ? GATE_MET : GATE_FAILED;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The most that `missing` cycles could add to a count. */
static int64_t slack(const char *name, int64_t missing)
{
    static const char *const one_a_cycle[] = {"cycles", "minor",    "major",       "stw_full",
                                              "futile", "trigger.", "escalation.", "boost."};
    if (missing == 0 || strcmp(name, "dropped") == 0 || strcmp(name, "missing") == 0)
        return 0;
    for (size_t i = 0; i < sizeof one_a_cycle / sizeof *one_a_cycle; i++)
        if (starts_with(name, one_a_cycle[i]))
            return missing;
    return INT64_MAX;
}

enum gate_outcome gate_check(const struct gate *gate, const struct census_summary *summary)
{
    if (!json_object_get(summary->counts, gate->name))
        return GATE_UNKNOWN_NAME;
    int64_t least = census_number(summary->counts, gate->name);
    int64_t most = census_sum(least, slack(gate->name, census_number(summary->counts, "missing")));
    return gate_judge(gate, least, most);
}
