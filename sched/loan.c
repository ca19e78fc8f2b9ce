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
    if (!loan->lent || state.min != loan->lent)
        loan->before = state.min;
    loan->lent = clamp;
    return 0;
}

/* The kernel doesn't tell a default from a clamp of the same value, so the default comes first. */
static void put_back(int clamp, bool is_real_time)
{
    struct uclamp_state state;
    if (clamp == 0 || is_real_time) {
        uclamp_set_min(0, UCLAMP_DEFAULT);
        if (!is_real_time || (uclamp_get(0, &state) == 0 && state.min == clamp))
            return;
    }
    uclamp_set_min(0, clamp);
}

void loan_end(struct clamp_loan *loan)
{
    struct uclamp_state state;
    if (!loan->lent)
        return;
    if (uclamp_get(0, &state) == 0 && state.min == loan->lent)
        put_back(loan->before, state.real_time);
    __atomic_fetch_sub(&loans, 1, __ATOMIC_RELAXED);
    loan->lent = 0;
}

bool loans_exist(void)
{
    return __atomic_load_n(&loans, __ATOMIC_RELAXED);
}
