/* Opening and closing an io_uring. */
#ifndef RAMPGC_GC_OS_RING_H
#define RAMPGC_GC_OS_RING_H

#include "sched/platform.h"

#include <stdbool.h>

#if RAMP_URING
#include <liburing.h>

bool ring_open(struct io_uring *ring, unsigned entries);
/* For one in the program's table of descriptors: see descriptor_raise. */
void ring_raise(struct io_uring *ring);
void ring_close(struct io_uring *ring);
#endif

#endif
