/* The census's queue and its writer thread. The bridge thread would do, but for two things: a slow
 * disk would hold up marking, and the writing would warm the clock that the census reports on. */
#ifndef RAMPGC_GC_INSPECT_CENSUS_H
#define RAMPGC_GC_INSPECT_CENSUS_H

#include "gc/collect/cycle.h"
#include "gc/policy/options.h"

struct census;

struct census *census_open(const char *path, uint64_t heap_id, struct error_text error);

/* Writes what is queued. That also happens when the process exits. */
void census_close(struct census *census);

/* Never waits for the disk. A full queue drops its oldest line, so the last line has the count. */
void census_submit(struct census *census, const struct cycle *cycle);

uint64_t census_dropped(struct census *census);

/* In the child of a fork. Its first line opens the file again, with the new PID. */
void census_forked(struct census *census);

#endif
