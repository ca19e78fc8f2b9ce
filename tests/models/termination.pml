/*
 * The end of tracing: gc/trace/tracer.c, mark.c and gc/collect/marking_stages.c, whose names the
 * inlines keep. When tracing ends, every reachable object is marked (MARKING).
 *
 * A run is one of two cycles. In a full one, the leader and two helpers, who join at any time, run
 * tracer_finish in a pause. In a concurrent one, a marker takes steps beside a mutator, and the
 * leader tries to remark until it succeeds.
 *
 * Object 0 is a root and refers to 1 and 2. Each of those three has a slot that may refer to 3,
 * which refers to 4. The mutator moves 3 between the slots and a root of its own.
 *
 * A pause starts whenever nobody is inside (safepoint.pml), and finds every dirty card
 * (barrier.pml). A tracer may share at any time, which covers stale loads of `hungry`. Left out:
 * young objects, records, ephemerons, deferred objects, the pool's overflow and walks of a block.
 */

#define POOL_LOCK 5 /* a view */
#define VIEWS 6
#include "memory.pml"

/* Places. A set of objects has the bits of their marks. */
#define MARK(object) (1 << (object))
#define SLOT(object) (32 << (object))
#define SLOTS (SLOT(0) | SLOT(1) | SLOT(2))
#define HOLDERS (MARK(0) | MARK(1) | MARK(2))

#define reachable (HOLDERS | (is_set(SLOTS) || in_root -> MARK(3) | MARK(4) : 0))
#define all_are_marked ((reachable & ~memory) == 0 && sees(reachable))

/* Sets of objects. Each has a card to itself. */
byte pool, dirty_cards, major_cards;
byte inside, busy, hungry, helpers;
bit pool_is_locked, job_is_open, concurrent, interrupted, in_root;

hidden byte reachable_is_marked, pool_is_at_rest;

#define has_work_to_take (pool || major_cards)

inline lock() { !pool_is_locked; pool_is_locked = 1; acquire(POOL_LOCK) }
inline unlock() { release(POOL_LOCK); pool_is_locked = 0 }
inline enter() { acquire(WORLD_LOCK); inside++ }
inline leave() { release(WORLD_LOCK); inside--; forget(_pid) }

/* Sets `object` to any member of a set that is not empty, and takes it out. */
inline pick(set) {
    if
    :: set & MARK(0) -> object = 0
    :: set & MARK(1) -> object = 1
    :: set & MARK(2) -> object = 2
    :: set & MARK(3) -> object = 3
    :: set & MARK(4) -> object = 4
    fi;
    set = set & ~MARK(object)
}

/* The atomic OR reads the last store, so a stale load before it changes nothing. */
inline shade(target) {
    if
    :: !is_set(MARK(target)) -> store(MARK(target), 1); held = held | MARK(target)
    :: else
    fi
}

inline scan() {
    if
    :: object == 0 -> shade(1); shade(2)
    :: object == 3 -> shade(4)
    :: else
    fi;
    if
    :: object < 3 && may_read(SLOT(object), 1) -> yield; shade(3)
    :: object >= 3 || may_read(SLOT(object), 0)
    fi;
    object = 0;
    yield
}

inline tracer_begin() { lock(); busy++; unlock(); yield }
inline tracer_end() { lock(); pool = pool | held; held = 0; busy--; unlock(); forget(POOL_LOCK) }

/* Scans one object that the tracer holds, or else does find_work. Clears `more` if it has none. */
inline trace_some() {
    if
    :: held -> pick(held); scan()
    :: else ->
        lock();
        if
        :: pool -> pick(pool); held = MARK(object); object = 0; unlock(); yield
        :: !pool && major_cards ->
            pick(major_cards);
            unlock();
            yield;
            if
            :: may_read(MARK(object), 1) -> scan()
            :: may_read(MARK(object), 0) -> object = 0
            fi
        :: else -> unlock(); more = 0
        fi
    fi
}

#ifdef WITHOUT_BUSY
#define others_are_busy false
#else
#define others_are_busy (busy > 0)
#endif

