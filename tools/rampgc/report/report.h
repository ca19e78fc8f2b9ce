/* What `rampgc report` writes. A page takes its subject as `context`, to fit output_write. */
#ifndef RAMPGC_TOOLS_REPORT_REPORT_H
#define RAMPGC_TOOLS_REPORT_REPORT_H

#include "tools/rampgc/common/table.h"
#include "tools/rampgc/report/analysis.h"

/* No process has this ID, and in a table's arguments it stands for them all. */
#define EVERY_PROCESS 0

struct report {
    const char *path;
    const struct analysis *analysis;
};

void report_print(FILE *out, const struct report *report);
void report_json(FILE *out, const struct report *report, json_t *expectations);
void report_csv(FILE *out, const struct report *report);
void report_page(FILE *out, const void *context);

/* The pieces that the terminal and the page share, for free(), table_free() and notes_free(). */
char *describe_trace(const struct timeline *timeline);
char *indented(const char *name, uint32_t depth);
/* Whether tables leave out this phase, as under a hundredth of its outermost span. */
bool is_folded(const struct analysis *analysis, const struct kind *kind);
struct table kinds_table(const struct analysis *analysis, int32_t pid, size_t most_rows);
struct table carriers_table(const struct analysis *analysis, size_t most_rows);
/* On boosts, workers, folded phases and spans that were summed by cycle. Each line starts with
 * `prefix`. */
void add_remarks(struct notes *remarks, const char *prefix, const struct analysis *analysis,
                 int32_t pid);
/* The processes that have selected spans, worst first, as indexes; for free(). */
uint32_t *processes_with_spans(const struct analysis *analysis, size_t *count);

/* These print after a blank line, and free what they are given. */
void print_table_block(FILE *out, struct table table);
void print_notes_block(FILE *out, struct notes notes);

#endif
