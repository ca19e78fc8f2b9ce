#include "tools/workloads/standin.h"

#include "sched/clock.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#define NO_COMPONENT SIZE_MAX

struct standin_twin {
    struct standin_twin *link;
    struct standin_twin *next_grey;
    size_t component; /* in the running round, which makes the outside's hold on it weak */
    bool exists;
    bool is_held;
    bool is_root;
    bool is_marked;
};

struct standin {
    struct ramp_foreign foreign;
    standin_hook *hook;
    void *hook_data;
    pthread_mutex_t lock;
    struct standin_counts counts;
    bool in_round;
    size_t next_free;
    size_t capacity;
    struct standin_twin twins[];
};

struct marking {
    struct ramp_foreign_round *round;
    struct standin_twin *grey_twins;
    size_t *first_reference; /* by component, and one more */
    size_t *grey_components;
    size_t grey_component_count;
};

static void mark_twin(struct marking *marking, struct standin_twin *twin)
{
    if (!twin || !twin->exists || twin->is_marked)
        return;
    twin->is_marked = true;
    twin->next_grey = marking->grey_twins;
    marking->grey_twins = twin;
}

static void mark_component(struct marking *marking, size_t component)
{
    if (component == NO_COMPONENT || marking->round->alive[component])
        return;
    marking->round->alive[component] = true;
    marking->grey_components[marking->grey_component_count++] = component;
}

static void scan_component(struct marking *marking, size_t index)
{
    const struct ramp_foreign_round *round = marking->round;
    for (size_t i = 0; i < round->components[index].twin_count; i++)
        mark_twin(marking, round->components[index].twins[i]);
    for (size_t i = marking->first_reference[index]; i < marking->first_reference[index + 1]; i++)
        mark_component(marking, round->cross_references[i].to);
}

static void mark(struct standin *standin, struct marking *marking)
{
    struct ramp_foreign_round *round = marking->round;
    for (size_t i = 0; i < round->cross_reference_count; i++)
        marking->first_reference[round->cross_references[i].from + 1]++;
    for (size_t i = 0; i < round->component_count; i++) {
        marking->first_reference[i + 1] += marking->first_reference[i];
        round->alive[i] = false;
    }
    for (size_t i = 0; i < standin->capacity; i++) {
        struct standin_twin *twin = &standin->twins[i];
        if (twin->is_root || (twin->is_held && twin->component == NO_COMPONENT))
            mark_twin(marking, twin);
    }
    while (marking->grey_twins || marking->grey_component_count > 0) {
        struct standin_twin *twin = marking->grey_twins;
        if (twin) {
            marking->grey_twins = twin->next_grey;
            mark_twin(marking, twin->link);
            mark_component(marking, twin->component);
        } else {
            scan_component(marking, marking->grey_components[--marking->grey_component_count]);
        }
    }
}

static void sweep(struct standin *standin)
{
    for (size_t i = 0; i < standin->capacity; i++) {
        standin->twins[i].exists = standin->twins[i].is_marked;
        standin->twins[i].is_marked = false;
    }
}

static int run_collector(struct standin *standin, struct ramp_foreign_round *round)
{
    uint64_t start = clock_now_ns();
    size_t count = round->component_count;
    size_t *scratch = calloc(2 * count + 1, sizeof *scratch);
    if (!scratch)
        return -ENOMEM;
    mark(standin, &(struct marking){.round = round,
                                    .grey_components = scratch,
                                    .first_reference = scratch + count});
    sweep(standin);
    free(scratch);
    round->collector_ns = clock_now_ns() - start;
    return 0;
}

static void set_weakness(struct standin *standin, struct ramp_foreign_round *round, bool weak)
{
    standin->counts.violations += standin->in_round == weak;
    standin->in_round = weak;
    for (size_t i = 0; i < round->component_count; i++) {
        for (size_t j = 0; j < round->components[i].twin_count; j++) {
            struct standin_twin *twin = round->components[i].twins[j];
            standin->counts.violations += !twin->is_held;
            standin->counts.twins_asked_about += weak;
            twin->component = weak ? i : NO_COMPONENT;
            round->handle_transitions += twin->exists;
        }
    }
}

static int collect(void *context, struct ramp_foreign_round *round)
{
    struct standin *standin = context;
    pthread_mutex_lock(&standin->lock);
    standin->counts.rounds++;
    set_weakness(standin, round, true);
    pthread_mutex_unlock(&standin->lock);

    int error = standin->hook ? standin->hook(round, standin->hook_data) : 0;

    pthread_mutex_lock(&standin->lock);
    if (!error)
        error = run_collector(standin, round);
    set_weakness(standin, round, false);
    pthread_mutex_unlock(&standin->lock);
    return error;
}

static void release(void *context, void *const *twins, size_t count)
{
    struct standin *standin = context;
    pthread_mutex_lock(&standin->lock);
    for (size_t i = 0; i < count; i++) {
        struct standin_twin *twin = twins[i];
        standin->counts.violations += !twin->is_held || twin->component != NO_COMPONENT;
        twin->is_held = false;
    }
    standin->counts.twins_released += count;
    pthread_mutex_unlock(&standin->lock);
}

struct standin *standin_new(size_t capacity, standin_hook *hook, void *data)
{
    struct standin *standin = calloc(1, sizeof *standin + capacity * sizeof *standin->twins);
    if (!standin)
        return NULL;
    standin->foreign =
        (struct ramp_foreign){sizeof standin->foreign, standin, collect, release, NULL};
    standin->hook = hook;
    standin->hook_data = data;
    standin->capacity = capacity;
    pthread_mutex_init(&standin->lock, NULL);
    return standin;
}

void standin_free(struct standin *standin)
{
    pthread_mutex_destroy(&standin->lock);
    free(standin);
}

const struct ramp_foreign *standin_foreign(struct standin *standin)
{
    return &standin->foreign;
}

struct standin_counts standin_counts(struct standin *standin)
{
    pthread_mutex_lock(&standin->lock);
    struct standin_counts counts = standin->counts;
    pthread_mutex_unlock(&standin->lock);
    return counts;
}

/* Goes round the heap, so that a freed place stays empty for long enough to show a stale use. */
struct standin_twin *standin_twin_new(struct standin *standin)
{
    struct standin_twin *found = NULL;
    pthread_mutex_lock(&standin->lock);
    for (size_t tried = 0; tried < standin->capacity && !found; tried++) {
        struct standin_twin *twin = &standin->twins[standin->next_free++ % standin->capacity];
        if (!twin->exists && !twin->is_held)
            found = twin;
    }
    if (found)
        *found = (struct standin_twin){.component = NO_COMPONENT, .exists = true, .is_held = true};
    pthread_mutex_unlock(&standin->lock);
    return found;
}

void standin_link(struct standin *standin, struct standin_twin *from, struct standin_twin *to)
{
    pthread_mutex_lock(&standin->lock);
    from->link = to;
    pthread_mutex_unlock(&standin->lock);
}

void standin_root(struct standin *standin, struct standin_twin *twin, bool is_root)
{
    pthread_mutex_lock(&standin->lock);
    twin->is_root = is_root;
    pthread_mutex_unlock(&standin->lock);
}

bool standin_is_intact(struct standin *standin, const struct standin_twin *twin)
{
    pthread_mutex_lock(&standin->lock);
    bool intact = twin->exists && twin->is_held;
    pthread_mutex_unlock(&standin->lock);
    return intact;
}
