/* Android's thread-local variables. Bionic's keys take no lock and no memory, and one without a
 * destructor keeps its value to the thread's last instruction. */
#include "sched/thread_local.h"

#if ON_ANDROID
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* With its state, whole cache lines. `make test-android` checks that the variables fit. */
    ROOM_IN_A_COPY = 504,
    COPIES_IN_A_CHUNK = 63,
};

/* Any other state is that of an exiting thread: its process's ID, and its own in the low half. */
enum {
    UNUSED,
    IN_USE
};

struct copy {
    _Alignas(64) char variables[ROOM_IN_A_COPY];
    uint64_t state; /* atomic */
};

/* Never freed, so that a walk needs no lock. Published with release. */
struct chunk {
    struct copy copies[COPIES_IN_A_CHUNK];
    struct chunk *next;
};

extern __attribute__((visibility("hidden"))) char __start_rampgc_thread_locals[];
extern __attribute__((visibility("hidden"))) char __stop_rampgc_thread_locals[];

static struct chunk first_chunk;
static pthread_key_t copy_key;
static pthread_key_t exit_key;
static int key_error;
static bool has_keys; /* atomic; releases the keys */

static void note_exit(void *argument)
{
    struct copy *copy = argument;
    __atomic_store_n(&copy->state, (uint64_t)getpid() << 32 | (uint32_t)gettid(), __ATOMIC_RELEASE);
}

static void create_keys(void)
{
    key_error = pthread_key_create(&copy_key, NULL);
    if (!key_error)
        key_error = pthread_key_create(&exit_key, note_exit);
    __atomic_store_n(&has_keys, !key_error, __ATOMIC_RELEASE);
}

/* The kernel forgets a thread only after its last store. One that forked from a destructor lives
 * on in the child under another ID, so a copy that was marked in another process is never taken. */
static bool is_gone(uint64_t state)
{
    cpu_set_t cpus;
    return (pid_t)(state >> 32) == getpid() &&
           sched_getaffinity((pid_t)(uint32_t)state, sizeof cpus, &cpus) != 0 && errno == ESRCH;
}

static bool claim(struct copy *copy)
{
    uint64_t state = __atomic_load_n(&copy->state, __ATOMIC_ACQUIRE);
    return state != IN_USE && (state == UNUSED || is_gone(state)) &&
           __atomic_compare_exchange_n(&copy->state, &state, IN_USE, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

static struct chunk *chunk_after(struct chunk *chunk)
{
    struct chunk *next = __atomic_load_n(&chunk->next, __ATOMIC_ACQUIRE);
    if (next)
        return next;
    size_t page = (size_t)getpagesize();
    size_t size = (sizeof(struct chunk) + page - 1) / page * page;
    struct chunk *made =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (made == MAP_FAILED)
        return NULL;
    if (__atomic_compare_exchange_n(&chunk->next, &next, made, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
        return made;
    munmap(made, size);
    return next;
}

static struct copy *claim_any(void)
{
    for (struct chunk *chunk = &first_chunk; chunk; chunk = chunk_after(chunk))
        for (struct copy *copy = chunk->copies; copy < chunk->copies + COPIES_IN_A_CHUNK; copy++)
            if (claim(copy))
                return copy;
    return NULL;
}

static struct copy *own_copy(void)
{
    return __atomic_load_n(&has_keys, __ATOMIC_ACQUIRE) ? pthread_getspecific(copy_key) : NULL;
}

static int make_own_copy(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_keys);
    if (key_error)
        return -key_error;
    size_t size = (uintptr_t)__stop_rampgc_thread_locals - (uintptr_t)__start_rampgc_thread_locals;
    struct copy *copy = size <= sizeof copy->variables ? claim_any() : NULL;
    if (!copy)
        return -ENOMEM;
    memcpy(copy->variables, __start_rampgc_thread_locals, size);
    int error = pthread_setspecific(exit_key, copy);
    if (!error)
        error = pthread_setspecific(copy_key, copy);
    if (error) {
        pthread_setspecific(exit_key, NULL);
        __atomic_store_n(&copy->state, UNUSED, __ATOMIC_RELEASE);
    }
    return -error;
}

int thread_locals_prepare(void)
{
    if (own_copy())
        return 0;
    int saved_errno = errno;
    int error = make_own_copy();
    errno = saved_errno;
    return error;
}

void *thread_local_find(void *variable)
{
    struct copy *copy = own_copy();
    if (__builtin_expect(!copy, 0) && (thread_locals_prepare() != 0 || !(copy = own_copy())))
        abort();
    return copy->variables + ((uintptr_t)variable - (uintptr_t)__start_rampgc_thread_locals);
}
#endif
