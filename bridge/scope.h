/* Boosts work that somebody waits for on whichever thread does it: a pause, a slice or an assist
 * on a thread of the program's, or a share of one on ours.
 *
 * Most such work is over before a boost would pay. So a scope costs one reading of the clock, and
 * the thread is boosted at the first poll that finds the scope has lasted a while. Scopes nest, and
 * the boost ends with the outermost. All of this is safe inside a pause, and keeps errno. */
#ifndef RAMPGC_BRIDGE_SCOPE_H
#define RAMPGC_BRIDGE_SCOPE_H

#include "bridge/thread.h"

void boost_scope_enter(struct bridge *bridge);
void boost_scope_leave(void);

/* The same around a span, which so tells a tracer of the boost. The second returns what was
 * granted, and RAMP_BOOST_OFF if the thread was not clamped or the scope is an inner one. */
void boosted_span_begin(struct bridge *bridge, const char *name, uint64_t heap, uint64_t cycle);
struct grant boosted_span_end(const char *name, uint64_t heap, uint64_t cycle);

/* After every few tens of microseconds of work, in a scope or not. */
void boost_scope_poll(void);

/* For a loop of short turns: polls when `turn` is a multiple of `period`. */
static inline void boost_scope_poll_at(size_t turn, size_t period)
{
    if (turn % period == 0)
        boost_scope_poll();
}

/* In a scope on a short-lived thread of ours: boosts it now, or again after a sleep or a change of
 * the clamp. Where a round would be kept to the big cores, so is the thread, for good. */
void boost_scope_boost_helper(void);

/* The clamp of the round under way if somebody waits for it, and else 0. Lock-free. */
int bridge_urgent_clamp(const struct bridge *bridge);

/* Outside pauses. A boost takes the bridge thread, which a small heap does without. Returns true
 * if it is worth starting, because a long scope had to go unboosted where the clock would follow.
 */
bool bridge_was_missed(struct bridge *bridge);

#endif
