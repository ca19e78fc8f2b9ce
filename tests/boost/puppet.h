/* Threads of the test's own process, and child processes, that do as they are told. Under the fake
 * kernel a clamp is handed down only where these say so. */
#ifndef RAMPGC_TESTS_BOOST_PUPPET_H
#define RAMPGC_TESTS_BOOST_PUPPET_H

#include <pthread.h>
#include <semaphore.h>

struct puppet {
    int tid;
    pthread_t thread;
    sem_t told, done;
    const char *name;
    struct puppet *child;
    int order;
};

void puppet_start(struct puppet *puppet, const char *name);
void puppet_rename(struct puppet *puppet, const char *name);
/* The parent starts the child, which inherits its clamps. */
void puppet_spawn(struct puppet *parent, struct puppet *child, const char *name);
void puppet_end(struct puppet *puppet);

/* A process of that name, below `depth` others. They live until `end_processes` or the test's end.
 * Returns its PID, and that of the topmost in `top`. */
int start_process(const char *name, int depth, int *top);
void end_processes(void);

int clamp_of(int tid);
void set_clamps(int tid, int min, int max);

#endif
