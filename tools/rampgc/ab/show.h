/* An experiment's results, for the terminal, scripts, spreadsheets and browsers. */
#ifndef RAMPGC_TOOLS_AB_SHOW_H
#define RAMPGC_TOOLS_AB_SHOW_H

#include "tools/rampgc/ab/verdict.h"

struct results {
    const struct experiment *experiment;
    const struct verdict *verdict;
};

/* Each takes a struct results, and suits output_write. */
void results_to_text(FILE *out, const void *context);
void results_to_html(FILE *out, const void *context);
void results_to_json(FILE *out, const void *context);
void results_to_csv(FILE *out, const void *context);

#endif
