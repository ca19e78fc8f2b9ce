/* Tells a collector's threads from the program's: by their names, or else by when they run. */
#include "tools/report/analysis.h"
#include "tools/report/memory.h"

/* A thread of an unknown name is a worker if this much of its running time is in bursts that start
 * and end with a collection, on enough occasions to rule out chance. */
#define WORKER_SHARE 0.8
#define WORKER_OCCASIONS 3
/* A worker may take this long to get back to sleep after its collection has ended. */
#define WORKER_LAG_NS 1000000

struct habit {
    int64_t collecting_ns; /* running, in its own stints */
    bool has_stints;
    bool is_needed; /* it draws frames, waits or assists: the program runs on it */
    bool pauses;
};

static struct habit *find_habits(const struct analysis *analysis, struct stretches *leading)
{
    const struct timeline *timeline = analysis->timeline;
    const struct impact *impact = &analysis->impact;
    struct habit *habits = new_array(timeline->thread_count, sizeof *habits);
    for (size_t i = 0; i < impact->frame_count; i++)
        if (impact->frames[i].thread != TIMELINE_NONE)
            habits[impact->frames[i].thread].is_needed = true;
    for (size_t i = 0; i < impact->stint_count; i++) {
        const struct stint *stint = &impact->stints[i];
        struct habit *habit = &habits[stint->thread];
        habit->has_stints = true;
        habit->is_needed |= stint->role == ROLE_ASSIST || stint->role == ROLE_WAIT;
        habit->pauses |= stint->role == ROLE_PAUSE && !stint->stops_silently;
        if (!role_leads(stint->role))
            continue;
        struct span span = {stint->start_ns, stint->end_ns, .thread = stint->thread};
        struct attribution time = own_time(analysis, &span);
        habit->collecting_ns += attribution_running(&time);
        stretches_add(&leading[impact->collections[stint->collection].process], stint->start_ns,
                      stint->end_ns, 1);
    }
    for (size_t i = 0; i < impact->process_count; i++)
        stretches_seal(&leading[i]);
    return habits;
}

static bool runs_only_for(const struct analysis *analysis, uint32_t thread,
                          const struct stretches *leading)
{
    const struct timeline *timeline = analysis->timeline;
    if (2 * stretches_covered_ns(leading, timeline->start_ns, timeline->end_ns) >
        timeline->end_ns - timeline->start_ns)
        return false;
    struct spans bursts = {0};
    add_bursts(&bursts, timeline, thread);
    double inside_ns = 0, all_ns = 0;
    size_t occasions = 0;
    int64_t last_ns = timeline->start_ns - 1;
    for (size_t i = 0; i < bursts.count; i++) {
        const struct span *burst = &bursts.items[i];
        struct attribution time = own_time(analysis, burst);
        all_ns += (double)attribution_running(&time);
        int64_t within_ns = stretches_covered_ns(leading, burst->start_ns, burst->end_ns);
        int64_t beyond_ns = burst->end_ns - burst->start_ns - within_ns;
        if (!stretches_overlapping(leading, burst->start_ns, burst->start_ns + 1) ||
            beyond_ns > WORKER_LAG_NS || beyond_ns > within_ns)
            continue;
        inside_ns += (double)attribution_running(&time);
        occasions +=
            stretches_covered_ns(leading, last_ns, burst->start_ns) < burst->start_ns - last_ns;
        last_ns = burst->start_ns;
    }
    free(bursts.items);
    return occasions >= WORKER_OCCASIONS && inside_ns >= WORKER_SHARE * all_ns;
}

static unsigned job_of(const struct analysis *analysis, uint32_t index, const struct habit *habit,
                       const struct stretches *leading)
{
    const struct timeline *timeline = analysis->timeline;
    const struct timeline_thread *thread = &timeline->threads[index];
    unsigned job = job_of_thread(thread->name);
    if (job || habit->is_needed || thread->tid == thread->pid)
        return job;
    if (habit->has_stints) {
        bool does_little_else = 2 * habit->collecting_ns >= thread_running_ns(timeline, index);
        return !habit->pauses && does_little_else ? JOB_RUNTIME : 0;
    }
    bool was_asked_for = was_recorded_for_thread(timeline, thread->name);
    return was_asked_for || runs_only_for(analysis, index, leading) ? JOB_WORKER : 0;
}

void find_jobs(struct analysis *analysis)
{
    const struct timeline *timeline = analysis->timeline;
    struct impact *impact = &analysis->impact;
    struct stretches *leading = new_array(impact->process_count, sizeof *leading);
    struct habit *habits = find_habits(analysis, leading);
    impact->thread_jobs = new_array(timeline->thread_count, sizeof *impact->thread_jobs);
    for (uint32_t thread = 0; thread < timeline->thread_count; thread++) {
        uint32_t index = id_map_get(&impact->process_by_pid, (uint64_t)pid_of(timeline, thread));
        if (index == TIMELINE_NONE)
            continue;
        unsigned job = job_of(analysis, thread, &habits[thread], &leading[index]);
        impact->thread_jobs[thread] = (unsigned char)job;
        struct process *process = &impact->processes[index];
        if (job & (JOB_PAUSE_WORKER | JOB_CYCLE_WORKER))
            APPEND(process->workers, process->worker_count) = thread;
    }
    for (size_t i = 0; i < impact->stint_count; i++) {
        struct stint *stint = &impact->stints[i];
        stint->blocks = stint->closed && stint->role != ROLE_WORKER && !stint->is_inferred &&
                        !(impact->thread_jobs[stint->thread] & JOB_RUNTIME);
    }
    for (size_t i = 0; i < impact->process_count; i++)
        stretches_free(&leading[i]);
    free(leading);
    free(habits);
}
