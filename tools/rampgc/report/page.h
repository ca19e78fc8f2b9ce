/* One self-contained HTML file: no script, nothing fetched. Every text given here is escaped. */
#ifndef RAMPGC_TOOLS_REPORT_PAGE_H
#define RAMPGC_TOOLS_REPORT_PAGE_H

#include "tools/rampgc/common/table.h"
#include "tools/rampgc/common/text.h"

/* `command` is such as "ab"; `subtitle` says what was measured and by which clock. */
void page_begin(FILE *out, const char *command, const char *title, const char *subtitle);
/* The page's conclusion, a paragraph a line. */
void page_verdict(FILE *out, const struct notes *sentences);

struct tile {
    const char *label;
    struct figure value;
};

/* A row of headline figures. */
void page_tiles(FILE *out, const struct tile *tiles, size_t count);
void page_warnings(FILE *out, const struct notes *warnings);
/* Starts a section, which lasts until the next. `caption` may be NULL. */
void page_section(FILE *out, const char *heading, const char *caption);
void page_numbered_section(FILE *out, size_t number, const char *heading, const char *caption);
/* A column of dashes is left out. Where the rest would not fit, each row becomes a block. */
void page_table(FILE *out, const struct table *table);
void page_paragraphs(FILE *out, const struct notes *paragraphs);
/* Only `text` is escaped. */
void page_element(FILE *out, const char *start, const char *text, const char *end);
void page_end(FILE *out);

#endif
