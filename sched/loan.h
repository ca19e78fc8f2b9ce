/* A clamp that the calling thread has for a while. The thread may be the program's, so whatever it
 * had before comes back. Nothing here allocates or locks. */
#ifndef RAMPGC_SCHED_LOAN_H
#define RAMPGC_SCHED_LOAN_H

#include <stdbool.h>

/* It starts as zeros. */
struct clamp_loan {
    int lent; /* or 0 */
    int before;
    int thread_max;
};

/* Raises the clamp, unless the thread has as much already. Returns 0 or a negative errno. */
int loan_raise(struct clamp_loan *loan, int clamp);

/* Leaves alone a clamp that somebody else has set meanwhile. */
void loan_end(struct clamp_loan *loan);

/* Whether any thread has one, so that a thread started now may have inherited it. */
bool loans_exist(void);

#endif
