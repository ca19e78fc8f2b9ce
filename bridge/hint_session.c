#include "bridge/hint_session.h"

#include <errno.h>

bool hinted_threads_have(const struct hinted_threads *threads, int32_t tid)
{
    for (size_t i = 0; i < threads->count; i++)
        if (threads->tids[i] == tid)
            return true;
    return false;
}

void hint_session_close(struct hint_session *session)
{
    if (session->handle)
        session->calls->close(session->handle);
    session->handle = NULL;
    session->threads.count = 0;
}

static bool succeeded(struct hint_session *session, int error)
{
    if (error == EPIPE)
        hint_session_close(session);
    return !error;
}

/* The old one is kept if the new one is refused, as it is when one of its threads has just ended.
 */
static bool open_anew(struct hint_session *session, const struct hinted_threads *threads)
{
    const struct android_hints *calls = session->calls;
    void *manager = calls->get_manager();
    void *handle =
        manager ? calls->open(manager, threads->tids, threads->count, (int64_t)session->target_ns)
                : NULL;
    if (!handle)
        return false;
    hint_session_close(session);
    session->handle = handle;
    return true;
}

void hint_session_cover(struct hint_session *session, const struct hinted_threads *threads,
                        bool drops_others)
{
    bool is_covered = !drops_others || threads->count == session->threads.count;
    for (size_t i = 0; i < threads->count; i++)
        is_covered &= hinted_threads_have(&session->threads, threads->tids[i]);
    if (is_covered)
        return;
    const struct android_hints *calls = session->calls;
    bool is_set =
        session->handle && calls->set_threads &&
        succeeded(session, calls->set_threads(session->handle, threads->tids, threads->count));
    if (is_set || ((!session->handle || !calls->set_threads) && open_anew(session, threads)))
        session->threads = *threads;
}

void hint_session_spike(struct hint_session *session)
{
    if (session->handle && session->calls->spike)
        succeeded(session, session->calls->spike(session->handle, true, false, "rampgc"));
}

void hint_session_report(struct hint_session *session, uint64_t actual_ns)
{
    if (session->handle && actual_ns)
        succeeded(session, session->calls->report(session->handle, (int64_t)actual_ns));
}
