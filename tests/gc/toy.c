#include "tests/gc/toy.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct toy toy;

static const size_t sizes[] = {sizeof(struct thing), 96};
static uint8_t times_freed[MOST_THINGS];
static pthread_mutex_t exclusive = PTHREAD_MUTEX_INITIALIZER;
/* Running threads hold it for reading. */
static pthread_rwlock_t running = PTHREAD_RWLOCK_INITIALIZER;
static __thread struct ramp_allocator *allocator;

static void stop(void *unused)
{
    (void)unused;
    pthread_rwlock_wrlock(&running);
    toy.is_stopped = true;
}

static void resume(void *unused)
{
    (void)unused;
    toy.is_stopped = false;
    pthread_rwlock_unlock(&running);
}

static void visit_roots(struct ramp_visitor *visitor, void *unused)
{
    (void)unused;
    REQUIRE(toy.is_stopped);
    for (size_t root = 0; root < TOY_ROOTS; root++)
        ramp_visit_reference(visitor, toy.roots[root]);
    ramp_visit_weak(visitor, &toy.weak_root);
}

static void report(struct thing *thing, struct ramp_visitor *visitor)
{
    __atomic_fetch_add(&toy.traces, 1, __ATOMIC_RELAXED);
    REQUIRE(!toy_was_freed(thing->id));
    if (!(thing->traits & WEAK))
        ramp_visit_bulk(visitor, thing->count);
    for (struct thing **slot = thing->slots; slot < thing->slots + thing->count; slot++) {
        if (thing->traits & WEAK)
            ramp_visit_weak(visitor, slot);
        else if (thing->traits & MAYBE)
            ramp_visit_maybe(visitor, (uintptr_t)*slot);
        else if (thing->traits & PINS)
            ramp_visit_pinned(visitor, *slot);
        else if (thing->traits & BY_SLOT)
            ramp_visit(visitor, slot);
        else
            ramp_visit_reference(visitor, *slot);
    }
}

static void trace(void *thing, struct ramp_visitor *visitor, void *unused)
{
    (void)unused;
    REQUIRE(toy.is_stopped);
    report(thing, visitor);
}

static bool trace_anywhere(void *thing, struct ramp_visitor *visitor, void *unused)
{
    (void)unused;
    if (((struct thing *)thing)->traits & NEEDS_STOP)
        return false;
    report(thing, visitor);
    return true;
}

static void free_thing(struct ramp_dead *dead, struct thing *thing)
{
    REQUIRE(!__atomic_fetch_add(&times_freed[thing->id], 1, __ATOMIC_RELAXED));
    dead->external_bytes += thing->external_bytes;
    free(thing->slots);
}

static void free_things(struct ramp_dead *dead, void *unused)
{
    (void)unused;
    REQUIRE(toy.is_stopped);
    for (size_t index = 0; index < dead->count; index++)
        free_thing(dead, dead->objects[index]);
}

static void free_anywhere(struct ramp_dead *dead, void *unused)
{
    (void)unused;
    size_t left = 0;
    for (size_t index = 0; index < dead->count; index++) {
        struct thing *thing = dead->objects[index];
        if (thing->traits & NEEDS_STOP)
            dead->objects[left++] = thing;
        else
            free_thing(dead, thing);
    }
    dead->count = left;
}

static size_t size_if_moved(void *thing, void *unused)
{
    (void)unused;
    return sizes[(((struct thing *)thing)->traits & GROWS) != 0];
}

static void moved(void *from, void *to, void *unused)
{
    (void)unused;
    REQUIRE(((struct thing *)from)->id == ((struct thing *)to)->id);
    ((struct thing *)from)->id = 0;
}

static void update(void *object, void *unused)
{
    (void)unused;
    struct thing *thing = object;
    bool needs_updating = (thing->traits & WEAK) || !(thing->traits & (PINS | MAYBE));
    for (size_t slot = 0; needs_updating && slot < thing->count; slot++)
        thing->slots[slot] = ramp_runtime_location(toy.runtime, thing->slots[slot]);
}

static void update_roots(void *unused)
{
    (void)unused;
    for (size_t root = 0; root < TOY_ROOTS; root++)
        toy.roots[root] = ramp_runtime_location(toy.runtime, toy.roots[root]);
    toy.weak_root = ramp_runtime_location(toy.runtime, toy.weak_root);
}

static void count_event(enum ramp_runtime_event event, void *unused)
{
    (void)unused;
    toy.events[event]++;
    REQUIRE(toy.events[RAMP_EVENT_BEGAN] == toy.events[event]);
    REQUIRE(toy.events[RAMP_EVENT_BEGAN] - toy.events[RAMP_EVENT_SWEPT] <= 1);
}

struct ramp_runtime_config toy_config(void)
{
    return (struct ramp_runtime_config){
        .struct_size = sizeof(struct ramp_runtime_config),
        .sizes = sizes,
        .size_count = COUNT_OF(sizes),
        .cleared = (uintptr_t)CLEARED,
        .stop = stop,
        .resume = resume,
        .roots = visit_roots,
        .trace = trace,
        .trace_anywhere = trace_anywhere,
        .free = free_things,
        .free_anywhere = free_anywhere,
        .size_if_moved = size_if_moved,
        .moved = moved,
        .update = update,
        .update_roots = update_roots,
        .on_event = count_event,
    };
}

