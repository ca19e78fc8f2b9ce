/*
 * Weak memory, for the models beside this file.
 *
 * A place is one bit of `memory`. Each thread has a view: the places whose last store it may not
 * have seen. A load of such a place returns either value. So stores to different places appear in
 * any order, and a load may have been satisfied at any earlier time. Locks, fences and released
 * words have views too, and the only thing that orders accesses is passing one view on to another.
 *
 * This is weaker than arm64 in that dependencies order nothing, and two loads of one place may be
 * swapped. It is stronger in that no store overtakes an earlier load of its own thread.
 *
 * A model defines VIEWS first. A thread's view is its _pid, from 1. Its body is one `atomic`, and
 * other threads run only where it blocks or yields, which keeps the search small.
 */

#define WORLD_LOCK 0 /* a view */

byte memory;
byte stale[VIEWS];
hidden byte view;

#define is_set(place) ((memory & (place)) != 0)
#define sees(places) ((stale[_pid] & (places)) == 0)
#define may_read(place, value) (is_set(place) == (value) || !sees(place))

/* A store whose value is of no interest. */
inline overwrite(place) {
    d_step {
        for (view : 0 .. VIEWS - 1) {
            stale[view] = stale[view] | (place)
        }
        stale[_pid] = stale[_pid] & ~(place)
    }
}

inline store(place, value) {
    if
    :: is_set(place) != (value) -> memory = memory ^ (place); overwrite(place)
    :: else -> stale[_pid] = stale[_pid] & ~(place)
    fi
}

#define pass_view(from, to) stale[to] = stale[to] & stale[from]
#define release(through) pass_view(_pid, through)
#define acquire(through) pass_view(through, _pid)

/* For a view that is renewed before it is used. That only adds behaviour, and merges states. */
#define forget_all_but(whose, places) stale[whose] = stale[whose] | (255 & ~(places))
#define forget(whose) stale[whose] = 255

/* An assertion that spin reports by name. The name is a hidden variable. */
#define check(name, condition) name = (condition); assert(name)

/* A rendezvous takes away the sender's atomicity until its next step. */
chan turn = [0] of { bit };
#define yield turn!0

active proctype scheduler() {
end:
    do
    :: turn?_
    od
}
