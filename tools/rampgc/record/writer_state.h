/* What writer.c shares with schedule.c, which writes who ran where, and with collections.c, which
 * makes spans of the points that other runtimes pass. */
#ifndef RAMPGC_TOOLS_RECORD_WRITER_STATE_H
#define RAMPGC_TOOLS_RECORD_WRITER_STATE_H

#include "tools/rampgc/record/counter_clock.h"
#include "tools/rampgc/record/packets.h"
#include "tools/rampgc/record/writer.h"

enum {
    REMEMBERED_DEPTH = 8
};

/* What a span's children inherit, and so need not repeat. */
struct span_facts {
    uint64_t heap;
    uint64_t cycle;
    int clamp;
};

/* A thread that is off the CPUs. */
struct wait {
    uint64_t since_ns; /* 0 when unknown */
    uint64_t cpu_time_ns;
    uint32_t lost_so_far;
};

struct thread {
    int tid; /* first: it is the tree's key */
    char comm[PROBE_COMM_SIZE];
    struct wait waiting;
    uint32_t lost_so_far;
    uint64_t collection; /* the one that its runtime last said it works for, or 0 */
    struct probe_origin last_hit;
    unsigned depth;
    struct span_facts open[REMEMBERED_DEPTH];
};

struct cpu {
    struct probe_thread running; /* as the trace has it */
    uint64_t switched_ns;
    struct probe_thread unannounced; /* seen here, with no switch to it */
    uint64_t unannounced_ns;
    uint32_t lost_so_far;
    struct counter_reading reading;
};

struct writer {
    struct writer_config config;
    struct packets *packets;
    struct writer_counts counts;
    void *threads;
    void *processes; /* those that have passed a point */
    struct cpu cpus[CPU_SETSIZE];
};

/* Names the thread in the trace when it is new or renamed. NULL for one that is not traced. */
struct thread *schedule_meet_thread(struct writer *writer, const struct probe_thread *seen);

void schedule_switch(struct writer *writer, const struct probe_event *event);
void schedule_waking(struct writer *writer, const struct probe_event *event);
void schedule_exec(struct writer *writer, const struct probe_event *event);

/* The event shows that its thread is running, which the trace may not: the switch to it came before
 * the recording, or was lost, or the kernel skipped the probe. That switch is written when the
 * thread leaves the CPU, or by schedule_settle if we won't see it leave. */
void schedule_note_running(struct writer *writer, const struct probe_event *event);
void schedule_settle(struct writer *writer, uint32_t cpu);

void collections_point(struct writer *writer, struct thread *thread,
                       const struct probe_event *event);
void collections_fork(struct writer *writer, const struct probe_event *event);
void collections_exec(struct writer *writer, int pid);
void collections_exit(struct writer *writer, int pid);
/* Writes the spans that are still open or held back. */
void collections_finish(struct writer *writer);
void collections_free(struct writer *writer);

#endif
