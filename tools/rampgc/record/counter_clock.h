/* A CPU's clock from a cycle counter: the cycles between two readings, over the time between. */
#ifndef RAMPGC_TOOLS_RECORD_COUNTER_CLOCK_H
#define RAMPGC_TOOLS_RECORD_COUNTER_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

struct counter_reading {
    uint64_t time_ns; /* 0 before the first */
    uint64_t count;   /* 0 when it could not be read */
    bool busy;        /* a traced thread runs from here on; an idle CPU stops counting */
};

struct clock_stretch {
    uint64_t start_ns;
    uint32_t khz; /* 0 is unknown */
};

/* Moves `last` on to `next`. Returns whether that closed a stretch. */
bool counter_clock_advance(struct counter_reading *last, struct counter_reading next,
                           struct clock_stretch *stretch);

#endif
