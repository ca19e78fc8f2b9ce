/* What the machine adds to a measurement: cold memory, and gaps of its own. */
#ifndef RAMPGC_TOOLS_BENCH_MACHINE_H
#define RAMPGC_TOOLS_BENCH_MACHINE_H

#include <stddef.h>

/* Touches and frees this much memory. */
void memory_warm(size_t bytes);

/* The longest step of a loop that only reads the clock, while a second thread does the same. */
double noise_floor_ms(void);

/* Its processors and kernel. */
const char *machine_description(void);

#endif