inline await_work() {
    lock();
    busy--;
    hungry++;
    yield; /* a thread that spins may see this count, which is about to go up again */
    do
    :: !has_work_to_take && others_are_busy ->
        unlock();
        has_work_to_take || !busy;
#ifdef WITHOUT_RECHECK
        if
        :: !busy -> hungry--; goto finished
        :: else
        fi;
#endif
        yield;
        lock()
    :: else -> break
    od;
    more = has_work_to_take;
    hungry--;
    busy = busy + more;
    unlock()
}

inline finish() {
    tracer_begin();
    more = 1;
    do
    :: more ->
        trace_some();
        if
        :: held & (held - 1) ->
            lock(); pick(held); pool = pool | MARK(object); object = 0; unlock(); yield
        :: more
        :: !more -> yield; await_work()
        fi
    :: else -> break
    od;
finished:
    check(reachable_is_marked, all_are_marked)
}

inline mark_to_the_end() {
    job_is_open = 1;
    release(WORLD_LOCK);
    yield;
    finish();
    yield;
    job_is_open = 0;
    !helpers;
    check(pool_is_at_rest, !pool && !busy && !hungry)
}

/* In a pause, which `concurrent` keeps the others out of. */
inline try_remark() {
    major_cards = major_cards | dirty_cards;
    dirty_cards = 0;
    tracer_begin();
#ifndef WITHOUT_ROOT_RESCAN
    if
    :: in_root -> shade(3)
    :: else
    fi;
#endif
    more = 1;
    do
    :: more -> trace_some()
    :: true -> break /* with `more` set, its budget is spent */
    od;
    tracer_end();
#ifndef WITHOUT_INTERRUPTED_CHECK
    more = more || interrupted;
#endif
    if
    :: !more ->
        check(reachable_is_marked, all_are_marked);
        check(pool_is_at_rest, !has_work_to_take && !busy); /* mark_is_drained */
        goto done
    :: else -> more = 0
    fi
}

active proctype leader() {
    byte held, object;
    bit more;
    atomic {
        memory = SLOT(1) | SLOT(2) | MARK(0);
        pool = MARK(0);
        if
        :: mark_to_the_end()
        :: true ->
            forget(3); /* the second tracer has no part in this cycle */
            do
            ::  concurrent = 1;
                yield;
                !inside;
                concurrent = 0;
                acquire(WORLD_LOCK);
                try_remark();
                release(WORLD_LOCK);
                forget(_pid)
            od
        fi;
done:   skip
    }
}

/* mark_step. A long trace callback may let a pause through before it has read its object. */
inline mark_step() {
    tracer_begin();
    more = 1;
    do
    :: more -> trace_some()
    :: held ->
        pick(held);
        lock(); pool = pool | held; held = 0; interrupted = 1; unlock();
        leave();
        yield;
        concurrent;
        enter();
        lock(); interrupted = 0; unlock();
        scan()
    :: true -> more = 0; break
    od;
    tracer_end()
}

active [2] proctype tracer() {
    byte held, object;
    bit more;
end_unstarted:
    atomic {
end:    do
        :: job_is_open -> acquire(WORLD_LOCK); helpers++; yield; finish(); helpers--; break
        :: concurrent && _pid == 2 -> enter(); mark_step(); leave(); yield
        od
    }
}

/* The barrier may pass over a value that is marked. A stale load of the mark makes it dirty. */
inline ramp_store(holder) {
    store(SLOT(holder), 1);
    yield;
    if
    :: is_set(MARK(3))
#ifdef WITHOUT_BARRIER
    :: true
#else
    :: true -> dirty_cards = dirty_cards | MARK(holder)
#endif
    fi
}

active proctype mutator() {
end_unstarted:
    atomic {
end:    do
        :: concurrent ->
            inside++; /* it reads nothing that a tracer writes, so it needs no view */
            if
            :: is_set(SLOTS) -> in_root = 1
            :: in_root = 0
            :: in_root -> ramp_store(0)
            :: in_root -> ramp_store(1)
            :: is_set(SLOT(0)) -> store(SLOT(0), 0)
            :: is_set(SLOT(1)) -> store(SLOT(1), 0)
            :: is_set(SLOT(2)) -> store(SLOT(2), 0)
            fi;
#ifdef WITHOUT_SAFEPOINT_RELEASE
            inside--;
#else
            leave();
#endif
            yield
        od
    }
}
