/* The pacer's half that says how far a heap may grow between majors. Pure. */
#ifndef RAMPGC_GC_POLICY_HEADROOM_H
#define RAMPGC_GC_POLICY_HEADROOM_H

#include "gc/policy/pacer.h"

#define LEAST_HEADROOM (2 * MIB)

size_t pacer_cost_of_marking(const struct pacer *pacer, size_t live);
bool pacer_is_growing(const struct pacer *pacer);

size_t headroom_in(const struct pacer *pacer, enum collection_mode mode, size_t live);
size_t headroom_now(const struct pacer *pacer, size_t live);

/* What libgc would allow, and the terms that a host's finalizers and links get from that. */
size_t headroom_of_libgc(const struct pacer *pacer);
struct weak_terms headroom_weak_terms(const struct pacer *pacer, size_t young);

#endif
