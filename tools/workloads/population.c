#include "tools/workloads/population.h"

#include "tools/workloads/random.h"

enum {
    MAJOR_CYCLES = 8,
    MEMBERS_PER_REPLACEMENT = 50, /* in each major cycle */
    STEPS_PER_CYCLE = 2000,
    GARBAGE_DEPTH = 10,
};

static void replace_one(struct run *run, const struct population *population, uint32_t *random)
{
    int64_t index = random_below(random, (uint64_t)run->n);
    int64_t number = population->read(run->mutator, population->members, index);
    population->put(run->mutator, population->members, index, number + 1);
}

static void live_through_cycle(struct run *run, const struct population *population,
                               uint32_t *random)
{
    int64_t replacements = (run->n + MEMBERS_PER_REPLACEMENT - 1) / MEMBERS_PER_REPLACEMENT;
    int64_t steps = scaled_work(run, STEPS_PER_CYCLE);
    uint64_t ticket = ramp_collect_request(run->heap);
    for (int64_t step = 1, replaced = 0; step <= steps; step++) {
        for (; replaced < replacements * step / steps; replaced++)
            replace_one(run, population, random);
        expect_stored("a new tree", tree_count(tree_build(run->mutator, GARBAGE_DEPTH)),
                      tree_nodes(GARBAGE_DEPTH));
        ramp_finalizers_run(run->mutator, SIZE_MAX);
        meter_step(&run->meter);
    }
    /* Otherwise the next request might be merged with this one. */
    ramp_collect_wait(run->mutator, ticket);
    meter_skip(&run->meter);
}

int64_t population_run(struct run *run, const struct population *population)
{
    nodes_register(run->heap);
    for (int64_t index = 0; index < run->n; index++) {
        population->put(run->mutator, population->members, index, index);
        meter_advance(&run->meter, NODE_BYTES);
    }
    meter_start(&run->meter);
    uint32_t random = 0;
    for (int cycle = 0; cycle < MAJOR_CYCLES; cycle++)
        live_through_cycle(run, population, &random);
    meter_stop(&run->meter);

    int64_t sum = 0;
    for (int64_t index = 0; index < run->n; index++)
        sum += population->read(run->mutator, population->members, index);
    return sum;
}
