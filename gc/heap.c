/* Creating and destroying a heap. */
#include "gc/heap.h"

#include "gc/fork.h"
#include "gc/heap/placement.h"
#include "gc/heap/residency.h"
#include "gc/observe/census.h"
#include "gc/phases/scavenge.h"
#include "sched/cgroup.h"
#include "sched/daemon.h"
#include "sched/sandbox.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define ADDRESS_BITS (((uintptr_t)1 << 48) - 1)
#define ALL_ABILITIES (RAMP_HAS_BARRIERS | RAMP_TOLERATES_MOVING | RAMP_HAS_PRECISE_ROOTS)
#define LEAST_DEFAULT_LIMIT (64 * MIB)

bool read_sized_struct(void *ours, size_t our_size, const void *theirs)
{
    size_t their_size = theirs ? *(const size_t *)theirs : 0;
    if (their_size <= sizeof(size_t) || their_size > 4 * KIB)
        return false;
    memset(ours, 0, our_size);
    memcpy(ours, theirs, min_size(our_size, their_size));
    for (size_t at = our_size; at < their_size; at++)
        if (((const char *)theirs)[at])
            return false;
    return true;
}

struct wait {
    struct ramp_heap *heap;
    bool (*holds)(struct ramp_heap *heap, uint64_t value);
    uint64_t value;
};

static void *sleep_until(void *argument)
{
    const struct wait *wait = argument;
    lock_acquire(&wait->heap->lock);
    while (!wait->holds(wait->heap, wait->value))
        lock_wait(&wait->heap->lock, &wait->heap->changed);
    lock_release(&wait->heap->lock);
    return NULL;
}

void heap_wait(struct ramp_mutator *mutator, bool (*holds)(struct ramp_heap *heap, uint64_t value),
               uint64_t value)
{
    ramp_run_blocked(mutator, sleep_until, &(struct wait){mutator->heap, holds, value});
}

static bool read_config(struct ramp_heap *heap, const struct ramp_heap_config *config,
                        struct error_text error)
{
    if (config->abilities & ~(unsigned)ALL_ABILITIES)
        return error_say(error, "abilities has bits that this release does not know");
    if (config->value_tag & ~config->value_tag_mask)
        return error_say(error, "value_tag has bits outside value_tag_mask");
    if (config->value_strip_mask & (ADDRESS_BITS >> 1) & ~(GRANULE - 1))
        return error_say(error, "value_strip_mask may hold only bits 0 to 3 and 47 to 63");
    heap->values =
        (struct value_format){config->value_tag_mask, config->value_tag, config->value_strip_mask,
                              ADDRESS_BITS & ~(config->value_strip_mask & ~(GRANULE - 1))};
    heap->on_fault = config->on_fault;
    heap->on_limit = config->on_limit;
    heap->fault_data = config->data;
    const char *environment = getauxval(AT_SECURE) ? NULL : getenv("RAMPGC_OPTIONS");
    return options_read(&heap->options, config->abilities, config->options, environment, error);
}

/* A quarter of a cgroup's room, and a little, is left for the side tables, the work lists and the
 * rest of the process. */
static size_t default_limit(void)
{
    size_t share = cgroup_memory_room("", CGROUP_MEMORY_MAX) / 4 * 3;
    return min_size(max_size(share, 3 * MIB) - 2 * MIB, memory_of_machine());
}

/* Large objects can split the free space, so a limit gets twice its size in addresses, unless that
 * is more than a default has any use for. With no limit given, the heap makes do with the addresses
 * that it can get. Returns the limit, or 0. */
static size_t create_space(struct ramp_heap *heap, struct error_text error)
{
    size_t given = heap->options.heap_limit;
    size_t limit = given ? given : default_limit();
    size_t capacity = min_size(2 * limit, given ? SIZE_MAX : memory_of_machine());
    while (space_create(&heap->space, limit, capacity) != 0) {
        if (given || limit / 2 < LEAST_DEFAULT_LIMIT) {
            errno = ENOMEM;
            return error_say(error, "cannot reserve addresses for a heap of %zu MiB", limit / MIB);
        }
        capacity /= 2;
        limit = min_size(limit, capacity);
    }
    return limit;
}

