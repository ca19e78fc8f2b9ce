/* A table of text, for the terminal or a page. The first row holds the headings. */
#ifndef RAMPGC_TOOLS_COMMON_TABLE_H
#define RAMPGC_TOOLS_COMMON_TABLE_H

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

/* The headings have | between them, and the first `text_columns` are aligned left. */
struct table table_start(const char *headings, size_t text_columns);

/* Add every column first, then the cells, left to right and top to bottom. */
void table_column(struct table *table, enum table_align align, const char *heading);
__attribute__((format(printf, 2, 3))) void table_cell(struct table *table, const char *format, ...);
/* The same for a string from malloc, which the table then owns. */
void table_take(struct table *table, char *text);

/* Several at once, from a list that ends in NULL. */
void table_cells(struct table *table, const char *const *texts);
#define TABLE_CELLS(table, ...) table_cells(table, (const char *[]){__VA_ARGS__, NULL})

/* Whether it is the first column, or has more than "-" in some row. */
bool table_has_values(const struct table *table, size_t column);
/* Leaves out the columns that have no values. */
void table_drop_dashes(struct table *table);

void table_print(FILE *out, const struct table *table);
/* Padded, so that it reads well in a terminal too. */
void table_print_markdown(FILE *out, const struct table *table);
void table_free(struct table *table);

#endif
