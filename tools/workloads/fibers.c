/* Parked fibers, each a few calls deep, with the only reference to a node in every call. */
#include "tools/workloads/population.h"

#include <err.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    /* Room for a collection. A fiber that runs none touches only a page or two. */
    STACK_BYTES = 64 * 1024,
    CALLS = 4,
};

struct task {
    struct ramp_fiber *fiber;
    ucontext_t context;
};

/* Static, because makecontext passes only ints. */
static struct {
    char *stacks;
    struct task *running;
    ucontext_t context;
    int64_t number; /* to a new fiber, and from one that parks */
    bool ending;
} scheduler;

static void jump_in(void *task)
{
    swapcontext(&scheduler.context, &((struct task *)task)->context);
}

static void jump_out(void *task)
{
    swapcontext(&((struct task *)task)->context, &scheduler.context);
}

/* All fibers run on one thread, so a switch never changes the mutator. */
static void park(struct ramp_mutator *mutator)
{
    ramp_fiber_switch(mutator, NULL, jump_out, scheduler.running);
}

static void resume(struct ramp_mutator *mutator, struct task *task)
{
    scheduler.running = task;
    ramp_fiber_switch(mutator, task->fiber, jump_in, task);
}

/* The innermost call reports its number whenever it is resumed, until it is told to end. */
static NOINLINE void hold(struct ramp_mutator *mutator, int64_t number, int calls)
{
    struct node *node = leaf_new(mutator, number);
    struct ramp_frame frame;
    PUSH_ROOTS(mutator, &frame, &node);
    if (calls > 1)
        hold(mutator, number, calls - 1);
    while (!scheduler.ending) {
        scheduler.number = node->value;
        park(mutator);
    }
    expect_stored("a fiber's node", node->value, number);
    ramp_frame_pop(mutator, &frame);
}

static void run_task(void)
{
    struct ramp_mutator *mutator = ramp_fiber_begin(scheduler.running->fiber);
    hold(mutator, scheduler.number, CALLS);
    park(mutator);
}

static void end_task(struct ramp_mutator *mutator, struct task *task)
{
    scheduler.ending = true;
    resume(mutator, task);
    scheduler.ending = false;
    ramp_fiber_free(mutator, task->fiber);
}

/* Apart, because the compiler takes getcontext to return twice. */
static NOINLINE void make_context(ucontext_t *context, void *stack)
{
    if (getcontext(context) != 0)
        err(WORKLOAD_REFUSED, "cannot make a fiber's context");
    context->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    makecontext(context, run_task, 0);
}

static void put_member(struct ramp_mutator *mutator, void *tasks, int64_t index, int64_t number)
{
    struct task *task = (struct task *)tasks + index;
    if (task->fiber)
        end_task(mutator, task);
    char *stack = scheduler.stacks + index * STACK_BYTES;
    task->fiber = allocated(ramp_fiber_new(mutator, stack, STACK_BYTES, 0));
    make_context(&task->context, stack);
    scheduler.number = number;
    resume(mutator, task);
}

static int64_t read_member(struct ramp_mutator *mutator, void *tasks, int64_t index)
{
    resume(mutator, (struct task *)tasks + index);
    return scheduler.number;
}

static int64_t run_fibers(struct run *run)
{
    size_t bytes = (size_t)run->n * STACK_BYTES;
    scheduler.stacks = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (scheduler.stacks == MAP_FAILED)
        err(WORKLOAD_REFUSED, "no room for the fibers' stacks");
    /* Huge pages would make every stack resident in full. */
    madvise(scheduler.stacks, bytes, MADV_NOHUGEPAGE);
    struct task *tasks = allocated(calloc((size_t)run->n, sizeof *tasks));
    int64_t sum = population_run(run, &(struct population){put_member, read_member, tasks});
    for (int64_t index = 0; index < run->n; index++)
        end_task(run->mutator, &tasks[index]);
    free(tasks);
    munmap(scheduler.stacks, bytes);
    return sum;
}

WORKLOAD(fibers, .name = "fibers", .summary = "many parked fibers, through major cycles",
         .n_is = "fibers", .default_n = 10000, .largest_n = 1 << 20, .settings = 1 << SETTING_WORK,
         .run = run_fibers)
