/*
 * What the collector's parts keep true between them. Assertions cite these by name.
 *
 * BARRIER     A store into an old object dirties its card or page before the thread's next
 *             safepoint, unless what it stores is old, stays put, and is marked if marking is on.
 *             Handles, records and parked fibers keep the same rule with flags of their own.
 * AGEING      An object is fresh until its first minor. That minor frees it, promotes it, or leaves
 *             it in place as aged; the next frees or promotes it. Whatever refers to an aged object
 *             is dirty again when the minor ends.
 * TENURING    The pauses of a major that collect the young generation leave nothing in it. So a
 *             young object, even a dead one, only ever refers to what is allocated.
 * MARKING     The marker follows only old objects, and is outside the world during a minor. What is
 *             promoted while it is on is marked, and is grey if it refers to anything unmarked. So
 *             are marked objects that were written. `remark` succeeds only if nothing is grey.
 * THE_DEAD    A dead old object's references dangle. Only objects with a start, and after `remark`
 *             with a mark, are ever scanned. What can hold references is zeroed before it is
 *             handed out.
 * UNDECIDED   From `remark` to the verdict, unmarked objects are not moved, written or swept, and
 *             no mutator can get hold of one.
 * PAUSES      Nobody is inside the world during a pause, and nothing in one calls malloc or takes
 *             the loader's lock.
 * BLOCKS      A block is free, or in one list or one thread's hands. Its tag, counts and bits
 *             agree.
 * LAYOUTS     Every cell of a shared block that holds an object has its layout's number beside it,
 *             and no number or class is used again while an object has it.
 * RECORDS     A record is zero unless it is in use, and a segment's flags say which lists hold it.
 * ACCOUNTS    The pacer's counts of bytes are what the blocks and records hold.
 * WORK        Work is in a pool or with a tracer that the pool counts as busy.
 *
 * Locks are taken in this order: the world's; the collector's; a young block's, in a parallel
 * minor; then any one of the space's, a pool's, a record table's, the fibers' and the census's.
 */
#ifndef RAMPGC_GC_INCLUDE_INVARIANTS_H
#define RAMPGC_GC_INCLUDE_INVARIANTS_H

enum invariant {
    INVARIANT_BARRIER,
    INVARIANT_AGEING,
    INVARIANT_TENURING,
    INVARIANT_MARKING,
    INVARIANT_THE_DEAD,
    INVARIANT_UNDECIDED,
    INVARIANT_PAUSES,
    INVARIANT_BLOCKS,
    INVARIANT_LAYOUTS,
    INVARIANT_RECORDS,
    INVARIANT_ACCOUNTS,
    INVARIANT_WORK,
};

#endif
