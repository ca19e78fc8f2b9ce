/* Puts a heap's parts together, and takes them apart. */
#include "gc/collect/peer_calls.h"
#include "gc/collect/runtime.h"
#include "gc/collect/triggers.h"
#include "gc/fork.h"
#include "gc/inspect/census.h"
#include "gc/inspect/verify.h"
#include "gc/os/cores.h"
#include "sched/android.h"
#include "sched/cgroup.h"
#include "sched/daemon.h"
#include "sched/sandbox.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#define ADDRESS_BITS (((uintptr_t)1 << 48) - 1)
#define ALL_ABILITIES (RAMP_HAS_BARRIERS | RAMP_TOLERATES_MOVING | RAMP_HAS_PRECISE_ROOTS)
#define LEAST_DEFAULT_LIMIT (64 * MIB)

struct ramp_heap {
    struct collector collector;
    CACHE_LINE struct space space;
    CACHE_LINE struct world world;
    CACHE_LINE struct scavenge scavenge;
    CACHE_LINE struct marker marker;
    CACHE_LINE struct refs refs;
    struct options options;
};

_Static_assert(offsetof(struct ramp_heap, collector) == 0, "collector_of relies on it");

static bool read_config(struct ramp_heap *heap, const struct ramp_heap_config *config,
                        struct error_text error)
{
    if (config->abilities & ~(unsigned)ALL_ABILITIES)
        return error_say(error, "abilities has bits that this release does not know");
    if (config->value_tag & ~config->value_tag_mask)
        return error_say(error, "value_tag has bits outside value_tag_mask");
    if (config->value_strip_mask & (ADDRESS_BITS >> 1) & ~(GRANULE - 1))
        return error_say(error, "value_strip_mask may hold only bits 0 to 3 and 47 to 63");
    heap->world.faults = (struct fault_sink){config->on_fault, config->data};
    heap->collector.on_limit = config->on_limit;
    heap->collector.on_limit_data = config->data;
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
static size_t create_space(struct ramp_heap *heap, struct value_format values,
                           struct error_text error)
{
    size_t given = heap->options.heap_limit;
    size_t limit = given ? given : default_limit();
    size_t capacity = min_size(2 * limit, given ? SIZE_MAX : memory_of_machine());
    while (space_create(&heap->space, limit, capacity, &heap->options, values) != 0) {
        if (given || limit / 2 < LEAST_DEFAULT_LIMIT) {
            errno = ENOMEM;
            return error_say(error, "cannot reserve addresses for a heap of %zu MiB", limit / MIB);
        }
        capacity /= 2;
        limit = min_size(limit, capacity);
    }
    return limit;
}

static void start_pacing(struct collector *collector, size_t limit)
{
    const struct options *options = collector->options;
    enum ramp_tracking tracking = collector->space->pages.tracking;
    struct pacer *pacer = &collector->pacer;
    *pacer =
        pacer_new(options->nursery, limit, tracking != RAMP_TRACKING_OFF ? options->allowance : 0);
    pacer->scans_pages = tracking == RAMP_TRACKING_KERNEL;
    pacer->cannot_track = tracking == RAMP_TRACKING_OFF;
    /* Who sets these wants minors, or slices in place of long pauses. */
    if (pacer->scans_pages && !options->nursery && !options->stress)
        pacer_adapt(pacer, !options->caller_carries);
    pacer_note_quota(pacer, cgroup_memory_room("", CGROUP_MEMORY_HIGH));
    pacer_note_quota(pacer, collector->space->commitment.quota);
    shrink_init(collector);
    collector->cgroup_cores = cgroup_cpu_cores("");
    collector->world->cores = (unsigned)cores_usable(collector->cgroup_cores);
    collector->world->stress = options->stress;
    collector->world->reads_cpu_clock = *options->census;
    collector->refs->has_precise_roots = options->precise_roots;
}

static bool reserve_memory(struct ramp_heap *heap, const struct ramp_heap_config *config,
                           struct error_text error)
{
    struct value_format values = {config->value_tag_mask, config->value_tag,
                                  config->value_strip_mask,
                                  ADDRESS_BITS & ~(config->value_strip_mask & ~(GRANULE - 1))};
    size_t limit = create_space(heap, values, error);
    if (!limit)
        return false;
    struct ramp_runtime *runtime = heap->collector.runtime;
    start_pacing(&heap->collector, limit);
    if (!marker_create(&heap->marker, &heap->space, &heap->world) ||
        !(runtime ? runtime_create(runtime, &heap->collector)
                  : scavenge_create(&heap->scavenge, &heap->space, &heap->world))) {
        errno = ENOMEM;
        return error_say(error, "there is no memory for the heap's tables");
    }
    if ((heap->space.map.start + heap->space.capacity) & ~values.address_mask) {
        errno = EINVAL;
        return error_say(error, "value_strip_mask has bit 47, which addresses use on this system");
    }
    return true;
}

static bool prepare_threads(struct collector *collector, const struct ramp_heap_config *config,
                            struct error_text error)
{
    const struct options *options = collector->options;
    if (*options->census &&
        !(collector->census = census_open(options->census, collector->id, error)))
        return false;
    struct bridge_config bridge = {.hint_begin = config->hint_begin,
                                   .hint_end = config->hint_end,
                                   .hint_context = config->data};
    collector_configure_bridge(collector, &bridge);
    errno = -bridge_create(&bridge, &collector->bridge);
    collector->world->bridge = collector->bridge;
    if (!errno && options->psi)
        errno = -bridge_start(collector->bridge);
    if (errno)
        return error_say(error, "cannot start the bridge thread: %s", strerror(errno));
    return !options->psi || shrink_watch_pressure(collector, error);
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
    bool started =
        reserve_memory(heap, config, error) && prepare_threads(&heap->collector, config, error);
    if (started)
        fork_add_heap(&heap->collector);
    fork_unlock_heaps();
    return started;
}

static void inspect(struct collector *collector, enum cycle_point point, const struct cycle *cycle)
{
    if (point == AT_CYCLE_END && collector->census)
        census_submit(collector->census, cycle);
    if (point == AT_CYCLE_END || !collector->options->verify)
        return;
    if (collector->runtime)
        verify_runtime_at(collector->runtime, point);
    else
        verify_at(collector, point, cycle);
}

static void wire_parts(struct ramp_heap *heap)
{
    static uint64_t heaps_created;
    memset(heap, 0, sizeof *heap);
    struct collector *collector = &heap->collector;
    *collector = (struct collector){
        .id = __atomic_add_fetch(&heaps_created, 1, __ATOMIC_RELAXED),
        .options = &heap->options,
        .space = &heap->space,
        .world = &heap->world,
        .scavenge = &heap->scavenge,
        .marker = &heap->marker,
        .refs = &heap->refs,
        .reached = inspect,
    };
    lock_init(&collector->lock);
    pthread_cond_init(&collector->changed, NULL);
    lock_init(&collector->shrinker.watch_lock);
    world_init(&heap->world);
    heap->world.heap_id = collector->id;
    heap->world.space = &heap->space;
    heap->world.ask = triggers_answer;
    refs_init(&heap->refs, &heap->space, &heap->world, &heap->marker);
}

/* Also undoes a creation that got only part of the way. */
static void *free_heap(void *argument)
{
    struct ramp_heap *heap = argument;
    struct collector *collector = &heap->collector;
    if (collector->bridge) {
        shrink_stop_watching(&collector->shrinker);
        bridge_destroy(collector->bridge);
    }
    if (collector->census)
        census_close(collector->census);
    slot_log_close(&collector->evacuation);
    peers_kill_all(&heap->refs.peers);
    while (peers_release_step(collector))
        continue;
    refs_destroy(&heap->refs);
    fibers_destroy(&heap->world.fibers);
    scavenge_destroy(&heap->scavenge);
    marker_destroy(&heap->marker);
    if (heap->space.frontier)
        space_destroy(&heap->space);
    free(heap);
    return NULL;
}

static struct ramp_heap *create_heap(const struct ramp_heap_config *config,
                                     struct ramp_runtime *runtime, struct error_text text)
{
    struct ramp_heap_config ours;
    if (!read_sized_struct(&ours, sizeof ours, config)) {
        error_say(text, "struct_size must be sizeof(struct ramp_heap_config)");
        errno = EINVAL;
        return NULL;
    }
    struct ramp_heap *heap = memalign(_Alignof(struct ramp_heap), sizeof *heap);
    if (!heap) {
        error_say(text, "out of memory");
        return NULL;
    }
    wire_parts(heap);
    heap->collector.runtime = runtime;
    if (runtime)
        ours.abilities = RAMP_HAS_BARRIERS | (runtime->config.update ? RAMP_TOLERATES_MOVING : 0);
    bool understood = read_config(heap, &ours, text);
    if (understood && runtime && heap->options.tracking != RAMP_TRACKING_BARRIER)
        understood = error_say(text, "dirty must be barrier in a runtime's heap");
    if (understood && !heap->options.probe)
        sandbox_stop_probing();
    sandbox_survey();
    android_load();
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
    struct ramp_heap *heap = create_heap(config, NULL, text);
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
    fork_remove_heap(&heap->collector);
    fork_unlock_heaps();
    major_withdraw_request(&heap->collector);
    /* It waits for the cycle under way, which the thread's other heaps must not. */
    int state = cancellation_hold();
    mutator_run_blocked(free_heap, heap);
    cancellation_resume(state);
    return 0;
}

struct ramp_runtime *ramp_runtime_create(const struct ramp_heap_config *heap,
                                         const struct ramp_runtime_config *config, char *error,
                                         size_t error_size)
{
    struct error_text text = {.size = error_size};
    text.text = error;
    int state = cancellation_hold();
    struct ramp_runtime *runtime = runtime_new(config, text);
    if (runtime && !create_heap(heap, runtime, text)) {
        runtime_free(runtime);
        runtime = NULL;
    }
    cancellation_resume(state);
    return runtime;
}

void ramp_runtime_destroy(struct ramp_runtime *runtime)
{
    if (!runtime)
        return;
    STORE(runtime->bridge_sweeps, false);
    ramp_heap_destroy(ramp_runtime_heap(runtime));
    runtime_free(runtime);
}

int ramp_heap_boost_status(struct ramp_heap *heap, struct ramp_boost_report *report)
{
    return bridge_status(heap->collector.bridge, report);
}

bool ramp_heap_has_precise_roots(const struct ramp_heap *heap)
{
    return heap->options.precise_roots;
}

struct ramp_mutator *ramp_attach_abi(struct ramp_heap *heap, unsigned abi_version)
{
    if (abi_version == RAMP_ABI_VERSION && !heap->collector.runtime)
        return mutator_attach(&heap->world, &heap->refs, &heap->collector);
    errno = ENOTSUP;
    return NULL;
}

int ramp_layout_register(struct ramp_heap *heap, const struct ramp_layout_spec *spec, size_t size,
                         ramp_layout *layout)
{
    if (!size || size > heap->space.capacity)
        return -EINVAL;
    return layouts_register(&heap->space, spec, size, world_make_room_for_ids, &heap->world,
                            &layout->id);
}

int ramp_sized_layout_register(struct ramp_heap *heap, const struct ramp_layout_spec *spec,
                               ramp_sized_layout *layout)
{
    return layouts_register(&heap->space, spec, 0, world_make_room_for_ids, &heap->world,
                            &layout->id);
}

static int unregister_layout(struct ramp_heap *heap, uint32_t id, bool sized,
                             void (*released)(void *data))
{
    int error = layouts_unregister(&heap->space, id, sized, released);
    if (!error && layouts_need_trial(&heap->space) && !major_is_pending(&heap->collector.major))
        major_request(&heap->collector, (struct cycle_identity){RAMP_MAJOR, RAMP_TRIGGER_EXTERNAL,
                                                                RAMP_ESCALATION_NONE});
    return error;
}

int ramp_layout_unregister(struct ramp_heap *heap, ramp_layout layout, void (*released)(void *data))
{
    return unregister_layout(heap, layout.id, false, released);
}

int ramp_sized_layout_unregister(struct ramp_heap *heap, ramp_sized_layout layout,
                                 void (*released)(void *data))
{
    return unregister_layout(heap, layout.id, true, released);
}
