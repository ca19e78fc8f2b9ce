#include "tools/rampgc/common/table.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/text.h"

#include <stdlib.h>

/* One very long name overflows its own row rather than widening every other. */
#define WIDEST_COLUMN 64

void table_column(struct table *table, enum table_align align, const char *heading)
{
    APPEND(table->aligns, table->column_count) = align;
    table_cell(table, "%s", heading);
}

void table_cell(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    table_take(table, text_vformat(format, arguments));
    va_end(arguments);
}

void table_take(struct table *table, char *text)
{
    APPEND(table->cells, table->cell_count) = text;
}

void table_print(FILE *out, const struct table *table)
{
    size_t *widths = new_array(table->column_count, sizeof *widths);
    for (size_t i = 0; i < table->cell_count; i++) {
        size_t width = text_width(table->cells[i]);
        if (width > WIDEST_COLUMN)
            width = WIDEST_COLUMN;
        if (width > widths[i % table->column_count])
            widths[i % table->column_count] = width;
    }
    int owed = 0; /* spaces are written only once text follows them */
    for (size_t i = 0; i < table->cell_count; i++) {
        size_t column = i % table->column_count;
        size_t width = text_width(table->cells[i]);
        int padding = width < widths[column] ? (int)(widths[column] - width) : 0;
        int before = table->aligns[column] == TABLE_RIGHT ? padding : 0;
        owed += before;
        if (width) {
            fprintf(out, "%*s", owed, "");
            text_to_terminal(out, table->cells[i]);
            owed = 0;
        }
        owed += padding - before + 2;
        if (column + 1 == table->column_count) {
            fputc('\n', out);
            owed = 0;
        }
    }
    free(widths);
}

void table_free(struct table *table)
{
    for (size_t i = 0; i < table->cell_count; i++)
        free(table->cells[i]);
    free(table->cells);
    free(table->aligns);
    *table = (struct table){0};
}
