/* The stints that spans mark, before they are sorted into collections. */
#ifndef RAMPGC_TOOLS_REPORT_STINTS_H
#define RAMPGC_TOOLS_REPORT_STINTS_H

#include "tools/rampgc/report/analysis.h"

struct marked_stint {
    struct stint stint;
    const char *name;
    uint64_t heap, cycle;  /* a cycle of 0 is no identity */
    uint32_t outer;        /* the stint around it on its thread, or TIMELINE_NONE */
    bool needs_collection; /* as in struct span_role */
};

struct marked_stints {
    struct marked_stint *items; /* by start */
    size_t count;
    bool has_known_leader; /* some selected span is a pause or a cycle by its name */
    uint32_t *by_span; /* for each selected span, the one that it is or is in, or TIMELINE_NONE */
};

/* A span makes a stint unless the one around it covers its role already. Only selected spans lead
 * collections, but any may wait for one. */
struct marked_stints find_marked_stints(const struct analysis *analysis,
                                        const struct selection *selection);
void marked_stints_free(struct marked_stints *stints);

#endif
