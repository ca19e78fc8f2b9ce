#include "bridge/hints.h"

#include "bridge/hint_session.h"
#include "sched/clock.h"
#include "sched/futex.h"
#include "sched/spawn.h"

/* The system speeds threads up only for work that misses its target, and forgets a session that is
 * silent for ten or twenty targets. So the target is what a pause ought to take, and a long job is
 * reported as it goes, in stretches of two, four and then eight targets. */
#define URGENT_TARGET_NS NS_PER_MS
#define FIRST_STRETCH 2
#define LONGEST_STRETCH 8
/* Spikes are for work that comes out of the blue, and the system rations them. */
#define REST_BEFORE_SPIKE_NS (100 * NS_PER_MS)
#define LONGEST_OPENING_NS NS_PER_SECOND

/* The thread's own. */
struct reporter {
    struct hint_session session;
    uint64_t job;
    uint64_t stretch; /* in targets */
    uint64_t busy_at_ns;
};

/* What it takes from under the lock. */
struct news {
    uint32_t changes;
    bool stopping;
    bool job_is_new;
    struct hinted_threads working;
    uint64_t ended_ns;
    uint64_t stretch_ns; /* of the job under way, if one is complete */
    uint64_t next_due_ns;
};

static void set_state(struct hints *hints, enum hints_state state)
{
    if (__atomic_exchange_n(&hints->state, state, __ATOMIC_ACQ_REL) == HINTS_OPENING)
        futex_wake_all(&hints->state);
}

static struct news take_news(struct hints *hints, struct reporter *reporter)
{
    pthread_mutex_lock(&hints->lock);
    struct news news = {.changes = __atomic_load_n(&hints->changes, __ATOMIC_RELAXED),
                        .stopping = hints->stopping,
                        .job_is_new = hints->jobs != reporter->job,
                        .working = hints->working,
                        .ended_ns = hints->ended_ns};
    hints->ended_ns = 0;
    reporter->job = hints->jobs;
    if (news.job_is_new)
        reporter->stretch = FIRST_STRETCH;
    uint64_t target_ns = reporter->session.target_ns;
    uint64_t elapsed_ns = clock_now_ns() - hints->unreported_from_ns;
    if (news.working.count && elapsed_ns >= reporter->stretch * target_ns) {
        news.stretch_ns = elapsed_ns;
        hints->unreported_from_ns += elapsed_ns;
        if (reporter->stretch < LONGEST_STRETCH)
            reporter->stretch *= 2;
    }
    news.next_due_ns = hints->unreported_from_ns + reporter->stretch * target_ns;
    pthread_mutex_unlock(&hints->lock);
    return news;
}

static void tell_system(const struct hints *hints, struct reporter *reporter,
                        const struct news *news)
{
    struct hint_session *session = &reporter->session;
    hint_session_report(session, news->ended_ns);
    uint64_t now = clock_now_ns();
    if (news->working.count) {
        if (session->handle || news->job_is_new)
            hint_session_cover(session, &news->working, news->job_is_new);
        if (news->job_is_new && !hints->deadline_ns &&
            now - reporter->busy_at_ns >= REST_BEFORE_SPIKE_NS)
            hint_session_spike(session);
        hint_session_report(session, news->stretch_ns);
    }
    if (news->working.count || news->ended_ns)
        reporter->busy_at_ns = now;
}

static void *report_jobs(void *argument)
{
    struct hints *hints = argument;
    struct reporter reporter = {
        .session = {.calls = hints->calls,
                    .target_ns = hints->deadline_ns ? hints->deadline_ns : URGENT_TARGET_NS}};
    hint_session_cover(&reporter.session, &(struct hinted_threads){1, {hints->first_tid}}, true);
    for (;;) {
        struct news news = take_news(hints, &reporter);
        tell_system(hints, &reporter, &news);
        set_state(hints, reporter.session.handle ? HINTS_OPEN : HINTS_REFUSED);
        if (news.stopping)
            break;
        uint64_t now = clock_now_ns();
        if (!news.working.count || !reporter.session.handle)
            futex_wait(&hints->changes, news.changes);
        else if (now < news.next_due_ns)
            futex_wait_for(&hints->changes, news.changes, news.next_due_ns - now);
    }
    hint_session_close(&reporter.session);
    return NULL;
}

void hints_start(struct hints *hints, uint64_t deadline_ns)
{
    hints->calls = android_hints();
    if (!hints->calls)
        return;
    hints->deadline_ns = deadline_ns;
    hints->first_tid = spawn_own_id();
    __atomic_store_n(&hints->started_ns, clock_now_ns(), __ATOMIC_RELAXED);
    set_state(hints, HINTS_OPENING);
    struct thread_spec spec = {"rampgc-hint", report_jobs, hints, false};
    if (spawn_thread(&hints->thread, spec) != 0)
        set_state(hints, HINTS_UNUSED);
}

static void unlock_and_wake(struct hints *hints)
{
    __atomic_fetch_add(&hints->changes, 1, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&hints->lock);
    futex_wake_one(&hints->changes);
}

void hints_stop(struct hints *hints)
{
    if (!hints_are_used(hints))
        return;
    pthread_mutex_lock(&hints->lock);
    hints->stopping = true;
    unlock_and_wake(hints);
    spawn_join(hints->thread);
    hints->stopping = false;
    set_state(hints, HINTS_UNUSED);
}

void hints_join(struct hints *hints, int tid)
{
    struct hinted_threads *working = &hints->working;
    pthread_mutex_lock(&hints->lock);
    if (working->count == MOST_HINTED_THREADS || hinted_threads_have(working, tid)) {
        pthread_mutex_unlock(&hints->lock);
        return;
    }
    if (!working->count) {
        hints->jobs++;
        hints->unreported_from_ns = clock_now_ns();
    }
    working->tids[working->count++] = tid;
    unlock_and_wake(hints);
}

void hints_leave(struct hints *hints, int tid)
{
    struct hinted_threads *working = &hints->working;
    pthread_mutex_lock(&hints->lock);
    size_t count = working->count;
    for (size_t i = 0; i < working->count; i++)
        if (working->tids[i] == tid)
            working->tids[i] = working->tids[--working->count];
    if (!count || working->count) {
        pthread_mutex_unlock(&hints->lock);
        return;
    }
    hints->ended_ns = clock_now_ns() - hints->unreported_from_ns;
    unlock_and_wake(hints);
}

enum hints_state hints_settled_state(struct hints *hints)
{
    for (;;) {
        enum hints_state state = __atomic_load_n(&hints->state, __ATOMIC_ACQUIRE);
        uint64_t waited_ns = clock_now_ns() - __atomic_load_n(&hints->started_ns, __ATOMIC_RELAXED);
        if (state != HINTS_OPENING || waited_ns >= LONGEST_OPENING_NS)
            return state;
        futex_wait_for(&hints->state, HINTS_OPENING, LONGEST_OPENING_NS - waited_ns);
    }
}
