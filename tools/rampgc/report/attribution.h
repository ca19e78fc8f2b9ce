/* Where a stretch of one thread's time went. The parts add up to the wall time exactly. */
#ifndef RAMPGC_TOOLS_REPORT_ATTRIBUTION_H
#define RAMPGC_TOOLS_REPORT_ATTRIBUTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum part {
    PART_WORK,          /* what the fastest core would need at full clock */
    PART_CLOCK,         /* lost to a low clock */
    PART_CORE,          /* lost to a small core */
    PART_UNKNOWN_CLOCK, /* running, at a frequency that the trace does not give */
    PART_RUNNABLE,
    PART_SLEEPING,
    PART_UNKNOWN_STATE,
    PART_COUNT
};

struct attribution {
    int64_t ns[PART_COUNT];
    double khz_ns;        /* frequency times time, over the running time with a known clock */
    int64_t capped_ns;    /* of PART_CLOCK: what a frequency limit imposed */
    double capped_khz_ns; /* that limit times that time */
    int64_t unsized_ns;   /* of PART_WORK: on a CPU that may be a small one */
    int64_t paused_ns;    /* of PART_SLEEPING: a concurrent cycle's wait for others' pauses */
};

/* A CPU's full speed, against which its running time is judged. */
struct cpu_reference {
    uint32_t max_khz;
    double relative_capacity; /* its capacity over the largest */
    bool may_be_small;        /* its capacity is unknown, and another CPU may be faster */
};

/* In kHz; 0 is unknown. */
struct cpu_clock {
    uint32_t khz;
    uint32_t limit_khz;
};

/* Adds `ns` of running on one CPU at one frequency. */
void attribution_add_running(struct attribution *sum, int64_t ns, struct cpu_clock clock,
                             struct cpu_reference cpu);
void attribution_add(struct attribution *sum, const struct attribution *more);
void attribution_subtract(struct attribution *sum, const struct attribution *less);
/* Each part is rounded by itself. */
struct attribution attribution_scaled(const struct attribution *time, double factor);
/* Puts what others did meanwhile in the place of as much sleep. The wall time stays. */
void attribution_replace_sleep(struct attribution *time, const struct attribution *relief);

int64_t attribution_wall(const struct attribution *time);
int64_t attribution_running(const struct attribution *time);
int64_t attribution_known_clock(const struct attribution *time);
/* NAN when no running time has a known clock. */
double attribution_mhz(const struct attribution *time);

/* For people: "work", "clock", "core", "clock unknown", "runnable", "sleeping", "state unknown". */
const char *part_name(enum part part);

/* Of a set of samples; the times are NAN when there is none. */
struct summary {
    size_t count;
    double p50_ns, p99_ns, max_ns, mean_ns; /* wall time */
    double part_ns[PART_COUNT];             /* means */
    double mhz;
    double capped_ns, unsized_ns, paused_ns; /* means */
    double limit_mhz;                        /* over the capped time; NAN without any */
};

struct summary summarize(const struct attribution *samples, size_t count);

#endif
