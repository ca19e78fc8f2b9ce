#include "gc/mutator/waiting.h"

#include "bridge/scope.h"
#include "gc/os/check.h"
#include "sched/clock.h"
#include "sched/futex.h"

#include <errno.h>

/* Most minors end sooner, and a sleeper takes half as long again to get its core back. */
#define LONGEST_SPIN_NS (150 * NS_PER_US)

enum sleeper_group {
    MUTATORS = 1,
    OTHERS = 2
};

static bool spin(struct world *world, uint32_t seen)
{
    world->spinners++;
    lock_release(&world->lock);
    uint64_t deadline = clock_now_ns() + LONGEST_SPIN_NS;
    while (LOAD(world->wake_count) == seen && clock_now_ns() < deadline)
        spin_hint();
    lock_acquire(&world->lock);
    world->spinners--;
    return world->wake_count != seen;
}

/* Waking far more threads than there are cores would only have them go back to sleep in the next
 * pause. So each that gets a core wakes one more. It needn't if another pause is certain to come.
 */
static void sleep_and_wake_next(struct world *world, uint32_t seen, enum sleeper_group group)
{
    STORE(world->sleepers, world->sleepers + 1);
    lock_release(&world->lock);
    futex_wait_in(&world->wake_count, seen, group);
    if (LOAD(world->sleepers) > 1 && !LOAD(world->stopping) && !world_has_announced_pause(world))
        futex_wake_one(&world->wake_count);
    lock_acquire(&world->lock);
    STORE(world->sleepers, world->sleepers - 1);
}

static void help(struct world *world, struct pause_job *job)
{
    unsigned seat = ++job->seated;
    __atomic_fetch_add(&world->helpers, 1, __ATOMIC_RELAXED);
    lock_release(&world->lock);
    int error = errno;
    int state = cancellation_hold();
    boost_scope_enter(world->bridge);
    job->run(job->argument, seat);
    cancellation_resume(state);
    errno = error;
    __atomic_fetch_sub(&world->helpers, 1, __ATOMIC_RELEASE);
    boost_scope_leave();
    lock_acquire(&world->lock);
}

/* The leader needs a core, and so does every mutator that has yet to stop. */
static bool has_core_to_spare(const struct world *world)
{
    return world->spinners + max_size(world->mutators_inside, 1) < world->cores;
}

void waiting_wait(struct world *world, bool is_mutator)
{
    uint32_t seen = world->wake_count;
    if (world->job && world->job->seated < world->job->seats)
        help(world, world->job);
    else if (!is_mutator || !has_core_to_spare(world) || !spin(world, seen))
        sleep_and_wake_next(world, seen, is_mutator ? MUTATORS : OTHERS);
}

void waiting_sleep(struct world *world)
{
    sleep_and_wake_next(world, world->wake_count, OTHERS);
}

static void wake(struct world *world, unsigned sleepers)
{
    STORE(world->wake_count, world->wake_count + 1);
    if (world->sleepers && sleepers >= world->sleepers)
        futex_wake_all(&world->wake_count);
    else
        for (unsigned woken = 0; world->sleepers && woken < sleepers; woken++)
            futex_wake_one(&world->wake_count);
}

/* A thread that has announced a pause may be among the sleepers, and the rest wait for it. The
 * collector's threads don't queue behind the mutators, each of which adds to their work. */
void waiting_wake(struct world *world)
{
    unsigned sleepers = world_has_announced_pause(world) ? world->sleepers : world->cores;
    wake(world, sleepers);
    if (sleepers < world->sleepers)
        futex_wake_group(&world->wake_count, OTHERS);
}

unsigned world_idle_threads(struct world *world, bool waking)
{
    lock_acquire(&world->lock);
    size_t idle = world->spinners + (waking ? world->sleepers : 0);
    lock_release(&world->lock);
    return (unsigned)min_size(idle, world->cores - 1);
}

void world_offer_job(struct world *world, struct pause_job *job, bool waking)
{
    lock_acquire(&world->lock);
    ASSERT(PAUSES, world->stopping && !world->job);
    world->job = job;
    wake(world, waking ? (unsigned)excess(job->seats, world->spinners) : 0);
    lock_release(&world->lock);
}

void world_close_job(struct world *world)
{
    lock_acquire(&world->lock);
    world->job = NULL;
    lock_release(&world->lock);
    for (unsigned spins = 0; LOAD_ACQUIRE(world->helpers);)
        spin_or_yield(&spins);
}
