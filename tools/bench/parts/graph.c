/* Times ramp_graph_condense on 50,000 peers and on ten times as many. */
#include "sched/clock.h"

#include <rampgc/graph.h>

#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEW_PEERS = 50000,
    MANY_PEERS = 10 * FEW_PEERS,
    RUNS = 11,
    MEDIAN = RUNS / 2,
    SLOTS = 4,
    VIEWS_PER_SCREEN = 100,
};

struct object {
    struct object *slots[SLOTS];
};

/* Even objects are peers, and each owns the plain object after it. */
struct shape {
    const char *name;
    void (*link)(struct object *objects, size_t peer, size_t peers, unsigned *seed);
};

/* Trees of views whose listeners point back at the parent, and at the previous screen's root. */
static void link_screens(struct object *objects, size_t peer, size_t peers, unsigned *seed)
{
    (void)peers;
    size_t place = peer % VIEWS_PER_SCREEN;
    size_t root = peer - place;
    if (place == 0) {
        objects[2 * peer + 1].slots[0] = root ? &objects[2 * (root - VIEWS_PER_SCREEN)] : NULL;
        return;
    }
    struct object *parent = &objects[2 * (root + (place - 1) / 3)];
    parent->slots[1 + (place - 1) % 3] = &objects[2 * peer];
    if (rand_r(seed) % 4 == 0)
        objects[2 * peer + 1].slots[0] = parent;
}

static void link_chain(struct object *objects, size_t peer, size_t peers, unsigned *seed)
{
    (void)seed;
    objects[2 * peer + 1].slots[0] = peer + 1 < peers ? &objects[2 * peer + 2] : NULL;
}

/* The worst case for the cache: two references to anywhere. */
static void link_random(struct object *objects, size_t peer, size_t peers, unsigned *seed)
{
    for (int i = 0; i < 2; i++)
        objects[2 * peer + 1].slots[i] = &objects[(size_t)rand_r(seed) % (2 * peers)];
}

static void successors(void *context, void *node, struct ramp_graph_edges *edges)
{
    (void)context;
    struct object *object = node;
    for (size_t i = 0; i < SLOTS; i++) {
        if (object->slots[i])
            ramp_graph_add_edge(edges, object->slots[i]);
    }
}

static void fail(int error)
{
    (void)fprintf(stderr, "bench-graph: %s\n", strerror(error));
    exit(EXIT_FAILURE);
}

static int compare_times(const void *a, const void *b)
{
    double difference = *(const double *)a - *(const double *)b;
    return (difference > 0) - (difference < 0);
}

/* Rounds are far apart in real use, so each run starts with no memory left over from the last. */
static double time_condensing(const struct ramp_graph_source *source,
                              struct ramp_graph_stats *stats)
{
    malloc_trim(0);
    struct ramp_graph *graph;
    uint64_t start = clock_now_ns();
    int error = ramp_graph_condense(source, &graph);
    uint64_t elapsed = clock_now_ns() - start;
    if (error)
        fail(-error);
    ramp_graph_get_stats(graph, stats);
    ramp_graph_destroy(graph);
    return (double)elapsed / NS_PER_MS;
}

/* For comparison: plain marking, which meets the same cache misses and does nothing else. */
static double time_marking(struct object *objects, size_t peers)
{
    bool *marks = calloc(2 * peers, sizeof *marks);
    struct object **stack = calloc(2 * peers, sizeof *stack);
    if (!marks || !stack)
        fail(ENOMEM);
    uint64_t start = clock_now_ns();
    for (size_t root = 0; root < 2 * peers; root += 2) {
        size_t depth = marks[root] ? 0 : 1;
        stack[0] = &objects[root];
        marks[root] = true;
        while (depth > 0) {
            struct object *object = stack[--depth];
            for (size_t i = 0; i < SLOTS; i++) {
                struct object *child = object->slots[i];
                if (child && !marks[child - objects]) {
                    marks[child - objects] = true;
                    stack[depth++] = child;
                }
            }
        }
    }
    uint64_t elapsed = clock_now_ns() - start;
    free(marks);
    free(stack);
    return (double)elapsed / NS_PER_MS;
}

struct sample {
    struct object *objects;
    struct ramp_graph_peer *peers;
    size_t count;
    struct ramp_graph_stats stats;
    double ms[RUNS];
    double marking_ms[RUNS];
};

static struct sample make_sample(const struct shape *shape, size_t count)
{
    struct object *objects = calloc(2 * count, sizeof *objects);
    struct ramp_graph_peer *peers = calloc(count, sizeof *peers);
    if (!objects || !peers)
        fail(ENOMEM);
    unsigned seed = 1;
    for (size_t i = 0; i < count; i++) {
        peers[i].node = &objects[2 * i];
        objects[2 * i].slots[0] = &objects[2 * i + 1];
        shape->link(objects, i, count, &seed);
    }
    return (struct sample){objects, peers, count,
                           .stats.struct_size = sizeof(struct ramp_graph_stats)};
}

static void time_sample(struct sample *sample, int run)
{
    struct ramp_graph_source source = {sizeof source, sample->peers, sample->count, NULL,
                                       successors};
    sample->marking_ms[run] = time_marking(sample->objects, sample->count);
    sample->ms[run] = time_condensing(&source, &sample->stats);
}

static void finish_sample(const struct shape *shape, struct sample *sample)
{
    qsort(sample->ms, RUNS, sizeof *sample->ms, compare_times);
    qsort(sample->marking_ms, RUNS, sizeof *sample->marking_ms, compare_times);
    printf("%-8s %7zu %10" PRIu64 " %10" PRIu64 " %8" PRIu64 " %7.1f %7.1f %7.1f %8.1f\n",
           shape->name, sample->count, sample->stats.components, sample->stats.cross_references,
           sample->stats.steps, sample->ms[MEDIAN], sample->ms[0], sample->ms[RUNS - 1],
           sample->marking_ms[MEDIAN]);
    free(sample->objects);
    free(sample->peers);
}

/* The sizes take turns, so that a change in the machine's speed hits both. */
static void measure(const struct shape *shape)
{
    struct sample few = make_sample(shape, FEW_PEERS);
    struct sample many = make_sample(shape, MANY_PEERS);
    for (int run = 0; run < RUNS; run++) {
        time_sample(&few, run);
        time_sample(&many, run);
    }
    finish_sample(shape, &few);
    finish_sample(shape, &many);
    printf("%-8s ten times the peers take %.1f times as long (plain marking: %.1f)\n", shape->name,
           many.ms[MEDIAN] / few.ms[MEDIAN], many.marking_ms[MEDIAN] / few.marking_ms[MEDIAN]);
}

int main(void)
{
    static const struct shape shapes[] = {
        {"screens", link_screens},
        {"chain", link_chain},
        {"random", link_random},
    };
    printf("Condensing, with one plain object for each peer: milliseconds over %d runs\n", RUNS);
    printf("shape      peers components references    steps  median   least    most  marking\n");
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        measure(&shapes[i]);
    return EXIT_SUCCESS;
}
