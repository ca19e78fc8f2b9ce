/* The table of functions that every Go program keeps for its tracebacks, stripped or not. */
#ifndef RAMPGC_TOOLS_RECORD_CODE_GO_TABLE_H
#define RAMPGC_TOOLS_RECORD_CODE_GO_TABLE_H

#include "tools/rampgc/record/code/binary.h"

/* Zeroed, it is the table of a program that has no Go in it. */
struct go_table {
    const uint8_t *bytes;
    uint64_t size;
    uint64_t function_count;
    bool is_compact;     /* from Go 1.18: 32-bit entries, counted from `text_start` */
    uint64_t text_start; /* 0 before that */
    /* Offsets into `bytes`. */
    uint64_t index;
    uint64_t records;
    uint64_t names;
};

/* Whether the file has Go in it, even if its table is of a layout that is not known. */
bool go_table_is_expected(const struct binary *binary);

void go_table_read(struct go_table *table, const struct binary *binary);

void go_table_find(const struct go_table *table, const char *name, symbol_list *found);

/* All of the Go code. */
struct extent go_table_extent(const struct go_table *table);

#endif
