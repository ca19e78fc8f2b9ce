/* A condition on a count, such as major==0. */
#ifndef RAMPGC_TOOLS_CENSUS_GATE_H
#define RAMPGC_TOOLS_CENSUS_GATE_H

#include "tools/rampgc/census/summary.h"

/* Holds for the counts from `low` to `high` or, if `inverted`, for all others. */
struct gate {
    const char *text;
    char name[96];
    int64_t low, high;
    bool inverted;
};

enum gate_outcome {
    GATE_MET,
    GATE_FAILED,
    GATE_UNPROVEN, /* what is missing from the file could break it */
    GATE_UNKNOWN_NAME,
};

#define GATE_SYNTAX "NAME, one of == != < <= > >=, and a whole number"

bool gate_parse(const char *text, struct gate *gate);
/* For a count that is known only to lie from `least` to `most`. */
enum gate_outcome gate_judge(const struct gate *gate, int64_t least, int64_t most);
enum gate_outcome gate_check(const struct gate *gate, const struct census_summary *summary);

#endif
