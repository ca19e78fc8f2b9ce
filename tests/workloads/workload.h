/* Runs rampgc-workload and reads what it printed. */
#ifndef RAMPGC_TESTS_WORKLOADS_WORKLOAD_H
#define RAMPGC_TESTS_WORKLOADS_WORKLOAD_H

#include "tests/support/command.h"
#include "tests/support/test.h"

#include <stdint.h>

/* musl has no swapcontext. */
#ifdef __GLIBC__
#define HAS_FIBERS 1
#else
#define HAS_FIBERS 0
#endif

/* Instrumented or emulated, the verifier is too slow. */
#define CHECKED(options) (TEST_PLAIN_BUILD ? options ",poison=1,verify=1" : options ",poison=1")

struct workload_line {
    long long result;
    long long minor;
    long long major;
    long long stw_full;
    long long copied_objects;
    long long allocated_bytes, locks_taken, locks_contended, shared_atomics;
    long long late_frames; /* -1 if absent */
    double wall_ms;
    double max_gap_ms;
};

/* The test fails unless the program succeeds, says nothing on standard error and prints one line.
 */
struct workload_line run_program(const char *program, const char *options, const char *arguments);

static inline struct workload_line run_workload(const char *options, const char *arguments)
{
    return run_program("rampgc-workload", options, arguments);
}

/* Formats into a buffer that lasts until the fourth call after. */
__attribute__((format(printf, 1, 2))) const char *text(const char *format, ...);

static inline long long sum_below(long long count)
{
    return count * (count - 1) / 2;
}

#endif
