/* The major cycle, as resumable steps. The bridge thread runs them all in a row. With
 * carrier=caller, mutators run the same steps in slices. */
#ifndef RAMPGC_GC_COLLECT_MAJOR_H
#define RAMPGC_GC_COLLECT_MAJOR_H

#include "gc/collect/cycle.h"
#include "gc/space/blocks.h"

#include <pthread.h>

struct major {
    /* Under the collector's lock. A ticket is a count of majors. */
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
    uint32_t ends;         /* of sweeps and cycles: what those threads sleep on; atomic */
    bool in_foreign_side;  /* atomic */

    struct cycle cycle;
    size_t stage;
    bool is_quick; /* its first pause tries to mark all, and the thread that began it goes on */
    bool remarked;
    bool walks_records;
    size_t backlog_work;
    size_t precleaned; /* bytes, since the cycle's last pause */
    block_index blocks_at_remark;
    block_index cursor;
};

/* A limit of 0 is none. */
struct slice_budget {
    uint64_t ns;
    size_t bytes;
    bool is_first; /* it runs the pause that was announced, and goes on only with a quick cycle */
};

/* Without the lock this is only a hint. */
static inline bool major_is_pending(const struct major *major)
{
    return LOAD(major->wanted) || LOAD(major->active);
}

/* Of the next step. For whoever drives the cycle. */
enum ramp_phase major_phase(const struct collector *collector);

/* Returns the ticket of a cycle that begins after this call. Requests for the same one merge. */
uint64_t major_request(struct collector *collector, struct cycle_identity identity);
void major_withdraw_request(struct collector *collector);

/* Returns after such a cycle. A safepoint. */
void major_collect(struct ramp_mutator *mutator, struct cycle_identity identity);

/* With no lock: has the bridge thread take up a cycle that a fork or its own leaving interrupted.
 */
void major_resume(struct collector *collector);

/* The ticket of the cycle that is under way or asked for, or else of the last one. */
uint64_t major_pending_ticket(struct collector *collector);

/* Under the lock, when none is active: begins a cycle, for this mutator to run major_run_roots,
 * once it has announced the pause. */
void major_escalate(struct collector *collector, struct cycle_identity identity);
void major_run_roots(struct ramp_mutator *mutator);

/* With carrier=caller. False if there was nothing to run, or another thread is running it. */
bool major_try_slice(struct ramp_mutator *mutator, struct slice_budget budget);

/* Returns once `holds`, which is called under the lock and which the pending cycle makes true. */
void major_wait(struct ramp_mutator *mutator,
                bool (*holds)(struct collector *collector, uint64_t value), uint64_t value);

/* Takes the lock. Release, for weak reads that don't. */
void major_set_verdict(struct collector *collector, int verdict);

/* The bridge thread's work; `context` is the collector. */
void major_serve(void *context);

/* In the child of a fork: leaves the cycle under way for the next carrier. */
void major_forked(struct collector *collector);

#endif
