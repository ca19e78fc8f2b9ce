#include <fnmatch.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/rampgc/record/writer_state.h"

/* Threads */

static int compare_tids(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static struct thread *find_thread(struct writer *writer, int tid)
{
    struct thread **found = tfind(&tid, &writer->threads, compare_tids);
    return found ? *found : NULL;
}

struct thread *schedule_meet_thread(struct writer *writer, const struct probe_thread *seen)
{
    if (!seen->tid)
        return NULL;
    struct thread *thread = find_thread(writer, seen->tid);
    if (thread && strcmp(thread->comm, seen->comm) == 0)
        return thread;
    if (!thread) {
        thread = calloc(1, sizeof *thread);
        if (thread)
            thread->tid = seen->tid;
        if (!thread || !tsearch(thread, &writer->threads, compare_tids)) {
            free(thread);
            return NULL;
        }
    }
    memcpy(thread->comm, seen->comm, sizeof thread->comm);
    packets_thread(writer->packets, seen->tid, seen->pid, seen->comm);
    if (writer->config.thread_glob && fnmatch(writer->config.thread_glob, seen->comm, 0) == 0)
        writer->counts.matching_threads++;
    return thread;
}

static void forget_thread(struct writer *writer, struct thread *thread)
{
    tdelete(thread, &writer->threads, compare_tids);
    free(thread);
}

/* Switches */

static void write_switch(struct writer *writer, const struct probe_event *event)
{
    struct cpu *cpu = &writer->cpus[event->cpu];
    schedule_meet_thread(writer, &event->switched.next);
    packets_switch(writer->packets, event);
    cpu->running = event->switched.next;
    cpu->switched_ns = event->time_ns;
    struct thread *prev = find_thread(writer, event->thread.tid);
    if (prev && (event->switched.state & (PROBE_DEAD | PROBE_ZOMBIE)))
        forget_thread(writer, prev);
    else if (prev)
        prev->waiting =
            (struct wait){event->time_ns, event->switched.cpu_time_ns, cpu->lost_so_far};
}

void schedule_waking(struct writer *writer, const struct probe_event *event)
{
    struct thread *woken = schedule_meet_thread(writer, &event->waking.woken);
    packets_waking(writer->packets, event);
    if (woken && event->kind == PROBE_FIRST_WAKING)
        woken->waiting = (struct wait){event->time_ns, 0, event->lost_so_far};
}

static void write_implied_switch(struct writer *writer, uint32_t cpu,
                                 const struct probe_thread *next, uint64_t time_ns)
{
    struct probe_event implied = {.time_ns = time_ns, .cpu = (uint16_t)cpu};
    implied.thread = writer->cpus[cpu].running;
    implied.switched.next = *next;
    implied.switched.state = implied.thread.tid ? PROBE_DEAD : PROBE_SLEEPING;
    write_switch(writer, &implied);
    packets_marker(writer->packets, (struct stamp){time_ns, cpu, next->tid},
                   "I|%d|rampgc.inferred_switch\n", next->pid);
}

void schedule_note_running(struct writer *writer, const struct probe_event *event)
{
    struct cpu *cpu = &writer->cpus[event->cpu];
    if (event->thread.tid && !cpu->running.tid && !cpu->unannounced.tid) {
        cpu->unannounced = event->thread;
        cpu->unannounced_ns = event->time_ns;
    }
}

/* The CPU time that the thread has gained by the time it leaves says when it arrived. */
static uint64_t arrival_ns(struct writer *writer, const struct probe_event *leaving)
{
    const struct cpu *cpu = &writer->cpus[leaving->cpu];
    const struct thread *thread = find_thread(writer, leaving->thread.tid);
    if (!thread || !thread->waiting.since_ns || thread->waiting.lost_so_far != leaving->lost_so_far)
        return cpu->unannounced_ns;
    uint64_t ran_ns = leaving->switched.cpu_time_ns - thread->waiting.cpu_time_ns;
    uint64_t earliest_ns = MAX(thread->waiting.since_ns, cpu->switched_ns) + 1;
    uint64_t estimate_ns = leaving->time_ns - MIN(ran_ns, leaving->time_ns);
    return MIN(MAX(estimate_ns, earliest_ns), cpu->unannounced_ns);
}

/* `leaving` may be NULL. */
static void announce(struct writer *writer, uint32_t number, const struct probe_event *leaving)
{
    struct cpu *cpu = &writer->cpus[number];
    if (!cpu->unannounced.tid)
        return;
    bool is_known = leaving && leaving->thread.tid == cpu->unannounced.tid;
    write_implied_switch(writer, number, &cpu->unannounced,
                         is_known ? arrival_ns(writer, leaving) : cpu->unannounced_ns);
    cpu->unannounced.tid = 0;
}

void schedule_settle(struct writer *writer, uint32_t cpu)
{
    announce(writer, cpu, NULL);
}

void schedule_switch(struct writer *writer, const struct probe_event *event)
{
    schedule_note_running(writer, event);
    announce(writer, event->cpu, event);
    write_switch(writer, event);
}

/* Any thread that execs takes its process's ID. */
void schedule_exec(struct writer *writer, const struct probe_event *event)
{
    schedule_note_running(writer, event);
    announce(writer, event->cpu, NULL);
    if (writer->cpus[event->cpu].running.tid != event->thread.tid)
        write_implied_switch(writer, event->cpu, &event->thread, event->time_ns);
}
