/* What a thread does while the world is stopped: spin, sleep, or help. With the world's lock. */
#ifndef RAMPGC_GC_MUTATOR_WAITING_H
#define RAMPGC_GC_MUTATOR_WAITING_H

#include "gc/mutator/world.h"

/* Lets go of the lock until something may have changed. Only a mutator is worth a core meanwhile.
 */
void waiting_wait(struct world *world, bool is_mutator);
/* The same, but it takes no share of the pause. */
void waiting_sleep(struct world *world);

/* The pause is over. */
void waiting_wake(struct world *world);

#endif
