#include "tools/bench/markdown_table.h"

#include "tools/rampgc/common/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct figure figure_rounded(double value)
{
    struct figure figure = {"-"};
    int decimals = value == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : value >= 0.1 ? 2 : 3;
    if (isfinite(value))
        snprintf(figure.text, sizeof figure.text, "%.*f", value && value < 0.02 ? 4 : decimals,
                 value);
    return figure;
}

static void print_rule(FILE *out, const struct table *table, const int *widths)
{
    for (size_t column = 0; column < table->column_count; column++) {
        fputc('|', out);
        for (int dash = 0; dash <= widths[column]; dash++)
            fputc('-', out);
        fputc(table->aligns[column] == TABLE_RIGHT ? ':' : '-', out);
    }
    fputs("|\n", out);
}

void table_finish(FILE *out, const char *title, struct table *table)
{
    size_t columns = table->column_count;
    int *widths = new_array(columns, sizeof *widths);
    for (size_t i = 0; i < table->cell_count; i++)
        widths[i % columns] = (int)fmax(widths[i % columns], (double)strlen(table->cells[i]));
    size_t cells = table->cell_count > columns ? table->cell_count : 0;
    if (cells && title)
        fprintf(out, "### %s\n\n", title);
    for (size_t i = 0; i < cells; i++) {
        size_t column = i % columns;
        fprintf(out, "| %*s ",
                table->aligns[column] == TABLE_LEFT ? -widths[column] : widths[column],
                table->cells[i]);
        if (column + 1 == columns)
            fputs(i + 1 == cells ? "|\n\n" : "|\n", out);
        if (i + 1 == columns)
            print_rule(out, table, widths);
    }
    free(widths);
    table_free(table);
}
