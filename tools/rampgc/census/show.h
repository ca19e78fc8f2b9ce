/* A census, or two side by side, for people and as JSON. */
#ifndef RAMPGC_TOOLS_CENSUS_SHOW_H
#define RAMPGC_TOOLS_CENSUS_SHOW_H

#include "tools/rampgc/census/summary.h"

void census_print(FILE *out, const struct census_summary *summary);
void census_print_comparison(FILE *out, const struct census_summary *a,
                             const struct census_summary *b);

json_t *census_to_json(const struct census_summary *summary);
/* Each count of `a` less that of `b`. */
json_t *census_delta(const struct census_summary *a, const struct census_summary *b);

#endif
