/*
 * Ruby's malloc memory: counting it for the pacer, and reusing small buffers.
 *
 * A sweep frees hundreds of buffers at once, just before as many are allocated. That is more than
 * malloc's own caches hold, so each thread keeps them here. They stay malloc's, since extensions
 * pass them to free and realloc, and Ruby to malloc_usable_size.
 */
#include "gc/ruby/objspace.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A bin holds buffers of at least its number of steps, and BIN_EXTRA more: the sizes of glibc. */
#define BIN_STEP ((size_t)16)
#define BIN_EXTRA ((size_t)8)
#define BINS ((size_t)64)
#define LARGEST_KEPT ((BINS - 1) * BIN_STEP + BIN_EXTRA)
/* By one thread; and by all together, as far as each is left the least. */
#define MOST_KEPT_BYTES (256 * KIB)
#define LEAST_KEPT_BYTES (4 * KIB)
#define KEPT_BYTES_IN_ALL MIB
#define DECLARED_AT_ONCE ((ptrdiff_t)(32 * KIB))

struct thread_buffers {
    ptrdiff_t declared;
    ptrdiff_t undeclared;
    ptrdiff_t undeclared_before_sweep;
    bool frees_dead;
    size_t kept_bytes;
    void *bins[BINS];
};

static THREAD_LOCAL struct thread_buffers *own;
static pthread_key_t thread_key;
static size_t threads; /* atomic, as is the next */
static size_t share_of_thread = MOST_KEPT_BYTES;

static void count_threads(int change)
{
    size_t now = max_size(__atomic_add_fetch(&threads, (size_t)change, __ATOMIC_RELAXED), 1);
    STORE(share_of_thread, clamp_size(KEPT_BYTES_IN_ALL / now, LEAST_KEPT_BYTES, MOST_KEPT_BYTES));
}

static void forget_other_threads(void)
{
    STORE(threads, 0);
    count_threads(own != NULL);
}

static void declare(ptrdiff_t bytes)
{
    struct ramp_runtime *runtime = LOAD(objspace.runtime);
    if (runtime && ramp_runtime_declare(runtime, bytes) && !is_attending(ATTEND_TO_BUFFERS))
        attend(ATTEND_TO_BUFFERS, true);
}

NEVER_INLINE static void declare_all(struct thread_buffers *buffers)
{
    if (buffers->frees_dead)
        return;
    declare(buffers->undeclared);
    buffers->declared += buffers->undeclared;
    buffers->undeclared = 0;
}

/* Half of each bin, so that sizes which are no longer asked for make way. */
NEVER_INLINE static void give_back_half(struct thread_buffers *buffers)
{
    for (size_t bin = 1; bin < BINS; bin++) {
        for (void **link = &buffers->bins[bin], **buffer; (buffer = *link);) {
            *link = *buffer;
            buffers->kept_bytes -= bin * BIN_STEP + BIN_EXTRA;
            free(buffer);
            link = *link ? *link : link;
        }
    }
}

static void end_thread(void *argument)
{
    struct thread_buffers *buffers = argument;
    own = NULL;
    declare_all(buffers);
    while (buffers->kept_bytes)
        give_back_half(buffers);
    free(buffers);
    count_threads(-1);
}

__attribute__((constructor)) static void create_thread_key(void)
{
    if (pthread_key_create(&thread_key, end_thread) != 0 ||
        pthread_atfork(NULL, NULL, forget_other_threads) != 0)
        give_up("cannot register for the ends of threads, and for fork");
}

/* NULL if there is no memory. */
NEVER_INLINE static struct thread_buffers *start_thread(void)
{
    struct thread_buffers *buffers = calloc(1, sizeof *buffers);
    if (buffers && pthread_setspecific(thread_key, buffers) != 0) {
        free(buffers);
        return NULL;
    }
    count_threads(buffers != NULL);
    return own = buffers;
}

static inline struct thread_buffers *own_buffers(void)
{
    return LIKELY(own) ? own : start_thread();
}

static inline void count_in(struct thread_buffers *buffers, ptrdiff_t bytes)
{
    buffers->undeclared += bytes;
    if (UNLIKELY(bytes > 0 ? buffers->undeclared > DECLARED_AT_ONCE
                           : buffers->undeclared < -DECLARED_AT_ONCE && !buffers->frees_dead))
        declare_all(buffers);
}

static void count(ptrdiff_t bytes)
{
    struct thread_buffers *buffers = own_buffers();
    if (buffers)
        count_in(buffers, bytes);
    else
        declare(bytes);
}

void begin_freeing_dead(void)
{
    struct thread_buffers *buffers = own_buffers();
    if (!buffers)
        return;
    buffers->undeclared_before_sweep = buffers->undeclared;
    buffers->frees_dead = true;
}

