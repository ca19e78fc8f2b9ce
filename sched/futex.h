/* Sleeping on a word. A wait may return early, so callers loop on their own condition, which they
 * read and write with atomics. A thread that is woken sees what its waker did before; a wait that
 * returns for any other reason orders nothing. They leave errno as it was. */
#ifndef RAMPGC_SCHED_FUTEX_H
#define RAMPGC_SCHED_FUTEX_H

#include <stdint.h>

/* Sleeps while *word is `expected`. */
void futex_wait(uint32_t *word, uint32_t expected);
void futex_wait_for(uint32_t *word, uint32_t expected, uint64_t timeout_ns);

void futex_wake_one(uint32_t *word);
void futex_wake_all(uint32_t *word);

/* For sleepers of several groups on one word, each group a bit. The wakes above reach any group. */
void futex_wait_in(uint32_t *word, uint32_t expected, uint32_t group);
void futex_wake_group(uint32_t *word, uint32_t group);

#endif
