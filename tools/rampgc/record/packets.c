#include "tools/rampgc/record/packets.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "sched/clock.h"
#include "tools/rampgc/trace/perfetto.pb-c.h"
#include "tools/rampgc/trace/timeline.h"

/* Sets an optional field. */
#define SET(message, field, value) ((message)->has_##field = true, (message)->field = (value))

enum {
    BUNDLE_LIMIT = 64,
    MARKER_LIMIT = 640,
    ORDINARY_PRIORITY = 120,
    PERFETTO_MONOTONIC = 3,
    PERFETTO_BOOTTIME = 6,
    STATS_AT_END = 2,
};

struct slot {
    Pf__FtraceEvent event;
    union {
        Pf__SchedSwitch switched;
        Pf__SchedWakeup waking;
        Pf__CpuFrequency frequency;
        Pf__CpuFrequencyLimits limits;
        Pf__Print print;
    };
    union {
        struct probe_thread threads[2];
        char text[MARKER_LIMIT];
    };
};

struct packets {
    struct output *output;
    uint32_t cpu;
    bool after_loss;
    size_t count;
    Pf__FtraceEvent *events[BUNDLE_LIMIT];
    struct slot slots[BUNDLE_LIMIT];
};

struct packets *packets_new(struct output *output)
{
    struct packets *packets = calloc(1, sizeof *packets);
    if (packets)
        packets->output = output;
    return packets;
}

void packets_free(struct packets *packets)
{
    free(packets);
}

/* Traces that are written one after another read as one. */
static void write_packet(struct packets *packets, Pf__Packet *packet)
{
    SET(packet, trusted_packet_sequence_id, 1);
    Pf__Trace trace = PF__TRACE__INIT;
    trace.n_packet = 1;
    trace.packet = &packet;
    uint8_t *room = output_append(packets->output, pf__trace__get_packed_size(&trace));
    if (room)
        pf__trace__pack(&trace, room);
}

void packets_flush(struct packets *packets)
{
    if (packets->count == 0)
        return;
    Pf__FtraceBundle bundle = PF__FTRACE_BUNDLE__INIT;
    SET(&bundle, cpu, packets->cpu);
    bundle.has_lost_events = bundle.lost_events = packets->after_loss;
    bundle.n_event = packets->count;
    bundle.event = packets->events;
    Pf__Packet packet = PF__PACKET__INIT;
    packet.ftrace_events = &bundle;
    write_packet(packets, &packet);
    packets->count = 0;
    packets->after_loss = false;
}

static void write_clocks(struct packets *packets)
{
    Pf__Clock boot = PF__CLOCK__INIT, monotonic = PF__CLOCK__INIT;
    SET(&boot, clock_id, PERFETTO_BOOTTIME);
    SET(&boot, timestamp, clock_read_ns(CLOCK_BOOTTIME));
    SET(&monotonic, clock_id, PERFETTO_MONOTONIC);
    SET(&monotonic, timestamp, clock_now_ns());
    Pf__ClockSnapshot snapshot = PF__CLOCK_SNAPSHOT__INIT;
    snapshot.n_clocks = 2;
    snapshot.clocks = (Pf__Clock *[]){&boot, &monotonic};
    SET(&snapshot, primary_trace_clock, PERFETTO_BOOTTIME);
    Pf__Packet packet = PF__PACKET__INIT;
    packet.clock_snapshot = &snapshot;
    write_packet(packets, &packet);
}

/* The kernel's release tells readers how thread states are encoded. */
static void write_system(struct packets *packets)
{
    struct utsname system = {0};
    uname(&system);
    Pf__Utsname names = PF__UTSNAME__INIT;
    names.sysname = system.sysname;
    names.version = system.version;
    names.release = system.release;
    names.machine = system.machine;
    Pf__SystemInfo info = PF__SYSTEM_INFO__INIT;
    info.utsname = &names;
    Pf__Packet packet = PF__PACKET__INIT;
    packet.system_info = &info;
    write_packet(packets, &packet);
}

static void write_cpus(struct packets *packets, const struct machine *machine)
{
    Pf__Cpu cpus[CPU_SETSIZE];
    Pf__Cpu *pointers[CPU_SETSIZE];
    for (int i = 0; i < machine->cpu_count; i++) {
        Pf__Cpu *cpu = pointers[i] = &cpus[i];
        pf__cpu__init(cpu);
        cpu->n_frequencies = machine->max_khz[i] != 0;
        cpu->frequencies = (uint32_t *)&machine->max_khz[i];
        cpu->has_capacity = machine->capacity[i] != 0;
        cpu->capacity = machine->capacity[i];
    }
    Pf__CpuInfo info = PF__CPU_INFO__INIT;
    info.n_cpus = (size_t)machine->cpu_count;
    info.cpus = pointers;
    Pf__Packet packet = PF__PACKET__INIT;
    packet.cpu_info = &info;
    write_packet(packets, &packet);
}

void packets_machine(struct packets *packets, const struct machine *machine)
{
    write_clocks(packets);
    write_system(packets);
    write_cpus(packets, machine);
}

static void write_tree(struct packets *packets, Pf__ProcessTree *tree)
{
    Pf__Packet packet = PF__PACKET__INIT;
    packet.process_tree = tree;
    write_packet(packets, &packet);
}

