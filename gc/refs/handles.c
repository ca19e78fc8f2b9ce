/* Handles, pins and handles of values: records of one word. */
#include "gc/refs/refs.h"

static void *add(struct ramp_mutator *mutator, enum record_kind kind, uintptr_t word)
{
    void *record = records_take(&mutator->cursors, &mutator->refs->tables[kind]);
    if (record)
        records_set(&mutator->cursors, record, word);
    return record;
}

struct ramp_handle *ramp_handle_new(struct ramp_mutator *mutator, void *object)
{
    return add(mutator, RECORD_HANDLE, (uintptr_t)object);
}

struct ramp_handle *ramp_pin(struct ramp_mutator *mutator, void *object)
{
    return add(mutator, RECORD_PIN, (uintptr_t)object);
}

/* Release and acquire, so that a handle can pass an object from one thread to another. */
void *ramp_handle_get(struct ramp_mutator *mutator, const struct ramp_handle *handle)
{
    (void)mutator;
    return (void *)LOAD_ACQUIRE(*(const ramp_word *)handle);
}

void ramp_handle_set(struct ramp_mutator *mutator, struct ramp_handle *handle, void *object)
{
    records_set(&mutator->cursors, handle, (uintptr_t)object);
}

void ramp_handle_free(struct ramp_mutator *mutator, struct ramp_handle *handle)
{
    if (!handle)
        return;
    STORE(*(ramp_word *)handle, 0);
    records_free(&mutator->cursors, handle);
}

/* A value's handle is an ordinary one in another table. Its type only keeps the two apart. */
struct ramp_value_handle *ramp_value_handle_new(struct ramp_mutator *mutator, uintptr_t value)
{
    return add(mutator, RECORD_VALUE, value);
}

uintptr_t ramp_value_handle_get(struct ramp_mutator *mutator,
                                const struct ramp_value_handle *handle)
{
    return (uintptr_t)ramp_handle_get(mutator, (const struct ramp_handle *)handle);
}

void ramp_value_handle_set(struct ramp_mutator *mutator, struct ramp_value_handle *handle,
                           uintptr_t value)
{
    records_set(&mutator->cursors, handle, value);
}

void ramp_value_handle_free(struct ramp_mutator *mutator, struct ramp_value_handle *handle)
{
    ramp_handle_free(mutator, (struct ramp_handle *)handle);
}
