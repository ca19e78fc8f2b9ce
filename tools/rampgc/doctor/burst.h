/* The same few milliseconds of work, timed on three threads. It takes about two seconds. */
#ifndef RAMPGC_TOOLS_DOCTOR_BURST_H
#define RAMPGC_TOOLS_DOCTOR_BURST_H

#include <stddef.h>

#define BURST_COUNT 9

/* Each is sorted. */
struct bursts {
    double idle_ns[BURST_COUNT];    /* on a thread that sleeps between them */
    double boosted_ns[BURST_COUNT]; /* the same, with the highest clamp */
    double busy_ns[BURST_COUNT];    /* on a thread that never sleeps */
};

/* Returns 0, or -1 with the cause in `error`. It takes RAMPGC_OPTIONS out of the environment. */
int bursts_measure(struct bursts *bursts, char *error, size_t error_size);

#endif
