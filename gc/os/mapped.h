/* Whether addresses are mapped. A wrong "no" would hide part of a stack from the collector. */
#ifndef RAMPGC_GC_OS_MAPPED_H
#define RAMPGC_GC_OS_MAPPED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Safe in a signal handler, and no cancellation point. It keeps errno. */
bool mapped_without_gap(uintptr_t page, size_t size);

struct mapping {
    uintptr_t low;
    uintptr_t high;
};

/* The one that holds `address`. It needs /proc and a descriptor. Returns 0 or a negative errno. */
int mapped_around(uintptr_t address, struct mapping *mapping);

#endif
