#include "gc/refs/callbacks.h"

#include "gc/os/check.h"
#include "gc/refs/refs.h"

#include <errno.h>
#include <stdlib.h>

#define LEAST_BUCKETS 16
#define GOLDEN_RATIO 0x9e3779b97f4a7c15

struct root_callback {
    struct list node;
    struct root_callback *next_in_bucket;
    ramp_roots_fn *visit;
    void *data;
};

void callbacks_init(struct callbacks *callbacks)
{
    *callbacks = (struct callbacks){0};
    lock_init(&callbacks->lock);
    list_init(&callbacks->all);
}

void callbacks_destroy(struct callbacks *callbacks)
{
    LIST_FOR_EACH (node, &callbacks->all)
        free(node);
    free(callbacks->buckets);
}

static struct root_callback **bucket_of(const struct callbacks *callbacks, ramp_roots_fn *visit,
                                        const void *data)
{
    uint64_t hash = ((uintptr_t)visit * GOLDEN_RATIO + (uintptr_t)data) * GOLDEN_RATIO;
    return &callbacks->buckets[(hash >> 32) & (callbacks->bucket_count - 1)];
}

static void add_to_bucket(const struct callbacks *callbacks, struct root_callback *callback)
{
    struct root_callback **bucket = bucket_of(callbacks, callback->visit, callback->data);
    callback->next_in_bucket = *bucket;
    *bucket = callback;
}

/* Without memory the table stays as it is. */
static void resize(struct callbacks *callbacks, size_t bucket_count)
{
    struct root_callback **buckets = calloc(bucket_count, sizeof *buckets);
    if (!buckets)
        return;
    free(callbacks->buckets);
    callbacks->buckets = buckets;
    callbacks->bucket_count = bucket_count;
    LIST_FOR_EACH (node, &callbacks->all)
        add_to_bucket(callbacks, (struct root_callback *)node);
}

int ramp_roots_add(struct ramp_mutator *mutator, ramp_roots_fn *roots, void *data)
{
    struct callbacks *callbacks = &mutator->refs->callbacks;
    if (!roots)
        return -EINVAL;
    lock_acquire(&callbacks->lock);
    if (callbacks->count >= callbacks->bucket_count)
        resize(callbacks, max_size(2 * callbacks->bucket_count, LEAST_BUCKETS));
    struct root_callback *callback = callbacks->buckets ? malloc(sizeof *callback) : NULL;
    if (callback) {
        *callback = (struct root_callback){.visit = roots, .data = data};
        list_append(&callbacks->all, &callback->node);
        add_to_bucket(callbacks, callback);
        callbacks->count++;
    }
    lock_release(&callbacks->lock);
    return callback ? 0 : -ENOMEM;
}

static struct root_callback **link_to(const struct callbacks *callbacks, ramp_roots_fn *visit,
                                      const void *data)
{
    struct root_callback **link = bucket_of(callbacks, visit, data);
    while (*link && ((*link)->visit != visit || (*link)->data != data))
        link = &(*link)->next_in_bucket;
    return link;
}

int ramp_roots_remove(struct ramp_mutator *mutator, ramp_roots_fn *roots, void *data)
{
    struct callbacks *callbacks = &mutator->refs->callbacks;
    lock_acquire(&callbacks->lock);
    struct root_callback **link = callbacks->count ? link_to(callbacks, roots, data) : NULL;
    bool found = link && *link;
    if (found) {
        struct root_callback *callback = *link;
        *link = callback->next_in_bucket;
        list_unlink(&callback->node);
        free(callback);
        if (--callbacks->count < callbacks->bucket_count / 8 &&
            callbacks->bucket_count > LEAST_BUCKETS)
            resize(callbacks, callbacks->bucket_count / 2);
    }
    lock_release(&callbacks->lock);
    return found ? 0 : -ENOENT;
}

void callbacks_visit(const struct callbacks *callbacks, struct ramp_visitor *visitor)
{
    LIST_FOR_EACH (node, &callbacks->all)
        ((struct root_callback *)node)->visit(visitor, ((struct root_callback *)node)->data);
}

void callbacks_check(const struct callbacks *callbacks)
{
    size_t count = 0;
    LIST_FOR_EACH (node, &callbacks->all) {
        const struct root_callback *callback = (struct root_callback *)node;
        ASSERT(RECORDS, *link_to(callbacks, callback->visit, callback->data));
        count++;
    }
    ASSERT(RECORDS, count == callbacks->count);
}
