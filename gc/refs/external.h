/* Bytes outside the heap that objects own. They count in the pacer, as young until the next minor,
 * and then as old for as long as their owner lives. All calls need the pacer's lock. */
#ifndef RAMPGC_GC_REFS_EXTERNAL_H
#define RAMPGC_GC_REFS_EXTERNAL_H

#include "gc/policy/pacer.h"
#include "gc/refs/refs.h"

struct ramp_external {
    ramp_word word; /* 0 once the owner is dead: no cycle can bring its release nearer */
    size_t bytes;
};

/* The count that holds its bytes, or NULL. */
size_t *externals_account(struct pacer *pacer, const struct ramp_external *external);

/* In a minor that has traced all but what finalizers keep, which counts as dead. */
void externals_follow_owners(struct refs *refs, struct pacer *pacer);

/* In any minor, after that. Returns the bytes that became old. */
size_t externals_promote(struct refs *refs);

/* After `remark`. Returns the bytes whose owners are dead. */
size_t externals_judge(struct refs *refs, struct record_segment *segment);

#endif
