#include "tools/rampgc/report/page_style.h"

#include <math.h>

/* In pixels: what margins and a scroll bar take from a section, and the most that it has inside. */
#define MARGINS 115
#define WIDEST_SECTION 1000
#define TABLE_STEP 200

/* Okabe and Ito's colours, which stay apart under the common kinds of colour blindness, and a red
 * for harm. Nothing rests on colour alone: inks also have patterns and labels, and series have
 * shapes. */
static const char palette[] =
    ":root{color-scheme:light dark;--page:#f5f6f8;--card:#fff;--ink:#171b21;--soft:#59626e;"
    "--rule:#e1e4e9;--axis:#98a1ad;--warn:#fff7e3;--blue:#0072b2;--orange:#e69f00;"
    "--purple:#cc79a7;--sky:#8ccbf0;--green:#2fb38d;--grey:#d5d9df;--pale:#eef0f3;"
    "--red:#a01a16;--rose:#fbdedb;--coral:#e2867e;--slate:#818b98;--mist:#b9d3e6;--indigo:#5c68b8;"
    "--mark-blue:#0072b2;--mark-orange:#d55e00;--mark-green:#008a64;--mark-purple:#b3568b}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#0f1216;--card:#191d23;--ink:#e9ecf0;"
    "--soft:#a0a9b5;--rule:#2b313a;--axis:#66707d;--warn:#2b2413;--blue:#1274b5;"
    "--grey:#48505b;--pale:#2b313a;--red:#f0584f;--rose:#46211f;--coral:#a8453f;--mist:#2d4a61;"
    "--slate:#b4bcc7;"
    "--mark-blue:#56b4e9;--mark-orange:#f08a3c;--mark-green:#3fc9a0;--mark-purple:#dd95bd}}\n";

static const char layout[] =
    "*{box-sizing:border-box}\n"
    "body{margin:0;background:var(--page);color:var(--ink);font:15px/1.5 system-ui,"
    "-apple-system,'Segoe UI',Roboto,sans-serif;overflow-wrap:anywhere}\n"
    "main{max-width:1106px;margin:auto;padding:28px 24px 48px}\n"
    "header{margin-bottom:18px}\n"
    "h1{font-size:24px;line-height:1.25;margin:2px 0 4px}\n"
    "h2{font-size:17px;line-height:1.35;margin:0}\n"
    "p,dl,dd{margin:0}\n"
    ".command{font-size:12px;font-weight:600;letter-spacing:.08em;text-transform:uppercase;"
    "color:var(--mark-blue)}\n"
    ".soft{color:var(--soft);font-size:13.5px}\n"
    ".card,.verdict,.warnings,.tiles div{background:var(--card);border:1px solid var(--rule);"
    "border-radius:10px}\n"
    ".card{padding:18px 24px 20px;margin-top:14px}\n"
    ".verdict{padding:16px 24px 16px 20px;border-left:5px solid var(--mark-blue);font-size:17px}\n"
    ".verdict p+p,.remarks,.verdict+.verdict{margin-top:10px}\n"
    ".remarks p+p{margin-top:3px}\n"
    ".warnings{background:var(--warn);margin:14px 0 0;padding:12px 24px 12px 42px;"
    "font-size:13.5px}\n"
    ".tiles{display:flex;flex-wrap:wrap;gap:14px;margin:14px 0 0}\n"
    ".tiles div{flex:1 1 130px;padding:10px 16px}\n"
    "dt{color:var(--soft);font-size:12.5px}\n"
    ".tiles dd{font-size:22px;font-weight:600;white-space:nowrap}\n"
    ".card .tiles{gap:4px 34px;margin:10px 0 8px}\n"
    ".card .tiles div{flex:none;padding:0;border:0}\n"
    ".card .tiles dd{font-size:18px;line-height:1.3}\n"
    "summary{cursor:pointer;margin-top:12px;color:var(--mark-blue);font-size:13.5px}\n";

static const char answers[] =
    ".answer h2{font-size:21px}\n"
    ".answer.hurt{border-left-color:var(--red)}\n"
    ".answer dl{display:grid;grid-template-columns:96px 1fr;gap:4px 12px;margin-top:10px;"
    "font-size:14.5px}\n"
    ".answer dt{font-size:13.5px;padding-top:1px}\n"
    ".answer dd{grid-column:2}\n"
    ".answer .remedy{font-weight:600}\n"
    "details.answer{padding-block:9px}\n"
    ".answer summary{margin:0;color:var(--ink);font-size:14.5px}\n"
    ".number{display:inline-block;width:24px;margin-right:8px;border-radius:12px;"
    "background:var(--ink);color:var(--card);font-size:14px;line-height:24px;text-align:center}\n"
    "summary+.verdict{margin-top:10px}\n"
    ".bystanders{margin:10px 6px 0}\n"
    ".caption{font-size:14px}.legend~p{margin-top:10px}\n";

static const char tables[] =
    "table{border-collapse:collapse;width:100%;margin-top:14px;font-size:13px;"
    "font-variant-numeric:tabular-nums}\n"
    "th,td{padding:5px 0 5px 12px;text-align:right;border-bottom:1px solid var(--rule)}\n"
    "td{white-space:nowrap}\n"
    "th{color:var(--soft);font-weight:500;border-color:var(--axis);vertical-align:bottom;"
    "overflow-wrap:normal}\n"
    "tr:last-child td{border:0}\n"
    "td:first-child,th:first-child{padding-left:0}\n"
    ".left{text-align:left;white-space:normal}\n";

