#include "tools/rampgc/report/sections.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/chart_clock.h"
#include "tools/rampgc/report/page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Of fewer samples, a p99 only repeats the longest. */
#define FEWEST_FOR_P99 20

static const char distribution_caption[] =
    "A mark for each, with the middle half shaded and the median as a line.";
static const char scatter_caption[] =
    "Marks along one dashed curve did the same work at different clocks. Marks above it did more, "
    "or waited.";

struct series series_of(const char *label, const struct kind *kind)
{
    return (struct series){label, kind->samples, kind->sample_count};
}

void free_series(struct series *series, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free((char *)series[i].label);
    free(series);
}

void add_section(FILE *out, char *heading, char *caption)
{
    page_section(out, heading, caption);
    free(heading);
    free(caption);
}

/* Each p99 has its count in a column before it. */
static void blank_thin_quantiles(struct table *table)
{
    size_t count = 0;
    for (size_t i = table->column_count; i < table->cell_count; i++) {
        const char *heading = table->cells[i % table->column_count];
        if (strstr(heading, "count")) {
            count = strtoul(table->cells[i], NULL, 10);
        } else if (strcmp(heading, "p99") == 0 && count < FEWEST_FOR_P99) {
            free(table->cells[i]);
            table->cells[i] = text_format("-");
        }
    }
}

void add_table(FILE *out, struct table table, size_t all_rows)
{
    size_t rows = table.cell_count / table.column_count - 1;
    blank_thin_quantiles(&table);
    page_table(out, &table);
    table_free(&table);
    if (all_rows > rows)
        fprintf(out, "<p class=\"soft\">The first %zu of %zu rows; --json has all.</p>\n", rows,
                all_rows);
}

void add_notes(FILE *out, void (*write)(FILE *, const struct notes *), struct notes notes)
{
    write(out, &notes);
    notes_free(&notes);
}

void add_spans_over_time(FILE *out, const char *prefix, const struct side *side, size_t series,
                         int64_t width_ns)
{
    bool have_clock = !isnan(side->summary.mhz);
    add_section(out,
                text_format("%s%s span %s", prefix, side->kind->name,
                            have_clock ? "against its CPU's clock" : "over time"),
                text_format("%sA panel for each span, longest first, on a scale of %s.%s",
                            have_clock ? "The clock through the trace, with spans marked. " : "",
                            figure_time((double)width_ns).text,
                            have_clock ? " Its line is the clock, between 0 and the CPU's maximum, "
                                         "so the area above is time lost."
                                       : ""));
    chart_lanes(out, side->analysis, side->kind, series);
    chart_panels(out, side->analysis, side->kind, width_ns);
}

void add_spread(FILE *out, const char *suffix, const struct series *series, size_t count)
{
    size_t most = 0;
    for (size_t i = 0; i < count; i++)
        most = MAX(most, series[i].count);
    if (most < FEWEST_FOR_SPREAD)
        return;
    if (series_have_clock(series, count)) {
        add_section(out, text_format("Wall time against clock%s", suffix),
                    text_format("%s", scatter_caption));
        chart_wall_against_mhz(out, series, count);
    }
    add_section(out, text_format("Spread of wall times%s", suffix),
                text_format("%s", distribution_caption));
    chart_distributions(out, series, count);
}
