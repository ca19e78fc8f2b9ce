/* Finding our libgc.so.1, and making the loader prefer it. */
#ifndef RAMPGC_TOOLS_RUN_LIBRARY_H
#define RAMPGC_TOOLS_RUN_LIBRARY_H

/* Puts its folder first in this process's LD_LIBRARY_PATH. Returns an exit status, having said
 * what went wrong. */
int library_put_first(void);

#endif