/* The widths here decide the least that plot.c counts on. */
static const char plots[] =
    ".chart{margin-top:12px}\n"
    ".row{display:grid;grid-template-columns:210px minmax(0,1fr);column-gap:12px;"
    "align-items:center;font-size:13px;line-height:1.25}\n"
    ".with-figures .row{grid-template-columns:210px minmax(0,1fr) 140px}\n"
    ".bare .row{display:block}\n"
    ".row small{display:block;color:var(--soft);font-size:11.5px}\n"
    ".track{display:block;width:100%;grid-area:1/2}\n"
    "svg svg,.track{overflow:visible}\n"
    ".figures{display:flex;gap:8px;justify-content:end;white-space:nowrap;text-align:right}\n"
    ".figures small{width:62px;align-self:center}\n"
    ".wide{display:none}\n"
    "@media(min-width:1060px){.wide{display:inline}.narrow{display:none}}\n"
    ".legend{display:flex;flex-wrap:wrap;gap:2px 18px;margin:10px 0 0;padding:0;list-style:none;"
    "font-size:12.5px}\n"
    ".legend>li>svg{width:14px;height:14px;margin-right:6px;vertical-align:-2px}\n"
    ".panels{display:grid;grid-template-columns:repeat(auto-fill,minmax(215px,1fr));gap:12px 18px;"
    "margin-top:12px}\n";

static const char strokes[] =
    "text{fill:var(--ink);font-size:12px;paint-order:stroke;stroke-width:6px;"
    "stroke-linejoin:round}\n"
    "text.soft{fill:var(--soft);font-size:12px}\n"
    "text.on-dark{fill:#fff}text.on-light{fill:#101317}text.reversed{fill:var(--card)}\n"
    ".middle{text-anchor:middle}.end{text-anchor:end}.strong{font-weight:600}\n"
    ".track path{vector-effect:non-scaling-stroke}\n"
    ".grid{stroke:var(--rule)}.axis{stroke:var(--axis)}\n"
    ".well{fill:var(--page)}.band{fill:var(--axis);opacity:.13}\n"
    ".segment{stroke:var(--card)}.pin{fill:var(--ink)}\n"
    ".trace,.limit,.deadline{fill:none;stroke:var(--ink);stroke-width:1.5;stroke-linejoin:round}\n"
    ".limit{stroke:var(--red);stroke-width:2;stroke-dasharray:5 3}\n"
    ".deadline{stroke-width:2}.halo{stroke:var(--card);stroke-width:5}\n"
    ".backdrop{fill:var(--pale);stroke:var(--axis);stroke-linejoin:round}\n"
    ".mark{fill:currentColor;fill-opacity:.8;stroke:var(--card);stroke-width:.75}\n"
    ".box{fill:currentColor;fill-opacity:.14}\n"
    ".curve{fill:none;stroke:currentColor;stroke-width:1.25;stroke-dasharray:5 4;opacity:.75}\n"
    ".series0{color:var(--mark-orange)}.series1{color:var(--mark-blue)}\n"
    ".series2{color:var(--mark-green)}.series3{color:var(--mark-purple)}\n"
    ".series4{color:var(--soft)}\n";

/* Names go above their tracks, which then have the whole width. */
static const char small_screens[] =
    "@media(max-width:799px){\n"
    "main{padding:16px 8px 32px}header{padding:0 6px}h1{font-size:20px}\n"
    ".card{padding:14px 12px}.verdict{padding:12px 12px 12px 11px;font-size:15px}\n"
    ".warnings{padding:10px 12px 10px 28px}.tiles{gap:8px}.card .tiles{gap:4px 20px}\n"
    ".answer h2{font-size:18px}.answer dl{display:block;font-size:14px}"
    ".answer dt{margin-top:6px}\n"
    ".row,.with-figures .row{grid-template-columns:minmax(0,1fr) auto;column-gap:0}\n"
    ".name,.figures{margin-top:6px}.name small{display:inline-block;margin-left:4px}\n"
    ".figures{padding-left:8px}.track{grid-area:2/1/3/3}}\n";

static int class_for_any_screen(void)
{
    return WIDEST_SECTION / TABLE_STEP + 1;
}

int page_table_class(double width)
{
    return (int)fmin(ceil(width / TABLE_STEP), class_for_any_screen());
}

/* Where a table does not fit, each row becomes a block in which the cells carry their headings. */
static void write_stacked_table(FILE *out, int size)
{
    static const char *const rules[] = {
        "tr{display:flex;flex-wrap:wrap;gap:0 14px}",
        "tr{padding:6px 0;border-bottom:1px solid var(--rule)}",
        ":is(td,th){padding:0;border:0;text-align:left}",
        "th+th{display:none}",
        "tr>:first-child{width:100%;font-weight:600}",
        "td+td:before{content:attr(data-name) ' ';color:var(--soft);font-size:12px}",
    };
    if (size < class_for_any_screen())
        fprintf(out, "@media(max-width:%dpx){", size * TABLE_STEP + MARGINS);
    else
        fputs("@media all{", out);
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        fprintf(out, ".needs%d %s", size, rules[i]);
    fputs("}\n", out);
}

void page_style(FILE *out)
{
    fprintf(out, "<style>\n%s%s%s%s%s%s%s", palette, layout, answers, tables, plots, strokes,
            small_screens);
    for (int size = 2; size <= class_for_any_screen(); size++)
        write_stacked_table(out, size);
    fputs("</style>\n", out);
}
