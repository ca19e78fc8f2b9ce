/* Keeps two boosts off one family. Each would take the other's clamp for the program's own, and put
 * it back for good. A claim locks its process's folder in /proc, and shares the locks of the
 * ancestors', so it needs no file and ends with its holder. */
#ifndef RAMPGC_TOOLS_BOOST_CLAIM_H
#define RAMPGC_TOOLS_BOOST_CLAIM_H

#include <stddef.h>

struct claim {
    int *locks;
    size_t count;
};

/* Claims a process with its descendants. Returns 0, or the PID at which it met another claim. */
int claim_try(struct claim *claim, int pid);
/* The same, but it returns an exit status, having said what is in the way. */
int claim_take(struct claim *claim, int pid);
void claim_release(struct claim *claim);

#endif
