/* Each CPU's full speed: the yardstick for `clock`, `core` and `work`. */
#ifndef RAMPGC_TOOLS_REPORT_REFERENCE_H
#define RAMPGC_TOOLS_REPORT_REFERENCE_H

#include "tools/rampgc/common/text.h"
#include "tools/rampgc/report/attribution.h"
#include "tools/rampgc/trace/timeline.h"

/* What the user said, CPU by CPU. Zero is nothing. */
struct reference_options {
    uint32_t *max_khz; /* a single value is for the CPUs of the largest capacity */
    size_t max_count;
    uint32_t *capacities;
    size_t capacity_count;
};

enum max_source {
    MAX_UNKNOWN,
    MAX_HIGHEST_SEEN, /* then `clock` is a lower bound */
    MAX_FROM_TRACE,
    MAX_FROM_OPTION,
};

struct reference {
    struct cpu_reference *cpus;
    enum max_source *sources;
    uint32_t cpu_count;
    bool cores_unknown;   /* the CPUs look unlike, and no capacity says how */
    uint32_t highest_khz; /* the top clock among them, where no capacity is known */
    struct notes warnings;
};

/* One reference for all the timelines, so that their times can be compared. `options` may be NULL;
 * CPUs beyond the end of its lists take what the traces say. */
struct reference reference_make(const struct reference_options *options,
                                const struct timeline *const *timelines, size_t count);
void reference_free(struct reference *reference);

#endif
