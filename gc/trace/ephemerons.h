/*
 * Marking's side of weak references and ephemerons.
 *
 * A marked ephemeron whose key is not yet marked waits in a table, under that key. Marking the key
 * makes it grey again, so a chain of any length takes linear time.
 */
#ifndef RAMPGC_GC_TRACE_EPHEMERONS_H
#define RAMPGC_GC_TRACE_EPHEMERONS_H

#include "gc/trace/mark.h"

/* Before an ephemeron is made. False if there is no memory for the table. */
bool ephemerons_prepare(struct marker *marker);

/* Enters it in the table. Returns false if its key was marked meanwhile. */
bool ephemerons_await(struct marker *marker, size_t ephemeron);

/* The first ephemeron after `previous` (0 to begin) that waits for `key`, or 0. Under the grey
 * pool's lock while anything marks. */
size_t ephemerons_next_awaiting(const struct marker *marker, size_t key, size_t previous);

/* Makes the marked ephemerons that wait for this key grey again. */
void ephemerons_wake(struct marker *marker, size_t key);

/* After `remark`, each for one block. The first enters the unmarked ephemerons whose keys are
 * unmarked too, so that a cross-heap round sees their edges. The second returns how many it
 * cleared. */
size_t ephemerons_await_unmarked(struct marker *marker, block_index block);
size_t ephemerons_clear(struct marker *marker, block_index block);

#endif
