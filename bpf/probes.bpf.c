// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Scheduling, frequency and spans of the traced processes, into one ring buffer. */
#include <linux/bpf.h>
#include <linux/ptrace.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>
#include <bpf/usdt.bpf.h>

#include "bpf/event.h"
#include "bpf/kernel.bpf.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

enum {
    QUIET_DRAIN_BYTES = 256 << 10,
    QUIET_DRAIN_NS = 1000000000,
    /* A JIT that flips page permissions changes its code size all the time. */
    URGENT_CODE_CHANGES = 64,
    /* A longer gap between the clock and the counter means that something came between them. */
    COUNTER_SKEW_NS = 20000,
};

/* Set before loading. */
const volatile __u32 namespace_inode; /* 0 in the first PID namespace */
const volatile __u64 buffer_bytes;
const volatile bool reads_counter;
const volatile bool watches_code;
const volatile bool wakes_on_fork;

struct probe_drain_state drain;

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} events SEC(".maps");

/* The reader sleeps on this, and it is not empty exactly while a wake is owed. A flag beside
 * `events` could stay set for a wake that epoll dropped on finding that buffer already drained, and
 * a full buffer could wake nobody. */
struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} bell SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 8192);
    __type(key, __s32);
    __type(value, struct probe_process);
} traced SEC(".maps");

/* Who was switched in. A thread has given up its IDs by the time of its last switch. */
struct occupant {
    __u64 task; /* its address: the kernel may have skipped the probe at a later switch */
    __s32 tid;
    __s32 pid;
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct occupant);
} occupants SEC(".maps");

/* Threads between their exit and their last switch, by which time their process may be forgotten.
 */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 8192);
    __type(key, __u64); /* the task's address */
    __type(value, struct occupant);
} exiting SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u32));
} counters SEC(".maps");

/* A task's ID in the loader's namespace, or 0 when it has none there. */
static __noinline __s32 id_in_namespace(struct task_struct *task)
{
    struct pid *pid = BPF_CORE_READ(task, thread_pid);
    __u32 deepest = BPF_CORE_READ(pid, level);
    char *numbers = (char *)pid + bpf_core_field_offset(pid->numbers);
    for (__u32 level = 1; level < KERNEL_PID_LEVELS && level <= deepest; level++) {
        struct upid *number = (struct upid *)(numbers + level * bpf_core_type_size(struct upid));
        if (BPF_CORE_READ(number, ns, ns.inum) == namespace_inode)
            return BPF_CORE_READ(number, nr);
    }
    return 0;
}

static __always_inline __s32 tid_of(struct task_struct *task)
{
    return namespace_inode ? id_in_namespace(task) : task->pid;
}

static __always_inline __s32 pid_of(struct task_struct *task)
{
    return namespace_inode ? id_in_namespace(task->group_leader) : task->tgid;
}

static __always_inline void describe(struct probe_thread *thread, struct task_struct *task,
                                     __s32 tid, __s32 pid)
{
    thread->tid = tid;
    thread->pid = pid;
    thread->priority = task->prio;
    bpf_probe_read_kernel_str(thread->comm, sizeof thread->comm, task->comm);
}

static __always_inline bool describe_if_traced(struct probe_thread *thread,
                                               struct task_struct *task)
{
    __u64 address = (__u64)task;
    struct occupant *known =
        task->flags & KERNEL_FLAG_EXITING ? bpf_map_lookup_elem(&exiting, &address) : NULL;
    if (known) {
        describe(thread, task, known->tid, known->pid);
        return true;
    }
    __s32 pid = pid_of(task);
    if (!bpf_map_lookup_elem(&traced, &pid))
        return false;
    __s32 tid = tid_of(task);
    if (tid)
        describe(thread, task, tid, pid);
    return tid != 0;
}

static __always_inline bool describe_current(struct probe_event *event)
{
    return describe_if_traced(&event->thread, bpf_get_current_task_btf());
}

enum wake {
    WAKE_IF_FILLING,
    WAKE_IF_WORTHWHILE, /* nothing is being measured just now */
    WAKE_NOW,
};

