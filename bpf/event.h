/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the probes report. Thread and process IDs are those of the loader's PID namespace, and
 * times are nanoseconds on CLOCK_BOOTTIME. */
#ifndef RAMPGC_BPF_EVENT_H
#define RAMPGC_BPF_EVENT_H

#include <linux/types.h>

enum {
    PROBE_COMM_SIZE = 16,
    PROBE_NAME_SIZE = 48,
    /* The source of the collector's own spans, which carry their names. */
    PROBE_OWN_SOURCE = 0,
    PROBE_NO_CLAMP = -1,
};

enum probe_event_kind {
    PROBE_SWITCH,
    PROBE_WAKING,
    PROBE_FIRST_WAKING,
    PROBE_FREQUENCY,
    PROBE_LIMITS,
    PROBE_SPAN_BEGIN,
    PROBE_SPAN_END,
    PROBE_BOOST,
    PROBE_POINT, /* a thread passed a probed instruction */
    PROBE_FORK,
    PROBE_EXEC,
    PROBE_EXIT,
    PROBE_NEW_CODE, /* the process has mapped more of it, as dlopen does */
};

/* A thread's state when it leaves a CPU, in the encoding of the kernel's text traces. */
enum probe_state {
    PROBE_RUNNABLE = 0,
    PROBE_SLEEPING = 0x1,
    PROBE_BLOCKED = 0x2,
    PROBE_DEAD = 0x10,
    PROBE_ZOMBIE = 0x20,
    PROBE_PREEMPTED = 0x100,
};

enum probe_edge {
    PROBE_NO_EDGE,
    PROBE_ENTERS,
    PROBE_LEAVES,
};

/* What a point reads besides the depth of the stack. */
enum probe_reading {
    PROBE_READS_NOTHING,
    PROBE_READS_VARIABLE, /* 32 bits, `distance` bytes from the instruction */
    PROBE_READS_SECOND_ARGUMENT,
    PROBE_READS_GOROUTINE,
    PROBE_READS_GOROUTINE_IN_TLS, /* where Go kept it on x86-64 before 1.17 */
};

/* Given to a probe when it is attached, and reported with each hit of a point. */
union probe_tag {
    __u64 cookie;
    struct {
        __u8 group; /* these two are the reader's own */
        __u8 index;
        __u8 edge : 4;
        __u8 reading : 4;
        __u8 file; /* the reader's number for it; 0 for none */
        __s32 distance;
    };
};

/* All zero for a thread that is not traced: nothing about it leaves the kernel. */
struct probe_thread {
    __s32 tid;
    __s32 pid;
    __s32 priority;
    char comm[PROBE_COMM_SIZE];
};

/* Which probe in a program gave an event. All zero for the kernel's own. */
struct probe_origin {
    __u32 address : 24; /* its low bits */
    __u32 file : 8;
};

struct probe_event {
    __u64 time_ns;
    __u64 counter;     /* this CPU's, at switches and span edges; 0 when it was not read */
    __u32 lost_so_far; /* on all CPUs */
    __u16 cpu;
    __u16 kind;
    struct probe_thread thread; /* the one on the CPU */
    struct probe_origin origin;
    union {
        struct {
            struct probe_thread next;
            __u32 state;
            __u64 cpu_time_ns; /* all that the leaving thread has had */
        } switched;
        struct {
            struct probe_thread woken;
            __u32 target_cpu;
        } waking;
        struct {
            __u32 khz;
            __u32 cpu;
        } frequency;
        struct {
            __u32 min_khz;
            __u32 max_khz;
            __u32 cpu; /* one of the policy's */
        } limits;
        struct {
            union probe_tag tag;
            __u64 depth; /* larger in a callee; Go's moving of a stack doesn't change it */
            __u64 value;
            __s32 clamp;
        } point;
        struct {
            __u64 heap;
            __u64 cycle;
            __u32 source;
            __s32 clamp; /* the effective uclamp_min */
            char name[PROBE_NAME_SIZE];
        } span;
        struct {
            __s32 status;
            __s32 requested;
            __s32 granted;
        } boost;
        struct {
            __u32 ended_main_thread; /* another thread made the call, and took its place */
        } exec;
        struct probe_thread child;
    };
};

/* How the probes and their reader agree on when to drain. */
struct probe_drain_state {
    __u64 last_drain_ns;
    __u64 lost;
    __s64 open_spans;
    __u32 wake_can_wait;
    __u32 enabled;
};

struct probe_process {
    __u64 code_pages;
    __u32 code_changes;
};

#endif
