/* What charts are filled with, and what each fill means. */
#ifndef RAMPGC_TOOLS_REPORT_INK_H
#define RAMPGC_TOOLS_REPORT_INK_H

#include "tools/rampgc/report/attribution.h"

#include <stdio.h>

/* In the order of a legend. */
enum ink {
    INK_ON_TIME,
    INK_LATE,
    INK_LATE_OVERLAP,
    INK_LATE_IN_PART,
    INK_LATE_BY_GC,
    INK_DEADLINE,
    INK_PAUSE,
    INK_CYCLE,
    INK_OTHER_COLLECTION,
    INK_PHASE,
    INK_COLLECTING,
    INK_OTHER_WORK,
    INK_WORK,
    INK_CLOCK,
    INK_CAPPED,
    INK_CORE,
    INK_UNKNOWN_CLOCK,
    INK_RUNNABLE,
    INK_SLEEPING,
    INK_SLEEPING_LINE,
    INK_UNKNOWN_STATE,
    INK_BLOCKED,
    INK_CLOCK_LINE,
    INK_LIMIT_LINE,
    INK_COUNT
};

#define INK_BIT(ink) (1u << (ink))

enum ink ink_of(enum part part);

/* Once in a page: the fills that url(#inkN) names. */
void ink_define_patterns(FILE *out);
/* The attributes of a text on top of that fill. */
void ink_style_text(FILE *out, enum ink ink);
const char *ink_meaning(enum ink ink);
/* `inks` is a set of INK_BITs. */
void ink_legend(FILE *out, unsigned inks);

#endif
