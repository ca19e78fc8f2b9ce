/* The results as Markdown (markdown.c), JSON (json.c) and a plot (plot.c). */
#ifndef RAMPGC_TOOLS_BENCH_REPORT_H
#define RAMPGC_TOOLS_BENCH_REPORT_H

#include "tools/bench/markdown_table.h"
#include "tools/bench/results.h"

/* The tables of one case, and those that sum up all of them. */
void markdown_print_case(FILE *out, const struct outcome *outcome);
void markdown_print_summary(FILE *out, const struct results *results);

void markdown_write(FILE *out, const struct results *results);
void json_write(FILE *out, const struct results *results);
void plot_write(FILE *out, const struct results *results);

#endif
