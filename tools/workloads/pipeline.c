/* One thread appends messages to a linked queue, and another takes them. A message that was taken
 * keeps its link, so a dead old one leads to every younger one. */
#include "tools/workloads/lock.h"
#include "tools/workloads/random.h"
#include "tools/workloads/team.h"
#include "tools/workloads/text.h"

enum {
    MESSAGES = 12000000,
    BYTES_PER_MESSAGE = 64, /* with its text */
    /* The threads meet once a batch, and hold the backlog within the slack of its size. */
    BACKLOG_BATCHES = 32,
    SLACK_BATCHES = 2,
};

struct message {
    struct message *next;
    struct string *text;
    int64_t sequence;
};

/* The head is the message that was taken last. */
struct queue {
    struct message *head;
    struct message *tail;
};

struct pipeline {
    int64_t batches;
    int64_t batch_length;
    pthread_t consumer; /* the thread that opened the queue */
    ramp_layout message_layout;
    struct ramp_handle *queue;
    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t progress;
    int64_t appended_batches;
    int64_t taken_batches;
};

/* The wait is in no step of the meter: it is the other thread's work, or its pause. */
static void await_count(struct ramp_mutator *mutator, struct meter *meter,
                        struct pipeline *pipeline, const int64_t *count, int64_t least)
{
    dead_stack_clear();
    meter_step(meter);
    lock_acquire(mutator, &pipeline->lock);
    while (*count < least && *count < pipeline->batches)
        lock_wait(mutator, &pipeline->lock, &pipeline->progress);
    pthread_mutex_unlock(&pipeline->lock);
    meter_skip(meter);
}

static void raise_count(struct ramp_mutator *mutator, struct pipeline *pipeline, int64_t *count)
{
    lock_acquire(mutator, &pipeline->lock);
    ++*count;
    pthread_mutex_unlock(&pipeline->lock);
    pthread_cond_signal(&pipeline->progress);
}

static NOINLINE void append_batch(struct ramp_mutator *mutator, struct meter *meter,
                                  const struct pipeline *pipeline)
{
    struct queue *queue = ramp_handle_get(mutator, pipeline->queue);
    struct {
        struct message *tail;
        struct string *text;
    } local = {queue->tail, NULL};
    struct ramp_frame frame;
    PUSH_ROOTS(mutator, &frame, &local);
    for (int64_t i = 0; i < pipeline->batch_length; i++) {
        int64_t sequence = local.tail->sequence + 1;
        local.text =
            string_numbered(mutator, "the sensor's next reading: ", 10000 + sequence % 90000);
        struct message *message = new_object(mutator, pipeline->message_layout);
        *message = (struct message){NULL, local.text, sequence};
        ramp_store(mutator, &local.tail->next, message);
        local.tail = message;
        meter_advance(meter, BYTES_PER_MESSAGE);
    }
    queue = ramp_handle_get(mutator, pipeline->queue);
    ramp_store(mutator, &queue->tail, local.tail);
    ramp_frame_pop(mutator, &frame);
}

static NOINLINE uint64_t take_batch(struct ramp_mutator *mutator, struct meter *meter,
                                    const struct pipeline *pipeline, uint64_t checksum)
{
    struct queue *queue = ramp_handle_get(mutator, pipeline->queue);
    struct message *head = queue->head;
    struct ramp_frame frame;
    PUSH_ROOTS(mutator, &frame, &head);
    for (int64_t i = 0; i < pipeline->batch_length; i++) {
        struct message *spent = head;
        head = spent->next;
        expect_stored("a message", head->sequence, spent->sequence + 1);
        checksum = checksum_add(checksum, string_hash(head->text));
        object_drop(head->text);
        object_drop(spent);
        meter_advance(meter, BYTES_PER_MESSAGE);
        ramp_safepoint(mutator);
    }
    queue = ramp_handle_get(mutator, pipeline->queue);
    ramp_store(mutator, &queue->head, head);
    ramp_frame_pop(mutator, &frame);
    return checksum;
}

static void produce(struct ramp_mutator *mutator, struct meter *meter, struct pipeline *pipeline)
{
    for (int64_t batch = 1; batch <= pipeline->batches; batch++) {
        await_count(mutator, meter, pipeline, &pipeline->taken_batches,
                    batch - BACKLOG_BATCHES - SLACK_BATCHES);
        append_batch(mutator, meter, pipeline);
        raise_count(mutator, pipeline, &pipeline->appended_batches);
    }
}

static int64_t consume(struct ramp_mutator *mutator, struct meter *meter, struct pipeline *pipeline)
{
    uint64_t checksum = 0;
    for (int64_t batch = 1; batch <= pipeline->batches; batch++) {
        await_count(mutator, meter, pipeline, &pipeline->appended_batches,
                    batch + BACKLOG_BATCHES - SLACK_BATCHES);
        checksum = take_batch(mutator, meter, pipeline, checksum);
        raise_count(mutator, pipeline, &pipeline->taken_batches);
    }
    return checksum_result(checksum);
}

static int64_t run_stage(struct ramp_mutator *mutator, struct meter *meter, void *data)
{
    struct pipeline *pipeline = data;
    if (pthread_equal(pthread_self(), pipeline->consumer))
        return consume(mutator, meter, pipeline);
    produce(mutator, meter, pipeline);
    return 0;
}

static NOINLINE void open_queue(struct run *run, struct pipeline *pipeline)
{
    ramp_layout layout =
        runtime_layout(run->heap, "queue", sizeof(struct queue),
                       RAMP_WORD(struct queue, head) | RAMP_WORD(struct queue, tail));
    struct message *first = new_object(run->mutator, pipeline->message_layout);
    *first = (struct message){0};
    struct ramp_frame frame;
    PUSH_ROOTS(run->mutator, &frame, &first);
    struct queue *queue = new_object(run->mutator, layout);
    *queue = (struct queue){first, first};
    ramp_frame_pop(run->mutator, &frame);
    pipeline->queue = allocated(ramp_handle_new(run->mutator, queue));
}

static int64_t run_pipeline(struct run *run)
{
    strings_register(run->heap);
    int64_t batch_length = (run->n << 20) / BYTES_PER_MESSAGE / BACKLOG_BATCHES;
    struct pipeline pipeline = {
        .batches = (scaled_work(run, MESSAGES) + batch_length - 1) / batch_length,
        .batch_length = batch_length,
        .consumer = pthread_self(),
        .message_layout =
            runtime_layout(run->heap, "message", sizeof(struct message),
                           RAMP_WORD(struct message, next) | RAMP_WORD(struct message, text)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .progress = PTHREAD_COND_INITIALIZER,
    };
    open_queue(run, &pipeline);
    dead_stack_clear();
    int64_t result = team_run(run, 2, run_stage, &pipeline);
    ramp_handle_free(run->mutator, pipeline.queue);
    return result;
}

WORKLOAD(pipeline, .name = "pipeline", .summary = "a linked queue from one thread to another",
         .n_is = "MiB in flight", .default_n = 2, .largest_n = 1 << 16,
         .settings = 1 << SETTING_WORK, .run = run_pipeline)
