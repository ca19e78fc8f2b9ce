/* An event loop whose requests build rows of strings and arrays. One stale reference after a moving
 * cycle changes its checksum.
 *
 * The request code is compiled twice. With `precise` false no local's address is taken, so raw
 * pointers stay wherever the compiler likes; with it true they are in frames. */
#include "tools/workloads/team.h"
#include "tools/workloads/text.h"

#include <pthread.h>
#include <string.h>

enum {
    ROWS = 1500,
    ROWS_AS_JSON = 24,
    TAGS = 3,
    FIRST_CAPACITY = 4,
    LONGEST_TEXT = 96,
    BYTES_PER_ROW = 192,
};

struct array {
    void **items;
    size_t length;
    size_t capacity;
};

struct row {
    struct string *name;
    struct array *tags;
    int64_t id;
    int64_t score;
};

/* All that is left of a series of requests between two of them. */
struct continuation {
    struct continuation *next;
    int64_t request;
    uint32_t checksum;
};

struct task_queue {
    struct continuation *first;
    struct continuation *last;
};

struct pump {
    int64_t requests;
    int64_t series;
    bool precise_roots;
    /* No safepoint is reached under it, so a thread may wait for it without a blocking region. */
    pthread_mutex_t lock;
    struct ramp_handle *queue;
};

static struct {
    ramp_layout array, row, continuation;
    ramp_sized_layout items;
} layouts;

#define PUSH_IF(precise, mutator, frame, locals) \
    ((precise) ? PUSH_ROOTS(mutator, frame, locals) : (void)0)
#define POP_IF(precise, mutator, frame) ((precise) ? ramp_frame_pop(mutator, frame) : (void)0)

static struct array *array_new(struct ramp_mutator *mutator)
{
    struct array *array = new_object(mutator, layouts.array);
    *array = (struct array){0};
    return array;
}

static ALWAYS_INLINE void array_push(bool precise, struct ramp_mutator *mutator,
                                     struct array *array, void *item)
{
    struct {
        struct array *array;
        void *item;
    } local = {array, item};
    if (array->length == array->capacity) {
        size_t capacity = array->capacity ? 2 * array->capacity : FIRST_CAPACITY;
        struct ramp_frame frame;
        PUSH_IF(precise, mutator, &frame, &local);
        void **items = new_sized(mutator, layouts.items, capacity * sizeof *items);
        POP_IF(precise, mutator, &frame);
        for (size_t i = 0; i < local.array->length; i++)
            items[i] = local.array->items[i];
        object_drop(local.array->items);
        ramp_store(mutator, &local.array->items, items);
        local.array->capacity = capacity;
    }
    ramp_store(mutator, &local.array->items[local.array->length++], local.item);
}

static ALWAYS_INLINE struct row *row_new(bool precise, struct ramp_mutator *mutator,
                                         int64_t request, int64_t index)
{
    static const int64_t tag_moduli[TAGS] = {16, 8, 5};
    struct {
        struct string *name;
        struct array *tags;
    } local = {0};
    struct ramp_frame frame;
    PUSH_IF(precise, mutator, &frame, &local);

    char text[LONGEST_TEXT];
    char *end = put_number(stpcpy(text, "row-"), index);
    local.name = string_new(mutator, text, put_number(stpcpy(end, "-"), request));
    local.tags = array_new(mutator);
    for (int i = 0; i < TAGS; i++) {
        text[0] = (char)('a' + i);
        struct string *tag = string_new(mutator, text, put_number(text + 1, index % tag_moduli[i]));
        array_push(precise, mutator, local.tags, tag);
    }
    struct row *row = new_object(mutator, layouts.row);
    *row = (struct row){local.name, local.tags, ROWS * request + index,
                        (7919 * index + 104729 * request) % 1000};
    POP_IF(precise, mutator, &frame);
    return row;
}

static char *put_row(char *out, const struct row *row)
{
    out = put_number(stpcpy(out, "{\"id\":"), row->id);
    out = put_quoted(stpcpy(out, ",\"name\":"), row->name);
    out = stpcpy(out, ",\"tags\":[");
    for (size_t i = 0; i < row->tags->length; i++)
        out = put_quoted(stpcpy(out, i ? "," : ""), row->tags->items[i]);
    out = put_number(stpcpy(out, "],\"score\":"), row->score);
    return stpcpy(out, "}");
}

static struct string *first_rows_as_json(struct ramp_mutator *mutator, const struct array *rows)
{
    char text[ROWS_AS_JSON * 2 * LONGEST_TEXT];
    char *end = text;
    for (int i = 0; i < ROWS_AS_JSON; i++)
        end = put_row(stpcpy(end, i ? "," : "["), rows->items[i]);
    return string_new(mutator, text, stpcpy(end, "]"));
}

static void array_free(struct array *array, void (*free_item)(void *))
{
    for (size_t i = 0; i < array->length; i++)
        free_item(array->items[i]);
    free(array->items);
    free(array);
}

static void row_free(void *item)
{
    struct row *row = item;
    free(row->name);
    array_free(row->tags, free);
    free(row);
}

