/* _Fork and clone run no handlers. Their child would wait for threads that it doesn't have, and
 * track its parent's writes. So there is a flag that the kernel clears in any child. */
#ifndef RAMPGC_GC_OS_FORKS_H
#define RAMPGC_GC_OS_FORKS_H

#include "gc/include/basics.h"

extern __attribute__((visibility("hidden"))) bool *fork_was_seen;

/* Once. `catch_up` does the handlers' work late, and sets the flag. */
void forks_watch(bool (*catch_up)(void));

/* Returns false if a host's heap can only be allocated from now. */
bool forks_catch_up(void);

/* At a safepoint, before any lock is taken. */
static inline void forks_notice(void)
{
    if (UNLIKELY(!*fork_was_seen))
        forks_catch_up();
}

#endif
