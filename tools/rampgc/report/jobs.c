/* Tells a collector's threads from the program's: by their names, or else by when they run. */
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/analysis.h"

/* A thread of an unknown name is a worker if this much of its running time is in bursts that start
 * and end with a collection, on enough occasions to rule out chance. */
#define WORKER_SHARE 0.8
#define WORKER_OCCASIONS 3
/* A worker may take this long to get back to sleep after its collection has ended. */
#define WORKER_LAG_NS 1000000

struct habit {
    bool has_stints;
    bool is_needed; /* it draws frames, waits, assists or pauses: the program runs on it */
};

static struct habit *find_habits(const struct analysis *analysis)
{
    const struct impact *impact = &analysis->impact;
    struct habit *habits = new_array(analysis->timeline->thread_count, sizeof *habits);
    for (size_t i = 0; i < impact->frame_count; i++)
        if (impact->frames[i].thread != TIMELINE_NONE)
            habits[impact->frames[i].thread].is_needed = true;
    for (size_t i = 0; i < impact->stint_count; i++) {
        const struct stint *stint = &impact->stints[i];
        habits[stint->thread].has_stints = true;
        habits[stint->thread].is_needed |= stint->role == ROLE_ASSIST || stint->role == ROLE_WAIT ||
                                           (stint->role == ROLE_PAUSE && !stint->stops_silently);
    }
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

/* What it takes to judge the threads whose names say nothing. */
struct evidence {
    bool *is_in_doubt;         /* by thread */
    bool *has_idle_doubt;      /* by process: one of them has no stint */
    int64_t *collecting_ns;    /* by thread: running, in the stints that it leads */
    struct stretches *leading; /* by process: its pauses and cycles */
};

static void gather_evidence(const struct analysis *analysis, struct evidence *evidence)
{
    const struct impact *impact = &analysis->impact;
    for (size_t i = 0; i < impact->stint_count; i++) {
        const struct stint *stint = &impact->stints[i];
        if (!role_leads(stint->role))
            continue;
        uint32_t process = impact->collections[stint->collection].process;
        if (evidence->has_idle_doubt[process])
            stretches_add(&evidence->leading[process], stint->start_ns, stint->end_ns, 1);
        if (evidence->is_in_doubt[stint->thread]) {
            struct span span = {stint->start_ns, stint->end_ns, .thread = stint->thread};
            struct attribution time = own_time(analysis, &span);
            evidence->collecting_ns[stint->thread] += attribution_running(&time);
        }
    }
    for (size_t i = 0; i < impact->process_count; i++)
        stretches_seal(&evidence->leading[i]);
}

static uint32_t process_of(const struct analysis *analysis, uint32_t thread)
{
    return id_map_get(&analysis->impact.process_by_pid,
                      (uint64_t)pid_of(analysis->timeline, thread));
}

static void judge_by_name(struct analysis *analysis, const struct habit *habits,
                          struct evidence *evidence)
{
    const struct timeline *timeline = analysis->timeline;
    for (uint32_t i = 0; i < timeline->thread_count; i++) {
        const struct timeline_thread *thread = &timeline->threads[i];
        uint32_t process = process_of(analysis, i);
        if (process == TIMELINE_NONE)
            continue;
        unsigned job = job_of_thread(thread->name);
        bool may_collect = !job && !habits[i].is_needed && thread->tid != thread->pid;
        if (may_collect && was_recorded_for_thread(timeline, thread->name))
            job = JOB_WORKER;
        analysis->impact.thread_jobs[i] = (unsigned char)job;
        evidence->is_in_doubt[i] = may_collect && !job;
        evidence->has_idle_doubt[process] |= evidence->is_in_doubt[i] && !habits[i].has_stints;
    }
}

static void judge_threads(struct analysis *analysis)
{
    const struct timeline *timeline = analysis->timeline;
    struct impact *impact = &analysis->impact;
    struct habit *habits = find_habits(analysis);
    struct evidence evidence = {
        .is_in_doubt = new_array(timeline->thread_count, sizeof *evidence.is_in_doubt),
        .has_idle_doubt = new_array(impact->process_count, sizeof *evidence.has_idle_doubt),
        .collecting_ns = new_array(timeline->thread_count, sizeof *evidence.collecting_ns),
        .leading = new_array(impact->process_count, sizeof *evidence.leading),
    };
    judge_by_name(analysis, habits, &evidence);
    gather_evidence(analysis, &evidence);
    for (uint32_t i = 0; i < timeline->thread_count; i++) {
        if (!evidence.is_in_doubt[i])
            continue;
        const struct stretches *leading = &evidence.leading[process_of(analysis, i)];
        if (habits[i].has_stints && 2 * evidence.collecting_ns[i] >= thread_running_ns(timeline, i))
            impact->thread_jobs[i] = JOB_RUNTIME;
        else if (!habits[i].has_stints && leading->count && runs_only_for(analysis, i, leading))
            impact->thread_jobs[i] = JOB_WORKER;
    }
    for (size_t i = 0; i < impact->process_count; i++)
        stretches_free(&evidence.leading[i]);
    free(evidence.leading);
    free(evidence.collecting_ns);
    free(evidence.has_idle_doubt);
    free(evidence.is_in_doubt);
    free(habits);
}

void find_jobs(struct analysis *analysis)
{
    struct impact *impact = &analysis->impact;
    impact->thread_jobs = new_array(analysis->timeline->thread_count, sizeof *impact->thread_jobs);
    judge_threads(analysis);
    for (uint32_t thread = 0; thread < analysis->timeline->thread_count; thread++) {
        if (impact->thread_jobs[thread] & (JOB_PAUSE_WORKER | JOB_CYCLE_WORKER)) {
            struct process *process = &impact->processes[process_of(analysis, thread)];
            APPEND(process->workers, process->worker_count) = thread;
        }
    }
    for (size_t i = 0; i < impact->stint_count; i++) {
        struct stint *stint = &impact->stints[i];
        stint->blocks = stint->closed && stint->role != ROLE_WORKER && !stint->is_inferred &&
                        !(impact->thread_jobs[stint->thread] & JOB_RUNTIME);
    }
}
