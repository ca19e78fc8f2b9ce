/* A seeded imitation of a scheduler. It keeps its own books, against which the readers are checked.
 */
#ifndef RAMPGC_TESTS_TRACE_MACHINE_H
#define RAMPGC_TESTS_TRACE_MACHINE_H

#include "tools/rampgc/trace/timeline.h"

#define MACHINE_CPUS 8
#define MACHINE_THREADS 400
#define MACHINE_FIRST_TID 1000
#define MACHINE_SPAN_NAMES 64

enum happening_kind {
    HAPPENING_SWITCH,
    HAPPENING_WAKEUP,
    HAPPENING_FREQUENCY,
    HAPPENING_BEGIN,
    HAPPENING_END,
};

struct happening {
    enum happening_kind kind;
    int64_t time_ns;
    uint32_t cpu;
    int32_t tid;       /* who was on the CPU; 0 is idle */
    int32_t other_tid; /* switched to, or woken */
    bool preempted;
    uint32_t khz;
    uint32_t name; /* below MACHINE_SPAN_NAMES */
};

struct machine_thread {
    char name[16];
    enum thread_state state;
    int64_t since_ns;
    int64_t total_ns[THREAD_SLEEPING + 1]; /* by state */
    unsigned depth;
};

struct machine {
    uint64_t random;
    unsigned marker_percent; /* of the events; the rest is nearly all scheduling */
    int64_t now_ns;
    int32_t on_cpu[MACHINE_CPUS];
    uint32_t khz[MACHINE_CPUS];
    struct machine_thread threads[MACHINE_THREADS];
    char span_names[MACHINE_SPAN_NAMES][48];
    uint64_t counts[HAPPENING_END + 1]; /* by kind */
    uint64_t span_balance_ns;           /* the sum of all ends less the sum of all starts */
};

void machine_start(struct machine *machine, uint64_t seed, unsigned marker_percent);
struct happening machine_step(struct machine *machine);

/* Brings every thread's totals up to the last event. */
void machine_stop(struct machine *machine);

const char *machine_thread_name(const struct machine *machine, int32_t tid);

/* Every ten threads are a process. */
static inline int32_t machine_pid(int32_t tid)
{
    return tid - tid % 10;
}

#endif