static bool reserve_memory(struct ramp_heap *heap, struct error_text error)
{
    const struct options *options = &heap->options;
    size_t limit = create_space(heap, error);
    if (!limit)
        return false;
    if (marker_create(heap) != 0 || pages_create(heap) != 0 ||
        layouts_create(&heap->layouts, &heap->space.commitment.window) != 0) {
        errno = ENOMEM;
        return error_say(error, "there is no memory for the heap's tables");
    }
    shrink_init(heap);
    bool tracked = heap->pages.tracking != RAMP_TRACKING_OFF;
    heap->pacer = pacer_new(options->nursery, limit, tracked ? options->allowance : 0);
    heap->pacer.scans_pages = heap->pages.tracking == RAMP_TRACKING_KERNEL;
    pacer_note_quota(&heap->pacer, cgroup_memory_room("", CGROUP_MEMORY_HIGH));
    pacer_note_quota(&heap->pacer, heap->space.commitment.quota);
    heap->cgroup_cores = cgroup_cpu_cores("");
    if ((heap->space.map.start + heap->space.capacity) & ~heap->values.address_mask) {
        errno = EINVAL;
        return error_say(error, "value_strip_mask has bit 47, which addresses use on this system");
    }
    return true;
}

static uint64_t do_chores(void *context)
{
    uint64_t wait_ns = shrink_chore(context);
    return residency_prefault_step(context) ? 0 : wait_ns;
}

static void serve(void *context)
{
    struct ramp_heap *heap = context;
    if (heap->space.placement)
        placement_move_bridge(&heap->space, heap->bridge);
    major_serve(heap);
}

/* No user is left to give the heap work, or to take up a host's posted pause. */
static void on_dismissal(void *heap)
{
    shrink_tell(heap, RAMP_NOTICE_IDLE);
    world_wake_poster(&((struct ramp_heap *)heap)->world);
}

/* A host's program may have a filter that never saw it make a thread. */
static bool may_start_thread(const struct ramp_heap *heap)
{
    if (!heap->host || bridge_is_running(heap->bridge))
        return true;
    if (!sandbox_is_unknown())
        sandbox_survey();
    return !sandbox_is_unknown();
}

bool heap_need_bridge(struct ramp_heap *heap)
{
    bool missing = !may_start_thread(heap) || bridge_start(heap->bridge) != 0;
    if (missing != LOAD(heap->bridge_is_missing)) {
        lock_acquire(&heap->lock);
        STORE(heap->bridge_is_missing, missing);
        pthread_cond_broadcast(&heap->changed);
        lock_release(&heap->lock);
    }
    return !missing;
}

static bool prepare_threads(struct ramp_heap *heap, const struct ramp_heap_config *config,
                            struct error_text error)
{
    const struct options *options = &heap->options;
    if (*options->census && !(heap->census = census_open(options->census, heap->id, error)))
        return false;
    struct bridge_config bridge = {
        .serve = serve,
        .chore = do_chores,
        .on_dismissal = on_dismissal,
        .on_leaving = shrink_stop,
        .context = heap,
        .boost = options->boost,
        .cores = options->cores,
        .caller_carries = options->caller_carries,
        .markers = options->markers,
        .hint_begin = config->hint_begin,
        .hint_end = config->hint_end,
        .hint_context = config->data,
    };
    errno = -bridge_create(&bridge, &heap->bridge);
    if (!errno && options->psi)
        errno = -bridge_start(heap->bridge);
    if (errno)
        return error_say(error, "cannot start the bridge thread: %s", strerror(errno));
    return !options->psi || shrink_watch_pressure(heap, error);
}