size_t end_freeing_dead(void)
{
    struct thread_buffers *buffers = own;
    if (!buffers || !buffers->frees_dead)
        return 0;
    ptrdiff_t freed = buffers->undeclared_before_sweep - buffers->undeclared;
    buffers->frees_dead = false;
    if (freed <= 0)
        return 0;
    buffers->undeclared = buffers->undeclared_before_sweep;
    return (size_t)freed;
}

/* Not inlined, since a Ruby thread that blocks may go on in another native one. */
NEVER_INLINE static struct thread_buffers *buffers_and_balance(ptrdiff_t *balance)
{
    *balance = own ? own->declared + own->undeclared : 0;
    return own;
}

void free_dead_late(void (*free_data)(void *data), void *data)
{
    ptrdiff_t before;
    ptrdiff_t after;
    const struct thread_buffers *began_with = buffers_and_balance(&before);
    free_data(data);
    struct thread_buffers *buffers = buffers_and_balance(&after);
    if (buffers != began_with || after >= before)
        return;
    count_in(buffers, before - after);
    ramp_runtime_declare_dead(objspace.runtime, (size_t)(before - after));
}

/* Rounded as the bins are, so that a buffer counts the same coming and going. */
static size_t counted_size(void *buffer)
{
    return excess(malloc_usable_size(buffer), BIN_EXTRA) / BIN_STEP * BIN_STEP + BIN_EXTRA;
}

static inline void *take_kept(size_t size)
{
    struct thread_buffers *buffers = own;
    if (UNLIKELY(!buffers || size > LARGEST_KEPT || is_attending(ATTEND_TO_STRESS)))
        return NULL;
    size_t bin = max_size((size + BIN_STEP - 1 - BIN_EXTRA) / BIN_STEP, 1);
    void **buffer = buffers->bins[bin];
    if (!buffer)
        return NULL;
    buffers->bins[bin] = *buffer;
    buffers->kept_bytes -= bin * BIN_STEP + BIN_EXTRA;
    count_in(buffers, (ptrdiff_t)(bin * BIN_STEP + BIN_EXTRA));
    return buffer;
}

static void *ask_malloc(void *old, size_t size, bool zeroed)
{
    size = max_size(size, 1);
    return zeroed ? calloc(1, size) : old ? realloc(old, size) : malloc(size);
}

/* Counted bytes bring on a cycle only at the next object, which is where garbage comes from. */
NEVER_INLINE static void *allocate(void *old, size_t size, bool zeroed)
{
    if (UNLIKELY(is_attending(ATTEND_TO_STRESS)) && may_collect())
        collect_for_stress();
    size_t old_size = old ? counted_size(old) : 0;
    void *buffer = ask_malloc(old, size, zeroed);
    if (UNLIKELY(!buffer) && may_collect()) {
        collect(RAMP_MAJOR, RAMP_TRIGGER_HEAP_LIMIT, 0);
        buffer = ask_malloc(old, size, zeroed);
    }
    if (buffer)
        count((ptrdiff_t)counted_size(buffer) - (ptrdiff_t)old_size);
    return buffer;
}

void *rb_gc_impl_malloc(void *unused, size_t size)
{
    (void)unused;
    void *buffer = take_kept(size);
    return buffer ? buffer : allocate(NULL, size, false);
}

void *rb_gc_impl_calloc(void *unused, size_t size)
{
    (void)unused;
    void *buffer = take_kept(size);
    return buffer ? memset(buffer, 0, size) : allocate(NULL, size, true);
}

static void free_counted(void *buffer, size_t size)
{
    struct thread_buffers *buffers = own_buffers();
    if (UNLIKELY(!buffers || size > LARGEST_KEPT || size < BIN_STEP)) {
        free(buffer);
        count(-(ptrdiff_t)size);
        return;
    }
    *(void **)buffer = buffers->bins[size / BIN_STEP];
    buffers->bins[size / BIN_STEP] = buffer;
    buffers->kept_bytes += size;
    count_in(buffers, -(ptrdiff_t)size);
    if (UNLIKELY(buffers->kept_bytes > LOAD(share_of_thread)))
        give_back_half(buffers);
}

void *rb_gc_impl_realloc(void *unused, void *old, size_t size, size_t told_size)
{
    (void)told_size;
    if (!old)
        return rb_gc_impl_malloc(unused, size);
    void *buffer = take_kept(size);
    if (!buffer)
        return allocate(old, size, false);
    memcpy(buffer, old, min_size(size, malloc_usable_size(old)));
    free_counted(old, counted_size(old));
    return buffer;
}

void rb_gc_impl_free(void *unused, void *buffer, size_t told_size)
{
    (void)unused, (void)told_size;
    if (buffer)
        free_counted(buffer, counted_size(buffer));
}

void rb_gc_impl_adjust_memory_usage(void *unused, ssize_t bytes)
{
    (void)unused;
    count(bytes);
}
