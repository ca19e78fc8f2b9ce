#include "gc/libgc/wrappers.h"

#include "gc/libgc/ranges.h"
#include "gc/libgc/threads.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

struct launch {
    struct launch *next;
    pthread_t id;
    call_fn *start;
    void *value; /* the argument, and later the result */
    bool finished;
    bool detached;
    bool joining;
};

static struct launch *launches;

/* One that is being joined is passed over: its id may already be a new thread's. */
static struct launch *find(pthread_t id)
{
    struct launch *launch = launches;
    while (launch && (!pthread_equal(launch->id, id) || (launch->joining && launch->finished)))
        launch = launch->next;
    return launch;
}

static void forget(struct launch *launch)
{
    struct launch **link = &launches;
    while (*link != launch)
        link = &(*link)->next;
    *link = launch->next;
    free(launch);
}

static void finish(void *record)
{
    struct launch *launch = record;
    layer_lock();
    launch->finished = true;
    if (launch->detached)
        forget(launch);
    layer_unlock();
}

static void *run_thread(void *record)
{
    struct launch *launch = record;
    threads_self()->registered = true;
    void *volatile result = launch->value;
    launch->value = NULL;
    pthread_cleanup_push(finish, launch);
    launch->value = result = launch->start(result);
    pthread_cleanup_pop(true);
    return result;
}

int GC_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, call_fn *start,
                      void *argument)
{
    GC_init();
    layer_notice_fork();
    int detach_state = PTHREAD_CREATE_JOINABLE;
    if (attributes)
        pthread_attr_getdetachstate(attributes, &detach_state);
    struct launch *launch = malloc(sizeof *launch);
    if (!launch)
        return EAGAIN;
    *launch = (struct launch){
        .start = start, .value = argument, .detached = detach_state == PTHREAD_CREATE_DETACHED};
    /* The new thread waits for the lock before it does anything. */
    layer_lock();
    int error = pthread_create(&launch->id, attributes, run_thread, launch);
    if (error) {
        free(launch);
    } else {
        /* It was joined or detached without the wrappers. */
        struct launch *stale = find(launch->id);
        if (stale)
            forget(stale);
        *thread = launch->id;
        launch->next = launches;
        launches = launch;
    }
    layer_unlock();
    return error;
}

static void stop_joining(void *launch)
{
    layer_lock();
    if (launch)
        ((struct launch *)launch)->joining = false;
    layer_unlock();
}

static int join(struct launch *launch, pthread_t thread, void **result)
{
    volatile int error = 0;
    pthread_cleanup_push(stop_joining, launch);
    error = pthread_join(thread, result);
    pthread_cleanup_pop(error != 0);
    return error;
}

int GC_pthread_join(pthread_t thread, void **result)
{
    layer_lock();
    struct launch *launch = find(thread);
    if (launch && (launch->joining || launch->detached))
        launch = NULL;
    if (launch)
        launch->joining = true;
    layer_unlock();
    int error = join(launch, thread, result);
    if (launch && !error) {
        layer_lock();
        forget(launch);
        layer_unlock();
    }
    return error;
}

int GC_pthread_detach(pthread_t thread)
{
    layer_lock();
    struct launch *launch = find(thread);
    int error = pthread_detach(thread);
    if (launch && !error && !launch->joining) {
        launch->detached = true;
        if (launch->finished)
            forget(launch);
    }
    layer_unlock();
    return error;
}

#if !ON_ANDROID /* where libgc has none either */
int GC_pthread_cancel(pthread_t thread)
{
    return pthread_cancel(thread);
}
#endif

void GC_pthread_exit(void *result)
{
    layer_lock();
    struct launch *launch = find(pthread_self());
    if (launch)
        launch->value = result;
    layer_unlock();
    pthread_exit(result);
}

int GC_pthread_sigmask(int how, const sigset_t *signals, sigset_t *before)
{
    if (!signals || how == SIG_UNBLOCK)
        return pthread_sigmask(how, signals, before);
    sigset_t allowed = *signals;
    sigdelset(&allowed, GC_get_suspend_signal());
    return pthread_sigmask(how, &allowed, before);
}

/* A pause holds the loader's lock, so it needs no warning of this. */
void *GC_dlopen(const char *path, int mode)
{
    return dlopen(path, mode);
}

void wrappers_visit(struct ramp_visitor *visitor)
{
    for (const struct launch *launch = launches; launch; launch = launch->next)
        host_visit_word(visitor, (uintptr_t)launch->value);
}

void wrappers_drop_others(void)
{
    for (struct launch *launch = launches, *next; launch; launch = next) {
        next = launch->next;
        if (!pthread_equal(launch->id, pthread_self()))
            forget(launch);
    }
}
