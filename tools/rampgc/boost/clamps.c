#include "tools/rampgc/boost/clamps.h"

#include "sched/clock.h"
#include "sched/uclamp.h"
#include "tools/rampgc/common/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A value that was asked for stays when the thread's policy changes, and the default does not. The
 * kernel doesn't say which a thread had, so one that equals the default is taken for it. */
static int put_back(int tid, struct own_clamp own, struct uclamp_state state)
{
    if (own.value == 0 || state.real_time) {
        int error = uclamp_set_min(tid, UCLAMP_DEFAULT);
        if (error || own.is_default || (error = uclamp_get(tid, &state)) || state.min == own.value)
            return error;
    }
    return uclamp_set_min(tid, own.value);
}

static struct own_clamp own_clamp_in(struct uclamp_state state)
{
    return (struct own_clamp){state.min, state.min == 0 && !state.real_time};
}

int clamps_probe(int tid)
{
    struct uclamp_state state;
    int error = uclamp_get(tid, &state);
    return error ? error : put_back(tid, own_clamp_in(state), state);
}

static bool bears_ours(const struct kept_thread *thread)
{
    return thread->borne != thread->own.value;
}

static void note_donor(struct clamps *clamps, const struct kept_thread *thread,
                       enum spawning spawning, int child)
{
    donors_add(&clamps->donors, (struct donor){.pid = thread->member.pid,
                                               .group = thread->member.group,
                                               .clamp = thread->ours,
                                               .own = thread->own,
                                               .spawning = spawning,
                                               .child = child,
                                               .is_gone = !thread->is_listed,
                                               .noted_ns = clamps->updated_ns});
}

static void note_children(struct clamps *clamps, struct kept_thread *thread)
{
    struct watch *watch = &thread->watch;
    watch_read(watch);
    if (bears_ours(thread) || (watch->ring && thread->watched_until_ns)) {
        for (int i = 0; i < watch->child_count; i++)
            note_donor(clamps, thread, SPAWNED_SURELY, watch->children[i]);
        enum spawning watched = watch->has_lost_news ? SPAWNED_SURELY : SPAWNED_NOTHING;
        note_donor(clamps, thread, watch->ring ? watched : SPAWNED_MAYBE, 0);
    }
    watch->child_count = 0;
    watch->has_lost_news = false;
}

/* Matching the listing to the threads that are known */

static int by_tid(const void *a, const void *b)
{
    return ((const struct kept_thread *)a)->member.tid -
           ((const struct kept_thread *)b)->member.tid;
}

static struct kept_thread *find_thread(const struct clamps *clamps, size_t among,
                                       const struct member *member)
{
    struct kept_thread key = {.member.tid = member->tid};
    struct kept_thread *thread =
        among ? bsearch(&key, clamps->threads, among, sizeof key, by_tid) : NULL;
    return thread && thread->member.pid == member->pid && thread->member.born == member->born
               ? thread
               : NULL;
}

static void take_leave_of_the_gone(struct clamps *clamps, const struct family *family)
{
    for (size_t i = 0; i < clamps->thread_count; i++)
        clamps->threads[i].is_listed = false;
    for (size_t i = 0; i < family->member_count; i++) {
        struct kept_thread *thread = find_thread(clamps, clamps->thread_count, &family->members[i]);
        if (thread)
            thread->is_listed = true;
    }
    size_t kept = 0;
    for (size_t i = 0; i < clamps->thread_count; i++) {
        struct kept_thread *thread = &clamps->threads[i];
        struct watch *watch = &thread->watch;
        if (!thread->is_listed && !thread->member.is_stray)
            thread->is_listed = !member_is_gone(&thread->member);
        note_children(clamps, thread);
        if (!thread->is_listed || watch->has_ended)
            watch_close(watch);
        if (thread->is_listed)
            clamps->threads[kept++] = *thread;
    }
    clamps->thread_count = kept;
}

/* Returns whether any thread is new or renamed. */
static bool meet_the_listed(struct clamps *clamps, const struct family *family)
{
    size_t known = clamps->thread_count;
    bool has_news = false;
    for (const struct member *member = family->members;
         member < family->members + family->member_count; member++) {
        struct kept_thread *thread = find_thread(clamps, known, member);
        has_news |=
            !member->is_stray && (!thread || strcmp(thread->member.name, member->name) != 0);
        if (thread)
            thread->member = *member;
        else
            APPEND(clamps->threads, clamps->thread_count) = (struct kept_thread){
                .member = *member, .own.value = -1, .borne = -1, .is_listed = true};
    }
    if (clamps->thread_count > known)
        qsort(clamps->threads, clamps->thread_count, sizeof *clamps->threads, by_tid);
    return has_news;
}

/* Deciding for one thread */

static void note_ours(struct kept_thread *thread)
{
    thread->ours = thread->borne;
    thread->under_ours = thread->own;
}

