/* A table of text, for the terminal or a page. The first row holds the headings. */
#ifndef RAMPGC_TOOLS_REPORT_TABLE_H
#define RAMPGC_TOOLS_REPORT_TABLE_H

#include <stdbool.h>
#include <stdio.h>

enum table_align {
    TABLE_LEFT,
    TABLE_RIGHT,
};

/* Zero is the empty table. */
struct table {
    enum table_align *aligns;
    size_t column_count;
    char **cells; /* row after row */
    size_t cell_count;
};

/* Add every column first, then the cells, left to right and top to bottom. */
void table_column(struct table *table, enum table_align align, const char *heading);
__attribute__((format(printf, 2, 3))) void table_cell(struct table *table, const char *format, ...);
/* The same for a string from malloc, which the table then owns. */
void table_take(struct table *table, char *text);

void table_print(FILE *out, const struct table *table);
void table_free(struct table *table);

#endif
