/* Our threads are daemons: they don't keep the process alive.
 *
 * A process whose main thread has called pthread_exit ends with its last thread. So we count our
 * users: the program's threads that may have given ours work, until they exit. The last to go
 * dismisses our threads and waits for them, so that it is the one to run the exit handlers. A new
 * user starts them again. */
#ifndef RAMPGC_SCHED_DAEMON_H
#define RAMPGC_SCHED_DAEMON_H

#include <stdbool.h>

struct daemon {
    struct daemon *next;
    /* Ends its threads. It runs on the last user, and gives up if another has come. */
    void (*dismiss)(void *context);
    void *context;
};

/* The newest is dismissed first. Removing waits for a dismissal under way. */
void daemon_add(struct daemon *daemon);
void daemon_remove(struct daemon *daemon);

/* Makes the calling thread a user, unless it is one of ours. Returns 0 or a negative errno. */
int daemons_enrol_user(void);

/* A user stays one between these two, even past the destructor of our thread key. */
void daemons_retain(void);
void daemons_release(void);

/* Sequentially consistent, as is enrolling. */
bool daemons_are_dismissed(void);

/* For `dismiss`, which must return once it is false. A user may have come and gone unseen, and
 * sent the daemon back to sleep. That user is waiting to dismiss it anew. */
bool daemons_dismissal_stands(void);

/* Whether the caller is exiting and is the only user, and so may be running the exit handlers.
 * The C library would take a thread started now for the last, and call exit again as it ends. */
bool daemons_may_be_in_exit(void);

/* In a new child. fork calls it by itself. */
void daemons_forked(void);

/* First thing on each thread of ours. */
void daemons_enrol_self(void);

#endif
