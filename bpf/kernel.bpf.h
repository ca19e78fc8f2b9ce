/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The few kernel fields that the probes read. libbpf finds their offsets at load time. */
#ifndef RAMPGC_BPF_KERNEL_BPF_H
#define RAMPGC_BPF_KERNEL_BPF_H

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct ns_common {
    unsigned int inum;
};

struct pid_namespace {
    struct ns_common ns;
};

struct upid {
    int nr;
    struct pid_namespace *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct mm_struct {
    unsigned long exec_vm;
};

typedef struct {
    int counter;
} atomic_t;

struct signal_struct {
    atomic_t live;
};

struct uclamp_se {
    unsigned int value : 11;
    unsigned int active : 1;
};

struct thread_info {
    unsigned int cpu;
};

struct sched_entity {
    __u64 sum_exec_runtime;
};

struct task_struct {
    struct thread_info thread_info;
    unsigned int __state;
    unsigned int flags;
    int exit_state;
    int prio;
    struct sched_entity se;
    int pid;
    int tgid;
    char comm[16];
    struct uclamp_se uclamp[2];
    struct task_struct *group_leader;
    struct pid *thread_pid;
    struct mm_struct *mm;
    struct signal_struct *signal;
};

struct thread_struct___x86 {
    unsigned long fsbase;
};

struct task_struct___x86 {
    struct thread_struct___x86 thread;
};

struct cpufreq_policy {
    unsigned int cpu;
    unsigned int min;
    unsigned int max;
};

/* Before Linux 5.16. */
struct task_struct___with_cpu {
    unsigned int cpu;
};

#pragma clang attribute pop

enum {
    KERNEL_REPORTED_STATES = 0x7f,
    KERNEL_TASK_DEAD = 0x80,
    KERNEL_RTLOCK_WAIT = 0x1000,
    KERNEL_FROZEN = 0x8000,
    KERNEL_FLAG_EXITING = 0x4,
    KERNEL_PID_LEVELS = 33,
};

#endif
