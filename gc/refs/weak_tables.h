/* A runtime's tables with weak keys. A key has a bit, so a cycle costs them nothing but for the
 * keys that die or move. */
#ifndef RAMPGC_GC_REFS_WEAK_TABLES_H
#define RAMPGC_GC_REFS_WEAK_TABLES_H

#include "gc/os/list.h"
#include "gc/space/runtime_cells.h"

struct weak_tables {
    struct runtime_cells *cells;
    struct list each;
};

void weak_tables_init(struct weak_tables *tables, struct runtime_cells *cells);
void weak_tables_destroy(struct weak_tables *tables);
struct ramp_weak_table *weak_tables_add(struct weak_tables *tables);

/* Both are for an object that has the bit. */
void weak_tables_forget(struct weak_tables *tables, size_t key);
void weak_tables_follow(struct weak_tables *tables, size_t from, size_t to);

#endif
