/* The command line that `report` and `compare` share, and the traces that it names. */
#ifndef RAMPGC_TOOLS_REPORT_REQUEST_H
#define RAMPGC_TOOLS_REPORT_REQUEST_H

#include "tools/rampgc/report/expect.h"
#include "tools/rampgc/report/report.h"

enum output_format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_NONE, /* standard output is taken by the page */
};

struct request {
    enum output_format format;
    const char *html_path;   /* or NULL */
    struct report traces[2]; /* analysed against one reference */
    struct gate *gates;
    size_t gate_count;
};

struct trace_command {
    const char *usage; /* the help text that comes before the options */
    size_t trace_count;
    bool takes_frames; /* and --expect */
    enum grouping grouping;
    int (*answer)(const struct request *request);
};

/* Parses the arguments, reads and analyses the traces, and calls `answer`. Returns the exit status,
 * having printed the cause of a failure. */
int run_trace_command(const struct trace_command *command, int argc, char **argv);

/* For --max-mhz and --capacity. Each returns an exit status, having printed why it failed. */
int parse_max_mhz(struct reference_options *options, const char *text);
int parse_capacities(struct reference_options *options, const char *text);
void reference_options_free(struct reference_options *options);

void print_warnings(const struct notes *warnings);

#endif
