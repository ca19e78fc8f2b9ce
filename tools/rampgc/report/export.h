/* What the JSON and CSV of `report` and `compare` share. */
#ifndef RAMPGC_TOOLS_REPORT_EXPORT_H
#define RAMPGC_TOOLS_REPORT_EXPORT_H

#include "tools/rampgc/report/analysis.h"

/* Each is null for NAN. */
json_t *export_ns(double ns); /* to the nearest integer */
json_t *export_real(double value);

json_t *export_clock(const struct timeline *timeline, bool lower_bound);
json_t *export_means(const struct summary *summary);
json_t *export_summary(const struct summary *summary);

/* These write the value, with no newline, and release it. */
void export_json(FILE *out, json_t *value);
/* The keys, or the values, of a flat object as one line; null is an empty field. */
void export_csv_header(FILE *out, json_t *object);
void export_csv_row(FILE *out, json_t *object);

#endif