static __always_inline __u64 waiting_bytes(void)
{
    return bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA);
}

static __always_inline bool is_filling(void)
{
    return waiting_bytes() >= buffer_bytes / 4;
}

static __always_inline bool is_worth_draining(__u64 now_ns)
{
    return waiting_bytes() >= QUIET_DRAIN_BYTES || now_ns >= drain.last_drain_ns + QUIET_DRAIN_NS;
}

/* A reader that runs raises the clock and takes a CPU, so it is woken as seldom as it can be. */
static __always_inline bool should_wake(enum wake wake, __u64 now_ns)
{
    if (wake == WAKE_NOW)
        return true;
    bool is_due = is_filling() || (wake == WAKE_IF_WORTHWHILE && is_worth_draining(now_ns));
    return is_due && bpf_ringbuf_query(&bell, BPF_RB_AVAIL_DATA) == 0;
}

static __always_inline void ring_bell(enum wake wake)
{
    __u64 nothing = 0;
    drain.wake_can_wait = wake == WAKE_IF_WORTHWHILE && !is_filling();
    bpf_ringbuf_output(&bell, &nothing, sizeof nothing, BPF_RB_FORCE_WAKEUP);
}

static __always_inline __u64 read_counter(__u64 stamped_ns)
{
    /* Not bpf_perf_event_read_value, which Linux 6.12 denies to tracepoints. */
    __s64 count = bpf_perf_event_read(&counters, BPF_F_CURRENT_CPU);
    return count > 0 && bpf_ktime_get_boot_ns() - stamped_ns <= COUNTER_SKEW_NS ? count : 0;
}

static __always_inline void emit(struct probe_event *event, enum probe_event_kind kind,
                                 enum wake wake)
{
    if (!drain.enabled)
        return;
    event->kind = kind;
    event->cpu = bpf_get_smp_processor_id();
    event->lost_so_far = drain.lost;
    if (!event->time_ns)
        event->time_ns = bpf_ktime_get_boot_ns();
    if (reads_counter && (kind == PROBE_SWITCH || kind == PROBE_SPAN_BEGIN ||
                          kind == PROBE_SPAN_END || kind == PROBE_POINT))
        event->counter = read_counter(event->time_ns);

    if (bpf_ringbuf_output(&events, event, sizeof *event, BPF_RB_NO_WAKEUP))
        __sync_fetch_and_add(&drain.lost, 1);
    if (should_wake(wake, event->time_ns))
        ring_bell(wake);
}

/* Scheduling */

static __always_inline struct occupant *this_occupant(void)
{
    __u32 zero = 0;
    return bpf_map_lookup_elem(&occupants, &zero);
}

static __always_inline bool describe_if_occupant(struct probe_thread *thread,
                                                 struct task_struct *task)
{
    struct occupant *occupant = this_occupant();
    if (!occupant || !occupant->tid || occupant->task != (__u64)task)
        return false;
    describe(thread, task, occupant->tid, occupant->pid);
    return true;
}

static __always_inline __u32 reported_state(struct task_struct *task, bool preempted)
{
    if (preempted)
        return PROBE_PREEMPTED;
    __u32 state = task->__state;
    if (state & (KERNEL_RTLOCK_WAIT | KERNEL_FROZEN))
        return PROBE_BLOCKED;
    state = (state | task->exit_state) & KERNEL_REPORTED_STATES;
    /* Of several bits, the highest counts. */
    state |= state >> 1;
    state |= state >> 2;
    state |= state >> 4;
    return state - (state >> 1);
}

/* No tracepoint fires on mmap alone, so growth is noticed when a thread next leaves its CPU. */
static __always_inline bool has_new_code(struct task_struct *task, __s32 pid, enum wake *wake)
{
    struct probe_process *process = bpf_map_lookup_elem(&traced, &pid);
    __u64 pages = task->mm->exec_vm;
    if (!process || !pages || pages == process->code_pages)
        return false;
    bool grew = pages > process->code_pages;
    process->code_pages = pages;
    if (grew && process->code_changes++ < URGENT_CODE_CHANGES)
        *wake = WAKE_NOW;
    return grew;
}

