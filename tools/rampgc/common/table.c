#include "tools/rampgc/common/table.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/text.h"

#include <stdlib.h>
#include <string.h>

/* One very long name overflows its own row rather than widening every other. */
#define WIDEST_COLUMN 64

struct table table_start(const char *headings, size_t text_columns)
{
    struct table table = {0};
    char *copy = must(strdup(headings));
    for (char *left = copy; left;)
        table_column(&table, table.column_count < text_columns ? TABLE_LEFT : TABLE_RIGHT,
                     strsep(&left, "|"));
    free(copy);
    return table;
}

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

void table_cells(struct table *table, const char *const *texts)
{
    for (; *texts; texts++)
        table_cell(table, "%s", *texts);
}

bool table_has_values(const struct table *table, size_t column)
{
    for (size_t i = table->column_count + column; i < table->cell_count; i += table->column_count)
        if (strcmp(table->cells[i], "-") != 0)
            return true;
    return !column;
}

void table_drop_dashes(struct table *table)
{
    struct table kept = {0};
    for (size_t row = 0; row < table->cell_count; row += table->column_count)
        for (size_t column = 0; column < table->column_count; column++)
            if (row && table_has_values(table, column))
                table_cell(&kept, "%s", table->cells[row + column]);
            else if (table_has_values(table, column))
                table_column(&kept, table->aligns[column], table->cells[column]);
    table_free(table);
    *table = kept;
}

/* For free(). */
static size_t *column_widths(const struct table *table, size_t widest)
{
    size_t *widths = new_array(table->column_count, sizeof *widths);
    for (size_t i = 0; i < table->cell_count; i++) {
        size_t width = text_width(table->cells[i]);
        if (width > widest)
            width = widest;
        if (width > widths[i % table->column_count])
            widths[i % table->column_count] = width;
    }
    return widths;
}

void table_print(FILE *out, const struct table *table)
{
    size_t *widths = column_widths(table, WIDEST_COLUMN);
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

void table_print_markdown(FILE *out, const struct table *table)
{
    size_t *widths = column_widths(table, SIZE_MAX), columns = table->column_count;
    for (size_t i = 0; i < table->cell_count; i++) {
        int width = (int)widths[i % columns];
        fprintf(out, "| %*s %s", table->aligns[i % columns] == TABLE_LEFT ? -width : width,
                table->cells[i], (i + 1) % columns ? "" : "|\n");
        for (size_t column = 0; i + 1 == columns && column < columns; column++) {
            for (size_t dash = 0; dash <= widths[column] + 1; dash++)
                fputc(dash ? '-' : '|', out);
            fputs(table->aligns[column] == TABLE_RIGHT ? ":" : "-", out);
            fputs(column + 1 < columns ? "" : "|\n", out);
        }
    }
    fputc('\n', out);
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