static bool join_process(struct ramp_heap *heap, const struct ramp_heap_config *config,
                         struct error_text error)
{
    /* The first user registers a handler, which a fork that waits for the heaps would block. */
    errno = -daemons_enrol_user();
    if (!errno)
        errno = -fork_lock_heaps();
    if (errno)
        return error_say(error, "cannot register for fork: %s", strerror(errno));
    bool started = reserve_memory(heap, error) && prepare_threads(heap, config, error);
    if (started)
        fork_add_heap(heap);
    fork_unlock_heaps();
    return started;
}

static void init_state(struct ramp_heap *heap)
{
    static uint64_t heaps_created;
    memset(heap, 0, sizeof *heap);
    heap->id = __atomic_add_fetch(&heaps_created, 1, __ATOMIC_RELAXED);
    lock_init(&heap->lock);
    pthread_cond_init(&heap->changed, NULL);
    lock_init(&heap->shrinker.watch_lock);
    world_init(&heap->world);
    roots_init(&heap->roots);
    finalizers_init(&heap->finalizers);
    externals_init(&heap->externals);
    peers_init(&heap->peers);
}

/* Also undoes a creation that got only part of the way. */
static void *free_heap(void *argument)
{
    struct ramp_heap *heap = argument;
    if (heap->bridge) {
        shrink_stop_watching(&heap->shrinker);
        bridge_destroy(heap->bridge);
    }
    if (heap->census)
        census_close(heap->census);
    slot_log_close(heap);
    pages_destroy(heap);
    peers_destroy(heap);
    externals_destroy(&heap->externals);
    finalizers_destroy(&heap->finalizers);
    roots_destroy(&heap->roots);
    scavenge_trim(heap);
    marker_destroy(heap);
    if (heap->space.frontier) {
        layouts_destroy(&heap->layouts, &heap->space.commitment.window);
        space_destroy(&heap->space);
    }
    free(heap);
    return NULL;
}

static struct ramp_heap *create_heap(const struct ramp_heap_config *config, struct error_text text)
{
    struct ramp_heap_config ours;
    if (!read_sized_struct(&ours, sizeof ours, config)) {
        error_say(text, "struct_size must be sizeof(struct ramp_heap_config)");
        errno = EINVAL;
        return NULL;
    }
    struct ramp_heap *heap = aligned_alloc(_Alignof(struct ramp_heap), sizeof *heap);
    if (!heap) {
        error_say(text, "out of memory");
        return NULL;
    }
    init_state(heap);
    bool understood = read_config(heap, &ours, text);
    if (understood && !heap->options.probe)
        sandbox_stop_probing();
    sandbox_survey();
    if (understood && join_process(heap, &ours, text))
        return heap;
    int cause = understood ? errno : EINVAL;
    free_heap(heap);
    errno = cause;
    return NULL;
}

struct ramp_heap *ramp_heap_create(const struct ramp_heap_config *config, char *error,
                                   size_t error_size)
{
    struct error_text text = {.size = error_size};
    text.text = error;
    int state = cancellation_hold();
    struct ramp_heap *heap = create_heap(config, text);
    cancellation_resume(state);
    return heap;
}

int ramp_heap_destroy(struct ramp_heap *heap)
{
    if (!heap)
        return 0;
    lock_acquire(&heap->world.lock);
    bool attached = heap->world.mutator_count;
    lock_release(&heap->world.lock);
    if (attached)
        return -EBUSY;
    fork_lock_heaps();
    fork_remove_heap(heap);
    fork_unlock_heaps();
    major_withdraw_request(heap);
    /* It waits for the cycle under way, which the thread's other heaps must not. */
    int state = cancellation_hold();
    mutator_run_blocked(free_heap, heap);
    cancellation_resume(state);
    return 0;
}

int ramp_heap_boost_status(struct ramp_heap *heap, struct ramp_boost_report *report)
{
    return bridge_status(heap->bridge, report);
}

bool ramp_heap_has_precise_roots(const struct ramp_heap *heap)
{
    return heap->options.precise_roots;
}
