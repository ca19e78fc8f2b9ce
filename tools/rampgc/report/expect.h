/* `report --expect`: conditions on the figures of all the selected processes together. */
#ifndef RAMPGC_TOOLS_REPORT_EXPECT_H
#define RAMPGC_TOOLS_REPORT_EXPECT_H

#include "tools/rampgc/census/gate.h"
#include "tools/rampgc/report/analysis.h"

/* Each figure under the name that JSON and --expect know it by. */
json_t *toll_to_json(const struct toll *toll);

/* Returns an exit status, having printed why the condition is refused. */
int expect_parse(const char *text, struct gate *gate);

/* Says which conditions don't hold, appends an object for each to `results`, and returns the exit
 * status. */
int expect_check(const struct gate *gates, size_t count, const char *path,
                 const struct analysis *analysis, json_t *results);

/* A condition on frames or collections holds all too easily in a trace that has none. */
void expect_warn(const struct gate *gates, size_t count, struct analysis *analysis);

#endif
