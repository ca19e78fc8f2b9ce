/* The major cycle, as resumable steps. The bridge thread runs them all in a row. With
 * carrier=caller, mutators run the same steps in slices. */
#ifndef RAMPGC_GC_PHASES_MAJOR_H
#define RAMPGC_GC_PHASES_MAJOR_H

#include "gc/observe/cycle.h"

struct major {
    /* Under the heap's lock. A ticket is a count of majors. */
    bool wanted;
    bool active;
    bool driven; /* a thread is running steps, and owns the fields below */
    pthread_t driver;
    struct cycle_identity wanted_identity;
    uint64_t begun;
    uint64_t finished;
    size_t work;      /* by every thread; atomic */
    size_t allocated; /* since it was asked for; counted only with carrier=caller */
    uint64_t assist_ns;
    unsigned waiters;
    unsigned holding_back; /* atomic */
    bool in_foreign_side;  /* atomic */

    struct cycle cycle;
    size_t stage;
    bool remarked;
    size_t precleaned; /* bytes, since the cycle's last pause */
    block_index blocks_at_remark;
    block_index cursor;
};

/* A limit of 0 is none. */
struct slice_budget {
    uint64_t ns;
    size_t bytes;
};

/* Without the lock this is only a hint. */
static inline bool major_is_pending(const struct major *major)
{
    return LOAD(major->wanted) || LOAD(major->active);
}

/* Of the next step. For whoever drives the cycle. */
enum ramp_phase major_phase(const struct ramp_heap *heap);

/* Returns the ticket of a cycle that begins after this call. Requests for the same one merge. */
uint64_t major_request(struct ramp_heap *heap, struct cycle_identity identity);
void major_withdraw_request(struct ramp_heap *heap);

/* Returns after such a cycle. A safepoint. */
void major_collect(struct ramp_mutator *mutator, struct cycle_identity identity);

/* With no lock: has the bridge thread take up a cycle that a fork or its own leaving interrupted.
 */
void major_resume(struct ramp_heap *heap);

/* The ticket of the cycle that is under way or asked for, or else of the last one. */
uint64_t major_pending_ticket(struct ramp_heap *heap);

/* Under the lock, when none is active: begins a cycle, for this mutator to run major_run_roots. */
void major_escalate(struct ramp_heap *heap, struct cycle_identity identity);
void major_run_roots(struct ramp_mutator *mutator);

/* With carrier=caller. False if there was nothing to run, or another thread is running it. */
bool major_try_slice(struct ramp_mutator *mutator, struct slice_budget budget);

/* Returns once `holds`, which is called under the lock and which the pending cycle makes true. */
void major_wait(struct ramp_mutator *mutator, bool (*holds)(struct ramp_heap *heap, uint64_t value),
                uint64_t value);

/* Takes the lock. Release, for weak reads that don't. */
void major_set_verdict(struct ramp_heap *heap, int verdict);

/* The bridge thread's work; `context` is the heap. */
void major_serve(void *context);

/* In the child of a fork: leaves the cycle under way for the next carrier. */
void major_forked(struct ramp_heap *heap);

#endif
