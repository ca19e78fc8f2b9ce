/* The sections that the pages of `report` and `compare` share. */
#ifndef RAMPGC_TOOLS_REPORT_SECTIONS_H
#define RAMPGC_TOOLS_REPORT_SECTIONS_H

#include "tools/rampgc/common/table.h"
#include "tools/rampgc/report/chart.h"
#include "tools/rampgc/report/difference.h"

#define MOST_ROWS 300
/* Fewer samples get no distribution or scatter plot. */
#define FEWEST_FOR_SPREAD 5

struct series series_of(const char *label, const struct kind *kind);
/* Frees their labels too. */
void free_series(struct series *series, size_t count);

/* These write what they are given, and free it. */
void add_section(FILE *out, char *heading, char *caption);
void add_table(FILE *out, struct table table, size_t all_rows);
void add_notes(FILE *out, void (*write)(FILE *, const struct notes *), struct notes notes);

/* The clock through the trace, and a panel `width_ns` wide for each span. */
void add_spans_over_time(FILE *out, const char *prefix, const struct side *side, size_t series,
                         int64_t width_ns);
/* Wall time against clock, and its distribution. `suffix` ends both headings. */
void add_spread(FILE *out, const char *suffix, const struct series *series, size_t count);

#endif
