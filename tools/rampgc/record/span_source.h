/* Spans that were asked for by name: a pair of USDT probes, or a function. */
#ifndef RAMPGC_TOOLS_RECORD_SPAN_SOURCE_H
#define RAMPGC_TOOLS_RECORD_SPAN_SOURCE_H

#include <stdbool.h>

enum {
    SPAN_SOURCE_LIMIT = 31 /* with the collector's own, a set of them fits a word */
};

struct span_source {
    char name[256];    /* of its spans */
    char provider[64]; /* empty for a function */
    char begin[256];   /* the probe, or the function's symbol */
    char end[256];
};

/* Each returns false when it doesn't understand `text`. */

/* [NAME=]PROVIDER:BEGIN,END */
bool span_source_from_usdt(struct span_source *source, const char *text);
/* [NAME=]SYMBOL */
bool span_source_from_function(struct span_source *source, const char *text);

#endif
