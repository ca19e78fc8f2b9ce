#include "sched/thread_list.h"

#include "sched/platform.h"

#if ON_ANDROID
#include "sched/clock.h"
#include "sched/futex.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

#define FIRST_NAP_NS (20 * NS_PER_US)
#define LONGEST_NAP_NS NS_PER_MS
/* A folder has these two, and one more for each folder in it. */
#define LINKS_OF_EMPTY_FOLDER 2

pid_t pthread_gettid_np(pthread_t thread);

/* Held around each of our calls that takes Bionic's lock, and across fork. It guards the rest. */
static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
/* Never more than there are, so that none of the program's is taken for one of ours. */
static size_t our_threads;
static bool forks_alone;
static bool may_be_stuck;
static int registration_error;

/* By stat, which needs no descriptor. Once the answer is yes, nobody is left to change it. */
static bool is_programs_only_thread(void)
{
    struct stat threads;
    return stat("/proc/self/task", &threads) == 0 &&
           threads.st_nlink == LINKS_OF_EMPTY_FOLDER + our_threads + 1;
}

static void before_fork(void)
{
    int saved_errno = errno;
    pthread_mutex_lock(&gate);
    forks_alone = is_programs_only_thread();
    errno = saved_errno;
}

static void in_parent(void)
{
    pthread_mutex_unlock(&gate);
}

static void in_child(void)
{
    pthread_mutex_init(&gate, NULL);
    our_threads = 0;
    may_be_stuck |= !forks_alone;
}

void thread_list_missed_fork(void)
{
    forks_alone = false;
    in_child();
}

static void register_handlers(void)
{
    registration_error = pthread_atfork(before_fork, in_parent, in_child);
}

int thread_list_watch_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_handlers);
    return -registration_error;
}

/* A program may fork first and make its heap in the child. */
__attribute__((constructor)) static void watch_from_the_start(void)
{
    thread_list_watch_forks();
}

int thread_list_add(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                    void *argument)
{
    pthread_mutex_lock(&gate);
    int error = may_be_stuck ? EAGAIN : pthread_create(thread, attributes, run, argument);
    our_threads += !error;
    pthread_mutex_unlock(&gate);
    return error;
}

void thread_list_leave(void)
{
    pthread_mutex_lock(&gate);
    our_threads--;
    pthread_mutex_unlock(&gate);
}

/* The kernel clears the ID as the thread ends. */
static bool join_if_ended(pthread_t thread)
{
    pthread_mutex_lock(&gate);
    bool has_ended = pthread_gettid_np(thread) <= 0;
    if (has_ended)
        pthread_join(thread, NULL);
    pthread_mutex_unlock(&gate);
    return has_ended;
}

/* It polls, because the thread may be waiting for a fork that is waiting for the gate. */
void thread_list_join(pthread_t thread)
{
    for (uint64_t nap_ns = FIRST_NAP_NS; !join_if_ended(thread);
         nap_ns = nap_ns < LONGEST_NAP_NS ? 2 * nap_ns : nap_ns)
        futex_wait_for(&(uint32_t){0}, 0, nap_ns);
}
#else
int thread_list_watch_forks(void)
{
    return 0;
}

int thread_list_add(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                    void *argument)
{
    return pthread_create(thread, attributes, run, argument);
}

void thread_list_leave(void)
{
}

void thread_list_join(pthread_t thread)
{
    pthread_join(thread, NULL);
}

void thread_list_missed_fork(void)
{
}
#endif