static ALWAYS_INLINE uint32_t serve(bool precise, struct ramp_mutator *mutator, struct meter *meter,
                                    int64_t request)
{
    struct array *rows = array_new(mutator);
    struct ramp_frame frame;
    PUSH_IF(precise, mutator, &frame, &rows);
    for (int64_t index = 0; index < ROWS; index++) {
        struct row *row = row_new(precise, mutator, request, index);
        array_push(precise, mutator, rows, row);
        meter_advance(meter, BYTES_PER_ROW);
    }
    POP_IF(precise, mutator, &frame);

    uint64_t sum = 0;
    for (size_t i = 0; i < rows->length; i++) {
        const struct row *row = rows->items[i];
        const struct string *first_tag = row->tags->items[0];
        sum += (uint64_t)(row->id + row->score) + row->name->length + first_tag->length;
    }
    struct string *json = first_rows_as_json(mutator, rows);
    sum += json->length;
    if (FREES_BY_HAND) {
        free(json);
        array_free(rows, row_free);
    }
    return (uint32_t)sum;
}

static void post(struct ramp_mutator *mutator, struct pump *pump, int64_t request,
                 uint32_t checksum)
{
    struct continuation *task = new_object(mutator, layouts.continuation);
    *task = (struct continuation){.request = request, .checksum = checksum};
    pthread_mutex_lock(&pump->lock);
    struct task_queue *queue = ramp_handle_get(mutator, pump->queue);
    ramp_store(mutator, queue->first ? &queue->last->next : &queue->first, task);
    ramp_store(mutator, &queue->last, task);
    pthread_mutex_unlock(&pump->lock);
}

static struct continuation *take(struct ramp_mutator *mutator, struct pump *pump)
{
    pthread_mutex_lock(&pump->lock);
    struct task_queue *queue = ramp_handle_get(mutator, pump->queue);
    struct continuation *task = queue->first;
    if (task) {
        ramp_store(mutator, &queue->first, task->next);
        ramp_store(mutator, &task->next, NULL);
    }
    pthread_mutex_unlock(&pump->lock);
    return task;
}

/* Returns the checksums of the series that ended on this thread. */
static ALWAYS_INLINE int64_t drain(bool precise, struct ramp_mutator *mutator, struct meter *meter,
                                   struct pump *pump)
{
    uint32_t ended = 0;
    struct continuation *task = NULL;
    struct ramp_frame frame;
    PUSH_IF(precise, mutator, &frame, &task);
    while ((task = take(mutator, pump))) {
        if (task->request >= pump->requests) {
            ended += task->checksum;
        } else {
            uint32_t sum = serve(precise, mutator, meter, task->request);
            post(mutator, pump, task->request + pump->series, task->checksum + sum);
        }
        object_drop(task);
    }
    POP_IF(precise, mutator, &frame);
    return ended;
}

static int64_t event_loop(struct ramp_mutator *mutator, struct meter *meter, void *data)
{
    struct pump *pump = data;
    return pump->precise_roots ? drain(true, mutator, meter, pump)
                               : drain(false, mutator, meter, pump);
}

static void register_layouts(struct ramp_heap *heap)
{
    strings_register(heap);
    layouts.items = runtime_sized_layout(heap, "items", RAMP_ARRAY);
    layouts.array =
        runtime_layout(heap, "array", sizeof(struct array), RAMP_WORD(struct array, items));
    layouts.row = runtime_layout(heap, "row", sizeof(struct row),
                                 RAMP_WORD(struct row, name) | RAMP_WORD(struct row, tags));
    layouts.continuation = runtime_layout(heap, "continuation", sizeof(struct continuation),
                                          RAMP_WORD(struct continuation, next));
}

static int64_t run_pump(struct run *run)
{
    int64_t threads = run->settings[SETTING_THREADS];
    register_layouts(run->heap);
    ramp_layout queue_layout =
        runtime_layout(run->heap, "task queue", sizeof(struct task_queue),
                       RAMP_WORD(struct task_queue, first) | RAMP_WORD(struct task_queue, last));
    struct task_queue *queue = new_object(run->mutator, queue_layout);
    *queue = (struct task_queue){0};
    struct pump pump = {
        .requests = run->n,
        /* More series than threads, so that continuations pass from one thread to another. */
        .series = 2 * threads - 1,
        .precise_roots = ramp_heap_has_precise_roots(run->heap),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .queue = allocated(ramp_handle_new(run->mutator, queue)),
    };
    for (int64_t first = 0; first < pump.series; first++)
        post(run->mutator, &pump, first, 0);
    int64_t sum = team_run(run, threads, event_loop, &pump);
    ramp_handle_free(run->mutator, pump.queue);
    return (int32_t)(uint32_t)sum;
}

WORKLOAD(pump, .name = "pump", .summary = "an event loop that builds rows and sums them",
         .n_is = "requests", .default_n = 600, .largest_n = INT32_MAX,
         .settings = 1 << SETTING_THREADS, .run = run_pump)
