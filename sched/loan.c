#include "sched/loan.h"

#include "sched/uclamp.h"

static unsigned loans; /* atomic; only a thread's own count has to be seen in order */

int loan_raise(struct clamp_loan *loan, int clamp)
{
    struct uclamp_state state;
    int error = uclamp_get(0, &state);
    loan->thread_max = state.max;
    if (clamp > state.max)
        clamp = state.max;
    if (error || clamp <= state.min || (error = uclamp_set_min(0, clamp)) != 0)
        return error;
    if (!loan->lent)
        __atomic_fetch_add(&loans, 1, __ATOMIC_RELAXED);
    /* The kernel doesn't tell a clamp of 0 from none, which only a real-time thread would feel. */
    if (!loan->lent || state.min != loan->lent)
        loan->before = state.min || state.real_time ? state.min : UCLAMP_DEFAULT;
    loan->lent = clamp;
    return 0;
}

void loan_end(struct clamp_loan *loan)
{
    struct uclamp_state state;
    if (!loan->lent)
        return;
    if (uclamp_get(0, &state) == 0 && state.min == loan->lent)
        uclamp_set_min(0, loan->before);
    __atomic_fetch_sub(&loans, 1, __ATOMIC_RELAXED);
    loan->lent = 0;
}

bool loans_exist(void)
{
    return __atomic_load_n(&loans, __ATOMIC_RELAXED);
}
