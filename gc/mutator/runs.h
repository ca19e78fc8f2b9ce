/* The runs of zeroed cells that a thread's bump pointers pass over, and the blocks that it holds
 * for them. A thread takes blocks several at a time, and a minor takes them all back. */
#ifndef RAMPGC_GC_MUTATOR_RUNS_H
#define RAMPGC_GC_MUTATOR_RUNS_H

#include "gc/mutator/mutator.h"

/* Points `bump` at the next run in the block that it has open. It takes no lock. Both calls spend
 * credit, of which there must be a cell's worth. */
bool runs_continue(struct ramp_mutator *mutator, struct ramp_bump *bump);

/* The same in any block of that class. False if the heap has no room. */
bool runs_refill(struct ramp_mutator *mutator, struct ramp_bump *bump, uint32_t class_number);

/* Empties all of a mutator's bump pointers. By that mutator, or in a pause. */
void runs_close_all(struct ramp_mutator *mutator);

/* The same, and gives its blocks to the space. */
void runs_give_back(struct ramp_mutator *mutator);

#endif
