/* One hint session of Android's, kept open for a changing set of threads. For one thread's use. */
#ifndef RAMPGC_BRIDGE_HINT_SESSION_H
#define RAMPGC_BRIDGE_HINT_SESSION_H

#include "bridge/hints.h"

/* Zero but for the first two fields. */
struct hint_session {
    const struct android_hints *calls;
    uint64_t target_ns;
    void *handle; /* NULL while there is none */
    struct hinted_threads threads;
};

bool hinted_threads_have(const struct hinted_threads *threads, int32_t tid);

/* Opens the session if need be, and gives it those threads: just those, or at least those. */
void hint_session_cover(struct hint_session *session, const struct hinted_threads *threads,
                        bool drops_others);

/* These do nothing without a session. One that the system has lost is closed. */
void hint_session_spike(struct hint_session *session);
void hint_session_report(struct hint_session *session, uint64_t actual_ns);
void hint_session_close(struct hint_session *session);

#endif