static __always_inline void follow_exit(struct task_struct *task, const struct probe_thread *thread,
                                        bool is_last_switch)
{
    __u64 address = (__u64)task;
    struct occupant ids = {address, thread->tid, thread->pid};
    if (is_last_switch)
        bpf_map_delete_elem(&exiting, &address);
    else
        bpf_map_update_elem(&exiting, &address, &ids, BPF_NOEXIST);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct *prev, struct task_struct *next)
{
    struct occupant *occupant = this_occupant();
    if (!occupant)
        return 0;

    struct probe_event event;
    __builtin_memset(&event, 0, sizeof event);
    if (!describe_if_occupant(&event.thread, prev))
        describe_if_traced(&event.thread, prev);
    describe_if_traced(&event.switched.next, next);
    *occupant = (struct occupant){(__u64)next, event.switched.next.tid, event.switched.next.pid};
    if (!event.thread.tid && !event.switched.next.tid)
        return 0;

    event.switched.state = event.thread.tid ? reported_state(prev, preempted) : PROBE_SLEEPING;
    event.switched.cpu_time_ns = event.thread.tid ? prev->se.sum_exec_runtime : 0;
    emit(&event, PROBE_SWITCH, WAKE_IF_FILLING);
    if (event.thread.tid && prev->flags & KERNEL_FLAG_EXITING)
        follow_exit(prev, &event.thread, prev->__state & KERNEL_TASK_DEAD);

    enum wake wake = WAKE_IF_FILLING;
    if (watches_code && event.thread.tid && has_new_code(prev, event.thread.pid, &wake))
        emit(&event, PROBE_NEW_CODE, wake);
    return 0;
}

static __always_inline int report_waking(struct task_struct *task, enum probe_event_kind kind)
{
    struct probe_event event;
    __builtin_memset(&event, 0, sizeof event);
    if (!describe_if_traced(&event.waking.woken, task))
        return 0;
    struct task_struct___with_cpu *older = (void *)task;
    event.waking.target_cpu =
        bpf_core_field_exists(older->cpu) ? older->cpu : task->thread_info.cpu;
    describe_current(&event);
    emit(&event, kind, WAKE_IF_FILLING);
    return 0;
}

SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct *task)
{
    return report_waking(task, PROBE_WAKING);
}

SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(on_first_waking, struct task_struct *task)
{
    return report_waking(task, PROBE_FIRST_WAKING);
}

/* Not tp_btf, which would fail the whole load on a kernel that lacks the tracepoint. */
SEC("raw_tp/cpu_frequency")
int BPF_PROG(on_frequency, unsigned int khz, unsigned int cpu)
{
    struct probe_event event;
    __builtin_memset(&event, 0, sizeof event);
    event.frequency.khz = khz;
    event.frequency.cpu = cpu;
    emit(&event, PROBE_FREQUENCY, WAKE_IF_FILLING);
    return 0;
}

SEC("raw_tp/cpu_frequency_limits")
int BPF_PROG(on_limits, struct cpufreq_policy *policy)
{
    if (!bpf_core_field_exists(policy->max))
        return 0;
    struct probe_event event;
    __builtin_memset(&event, 0, sizeof event);
    event.limits.min_khz = BPF_CORE_READ(policy, min);
    event.limits.max_khz = BPF_CORE_READ(policy, max);
    event.limits.cpu = BPF_CORE_READ(policy, cpu);
    emit(&event, PROBE_LIMITS, WAKE_IF_FILLING);
    return 0;
}

