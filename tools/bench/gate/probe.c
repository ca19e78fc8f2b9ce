/* gate-probe NAME: repeats one operation inside measured(), whose instructions callgrind counts,
 * and prints how many times. Each count includes the loop around the operation. */
#include "tools/workloads/node.h"

#include <err.h>
#include <stdio.h>
#include <string.h>

enum {
    REPEATS = 1 << 20,
    DEPTH = 17,
    SLOTS = 1 << 12,
};

struct probe {
    struct ramp_mutator *mutator;
    ramp_sized_layout array;
    /* Roots. */
    struct {
        struct node **slots;
        struct node *node;
    } held;
};

typedef int64_t operation(struct probe *probe);

/* Keeps the compiler from dropping or merging the work of a loop. */
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")

void out_of_memory(void)
{
    errx(WORKLOAD_REFUSED, "out of memory");
}

/* With the refills, the zeroing and the empty minor cycles that it leads to. */
static int64_t allocate(struct probe *probe)
{
    struct ramp_mutator *mutator = probe->mutator;
    ramp_layout layout = node_layout;
    for (int i = 0; i < REPEATS; i++)
        USE(ramp_alloc(mutator, layout));
    return REPEATS;
}

static int64_t allocate_sized(struct probe *probe)
{
    struct ramp_mutator *mutator = probe->mutator;
    ramp_sized_layout layout = probe->array;
    for (size_t i = 0; i < REPEATS; i++)
        USE(ramp_alloc_sized(mutator, layout, 8 + i % 32));
    return REPEATS;
}

static int64_t store(struct probe *probe)
{
    struct ramp_mutator *mutator = probe->mutator;
    struct node **slots = probe->held.slots;
    struct node *node = probe->held.node;
    for (size_t i = 0; i < REPEATS; i++) {
        ramp_store(mutator, &slots[i % SLOTS], node);
        USE(slots);
    }
    return REPEATS;
}

/* With the cycle's other phases. */
static int64_t mark(struct probe *probe)
{
    ramp_collect(probe->mutator, RAMP_MAJOR);
    return tree_nodes(DEPTH);
}

static void make_young_pair(struct probe *probe)
{
    probe->held.slots = new_sized(probe->mutator, probe->array, SLOTS * sizeof(void *));
    probe->held.node = leaf_new(probe->mutator, 0);
}

static void make_old_pair(struct probe *probe)
{
    make_young_pair(probe);
    ramp_collect(probe->mutator, RAMP_MINOR);
}

static void make_old_slots_and_young_node(struct probe *probe)
{
    make_old_pair(probe);
    probe->held.node = leaf_new(probe->mutator, 0);
}

static void make_old_tree(struct probe *probe)
{
    probe->held.node = tree_build(probe->mutator, DEPTH);
    ramp_collect(probe->mutator, RAMP_MAJOR);
}

static const struct {
    const char *name;
    void (*prepare)(struct probe *probe);
    operation *run;
} probes[] = {
    {"allocation", make_old_pair, allocate},
    {"sized-allocation", make_old_pair, allocate_sized},
    {"barrier-young-to-young", make_young_pair, store},
    {"barrier-old-to-young", make_old_slots_and_young_node, store},
    {"barrier-old-to-old", make_old_pair, store},
    {"object-marked", make_old_tree, mark},
};

/* Not static, so that it keeps its name. */
int64_t measured(operation *run, struct probe *probe);

NOINLINE int64_t measured(operation *run, struct probe *probe)
{
    int64_t count = run(probe);
    USE(count);
    return count;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < sizeof probes / sizeof *probes; i++) {
        if (strcmp(argv[1], probes[i].name) != 0)
            continue;
        struct ramp_heap *heap = runtime_open(NULL, (struct value_format){0});
        struct probe probe = {.mutator = runtime_attach(heap),
                              .array = runtime_sized_layout(heap, "slots", RAMP_ARRAY)};
        nodes_register(heap);
        struct ramp_frame frame;
        PUSH_ROOTS(probe.mutator, &frame, &probe.held);
        probes[i].prepare(&probe);
        printf("%lld\n", (long long)measured(probes[i].run, &probe));
        ramp_frame_pop(probe.mutator, &frame);
        runtime_close(heap, probe.mutator);
        return 0;
    }
    errx(WORKLOAD_BAD_INPUT, "give the name of one of the probes in tools/bench/gate/probe.c");
}
