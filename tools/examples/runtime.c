/* A runtime whose tables keep their references in malloc memory. */
#include <rampgc/runtime.h>
#include <stdio.h>
#include <stdlib.h>

struct table {
    size_t count; /* never 0, since the first word tells an object from a free cell */
    struct table **entries;
};

static struct table *globals;

static void visit_roots(struct ramp_visitor *visitor, void *data)
{
    (void)data;
    ramp_visit_reference(visitor, globals);
}

static void trace(void *object, struct ramp_visitor *visitor, void *data)
{
    (void)data;
    const struct table *table = object;
    ramp_visit_bulk(visitor, table->count);
    for (size_t index = 0; index < table->count; index++)
        ramp_visit_reference(visitor, table->entries[index]);
}

static void free_tables(struct ramp_dead *dead, void *data)
{
    (void)data;
    for (size_t index = 0; index < dead->count; index++) {
        struct table *table = dead->objects[index];
        dead->external_bytes += table->count * sizeof(void *);
        free(table->entries);
    }
}

static void print_fault(const char *message, void *data)
{
    (void)data;
    fprintf(stderr, "%s\n", message);
}

static struct table *new_table(struct ramp_runtime *runtime, struct ramp_allocator *allocator,
                               size_t count)
{
    if (ramp_runtime_declare(runtime, (ptrdiff_t)(count * sizeof(void *))))
        ramp_runtime_poll(runtime);
    struct table *table;
    while (!(table = ramp_allocator_take(allocator, 0)))
        if (ramp_allocator_refill(runtime, allocator, 0) != 0)
            abort();
    *table = (struct table){count, calloc(count, sizeof(void *))};
    if (!table->entries)
        abort();
    return table;
}

int main(void)
{
    static const size_t sizes[] = {sizeof(struct table)};
    struct ramp_heap_config heap = {.struct_size = sizeof heap, .on_fault = print_fault};
    struct ramp_runtime_config config = {.struct_size = sizeof config,
                                         .sizes = sizes,
                                         .size_count = 1,
                                         .roots = visit_roots,
                                         .trace = trace,
                                         .free = free_tables};
    char error[200];
    struct ramp_runtime *runtime = ramp_runtime_create(&heap, &config, error, sizeof error);
    if (!runtime) {
        fprintf(stderr, "%s\n", error);
        return 1;
    }
    struct ramp_allocator *allocator = ramp_allocator_new(runtime);
    if (!allocator)
        abort();

    globals = new_table(runtime, allocator, 5000);
    for (size_t step = 0; step < 1000000; step++) {
        struct table *value = new_table(runtime, allocator, 4);
        globals->entries[step % 5000] = value;
        ramp_runtime_written(runtime, globals, value);
    }

    globals = NULL;
    ramp_runtime_collect(runtime, RAMP_MAJOR, RAMP_TRIGGER_EXPLICIT, 0);
    struct ramp_runtime_status status = {.struct_size = sizeof status};
    ramp_runtime_read_status(runtime, &status);
    printf("freed %llu\n", (unsigned long long)status.sizes[0].freed);
    ramp_runtime_destroy(runtime);
}
