/*
 * The thread's life. It starts when there is work, and leaves with the program's last user.
 *
 *   ABSENT -starter-> STARTING -itself-> RUNNING <-itself-> LEAVING -itself-> LEFT -joiner-> ABSENT
 *
 * The thread stores LEAVING and then looks for users and work; a starter enrols as a user and then
 * loads the state. All four are sequentially consistent, so one of the two sees the other.
 */
#include "bridge/state.h"

#include "sched/cancellation.h"
#include "sched/clock.h"
#include "sched/futex.h"
#include "sched/sandbox.h"
#include "sched/span.h"
#include "sched/spawn.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* A round may be waiting for a thread that is waiting for the last user to exit. */
#define LONGEST_DISMISSAL_NS (2 * NS_PER_SECOND)
#define LOOK_FOR_USERS_NS NS_PER_MS

enum life {
    ABSENT,
    STARTING,
    RUNNING,
    LEAVING,
    LEFT
};

static uint32_t life_of(const struct bridge *bridge)
{
    return __atomic_load_n(&bridge->life, __ATOMIC_SEQ_CST);
}

static void set_life(struct bridge *bridge, enum life life)
{
    __atomic_store_n(&bridge->life, life, __ATOMIC_SEQ_CST);
    futex_wake_all(&bridge->life);
}

static void wait_while(struct bridge *bridge, enum life life)
{
    while (life_of(bridge) == life)
        futex_wait(&bridge->life, life);
}

bool bridge_is_running(const struct bridge *bridge)
{
    return life_of(bridge) == RUNNING;
}

bool bridge_may_leave(struct bridge *bridge)
{
    set_life(bridge, LEAVING);
    bool leaves =
        daemons_are_dismissed() && !flag_get(&bridge->requested) && !flag_get(&bridge->chore_due);
    set_life(bridge, leaves ? LEFT : RUNNING);
    return leaves;
}

static void set_boost(struct bridge *bridge, const struct boost *boost)
{
    pthread_mutex_lock(&bridge->lock);
    bridge->boost = *boost;
    bridge_apply_boost(bridge);
    bridge_publish_grant(bridge);
    pthread_mutex_unlock(&bridge->lock);
}

static void start_means(struct bridge *bridge, const struct boost *boost)
{
    const struct bridge_config *config = &bridge->config;
    if (config->caller_carries)
        return;
    if (boost->usable && boost->limits.clock_follows) {
        pthread_mutex_lock(&bridge->nudge_lock);
        nudger_start(&bridge->nudger);
        pthread_mutex_unlock(&bridge->nudge_lock);
    }
    if (boost->error && config->hints)
        hints_start(&bridge->hints, config->boost.deadline_ns);
    enum scope_means means = boost->usable                    ? SCOPES_BY_CLAMP
                             : hints_are_used(&bridge->hints) ? SCOPES_BY_HINTS
                                                              : SCOPES_UNBOOSTED;
    __atomic_store_n(&bridge->scope_means, means, __ATOMIC_RELAXED);
    __atomic_store_n(&bridge->limits_read_ns, clock_now_ns(), __ATOMIC_RELAXED);
}

static enum scope_means means_without_thread(const struct bridge_config *config)
{
    return config->boost.mode == BOOST_MODE_OFF || config->caller_carries ? SCOPES_UNBOOSTED
                                                                          : SCOPES_AWAIT_THREAD;
}

static void stop_means(struct bridge *bridge)
{
    __atomic_store_n(&bridge->scope_means, means_without_thread(&bridge->config), __ATOMIC_RELAXED);
    /* Its ID may soon be another thread's. */
    pthread_mutex_lock(&bridge->lock);
    hints_leave(&bridge->hints, bridge->boost.tid);
    bridge->boost.tid = 0;
    pthread_mutex_unlock(&bridge->lock);
    hints_stop(&bridge->hints);
    pthread_mutex_lock(&bridge->nudge_lock);
    nudger_stop(&bridge->nudger);
    pthread_mutex_unlock(&bridge->nudge_lock);
    cpu_gauge_close(&bridge->gauge);
}

static void *run_thread(void *argument)
{
    struct bridge *bridge = argument;
    const struct bridge_config *config = &bridge->config;
    struct boost boost;
    priority_adopt(&bridge->priority);
    boost_open(&boost, config->root, spawn_own_id(), config->boost.mode != BOOST_MODE_OFF,
               config->caller_carries ? BOOST_CORES_ANY : config->cores);
    start_means(bridge, &boost);
    set_boost(bridge, &boost);
    set_life(bridge, RUNNING);

    bridge_work(bridge);

    stop_means(bridge);
    if (config->on_leaving)
        config->on_leaving(config->context);
    return NULL;
}

