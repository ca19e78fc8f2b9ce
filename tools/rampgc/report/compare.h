/* What `rampgc compare` writes. */
#ifndef RAMPGC_TOOLS_REPORT_COMPARE_H
#define RAMPGC_TOOLS_REPORT_COMPARE_H

#include "tools/rampgc/report/difference.h"
#include "tools/rampgc/report/report.h"

struct comparison {
    struct report traces[2]; /* A and B */
    struct difference *differences;
    size_t count;
    struct notes warnings;
};

struct comparison compare(struct report a, struct report b);
void comparison_free(struct comparison *comparison);

void compare_print(FILE *out, const struct comparison *comparison);
void compare_json(FILE *out, const struct comparison *comparison);
void compare_csv(FILE *out, const struct comparison *comparison);
void compare_page(FILE *out, const void *context);

/* The pieces that the terminal and the page share. */

#define MOST_HEADLINES 3
/* The differences that get a verdict of their own: the outermost spans that take the most time. */
size_t choose_headlines(const struct comparison *comparison,
                        const struct difference *headlines[MOST_HEADLINES]);
struct notes compare_verdicts(const struct comparison *comparison);
struct notes compare_remarks(const struct comparison *comparison);
struct table sides_table(const struct comparison *comparison, size_t most_rows);
struct table deltas_table(const struct comparison *comparison, size_t most_rows);

#endif