/* Works out whose the util_min is that the thread has now. */
static void learn_own(struct clamps *clamps, struct kept_thread *thread, struct uclamp_state state)
{
    const int now = state.min;
    const struct member *member = &thread->member;
    bool is_new = thread->borne < 0;
    bool looks_again = thread->may_be_heir && now == thread->own.value;
    const struct donor *donor = NULL;
    thread->may_be_heir = false;
    if (is_new || looks_again) {
        donor = donor_of_child(&clamps->donors, member, now);
        thread->may_be_heir = is_new && donor && donor->spawning == SPAWNED_NOTHING;
        donor = donor && donor->spawning != SPAWNED_NOTHING ? donor : NULL;
    } else if (now == thread->borne) {
        return;
    } else if (thread->is_chosen && thread->ours && now == thread->ours) {
        /* Somebody raised it for a while, and has put back what they found. */
        thread->own = thread->under_ours;
        thread->borne = now;
        return;
    } else if (member->tid == member->pid) {
        donor = donor_of_main_thread(&clamps->donors, member->pid, now);
    }
    thread->own = donor ? donor->own : own_clamp_in(state);
    thread->borne = now;
    if (donor) {
        note_ours(thread);
        note_donor(clamps, thread, SPAWNED_MAYBE, 0);
    }
}

static int change(struct clamps *clamps, struct kept_thread *thread, int wanted,
                  struct uclamp_state state)
{
    int tid = thread->member.tid;
    bool goes_back = wanted == thread->own.value;
    int error = goes_back ? put_back(tid, thread->own, state) : uclamp_set_min(tid, wanted);
    if (goes_back && !error) {
        if (!thread->watch.ring)
            note_donor(clamps, thread, SPAWNED_MAYBE, 0);
        thread->may_be_forking = true;
        clamps->tally->put_back++;
    } else if (goes_back && error != -ESRCH && !thread->was_refused) {
        tally_stuck(clamps->tally, &thread->member, thread->borne, error);
    }
    thread->was_refused = error != 0;
    if (!error)
        thread->borne = wanted;
    if (bears_ours(thread))
        note_ours(thread);
    return error;
}

/* Returns 0 or a negative errno. */
static int tend_watch(struct kept_thread *thread, bool is_wanted)
{
    int error = 0;
    if (!is_wanted)
        watch_close(&thread->watch);
    else if (!thread->watch.ring)
        error = watch_open(&thread->watch, thread->member.tid);
    thread->wants_watch = is_wanted && !error;
    return error;
}

/* Returns whether it changed the thread's clamp. */
static bool tend(struct clamps *clamps, struct kept_thread *thread)
{
    const struct member *member = &thread->member;
    struct uclamp_state state;
    int error = uclamp_get(member->tid, &state);
    if (error == -ESRCH)
        return false;
    if (!error)
        learn_own(clamps, thread, state);
    thread->may_be_forking &= !member->is_at_rest;
    bool was_chosen = thread->is_chosen;
    thread->is_chosen = !clamps->is_releasing && !member->is_stray &&
                        choice_has(clamps->choice, member->name, member->rank);
    bool is_newly_chosen = thread->is_chosen && !was_chosen;
    bool is_asked_for = is_newly_chosen && clamps->clamp > 0;
    thread->was_refused &= thread->is_chosen == was_chosen;

    /* The watch comes first, so that it sees every child that can have the clamp. */
    if (was_chosen && !thread->is_chosen && bears_ours(thread))
        thread->watched_until_ns = clamps->updated_ns + LONGEST_FORK_NS;
    else if (thread->watched_until_ns < clamps->updated_ns)
        thread->watched_until_ns = 0;
    bool stays_watched = thread->wants_watch && (thread->is_chosen || thread->watched_until_ns);
    int watch_error = tend_watch(thread, is_asked_for || stays_watched);
    int own = thread->own.value;
    int wanted = thread->is_chosen ? MAX(own, MIN(clamps->clamp, state.max)) : own;
    bool changes = !error && wanted != thread->borne && !(thread->was_refused && thread->is_chosen);
    if (changes)
        error = change(clamps, thread, wanted, state);
    else if (is_asked_for && !error && state.max == 0)
        error = clamps_probe(member->tid); /* a kernel without uclamp gives that util_max too */

    if (is_newly_chosen && error != -ESRCH) {
        if (!tally_chosen(clamps->tally, member, clamps->clamp, own, error))
            tend_watch(thread, false);
        else if (watch_error && watch_error != -ESRCH)
            tally_unwatched(clamps->tally, watch_error);
    }
    return changes && !error;
}

bool clamps_update(struct clamps *clamps, const struct family *family)
{
    donors_expire(&clamps->donors, clamps->updated_ns);
    clamps->updated_ns = clock_now_ns();
    take_leave_of_the_gone(clamps, family);
    bool has_news = meet_the_listed(clamps, family);
    for (size_t i = 0; i < clamps->thread_count; i++)
        has_news |= tend(clamps, &clamps->threads[i]);
    return has_news;
}

bool clamps_may_spread(const struct clamps *clamps)
{
    for (size_t i = 0; i < clamps->thread_count; i++)
        if (clamps->threads[i].may_be_forking)
            return true;
    return false;
}

void clamps_free(struct clamps *clamps)
{
    for (size_t i = 0; i < clamps->thread_count; i++)
        watch_close(&clamps->threads[i].watch);
    free(clamps->threads);
    free(clamps->donors.items);
}
