/* Starting and joining our threads, in step with fork.
 *
 * Bionic lists a process's threads under a lock that fork neither takes nor resets. If another
 * thread holds it at that moment, the child's first pthread_create never returns. So there a fork
 * waits until our own calls are out of the list. The program's can't be made to wait, so the child
 * of a program that had other threads starts none of ours. */
#ifndef RAMPGC_SCHED_THREAD_LIST_H
#define RAMPGC_SCHED_THREAD_LIST_H

#include <pthread.h>

/* Before registering a fork handler that waits for a thread which may start or join another.
 * Returns 0 or a negative errno. */
int thread_list_watch_forks(void);

/* As pthread_create, but EAGAIN where that might never return. `run` calls thread_list_leave last.
 */
int thread_list_add(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                    void *argument);
void thread_list_leave(void);
void thread_list_join(pthread_t thread);

/* In a child that was made without the fork handlers. */
void thread_list_missed_fork(void);

#endif
