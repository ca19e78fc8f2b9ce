/* An experiment's results, for the terminal, browsers, scripts and spreadsheets. */
#ifndef RAMPGC_TOOLS_AB_SHOW_H
#define RAMPGC_TOOLS_AB_SHOW_H

#include "tools/rampgc/ab/verdict.h"

/* Each takes a struct experiment whose arms all have a run, and suits output_write. */
void results_to_text(FILE *out, const void *context);
void results_to_html(FILE *out, const void *context);
void results_to_json(FILE *out, const void *context);
void results_to_csv(FILE *out, const void *context);
/* The results.json of --out. */
void results_by_arm(FILE *out, const void *context);

#endif