void packets_process(struct packets *packets, int pid, int parent, const char *name)
{
    Pf__Process process = PF__PROCESS__INIT;
    SET(&process, pid, pid);
    process.has_ppid = parent != 0;
    process.ppid = parent;
    process.n_cmdline = 1;
    process.cmdline = (char *[]){(char *)name};
    Pf__ProcessTree tree = PF__PROCESS_TREE__INIT;
    tree.n_processes = 1;
    tree.processes = (Pf__Process *[]){&process};
    write_tree(packets, &tree);
}

void packets_thread(struct packets *packets, int tid, int pid, const char *name)
{
    Pf__Thread thread = PF__THREAD__INIT;
    SET(&thread, tid, tid);
    SET(&thread, tgid, pid);
    thread.name = (char *)name;
    Pf__ProcessTree tree = PF__PROCESS_TREE__INIT;
    tree.n_threads = 1;
    tree.threads = (Pf__Thread *[]){&thread};
    write_tree(packets, &tree);
}

void packets_total_lost(struct packets *packets, uint64_t count)
{
    Pf__FtraceCpuStats cpu = PF__FTRACE_CPU_STATS__INIT;
    SET(&cpu, cpu, 0);
    SET(&cpu, dropped_events, count);
    Pf__FtraceStats stats = PF__FTRACE_STATS__INIT;
    SET(&stats, phase, STATS_AT_END);
    stats.n_cpu_stats = 1;
    stats.cpu_stats = (Pf__FtraceCpuStats *[]){&cpu};
    Pf__Packet packet = PF__PACKET__INIT;
    packet.ftrace_stats = &stats;
    write_packet(packets, &packet);
}

void packets_mark_loss(struct packets *packets, uint32_t cpu)
{
    packets_flush(packets);
    packets->cpu = cpu;
    packets->after_loss = true;
}

static struct slot *add_event(struct packets *packets, struct stamp stamp)
{
    if (stamp.cpu != packets->cpu || packets->count == BUNDLE_LIMIT)
        packets_flush(packets);
    packets->cpu = stamp.cpu;
    struct slot *slot = &packets->slots[packets->count];
    packets->events[packets->count++] = &slot->event;
    pf__ftrace_event__init(&slot->event);
    SET(&slot->event, timestamp, stamp.time_ns);
    SET(&slot->event, pid, (uint32_t)(stamp.tid ? stamp.tid : TIMELINE_OTHERS_TID));
    return slot;
}

static struct slot *add_probe_event(struct packets *packets, const struct probe_event *event)
{
    return add_event(packets, (struct stamp){event->time_ns, event->cpu, event->thread.tid});
}

static struct probe_thread *keep(struct probe_thread *kept, const struct probe_thread *thread)
{
    static const struct probe_thread others = {
        .tid = TIMELINE_OTHERS_TID, .priority = ORDINARY_PRIORITY, .comm = "(others)"};
    *kept = thread->tid ? *thread : others;
    return kept;
}

void packets_switch(struct packets *packets, const struct probe_event *event)
{
    struct slot *slot = add_probe_event(packets, event);
    struct probe_thread *prev = keep(&slot->threads[0], &event->thread);
    struct probe_thread *next = keep(&slot->threads[1], &event->switched.next);
    Pf__SchedSwitch *switched = slot->event.sched_switch = &slot->switched;
    pf__sched_switch__init(switched);
    switched->prev_comm = prev->comm;
    SET(switched, prev_pid, prev->tid);
    SET(switched, prev_prio, prev->priority);
    SET(switched, prev_state, event->switched.state);
    switched->next_comm = next->comm;
    SET(switched, next_pid, next->tid);
    SET(switched, next_prio, next->priority);
}

void packets_waking(struct packets *packets, const struct probe_event *event)
{
    struct slot *slot = add_probe_event(packets, event);
    struct probe_thread *woken = keep(&slot->threads[0], &event->waking.woken);
    Pf__SchedWakeup *waking = &slot->waking;
    pf__sched_wakeup__init(waking);
    waking->comm = woken->comm;
    SET(waking, pid, woken->tid);
    SET(waking, prio, woken->priority);
    SET(waking, target_cpu, (int32_t)event->waking.target_cpu);
    if (event->kind == PROBE_FIRST_WAKING)
        slot->event.sched_wakeup_new = waking;
    else
        slot->event.sched_waking = waking;
}

void packets_frequency(struct packets *packets, struct stamp stamp, uint32_t cpu, uint32_t khz)
{
    struct slot *slot = add_event(packets, stamp);
    Pf__CpuFrequency *frequency = slot->event.cpu_frequency = &slot->frequency;
    pf__cpu_frequency__init(frequency);
    SET(frequency, state, khz);
    SET(frequency, cpu_id, cpu);
}

void packets_limits(struct packets *packets, const struct probe_event *event, uint32_t cpu)
{
    struct slot *slot = add_probe_event(packets, event);
    Pf__CpuFrequencyLimits *limits = slot->event.cpu_frequency_limits = &slot->limits;
    pf__cpu_frequency_limits__init(limits);
    SET(limits, min_freq, event->limits.min_khz);
    SET(limits, max_freq, event->limits.max_khz);
    SET(limits, cpu_id, cpu);
}

void packets_marker(struct packets *packets, struct stamp stamp, const char *format, ...)
{
    struct slot *slot = add_event(packets, stamp);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(slot->text, sizeof slot->text, format, arguments);
    va_end(arguments);
    pf__print__init(&slot->print);
    slot->print.buf = slot->text;
    slot->event.print = &slot->print;
}