/* With the life lock, when the thread has left or was told to stop. */
static void join(struct bridge *bridge)
{
    int state = cancellation_hold();
    spawn_join(bridge->thread);
    cancellation_resume(state);
    set_life(bridge, ABSENT);
}

static int spawn(struct bridge *bridge)
{
    struct thread_spec spec = {"rampgc-bridge", run_thread, bridge, bridge->config.shares_folders};
    sandbox_survey();
    set_life(bridge, STARTING);
    __atomic_store_n(&bridge->process, getpid(), __ATOMIC_RELAXED);
    int error = spawn_thread(&bridge->thread, spec);
    if (error)
        set_life(bridge, ABSENT);
    wait_while(bridge, STARTING);
    return error;
}

int bridge_start(struct bridge *bridge)
{
    int error = daemons_enrol_user();
    if (error || bridge_is_running(bridge) || bridge_is_current_thread(bridge))
        return error;
    int saved_errno = errno;
    pthread_mutex_lock(&bridge->life_lock);
    wait_while(bridge, LEAVING);
    if (life_of(bridge) == LEFT)
        join(bridge);
    if (life_of(bridge) == ABSENT)
        error = spawn(bridge);
    pthread_mutex_unlock(&bridge->life_lock);
    errno = saved_errno;
    return error;
}

static void dismiss(void *context)
{
    struct bridge *bridge = context;
    if (life_of(bridge) == ABSENT ||
        __atomic_load_n(&bridge->process, __ATOMIC_RELAXED) != getpid())
        return;
    if (bridge->config.on_dismissal)
        bridge->config.on_dismissal(bridge->config.context);
    bridge_wake(bridge);
    uint64_t deadline = clock_now_ns() + LONGEST_DISMISSAL_NS;
    for (uint32_t life; (life = life_of(bridge)) != LEFT;) {
        if (life == ABSENT || !daemons_dismissal_stands() || clock_now_ns() >= deadline)
            return;
        futex_wait_for(&bridge->life, life, LOOK_FOR_USERS_NS);
    }
    pthread_mutex_lock(&bridge->life_lock);
    if (life_of(bridge) == LEFT)
        join(bridge);
    pthread_mutex_unlock(&bridge->life_lock);
}

/* All that a new process can't take over from its parent starts afresh. */
static void reset(struct bridge *bridge, struct bridge_config config, int markers_error,
                  struct daemon daemon)
{
    *bridge = (struct bridge){.config = config,
                              .markers_error = markers_error,
                              .daemon = daemon,
                              .life_lock = PTHREAD_MUTEX_INITIALIZER,
                              .scope_means = means_without_thread(&config),
                              .hints = HINTS_INITIALIZER,
                              .nudge_lock = PTHREAD_MUTEX_INITIALIZER,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .deadline = deadline_new(config.boost.deadline_ns),
                              .cool_at_ns = NEVER};
    if (config.boost.mode != BOOST_MODE_OFF)
        bridge->clamp = bridge_has_deadline(bridge) ? bridge->deadline.clamp : config.boost.clamp;
}

void bridge_forked(struct bridge *bridge)
{
    cpu_gauge_close(&bridge->gauge);
    reset(bridge, bridge->config, bridge->markers_error, bridge->daemon);
}

/* See descriptor_raise. */
static void make_room_for_gauge(struct bridge *bridge)
{
    int state = cancellation_hold();
    cpu_gauge_follow(bridge->config.root, &bridge->gauge);
    cpu_gauge_close(&bridge->gauge);
    cancellation_resume(state);
}

int bridge_create(const struct bridge_config *config, struct bridge **bridge)
{
    int error = daemons_enrol_user();
    struct bridge *created = error ? NULL : malloc(sizeof *created);
    if (!created)
        return error ? error : -ENOMEM;
    struct bridge_config settled = *config;
    if (!settled.root)
        settled.root = "";
    reset(created, settled, settled.markers ? span_markers_hold(settled.root) : 0,
          (struct daemon){.dismiss = dismiss, .context = created});
    priority_read(&created->priority);
    if (created->clamp)
        make_room_for_gauge(created);
    daemon_add(&created->daemon);
    *bridge = created;
    return 0;
}

void bridge_destroy(struct bridge *bridge)
{
    if (!bridge)
        return;
    daemon_remove(&bridge->daemon);
    pthread_mutex_lock(&bridge->life_lock);
    if (life_of(bridge) != ABSENT) {
        __atomic_store_n(&bridge->stopping, true, __ATOMIC_RELEASE);
        bridge_wake(bridge);
        join(bridge);
    }
    pthread_mutex_unlock(&bridge->life_lock);
    if (bridge->config.markers && !bridge->markers_error)
        span_markers_release();
    pthread_mutex_destroy(&bridge->life_lock);
    pthread_mutex_destroy(&bridge->nudge_lock);
    pthread_mutex_destroy(&bridge->lock);
    free(bridge);
}