void toy_open(const char *format, ...)
{
    char options[256];
    char error[256] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(options, sizeof options, format, arguments);
    va_end(arguments);
    struct ramp_heap_config heap_config = fixture_config(options);
    struct ramp_runtime_config config = toy_config();
    toy.runtime = ramp_runtime_create(&heap_config, &config, error, sizeof error);
    ck_assert_msg(toy.runtime, "%s", error);
    toy_enter();
}

void toy_close(void)
{
    for (size_t root = 0; root < TOY_ROOTS; root++)
        toy.roots[root] = NULL;
    toy_collect(RAMP_MAJOR, 0);
    for (size_t id = 1; id <= toy.made; id++)
        REQUIRE(toy_was_freed(id));
    struct ramp_runtime_status status = toy_status();
    ck_assert_uint_eq(status.sizes[0].freed + status.sizes[1].freed, toy.made);
    ck_assert_uint_eq(status.sizes[0].allocated + status.sizes[1].allocated, toy.made);
    ck_assert_uint_eq(status.sizes[0].blocks + status.sizes[1].blocks, 0);
    ck_assert_uint_eq(status.young_external_bytes + status.old_external_bytes, 0);
    toy_leave();
    ramp_runtime_destroy(toy.runtime);
}

void toy_lock(void)
{
    pthread_rwlock_unlock(&running);
    pthread_mutex_lock(&exclusive);
}

void toy_unlock(void)
{
    pthread_rwlock_rdlock(&running);
    pthread_mutex_unlock(&exclusive);
}

void toy_pause(void)
{
    toy_lock();
    toy_unlock();
}

void toy_enter(void)
{
    pthread_mutex_lock(&exclusive);
    allocator = ramp_allocator_new(toy.runtime);
    toy_unlock();
    REQUIRE(allocator);
}

void toy_leave(void)
{
    toy_lock();
    ramp_allocator_free(toy.runtime, allocator);
    pthread_mutex_unlock(&exclusive);
}

struct thing *toy_new(size_t count, unsigned traits)
{
    size_t index = count % 8 == 7;
    struct thing *thing = ramp_allocator_take(allocator, index);
    if (!thing) {
        toy_lock();
        int error = ramp_allocator_refill(toy.runtime, allocator, index);
        toy_unlock();
        if (error)
            return NULL;
        REQUIRE((thing = ramp_allocator_take(allocator, index)));
    }
    *thing = (struct thing){__atomic_add_fetch(&toy.made, 1, __ATOMIC_RELAXED),
                            count ? calloc(count, sizeof(void *)) : NULL, count, traits, 0};
    REQUIRE(thing->id < MOST_THINGS);
    if (traits & UNPROTECTED)
        ramp_runtime_unprotect(toy.runtime, thing);
    return thing;
}

void toy_store(struct thing *owner, size_t slot, struct thing *value)
{
    owner->slots[slot] = value;
    if (!(owner->traits & UNPROTECTED))
        ramp_runtime_written(toy.runtime, owner, value);
}

void toy_declare(struct thing *owner, size_t bytes)
{
    owner->external_bytes += bytes;
    if (!ramp_runtime_declare(toy.runtime, (ptrdiff_t)bytes))
        return;
    toy_lock();
    ramp_runtime_poll(toy.runtime);
    toy_unlock();
}

void toy_garbage(size_t count)
{
    while (count--)
        REQUIRE(toy_new(0, 0));
}

void toy_list(size_t root, size_t length, unsigned traits)
{
    while (length--) {
        struct thing *thing = toy_new(1, traits);
        thing->slots[0] = toy.roots[root];
        toy.roots[root] = thing;
    }
}

size_t toy_length(const struct thing *list)
{
    size_t length = 0;
    for (; list; list = list->slots[0], length++)
        REQUIRE(!toy_was_freed(list->id));
    return length;
}

void toy_collect(enum ramp_kind kind, unsigned flags)
{
    toy_lock();
    ramp_runtime_collect(toy.runtime, kind, RAMP_TRIGGER_EXPLICIT, flags);
    toy_unlock();
}

void toy_finish(void)
{
    toy_lock();
    ramp_runtime_finish(toy.runtime);
    toy_unlock();
}

struct ramp_runtime_status toy_status(void)
{
    struct ramp_runtime_status status = {.struct_size = sizeof status};
    toy_lock();
    ramp_runtime_read_status(toy.runtime, &status);
    toy_unlock();
    return status;
}

uint64_t toy_stat(const char *name)
{
    uint64_t value;
    ck_assert_int_eq(ramp_stats_get(ramp_runtime_heap(toy.runtime), name, &value), 0);
    return value;
}

bool toy_was_freed(size_t id)
{
    return __atomic_load_n(&times_freed[id], __ATOMIC_RELAXED);
}