/* Following children */

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
    struct probe_event event;
    __builtin_memset(&event, 0, sizeof event);
    /* The task that last had this address is still listed if its last switch was skipped. */
    __u64 address = (__u64)child;
    if (bpf_map_lookup_elem(&exiting, &address))
        bpf_map_delete_elem(&exiting, &address);
    if (child->pid != child->tgid || !describe_if_traced(&event.thread, parent))
        return 0;
    __s32 pid = tid_of(child);
    struct probe_process process;
    __builtin_memset(&process, 0, sizeof process);
    process.code_pages = child->mm->exec_vm;
    if (bpf_map_update_elem(&traced, &pid, &process, BPF_ANY)) {
        __sync_fetch_and_add(&drain.lost, 1);
        return 0;
    }
    describe(&event.child, child, pid, pid);
    emit(&event, PROBE_FORK, wakes_on_fork ? WAKE_NOW : WAKE_IF_FILLING);
    return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task, int former_tid)
{
    struct probe_event event;
    __builtin_memset(&event, 0, sizeof event);
    if (!describe_if_traced(&event.thread, task))
        return 0;
    /* Whichever thread it was, it now has the process's ID. */
    struct occupant *occupant = this_occupant();
    if (occupant)
        *occupant = (struct occupant){(__u64)task, event.thread.tid, event.thread.pid};
    struct probe_process *process = bpf_map_lookup_elem(&traced, &event.thread.pid);
    if (process) {
        process->code_pages = task->mm->exec_vm;
        process->code_changes = 0;
    }
    event.exec.ended_main_thread = former_tid != task->pid;
    emit(&event, PROBE_EXEC, watches_code ? WAKE_NOW : WAKE_IF_FILLING);
    return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct *task)
{
    struct probe_event event;
    __builtin_memset(&event, 0, sizeof event);
    /* A sibling that exits at the same moment may already have had the process forgotten. */
    if (!describe_if_traced(&event.thread, task) && !describe_if_occupant(&event.thread, task))
        return 0;
    follow_exit(task, &event.thread, false);
    if (task->signal->live.counter == 0 && bpf_map_delete_elem(&traced, &event.thread.pid) == 0)
        emit(&event, PROBE_EXIT, WAKE_IF_FILLING);
    return 0;
}

/* Spans */

static __always_inline __s32 effective_clamp(void)
{
    struct task_struct *task = bpf_get_current_task_btf();
    if (!bpf_core_field_exists(task->uclamp))
        return PROBE_NO_CLAMP;
    struct uclamp_se *minimum = &task->uclamp[0];
    if (!BPF_CORE_READ_BITFIELD_PROBED(minimum, active))
        return PROBE_NO_CLAMP;
    return BPF_CORE_READ_BITFIELD_PROBED(minimum, value);
}

/* The count only times the drains, so the races in it do no harm. */
static __always_inline enum wake count_edge(enum probe_edge edge)
{
    if (edge == PROBE_ENTERS)
        __sync_fetch_and_add(&drain.open_spans, 1);
    else if (edge == PROBE_LEAVES && drain.open_spans > 0)
        __sync_fetch_and_add(&drain.open_spans, -1);
    return edge == PROBE_LEAVES && drain.open_spans <= 0 ? WAKE_IF_WORTHWHILE : WAKE_IF_FILLING;
}

static __always_inline int report_edge(struct probe_event *event, enum probe_event_kind kind)
{
    event->span.clamp = effective_clamp();
    emit(event, kind, count_edge(kind == PROBE_SPAN_BEGIN ? PROBE_ENTERS : PROBE_LEAVES));
    return 0;
}

static __always_inline bool describe_hit(struct probe_event *event, struct pt_regs *registers,
                                         __u64 cookie)
{
    event->origin.address = PT_REGS_IP(registers);
    event->origin.file = (union probe_tag){cookie}.file;
    return describe_current(event);
}

static __always_inline int report_other_edge(enum probe_event_kind kind, struct pt_regs *registers,
                                             __u64 cookie)
{
    struct probe_event event;
    __builtin_memset(&event, 0, sizeof event);
    if (!describe_hit(&event, registers, cookie))
        return 0;
    event.span.source = (union probe_tag){cookie}.index;
    return report_edge(&event, kind);
}

