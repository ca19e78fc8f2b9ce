/* What the verdicts on one trace and on two share. */
#ifndef RAMPGC_TOOLS_REPORT_VERDICT_PARTS_H
#define RAMPGC_TOOLS_REPORT_VERDICT_PARTS_H

#include "tools/rampgc/report/verdict.h"

/* A loss below this share of the time is not worth a remedy, nor does it spoil a conclusion. */
#define MINOR_SHARE 0.1

enum part largest_part(const double ns[PART_COUNT]);
/* What goes before the kind's name. */
const char *subject_of(const struct side *side);
/* Says so if the clock is not a real one. */
void label_clock(FILE *out, const struct timeline *timeline);
/* Writes clauses that each start with "; ", or nothing for a part that is no loss. */
void advise_on_loss(FILE *out, enum part loss, const struct side *side);

#endif
