#include "gc/collect/assist.h"

#include "bridge/scope.h"
#include "gc/collect/collector.h"
#include "sched/clock.h"
#include "sched/futex.h"

/* Above the steepest ratio that the pacer plans for, so that a debt always shrinks. */
#define WORK_PER_BYTE 32
#define LEAST_PAYMENT (64 * KIB)
#define LARGEST_PAYMENT (8 * MIB)
#define WAIT_NS (50 * NS_PER_US)
#define MOST_DOUBLINGS 4
#define LONGEST_WAIT_NS (50 * NS_PER_MS)

struct nap {
    uint32_t *ends;
    uint32_t seen;
    uint64_t ns;
};

/* What the mutator saw when it found itself in debt. */
struct arrears {
    uint64_t cycle;
    uint32_t ends;
    size_t overruns;
};

static void *take_nap(void *argument)
{
    const struct nap *nap = argument;
    futex_wait_for(nap->ends, nap->seen, nap->ns);
    return NULL;
}

/* Longer for each thread that does so, or many would outrun the one that they are waiting for. Past
 * the number of cores they also keep it from getting one, and taking turns makes more survive. The
 * end of the sweep or of the cycle cuts it short. */
static void hold_back(struct ramp_mutator *mutator, struct arrears arrears)
{
    struct major *major = &mutator->collector->major;
    size_t waiting = __atomic_add_fetch(&major->holding_back, 1, __ATOMIC_SEQ_CST);
    size_t doublings = waiting > mutator->world->cores ? MOST_DOUBLINGS : arrears.overruns;
    struct nap nap = {
        &major->ends, arrears.ends,
        min_size(waiting * WAIT_NS << min_size(doublings, MOST_DOUBLINGS), LONGEST_WAIT_NS)};
    if (LOAD(major->active))
        ramp_run_blocked(mutator, take_nap, &nap);
    __atomic_sub_fetch(&major->holding_back, 1, __ATOMIC_RELAXED);
}

void assist_release_all(struct major *major)
{
    __atomic_fetch_add(&major->ends, 1, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&major->holding_back, __ATOMIC_SEQ_CST))
        futex_wake_all(&major->ends);
}

/* Only one thread can mark a list, or sweep. With no work to be had, the mutator holds back. */
static void help(struct ramp_mutator *mutator, size_t payment, struct arrears arrears)
{
    struct collector *collector = mutator->collector;
    boosted_span_begin(collector->bridge, "gc.assist", collector->id, arrears.cycle);
    if (!mutators_carry(collector)) {
        major_resume(collector);
        bridge_urge(collector->bridge);
    }
    size_t work =
        collector->space->marking ? mark_step(collector->marker, IN_ASSIST, true, payment) : 0;
    __atomic_fetch_add(&collector->major.work, work, __ATOMIC_RELAXED);
    if (!work && !LOAD(collector->world->stopping))
        hold_back(mutator, arrears);
    boosted_span_end("gc.assist", collector->id, arrears.cycle);
}

bool assist_major(struct ramp_mutator *mutator, size_t bytes)
{
    struct collector *collector = mutator->collector;
    struct major *major = &collector->major;
    bool carries = mutators_carry(collector);
    if (carries ? !major_is_pending(major) : !LOAD(major->active))
        return false;
    bytes = min_size(bytes, LARGEST_PAYMENT);
    /* Before the debt, so that an end which cancels it also cancels the nap. */
    uint32_t ends = __atomic_load_n(&major->ends, __ATOMIC_SEQ_CST);
    lock_acquire(&collector->lock);
    major->allocated += carries ? bytes : 0;
    size_t extended =
        excess(LOAD(collector->space->frontier), major->blocks_at_remark) * BLOCK_SIZE;
    size_t debt = pacer_has_outrun_sweep(&collector->pacer, extended)
                      ? SIZE_MAX
                      : pacer_debt(&collector->pacer, LOAD(major->work), major->allocated);
    struct arrears arrears = {major->cycle.number, ends, pacer_overruns(&collector->pacer)};
    bool is_lapped = collector->world->host && pacer_is_lapped(&collector->pacer);
    uint64_t ticket = major->begun;
    lock_release(&collector->lock);
    if (is_lapped) {
        ramp_collect_wait(mutator, ticket);
        return false;
    }
    if (!debt)
        return carries;

    size_t most = min_size(bytes * WORK_PER_BYTE, LARGEST_PAYMENT);
    size_t payment = max_size(min_size(debt, most), LEAST_PAYMENT);
    uint64_t start = clock_now_ns();
    if (!carries || !major_try_slice(mutator, (struct slice_budget){.bytes = payment})) {
        /* After marking, only a heap that is past its goal holds back, and never for the foreign
         * side, which may be waiting for this very thread. */
        if (!collector->space->marking && (debt != SIZE_MAX || LOAD(major->in_foreign_side)))
            return false;
        help(mutator, payment, arrears);
    }
    uint64_t ns = clock_now_ns() - start;
    lock_acquire(&collector->lock);
    major->assist_ns += major->active ? ns : 0;
    histogram_add(&collector->stats.assists, ns);
    lock_release(&collector->lock);
    ramp_safepoint(mutator);
    return true;
}
