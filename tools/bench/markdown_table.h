/* A table of figures as Markdown. */
#ifndef RAMPGC_TOOLS_BENCH_MARKDOWN_TABLE_H
#define RAMPGC_TOOLS_BENCH_MARKDOWN_TABLE_H

#include "tools/rampgc/common/table.h"
#include "tools/rampgc/common/text.h"

/* About three significant digits, and never an exponent. NAN gives "-". */
struct figure figure_rounded(double value);

/* The first `text_columns` of the headings, which have | between them, are aligned left. */

/* Padded, so that it reads well in a terminal too. A table without rows prints nothing. */
void table_finish(FILE *out, const char *title, struct table *table);

#endif
