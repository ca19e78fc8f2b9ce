#include "tools/rampgc/report/waits.h"

/* A shorter wait for a CPU is the usual cost of being woken, and so the collection's. */
#define LONG_WAKE_NS 1000000
/* A thread takes no longer than this to fall asleep in a wait. */
#define FALLING_ASLEEP_NS 1000000

int64_t end_of_wait(const struct timeline *timeline, const struct timeline_span *wait)
{
    if (wait->end_ns - wait->start_ns <= LONG_WAKE_NS)
        return wait->end_ns;
    int64_t woken_ns = 0;
    int64_t runnable_ns = 0;
    struct state_cursor cursor =
        timeline_states(timeline, wait->thread, wait->start_ns, wait->end_ns);
    for (struct state_interval now; timeline_next_state(&cursor, &now);) {
        if (now.state == THREAD_SLEEPING) {
            woken_ns = now.end_ns;
            runnable_ns = 0;
        }
        runnable_ns += now.state == THREAD_RUNNABLE ? now.end_ns - now.start_ns : 0;
    }
    return woken_ns && runnable_ns > LONG_WAKE_NS ? woken_ns : wait->end_ns;
}

bool is_still_waiting(const struct timeline *timeline, const struct timeline_span *wait)
{
    struct state_cursor cursor =
        timeline_states(timeline, wait->thread, wait->start_ns + FALLING_ASLEEP_NS, wait->end_ns);
    struct state_interval now;
    return !wait->closed && timeline_next_state(&cursor, &now) && now.state == THREAD_SLEEPING &&
           now.end_ns == wait->end_ns;
}
