/*
 * The safepoint handshake of gc/mutator/world.c and waiting.c, whose names the inlines keep.
 *
 * Mutators poll, block, run pauses of their own and announce them, and the bridge thread
 * posts one. Nobody is inside the world during a pause. A pause and its helper see what a mutator
 * wrote before, and mutators see what they wrote. A lost wake-up shows as an invalid end state.
 *
 * A run has at most PAUSES pauses. A resume wakes one sleeper, as on one core, so that two sleepers
 * make a chain; yet threads spin and help, as on many. Left out: hosts, forks, attaching, jobs of
 * several seats, starvation, and stale loads of a stop request or in a spin, which the lock then
 * corrects.
 */

#ifndef MUTATORS
#define MUTATORS 2 /* at most 3 */
#endif
#ifndef PAUSES
#define PAUSES 3
#endif
#define is_mutator (_pid <= MUTATORS)
#define me (1 << _pid)

#define HELPERS 5 /* the view of world->helpers */
#define VIEWS 6
#include "memory.pml"

/* Places. The last three are what sleep_and_wake_next reads without the lock. */
#define MUTATOR_DATA 1
#define PAUSE_DATA 2
#define STOPPING 4
#define ANNOUNCED 8 /* announcements is odd */
#define CROWDED 16  /* sleepers > 1 */
#define DATA (MUTATOR_DATA | PAUSE_DATA)

byte pauses, inside, mutators_inside, sleepers, helpers;
bit posted, posted_is_done, stop_requested, seat_is_free;
/* Sets of threads. */
byte running;    /* may touch the heap */
byte up_to_date; /* wake_count is still what they saw */
byte awaiting;   /* announcements is still what they saw */
byte on_futex, on_emptied, on_changed;

hidden byte nobody_is_inside, pause_sees_writes, mutator_sees_pause;

/* No thread yields with the lock, so it needs no word. */
inline lock() { acquire(WORLD_LOCK) }
inline unlock_keeping(places) { release(WORLD_LOCK); forget_all_but(_pid, places) }
inline unlock() { unlock_keeping(0) }

inline lock_wait(condition) {
    condition = condition | me;
    unlock();
    !(condition & me);
    lock()
}

/* Linux orders what the waker did before what the woken thread does. */
inline wake_thread(thread) {
#ifndef WITHOUT_FUTEX_ORDER
    release(thread);
#endif
    on_futex = on_futex & ~(1 << thread)
}

inline futex_wake_one() {
    if
    :: on_futex & 1 << 1 -> wake_thread(1)
    :: on_futex & 1 << 2 -> wake_thread(2)
    :: on_futex & 1 << 3 -> wake_thread(3)
    :: on_futex & 1 << 4 -> wake_thread(4)
    :: else
    fi
}

inline sleep_and_wake_next() {
    sleepers++;
    store(CROWDED, sleepers > 1);
    unlock_keeping(STOPPING | ANNOUNCED | CROWDED);
    yield;
    if
    :: up_to_date & me -> on_futex = on_futex | me; forget(_pid); !(on_futex & me)
    :: else
    fi;
#ifndef WITHOUT_CHAIN
    if
    :: may_read(CROWDED, 1) && may_read(STOPPING, 0) && may_read(ANNOUNCED, 0) -> futex_wake_one()
    :: may_read(CROWDED, 0) || may_read(STOPPING, 1) || may_read(ANNOUNCED, 1)
    fi;
#endif
    forget(_pid);
    yield;
    lock();
    sleepers--;
    store(CROWDED, sleepers > 1)
}

inline work_in_pause() {
    check(nobody_is_inside, !running);
    check(pause_sees_writes, sees(DATA));
    overwrite(PAUSE_DATA)
}

inline help() {
    seat_is_free = 0;
    helpers++;
    unlock_keeping(DATA);
    yield;
    work_in_pause();
#ifndef WITHOUT_HELPER_RELEASE
    release(HELPERS);
#endif
    helpers--;
    forget(_pid);
    yield;
    lock()
}

inline waiting_wait() {
    if
    :: seat_is_free -> help()
    :: else ->
        up_to_date = up_to_date | me;
        if
        :: is_mutator -> unlock(); yield; lock() /* spin */
        :: true
        fi;
        if
        :: up_to_date & me -> sleep_and_wake_next()
        :: else
        fi;
        up_to_date = up_to_date & ~me
    fi
}

