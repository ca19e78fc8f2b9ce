/* A queue whose nodes all survive the nursery and all die old. */
#include "tools/workloads/node.h"

enum {
    TURNOVERS = 30
};

/* Linked from head to tail through `left`. It is never empty. */
struct queue {
    struct node *head;
    struct node *tail;
};

static void enqueue(struct ramp_mutator *mutator, struct queue *rooted, int64_t index)
{
    struct node *node = leaf_new(mutator, index);
    ramp_store(mutator, &rooted->tail->left, node);
    rooted->tail = node;
}

static int64_t dequeue(struct ramp_mutator *mutator, struct queue *queue)
{
    struct node *node = queue->head;
    queue->head = node->left;
    /* Otherwise one stale word on the stack would keep every later node alive. */
    ramp_store(mutator, &node->left, NULL);
    int64_t index = node->value;
    tree_drop(node);
    return index;
}

static int64_t run_queue(struct run *run)
{
    struct ramp_mutator *mutator = run->mutator;
    int64_t length = run->n * NODES_A_UNIT;
    nodes_register(run->heap);
    struct queue queue;
    queue.head = queue.tail = leaf_new(mutator, 0);
    struct ramp_frame frame;
    PUSH_ROOTS(mutator, &frame, &queue);

    int64_t sum = 0;
    for (int64_t index = 1; index < (TURNOVERS + 1) * length; index++) {
        enqueue(mutator, &queue, index);
        if (index >= length)
            sum += dequeue(mutator, &queue);
        meter_advance(&run->meter, NODE_BYTES);
    }
    expect_stored("the queue's head", queue.head->value, TURNOVERS * length);
    ramp_frame_pop(mutator, &frame);
    return sum;
}

WORKLOAD(queue, .name = "queue", .summary = "a queue that turns over 30 times",
         .n_is = "units of about 0.75 MiB", .default_n = 64, .largest_n = 4096, .run = run_queue)