SEC("usdt")
int BPF_USDT(on_own_begin, const char *name, __u64 heap, __u64 cycle)
{
    struct probe_event event;
    __builtin_memset(&event, 0, sizeof event);
    if (!describe_hit(&event, ctx, bpf_usdt_cookie(ctx)))
        return 0;
    event.span.heap = heap;
    event.span.cycle = cycle;
    bpf_probe_read_user_str(event.span.name, sizeof event.span.name, name);
    return report_edge(&event, PROBE_SPAN_BEGIN);
}

SEC("usdt")
int BPF_USDT(on_own_boost, int status, int requested, int granted)
{
    struct probe_event event;
    __builtin_memset(&event, 0, sizeof event);
    if (!describe_hit(&event, ctx, bpf_usdt_cookie(ctx)))
        return 0;
    event.boost.status = status;
    event.boost.requested = requested;
    event.boost.granted = granted;
    emit(&event, PROBE_BOOST, WAKE_IF_FILLING);
    return 0;
}

SEC("usdt")
int on_usdt_begin(struct pt_regs *registers)
{
    return report_other_edge(PROBE_SPAN_BEGIN, registers, bpf_usdt_cookie(registers));
}

SEC("usdt")
int on_usdt_end(struct pt_regs *registers)
{
    return report_other_edge(PROBE_SPAN_END, registers, bpf_usdt_cookie(registers));
}

SEC("uprobe")
int on_entry(struct pt_regs *registers)
{
    return report_other_edge(PROBE_SPAN_BEGIN, registers, bpf_get_attach_cookie(registers));
}

SEC("uretprobe")
int on_return(struct pt_regs *registers)
{
    return report_other_edge(PROBE_SPAN_END, registers, bpf_get_attach_cookie(registers));
}

/* Points */

static __always_inline __u64 read_user_word(__u64 address)
{
    __u64 word = 0;
    bpf_probe_read_user(&word, sizeof word, (void *)address);
    return word;
}

static __always_inline __u64 goroutine_of(struct pt_regs *registers, enum probe_reading reading)
{
#ifdef __TARGET_ARCH_x86
    struct task_struct___x86 *task = (void *)bpf_get_current_task();
    __u64 in_register = registers->r14;
    if (reading == PROBE_READS_GOROUTINE)
        return in_register;
    return read_user_word(BPF_CORE_READ(task, thread.fsbase) - sizeof(__u64));
#else
    return ((struct user_pt_regs *)registers)->regs[28];
#endif
}

static __always_inline int report_point(struct pt_regs *registers, __u64 cookie)
{
    struct probe_event event;
    __builtin_memset(&event, 0, sizeof event);
    /* First, since a pause may be only microseconds long, and the rest is slower at its begin. */
    event.time_ns = bpf_ktime_get_boot_ns();
    if (!describe_hit(&event, registers, cookie))
        return 0;
    union probe_tag tag = event.point.tag = (union probe_tag){cookie};
    __u64 stack_top = 0;
    if (tag.reading == PROBE_READS_VARIABLE) {
        bpf_probe_read_user(&event.point.value, sizeof(__u32),
                            (void *)(PT_REGS_IP(registers) + tag.distance));
    } else if (tag.reading == PROBE_READS_SECOND_ARGUMENT) {
        event.point.value = PT_REGS_PARM2(registers);
    } else if (tag.reading != PROBE_READS_NOTHING) {
        /* A goroutine begins with its stack's two bounds. */
        event.point.value = goroutine_of(registers, tag.reading);
        stack_top = read_user_word(event.point.value + sizeof(__u64));
    }
    event.point.depth = stack_top - PT_REGS_SP(registers);
    event.point.clamp = effective_clamp();
    emit(&event, PROBE_POINT, count_edge(tag.edge));
    return 0;
}

SEC("usdt")
int on_usdt_point(struct pt_regs *registers)
{
    return report_point(registers, bpf_usdt_cookie(registers));
}

SEC("uprobe")
int on_point(struct pt_regs *registers)
{
    return report_point(registers, bpf_get_attach_cookie(registers));
}

/* The same, loaded for the kind of link that holds many. */
SEC("uprobe")
int on_batched_point(struct pt_regs *registers)
{
    return report_point(registers, bpf_get_attach_cookie(registers));
}