inline wait_out_pause() {
    do
    :: is_set(STOPPING) -> waiting_wait()
    :: else -> break
    od
}

inline enter() {
    wait_out_pause();
    inside++;
    mutators_inside = mutators_inside + is_mutator;
    running = running | me;
    check(mutator_sees_pause, sees(PAUSE_DATA))
}

inline leave() {
    running = running & ~me;
    inside--;
    mutators_inside = mutators_inside - is_mutator;
    if
    :: is_set(STOPPING) && !inside -> on_emptied = 0
#ifndef WITHOUT_WAKING_POSTER
    :: posted && !is_set(STOPPING) && !mutators_inside -> on_changed = 0
#endif
    :: else
    fi
}

inline stop() {
    store(STOPPING, 1);
    stop_requested = 1;
#ifdef WITHOUT_LOCK_AFTER_SPIN
    unlock_keeping(DATA);
    !inside
#else
    do
    :: inside -> lock_wait(on_emptied)
    :: else -> break
    od
#endif
}

inline resume() {
    store(STOPPING, 0);
    stop_requested = posted;
    up_to_date = 0;
    futex_wake_one();
#ifndef WITHOUT_WAKING_ANNOUNCER
    do
    :: on_futex && may_read(ANNOUNCED, 1) -> futex_wake_one()
    :: !on_futex || may_read(ANNOUNCED, 0) -> break
    od;
#endif
    on_changed = 0
}

/* world_offer_job, with or without waking, and world_close_job. */
inline share_job() {
    lock();
    seat_is_free = 1;
    up_to_date = 0;
    if
    :: true -> futex_wake_one()
    :: true
    fi;
    unlock_keeping(DATA);
    yield;
    lock();
    seat_is_free = 0;
    unlock_keeping(DATA);
    !helpers;
    acquire(HELPERS);
    forget(HELPERS);
    check(pause_sees_writes, sees(PAUSE_DATA))
}

mtype = { NONE, OWN, OWN_ANNOUNCED, POSTED };

inline lead() {
    stop();
    unlock_keeping(DATA);
    work_in_pause();
    if
    :: share_job()
    :: true
    fi;
    yield;
    lock();
    check(nobody_is_inside, !running);
    if
    :: pause == POSTED -> posted_is_done = 1
    :: pause == OWN_ANNOUNCED -> store(ANNOUNCED, 0); awaiting = 0
    :: else
    fi;
    pause = NONE;
    resume()
}

#define can_claim_posted (posted && !is_set(STOPPING))

inline stop_here() {
    lock();
    if
    :: pause == NONE && can_claim_posted -> posted = 0; pause = POSTED
    :: else
    fi;
    leave();
    if
    :: pause != NONE -> wait_out_pause(); lead()
    :: else
    fi
}

inline await_announced() {
    lock();
    awaiting = awaiting | me;
    leave();
    do
    :: awaiting & me -> waiting_wait()
    :: else -> break
    od
}

/* Each turn starts outside the world, with the lock. A mutator may run or block for ever. */
active [MUTATORS] proctype mutator() {
    mtype pause = NONE;
end_unstarted:
    atomic {
        lock();
        do
        ::  enter();
            unlock();
            if
            :: _pid == 1 -> overwrite(MUTATOR_DATA)
            :: else
            fi;
            yield;
            if
            :: pauses < PAUSES -> pauses++; pause = OWN
            :: pauses < PAUSES && !is_set(ANNOUNCED) ->
                pauses++; store(ANNOUNCED, 1); pause = OWN_ANNOUNCED; yield
            :: is_set(ANNOUNCED) -> await_announced(); goto next
            :: true ->
end_running:    stop_requested
            :: true -> /* ramp_run_blocked */
                lock(); leave(); unlock();
                if
                :: true -> yield; lock(); goto next
                :: true -> break
                fi
            fi;
            stop_here();
next:       skip
        od
    }
}

/* world_pause, between world_enter and world_leave. */
active proctype bridge() {
    mtype pause = NONE;
end_unstarted:
    atomic {
        pauses < PAUSES -> pauses++;
        lock(); enter(); unlock();
        yield;
        lock();
        leave();
        posted = 1;
        stop_requested = 1;
        do
        :: posted_is_done -> break
        :: !posted_is_done && !mutators_inside && can_claim_posted ->
            posted = 0; pause = POSTED; lead()
        :: else -> lock_wait(on_changed)
        od;
        enter(); unlock();
        yield;
        lock(); leave(); unlock()
    }
}
