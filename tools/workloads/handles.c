/* Nodes that only handles keep alive. */
#include "tools/workloads/population.h"

static void put_member(struct ramp_mutator *mutator, void *members, int64_t index, int64_t number)
{
    struct ramp_handle **handles = members;
    if (handles[index])
        ramp_handle_free(mutator, handles[index]);
    handles[index] = allocated(ramp_handle_new(mutator, leaf_new(mutator, number)));
}

static int64_t read_member(struct ramp_mutator *mutator, void *members, int64_t index)
{
    struct ramp_handle **handles = members;
    const struct node *node = ramp_handle_get(mutator, handles[index]);
    return node->value;
}

static int64_t run_handles(struct run *run)
{
    struct ramp_handle **handles = allocated(calloc((size_t)run->n, sizeof *handles));
    int64_t sum = population_run(run, &(struct population){put_member, read_member, handles});
    for (int64_t index = 0; index < run->n; index++)
        ramp_handle_free(run->mutator, handles[index]);
    free(handles);
    return sum;
}

WORKLOAD(handles, .name = "handles", .summary = "many live handles, through major cycles",
         .n_is = "handles", .default_n = 1000000, .largest_n = INT32_MAX,
         .settings = 1 << SETTING_WORK, .run = run_handles)
