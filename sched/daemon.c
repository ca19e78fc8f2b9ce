#include "sched/daemon.h"

#include "sched/cancellation.h"
#include "sched/thread_list.h"
#include "sched/thread_local.h"

#include <pthread.h>

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static struct daemon *daemons;
static unsigned holds;              /* atomic */
static unsigned waiting_to_dismiss; /* atomic */
static pthread_key_t user_key;
static int setup_error;

struct role {
    bool is_daemon;
    bool is_user;
    bool is_exiting;
    unsigned holds;
};

static THREAD_LOCAL(struct role, self);

void daemon_add(struct daemon *daemon)
{
    pthread_mutex_lock(&list_lock);
    daemon->next = daemons;
    __atomic_store_n(&daemons, daemon, __ATOMIC_RELEASE); /* for the child of a fork */
    pthread_mutex_unlock(&list_lock);
}

void daemon_remove(struct daemon *daemon)
{
    pthread_mutex_lock(&list_lock);
    struct daemon **link = &daemons;
    while (*link && *link != daemon)
        link = &(*link)->next;
    if (*link)
        *link = daemon->next;
    pthread_mutex_unlock(&list_lock);
}

void daemons_retain(void)
{
    if (OWN(self).is_daemon)
        return;
    OWN(self).holds++;
    __atomic_fetch_add(&holds, 1, __ATOMIC_SEQ_CST);
}

void daemons_release(void)
{
    if (OWN(self).is_daemon)
        return;
    OWN(self).holds--;
    if (__atomic_sub_fetch(&holds, 1, __ATOMIC_SEQ_CST))
        return;
    int state = cancellation_hold();
    __atomic_fetch_add(&waiting_to_dismiss, 1, __ATOMIC_RELAXED);
    pthread_mutex_lock(&list_lock);
    __atomic_fetch_sub(&waiting_to_dismiss, 1, __ATOMIC_RELAXED);
    for (struct daemon *each = daemons; each && daemons_dismissal_stands(); each = each->next)
        each->dismiss(each->context);
    pthread_mutex_unlock(&list_lock);
    cancellation_resume(state);
}

bool daemons_are_dismissed(void)
{
    return !__atomic_load_n(&holds, __ATOMIC_SEQ_CST);
}

bool daemons_dismissal_stands(void)
{
    return daemons_are_dismissed() && !__atomic_load_n(&waiting_to_dismiss, __ATOMIC_RELAXED);
}

static void at_user_exit(void *unused)
{
    (void)unused;
    OWN(self).is_user = false;
    OWN(self).is_exiting = true;
    daemons_release();
}

bool daemons_may_be_in_exit(void)
{
    return OWN(self).is_exiting && __atomic_load_n(&holds, __ATOMIC_SEQ_CST) == OWN(self).holds;
}

void daemons_forked(void)
{
    pthread_mutex_init(&list_lock, NULL);
    holds = OWN(self).holds;
    waiting_to_dismiss = 0;
}

static void set_up(void)
{
    setup_error = -thread_list_watch_forks();
    if (!setup_error)
        setup_error = pthread_key_create(&user_key, at_user_exit);
    if (!setup_error)
        setup_error = pthread_atfork(NULL, NULL, daemons_forked);
}

int daemons_enrol_user(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int unprepared = thread_locals_prepare();
    if (unprepared || OWN(self).is_user || OWN(self).is_daemon)
        return unprepared;
    pthread_once(&once, set_up);
    int error = setup_error ? setup_error : pthread_setspecific(user_key, &user_key);
    if (error)
        return -error;
    OWN(self).is_user = true;
    daemons_retain();
    return 0;
}

void daemons_enrol_self(void)
{
    OWN(self).is_daemon = true;
}
