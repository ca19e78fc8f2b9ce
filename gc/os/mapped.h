/* Whether addresses are mapped. A wrong "no" would hide part of a stack from the collector. */
#ifndef RAMPGC_GC_OS_MAPPED_H
#define RAMPGC_GC_OS_MAPPED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Safe in a signal handler, and no cancellation point. It keeps errno. */
bool mapped_without_gap(uintptr_t page, size_t size);

#endif
