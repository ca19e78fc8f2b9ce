#include "gc/refs/weak_tables.h"

#include "gc/refs/address_index.h"

#include <errno.h>
#include <stdlib.h>

struct entry {
    uintptr_t key;
    uintptr_t chain;
    uintptr_t value;
};

struct ramp_weak_table {
    struct list node;
    struct runtime_cells *cells;
    struct address_index index;
};

static struct ramp_weak_table *table_of(struct list *node)
{
    return CONTAINER_OF(node, struct ramp_weak_table, node);
}

/* Atomic, since the bridge thread reads the bits of a block that it sweeps. */
static void set_keyed(const struct runtime_cells *cells, size_t object, bool is_keyed)
{
    uint64_t *word = &cells->keyed[word_at(object)];
    STORE(*word, is_keyed ? *word | bit_at(object) : *word & ~bit_at(object));
}

void weak_tables_init(struct weak_tables *tables, struct runtime_cells *cells)
{
    tables->cells = cells;
    list_init(&tables->each);
}

void weak_tables_destroy(struct weak_tables *tables)
{
    LIST_FOR_EACH (node, &tables->each)
        ramp_weak_table_free(table_of(node));
}

struct ramp_weak_table *weak_tables_add(struct weak_tables *tables)
{
    struct ramp_weak_table *table = malloc(sizeof *table);
    if (!table)
        return NULL;
    *table = (struct ramp_weak_table){
        .cells = tables->cells,
        .index = {.key_word = offsetof(struct entry, key) / WORD_SIZE,
                  .chain_word = offsetof(struct entry, chain) / WORD_SIZE}};
    list_append(&tables->each, &table->node);
    return table;
}

static void gather_entry(void *record, void *first)
{
    ((struct entry *)record)->value = *(uintptr_t *)first;
    *(uintptr_t *)first = (uintptr_t)record;
}

void ramp_weak_table_free(struct ramp_weak_table *table)
{
    uintptr_t first = 0;
    index_for_each(&table->index, gather_entry, &first);
    for (struct entry *entry; (entry = (struct entry *)first); free(entry))
        first = entry->value;
    index_destroy(&table->index);
    list_unlink(&table->node);
    free(table);
}

int ramp_weak_table_put(struct ramp_weak_table *table, const void *key, uintptr_t value)
{
    size_t object = (uintptr_t)key - table->cells->space->map.start;
    struct entry *entry = index_find(&table->index, (uintptr_t)key, NULL);
    if (entry) {
        entry->value = value;
        return 0;
    }
    if (!runtime_cells_is_object(table->cells, object))
        return -EINVAL;
    if (!index_make_room(&table->index) || !(entry = malloc(sizeof *entry)))
        return -ENOMEM;
    *entry = (struct entry){.key = (uintptr_t)key, .value = value};
    index_insert(&table->index, entry);
    set_keyed(table->cells, object, true);
    return 0;
}

bool ramp_weak_table_get(const struct ramp_weak_table *table, const void *key, uintptr_t *value)
{
    const struct entry *entry = index_find(&table->index, (uintptr_t)key, NULL);
    if (entry)
        *value = entry->value;
    return entry;
}

bool ramp_weak_table_remove(struct ramp_weak_table *table, const void *key)
{
    struct entry *entry = index_find(&table->index, (uintptr_t)key, NULL);
    if (!entry)
        return false;
    index_remove(&table->index, entry, entry->key);
    index_trim(&table->index);
    free(entry);
    return true;
}

struct iteration {
    const struct runtime_cells *cells;
    void (*each)(void *key, uintptr_t value, void *data);
    void *data;
};

static void yield_if_live(void *record, void *context)
{
    const struct entry *entry = record;
    const struct iteration *iteration = context;
    if (has_bit(iteration->cells->live, entry->key - iteration->cells->space->map.start))
        iteration->each((void *)entry->key, entry->value, iteration->data);
}

void ramp_weak_table_each(const struct ramp_weak_table *table,
                          void (*each)(void *key, uintptr_t value, void *data), void *data)
{
    index_for_each(&table->index, yield_if_live, &(struct iteration){table->cells, each, data});
}

void weak_tables_forget(struct weak_tables *tables, size_t key)
{
    LIST_FOR_EACH (node, &tables->each)
        ramp_weak_table_remove(table_of(node), space_address(&tables->cells->space->map, key));
    set_keyed(tables->cells, key, false);
}

void weak_tables_follow(struct weak_tables *tables, size_t from, size_t to)
{
    uintptr_t start = tables->cells->space->map.start;
    LIST_FOR_EACH (node, &tables->each) {
        struct address_index *index = &table_of(node)->index;
        struct entry *entry = index_find(index, start + from, NULL);
        if (!entry)
            continue;
        index_remove(index, entry, entry->key);
        entry->key = start + to;
        index_insert(index, entry);
    }
    set_keyed(tables->cells, from, false);
    set_keyed(tables->cells, to, true);
}
