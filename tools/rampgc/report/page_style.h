/* The style sheet of every page. */
#ifndef RAMPGC_TOOLS_REPORT_PAGE_STYLE_H
#define RAMPGC_TOOLS_REPORT_PAGE_STYLE_H

#include <stdio.h>

void page_style(FILE *out);

/* The N of the class needsN, for a table that takes this many pixels side by side. */
int page_table_class(double width);

#endif
