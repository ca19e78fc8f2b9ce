/*
 * The write barrier against the harvester: ramp_store, gc/mutator/barrier.c and gc/space/cards.c.
 *
 * One thread allocates an object in a new young block, and publishes it with no ordering. Another
 * picks it up. Each may store it into its own slot of a holder, and both slots lie on one card. The
 * holder starts in a block with nothing old in it, and the first minor promotes it in place.
 *
 * After a harvest, every old-to-young reference is on a remembered card (BARRIER), and whoever
 * picks up an object finds it zeroed (THE_DEAD).
 *
 * A pause is one step, taken while both threads are outside the world: safepoint.pml shows that it
 * may be. Left out: marking, which termination.pml has; evacuation, spans and page tracking.
 */

/* Views, after those of the three threads. */
#define FENCED 4  /* the allocator's, at its last fence_stores */
#define CARRIED 5 /* that, when it published */
#define LOADED 6  /* what the picker's next fence_loads gives it */
#define VIEWS 7
#include "memory.pml"

/* Places. */
#define TAG_YOUNG 1 /* of the new object's block */
#define ZEROES 2
#define PUBLISHED 4
#define CARD 8
#define SUMMARY 16
#define SLOT(thread) (16 << (thread)) /* refers to the young object */
#define SLOTS (SLOT(1) | SLOT(2))

byte inside;
bit holder_is_old; /* it changes only in pauses */

hidden byte reference_is_remembered, object_is_zeroed;

inline enter() { acquire(WORLD_LOCK); inside++; yield }
inline leave() { release(WORLD_LOCK); inside--; yield }

inline ramp_store_slow() {
#ifndef WITHOUT_LOAD_FENCE
    if
    :: _pid == 2 -> acquire(LOADED)
    :: else
    fi;
#endif
    if /* cards_are_needed_for */
    :: may_read(TAG_YOUNG, 1) ->
        yield;
        store(CARD, 1);
        yield;
#ifdef WITHOUT_YOUNG_SUMMARY
        if
        :: holder_is_old -> store(SUMMARY, 1)
        :: else
        fi
#else
        store(SUMMARY, 1)
#endif
    :: may_read(TAG_YOUNG, 0)
    fi
}

inline ramp_store() {
    store(SLOT(_pid), 1);
    yield;
    if
    :: may_read(CARD, 0) -> yield; ramp_store_slow()
    :: may_read(CARD, 1)
    fi;
    yield
}

inline start_run() {
#ifndef WITHOUT_TAG_BEFORE_FENCE
    store(TAG_YOUNG, 1); /* cells_format_block's release orders only what came before */
#endif
    yield;
    overwrite(ZEROES);
#ifndef WITHOUT_STORE_FENCE
    release(FENCED);
#endif
#ifdef WITHOUT_TAG_BEFORE_FENCE
    store(TAG_YOUNG, 1);
#endif
    yield
}

active proctype allocator() {
    atomic {
        do
        ::  enter();
            if
            :: !is_set(TAG_YOUNG) ->
                start_run();
                store(PUBLISHED, 1);
                pass_view(FENCED, CARRIED);
                yield
            :: else
            fi;
            if
            :: true -> ramp_store()
            :: true
            fi;
            leave()
        od
    }
}

active proctype picker() {
    atomic {
        do
        ::  enter();
            if
            :: is_set(PUBLISHED) ->
                pass_view(CARRIED, LOADED);
                if
                :: true -> ramp_store()
                :: true -> /* a load through the reference, which depends on it */
                    check(object_is_zeroed, !(stale[_pid] & stale[LOADED] & ZEROES))
                fi
            :: may_read(PUBLISHED, 0)
            fi;
            leave()
        od
    }
}

inline cards_harvest() {
    if
    :: may_read(SUMMARY, 1) ->
        store(SUMMARY, 0);
        if
        :: may_read(CARD, 1) -> store(CARD, 0); remembered = holder_is_old
        :: may_read(CARD, 0)
        fi
    :: may_read(SUMMARY, 0)
    fi
}

active proctype minor() {
    bit remembered;
    atomic {
        do
        ::  !inside;
#ifndef WITHOUT_PAUSE_ORDER
            acquire(WORLD_LOCK);
#endif
            cards_harvest();
            check(reference_is_remembered, remembered || !holder_is_old || !is_set(SLOTS));
            remembered = 0;
            holder_is_old = 1;
            if
            :: true -> /* the object is promoted, and the next one takes its part */
                store(TAG_YOUNG, 0); store(PUBLISHED, 0); store(SLOT(1), 0); store(SLOT(2), 0)
            :: is_set(SLOTS) -> /* it stays young (AGEING), so cards_remember */
#ifndef WITHOUT_REMEMBERING_AGED
                store(CARD, 1); store(SUMMARY, 1)
#endif
            :: !is_set(SLOTS)
            fi;
            release(WORLD_LOCK);
            yield
        od
    }
}
