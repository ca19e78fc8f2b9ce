#include "tools/rampgc/report/page.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/ink.h"
#include "tools/rampgc/report/page_style.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A column of names may wrap down to this width. */
#define NAME_COLUMNS 22
/* In pixels: a digit in a wide font, and the space between columns. */
#define CELL_CHARACTER 8.4
#define CELL_PADDING 12

void page_element(FILE *out, const char *start, const char *text, const char *end)
{
    fputs(start, out);
    text_to_html(out, text);
    fputs(end, out);
}

void page_begin(FILE *out, const char *command, const char *title, const char *subtitle)
{
    fputs("<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" "
          "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
          out);
    page_element(out, "<title>rampgc ", command, ": ");
    page_element(out, "", title, "</title>\n");
    page_style(out);
    fputs("</head>\n<body>\n", out);
    ink_define_patterns(out);
    page_element(out, "<main>\n<header><p class=\"command\">rampgc ", command, "</p>");
    page_element(out, "<h1>", title, "</h1>");
    /* The <div> stays open, as every later section does, for the next to close. */
    page_element(out, "<p class=\"soft\">", subtitle, "</p></header>\n<div>\n");
}

static void list(FILE *out, const struct notes *notes, const char *start, const char *item_start,
                 const char *item_end, const char *end)
{
    if (!notes->count)
        return;
    fputs(start, out);
    for (size_t i = 0; i < notes->count; i++)
        page_element(out, item_start, notes->lines[i], item_end);
    fputs(end, out);
}

void page_verdict(FILE *out, const struct notes *sentences)
{
    list(out, sentences, "<div class=\"verdict\">", "<p>", "</p>", "</div>\n");
}

void page_warnings(FILE *out, const struct notes *warnings)
{
    list(out, warnings, "<ul class=\"warnings\">", "<li><b>Warning:</b> ", "</li>", "</ul>\n");
}

void page_paragraphs(FILE *out, const struct notes *paragraphs)
{
    list(out, paragraphs, "<div class=\"remarks soft\">", "<p>", "</p>", "</div>\n");
}

void page_tiles(FILE *out, const struct tile *tiles, size_t count)
{
    fputs("<dl class=\"tiles\">", out);
    for (size_t i = 0; i < count; i++) {
        page_element(out, "<div><dt>", tiles[i].label, "</dt>");
        page_element(out, "<dd>", tiles[i].value.text, "</dd></div>");
    }
    fputs("</dl>\n", out);
}

void page_section(FILE *out, const char *heading, const char *caption)
{
    page_element(out, "</div>\n<div class=\"card\"><h2>", heading, "</h2>\n");
    if (caption)
        page_element(out, "<p class=\"soft\">", caption, "</p>\n");
}

void page_numbered_section(FILE *out, size_t number, const char *heading, const char *caption)
{
    fprintf(out, "</div>\n<div class=\"card\"><h2><span class=\"number\">%zu</span>", number);
    page_element(out, "", heading, "</h2>\n");
    page_element(out, "<p class=\"soft\">", caption, "</p>\n");
}

/* In pixels. A heading may break between its words. */
static double least_width(const struct table *table, size_t column)
{
    size_t widest = 0;
    for (const char *word = table->cells[column]; *word; word += *word == ' ') {
        widest = MAX(widest, strcspn(word, " "));
        word += strcspn(word, " ");
    }
    for (size_t i = table->column_count + column; i < table->cell_count; i += table->column_count)
        widest = MAX(widest, text_width(table->cells[i]));
    if (table->aligns[column] == TABLE_LEFT)
        widest = MIN(widest, NAME_COLUMNS);
    return CELL_PADDING + CELL_CHARACTER * (double)widest;
}

static void write_cell(FILE *out, const struct table *table, size_t index)
{
    size_t column = index % table->column_count;
    bool is_heading = index < table->column_count;
    const char *text = table->cells[index];
    size_t indent = strspn(text, " ");
    fprintf(out, "<%s%s", is_heading ? "th" : "td",
            table->aligns[column] == TABLE_LEFT ? " class=\"left\"" : "");
    if (indent)
        fprintf(out, " style=\"padding-left:%zupx\"", 5 * indent);
    if (column && !is_heading)
        page_element(out, " data-name=\"", table->cells[column], "\"");
    page_element(out, ">", text + indent, is_heading ? "</th>" : "</td>");
}

void page_table(FILE *out, const struct table *table)
{
    bool *is_shown = new_array(table->column_count, sizeof *is_shown);
    double width = 0;
    for (size_t column = 0; column < table->column_count; column++) {
        is_shown[column] = table_has_values(table, column);
        width += is_shown[column] ? least_width(table, column) : 0;
    }
    fprintf(out, "<table class=\"needs%d\">\n", page_table_class(width));
    for (size_t first = 0; first < table->cell_count; first += table->column_count) {
        fputs("<tr>", out);
        for (size_t column = 0; column < table->column_count; column++)
            if (is_shown[column])
                write_cell(out, table, first + column);
        fputs("</tr>\n", out);
    }
    fputs("</table>\n", out);
    free(is_shown);
}

void page_end(FILE *out)
{
    fputs("</div>\n</main>\n</body>\n</html>\n", out);
}
