/* Clamps another program's threads from outside, for as long as it is told to. A thread of its own
 * scans the program's family, tends the clamps and prompts the governor. */
#ifndef RAMPGC_TOOLS_BOOST_KEEPER_H
#define RAMPGC_TOOLS_BOOST_KEEPER_H

#include "tools/rampgc/boost/prompter.h"

#define KEEPER_SLOWEST_SCAN_MS 100

struct keeper_config {
    const struct choice *choice;
    int clamp; /* with 0 the threads are only looked for */
    int pid;
    bool takes_orphans; /* see family.h */
    const char *root;   /* see sched/sysfile.h */
    FILE *out;          /* for what the kernel grants, or NULL */
};

/* It can't be moved between its start and its stop. */
struct keeper {
    struct tally tally; /* to be read while no thread runs */
    struct family family;
    struct clamps clamps;
    struct prompter prompter;
    pthread_t thread;
    int stop; /* while the thread runs; else negative */
};

/* Makes the first scan, on the caller's thread. */
void keeper_open(struct keeper *keeper, const struct keeper_config *config);
/* Starts the thread. Returns 0 or a negative errno. */
int keeper_start(struct keeper *keeper);
/* Ends the thread if there is one, and puts every clamp back. Only the tally's figures are left. */
void keeper_close(struct keeper *keeper);

/* Returns an exit status, having said why threads can't be found here. */
int keeper_check_proc(void);

#endif
