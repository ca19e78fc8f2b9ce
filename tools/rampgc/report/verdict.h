/* Puts figures into plain words. Each function returns a string for free(). */
#ifndef RAMPGC_TOOLS_REPORT_VERDICT_H
#define RAMPGC_TOOLS_REPORT_VERDICT_H

#include "tools/rampgc/report/difference.h"

/* Where a kind's time went, and what to try: a clause each. The kind must have a sample. */
char *describe_kind(const struct analysis *analysis, const struct kind *kind, const char *occasion);
char *advise_on_kind(const struct analysis *analysis, const struct kind *kind);

/* Whether a kind is slower in one trace than in the other, why, and what to try. */
char *explain_difference(const struct difference *difference);

/* Such as "capped, requested 1024, granted 512". */
char *describe_boost(const struct boost_tally *tally);

#endif
