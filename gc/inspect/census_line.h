/* One cycle as a line of JSON. docs/explain/census-format.md is the format. */
#ifndef RAMPGC_GC_INSPECT_CENSUS_LINE_H
#define RAMPGC_GC_INSPECT_CENSUS_LINE_H

#include "gc/collect/cycle.h"
#include "gc/os/text.h"

#define LONGEST_CENSUS_LINE (4 * KIB)

void census_line(struct text *text, uint64_t heap_id, const struct cycle *cycle, uint64_t dropped,
                 uint64_t inherited);

#endif
