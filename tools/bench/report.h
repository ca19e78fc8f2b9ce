/* The results as Markdown (markdown.c) and as a plot (plot.c). */
#ifndef RAMPGC_TOOLS_BENCH_REPORT_H
#define RAMPGC_TOOLS_BENCH_REPORT_H

#include "tools/bench/results.h"
#include "tools/rampgc/common/text.h"

/* About three significant digits, and never an exponent. NAN gives "-". */
struct figure figure_rounded(double value);

/* Each takes the results, and suits output_write. */
void markdown_of_cases(FILE *out, const void *results);
void markdown_of_summary(FILE *out, const void *results);
void markdown_of_jobs(FILE *out, const void *results);
void plot_write(FILE *out, const void *results);

#endif
