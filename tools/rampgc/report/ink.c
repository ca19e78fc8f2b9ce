#include "tools/rampgc/report/ink.h"

/* Paths in an 8 by 8 tile. */
#define RISING "M-2 2l4-4M0 8l8-8M6 10l4-4"
#define FALLING "M-2 6l4 4M0 0l8 8M6-2l4 4"
#define CROSSED "M0 0l8 8M0 8l8-8"
#define DOTTED "M1 2h2M5 6h2"
#define RULED "M0 2h8M0 6h8"

#define WHITE "#fff6"

/* Inks that share a lane differ in lightness or in texture. */
static const struct look {
    const char *meaning;
    const char *colour; /* NULL for a line */
    const char *text_class;
    const char *texture, *texture_colour;
    const char *line; /* its sample in a legend */
} looks[INK_COUNT] = {
    [INK_ON_TIME] = {"frame on time", .colour = "grey", ""},
    [INK_LATE] = {"late, with no collection", .colour = "slate", "on-light"},
    [INK_LATE_OVERLAP] = {"late, only overlapping GC", .colour = "coral", "", DOTTED,
                          "var(--rose)"},
    [INK_LATE_IN_PART] = {"blocked, but late anyway", .colour = "red", "reversed", RISING,
                          "var(--rose)"},
    [INK_LATE_BY_GC] = {"late because blocked", .colour = "red", "reversed"},
    [INK_DEADLINE] = {"deadline", .line = "class=\"deadline\" d=\"M7 0v14\""},
    [INK_PAUSE] = {"pause", .colour = "ink", "reversed"},
    [INK_CYCLE] = {"concurrent", .colour = "indigo", "on-dark"},
    [INK_OTHER_COLLECTION] = {"another collection", .colour = "pale", "", RULED, "var(--indigo)"},
    [INK_PHASE] = {"phase", .colour = "indigo", "on-dark"},
    [INK_COLLECTING] = {"running for it", .colour = "blue", "on-dark"},
    [INK_OTHER_WORK] = {"running other code", .colour = "mist", ""},
    [INK_WORK] = {"work", .colour = "blue", "on-dark"},
    [INK_CLOCK] = {"lost to a low clock", .colour = "orange", "on-light"},
    [INK_CAPPED] = {"lost to a frequency limit", .colour = "orange", "on-light", CROSSED, "#0005"},
    [INK_CORE] = {"lost to a small core", .colour = "purple", "on-light", DOTTED, WHITE},
    [INK_UNKNOWN_CLOCK] = {"running, clock unknown", .colour = "sky", "on-light", FALLING, WHITE},
    [INK_RUNNABLE] = {"waiting for a CPU", .colour = "green", "on-light", RISING, WHITE},
    [INK_SLEEPING] = {"asleep", .colour = "grey", ""},
    [INK_SLEEPING_LINE] = {"asleep", .line = "class=\"axis\" d=\"M0 11.5h14\""},
    [INK_UNKNOWN_STATE] = {"state unknown", .colour = "grey", "", CROSSED, "var(--pale)"},
    [INK_BLOCKED] = {"blocked by GC", .colour = "rose", "", FALLING, "var(--coral)"},
    [INK_CLOCK_LINE] = {"clock", .line = "class=\"trace\" d=\"M0 11h7V4h7\""},
    [INK_LIMIT_LINE] = {"frequency limit", .line = "class=\"limit\" d=\"M0 7h14\""},
};

enum ink ink_of(enum part part)
{
    static const enum ink inks[PART_COUNT] = {
        [PART_WORK] = INK_WORK,
        [PART_CLOCK] = INK_CLOCK,
        [PART_CORE] = INK_CORE,
        [PART_UNKNOWN_CLOCK] = INK_UNKNOWN_CLOCK,
        [PART_RUNNABLE] = INK_RUNNABLE,
        [PART_SLEEPING] = INK_SLEEPING,
        [PART_UNKNOWN_STATE] = INK_UNKNOWN_STATE,
    };
    return inks[part];
}

void ink_define_patterns(FILE *out)
{
    fputs("<svg width=\"0\" height=\"0\" style=\"position:absolute\" aria-hidden=\"true\"><defs>\n",
          out);
    for (enum ink ink = 0; ink < INK_COUNT; ink++) {
        const struct look *look = &looks[ink];
        if (!look->colour)
            continue;
        fprintf(out,
                "<pattern id=\"ink%u\" width=\"8\" height=\"8\" patternUnits=\"userSpaceOnUse\">"
                "<path d=\"M-1-1h10v10h-10z\" style=\"fill:var(--%s)\"/>",
                ink, look->colour);
        if (look->texture)
            fprintf(out, "<path d=\"%s\" fill=\"none\" stroke-width=\"1.5\" style=\"stroke:%s\"/>",
                    look->texture, look->texture_colour);
        fputs("</pattern>\n", out);
    }
    fputs("</defs></svg>\n", out);
}

void ink_style_text(FILE *out, enum ink ink)
{
    if (*looks[ink].text_class)
        fprintf(out, " class=\"%s\"", looks[ink].text_class);
    /* A wide stroke in the plain colour clears the texture from behind the letters. */
    if (looks[ink].texture)
        fprintf(out, " style=\"stroke:var(--%s)\"", looks[ink].colour);
}

const char *ink_meaning(enum ink ink)
{
    return looks[ink].meaning;
}

void ink_legend(FILE *out, unsigned inks)
{
    if (!inks)
        return;
    fputs("<ul class=\"legend\">", out);
    for (enum ink ink = 0; ink < INK_COUNT; ink++) {
        if (!(inks & INK_BIT(ink)))
            continue;
        fputs("<li><svg aria-hidden=\"true\">", out);
        if (looks[ink].line)
            fprintf(out, "<path %s/>", looks[ink].line);
        else
            fprintf(out, "<rect width=\"14\" height=\"14\" rx=\"2\" fill=\"url(#ink%u)\"/>", ink);
        fprintf(out, "</svg>%s</li>", looks[ink].meaning);
    }
    fputs("</ul>\n", out);
}
