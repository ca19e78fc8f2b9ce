#ifndef RAMPGC_SCHED_SPAWN_H
#define RAMPGC_SCHED_SPAWN_H

#include <pthread.h>
#include <stdbool.h>

struct thread_spec {
    const char *name;
    void *(*run)(void *argument);
    void *argument;
    /* Whether it follows the program's chdir and chroot. If any thread does, the kernel refuses the
     * program's setns into a mount namespace. */
    bool shares_folders;
};

/* Starts a joinable daemon thread that takes none of the program's signals, only its own faults.
 * Its stack is the default, or less under a small quota of addresses, and at least 1 MiB. Returns 0
 * or a negative errno. */
int spawn_thread(pthread_t *thread, struct thread_spec spec);

/* In place of pthread_join: see thread_list.h. */
void spawn_join(pthread_t thread);

/* The calling thread's kernel ID. */
int spawn_own_id(void);

#endif
