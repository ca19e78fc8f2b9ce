#include "tools/rampgc/report/request.h"

#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/trace/read.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Outside these, the value was surely meant in another unit. */
#define LEAST_MHZ 10
#define MOST_MHZ 20000
#define MOST_CAPACITY 1000000
#define LEAST_FRAME_MS 0.001
#define MOST_FRAME_MS 60000

static const char options_help[] =
    "\nA trace is Perfetto, Chrome's JSON, trace.dat, systrace HTML, or ftrace, atrace or "
    "trace-cmd\n"
    "text; plain, gzipped or zipped; - is standard input. By default the spans are collections,\n"
    "with their phases.\n\n"
    "  --span GLOB      spans of this name instead; may be repeated\n"
    "  --phases         show the phases under 1% too; with --span: also the spans inside them\n"
    "  --thread GLOB    each wake-to-sleep burst of these threads is a span;\n"
    "                   with --span: only the spans on these threads\n"
    "  --process WHICH  only this process: a PID, or a glob for its name\n"
    "  --max-mhz LIST   each CPU's top clock, or one value for the largest CPUs\n"
    "  --capacity LIST  each CPU's capacity, such as 160,160,498,1024\n"
    "  --json           print JSON\n"
    "  --csv            print CSV\n"
    "  --html OUT       also write a page with charts to OUT\n";

static const char frames_help[] =
    "  --frame GLOB     spans of this name are the frames; may be repeated\n"
    "  --frame-ms MS    a longer frame is late (16.7), unless FrameTimeline has a word on it\n"
    "  --expect CONDITION\n"
    "                   exit with 1 unless it holds, as in 'late_frames_in_gc==0'\n";

struct arguments {
    struct request request;
    struct selection selection;
    struct reference_options reference;
    bool help;
};

/* Refuses in one line, whatever the user's text holds. */
__attribute__((format(printf, 2, 3))) static int refuse(enum cli_status status, const char *format,
                                                        ...)
{
    va_list values;
    va_start(values, format);
    char *message = text_vformat(format, values);
    va_end(values);
    char *visible = text_visible(message);
    cli_fail(status, "%s", visible);
    free(visible);
    free(message);
    return (int)status;
}

/* Numbers from `least` to `most`, separated by commas; each is stored times `scale`. */
static bool parse_list(const char *text, double least, double most, double scale, uint32_t **values,
                       size_t *count)
{
    *count = 0;
    for (char *end;; text = end + 1) {
        double value = strtod(text, &end);
        if (!(value >= least && value <= most) || (*end && *end != ','))
            return false;
        APPEND(*values, *count) = (uint32_t)lround(value * scale);
        if (!*end)
            return true;
    }
}

int parse_max_mhz(struct reference_options *options, const char *text)
{
    if (parse_list(text, LEAST_MHZ, MOST_MHZ, 1000, &options->max_khz, &options->max_count))
        return CLI_DONE;
    return refuse(CLI_BAD_INPUT,
                  "--max-mhz '%s' is not MHz from %d to %d; write 2400, or 1800,1800,2400", text,
                  LEAST_MHZ, MOST_MHZ);
}

int parse_capacities(struct reference_options *options, const char *text)
{
    if (parse_list(text, 1, MOST_CAPACITY, 1, &options->capacities, &options->capacity_count))
        return CLI_DONE;
    return refuse(CLI_BAD_INPUT,
                  "--capacity '%s' is not a number from 1 up for each CPU; write 512,512,1024",
                  text);
}

void reference_options_free(struct reference_options *options)
{
    free(options->max_khz);
    free(options->capacities);
}

static int set_format(struct request *request, enum output_format format)
{
    if (request->format != FORMAT_TEXT && request->format != format)
        return refuse(CLI_BAD_INPUT, "--json and --csv both print to standard output; choose one");
    request->format = format;
    return CLI_DONE;
}

static int set_once(const char **setting, const char *option)
{
    if (*setting)
        return refuse(CLI_BAD_INPUT, "%s is given twice; give it once", option);
    if (!*optarg)
        return refuse(CLI_BAD_INPUT, "%s is empty; give it a value", option);
    *setting = optarg;
    return CLI_DONE;
}

static int set_frame_time(struct selection *selection)
{
    char *end;
    double ms = strtod(optarg, &end);
    if (*end || !(ms >= LEAST_FRAME_MS && ms <= MOST_FRAME_MS))
        return refuse(CLI_BAD_INPUT, "--frame-ms '%s' is not milliseconds from %g to %d; write 8.3",
                      optarg, LEAST_FRAME_MS, MOST_FRAME_MS);
    selection->frame_ns = llround(ms * 1e6);
    return CLI_DONE;
}

static int parse_option(struct arguments *arguments, int option, char **argv)
{
    struct selection *selection = &arguments->selection;
    switch (option) {
    case 's':
        APPEND(selection->span_globs, selection->span_glob_count) = optarg;
        return CLI_DONE;
    case 'f':
        APPEND(selection->frame_globs, selection->frame_glob_count) = optarg;
        return CLI_DONE;
    case 'F':
        return set_frame_time(selection);
    case 'e':
        return expect_parse(optarg,
                            &APPEND(arguments->request.gates, arguments->request.gate_count));
    case 'P':
        selection->phases = true;
        return CLI_DONE;
    case 't':
        return set_once(&selection->thread_glob, "--thread");
    case 'p':
        return set_once(&selection->process, "--process");
    case 'm':
        return parse_max_mhz(&arguments->reference, optarg);
    case 'k':
        return parse_capacities(&arguments->reference, optarg);
    case 'j':
        return set_format(&arguments->request, FORMAT_JSON);
    case 'c':
        return set_format(&arguments->request, FORMAT_CSV);
    case 'H':
        return set_once(&arguments->request.html_path, "--html");
    case 'h':
        arguments->help = true;
        return CLI_DONE;
    default:
        return cli_bad_option(option, argv);
    }
}

static bool is_same_file(const char *trace, const char *output)
{
    struct stat a;
    struct stat b;
    return (strcmp(trace, "-") == 0 ? fstat(STDIN_FILENO, &a) : stat(trace, &a)) == 0 &&
           stat(output, &b) == 0 && S_ISREG(b.st_mode) && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static int check_paths(struct request *request, size_t wanted, int argc, char **argv)
{
    if ((size_t)(argc - optind) != wanted)
        return refuse(CLI_BAD_INPUT, "%s takes %s, not %d; see rampgc %s --help", argv[0],
                      wanted == 1 ? "one trace" : "two traces", argc - optind, argv[0]);
    char **paths = argv + optind;
    if (wanted == 2 && strcmp(paths[0], "-") == 0 && strcmp(paths[1], "-") == 0)
        return refuse(CLI_BAD_INPUT, "standard input holds one trace; name a file for the other");
    for (size_t i = 0; i < wanted; i++) {
        if (request->html_path && is_same_file(paths[i], request->html_path))
            return refuse(CLI_BAD_INPUT, "--html would overwrite the trace %s; choose another name",
                          request->html_path);
    }
    if (request->html_path && strcmp(request->html_path, "-") == 0) {
        if (request->format != FORMAT_TEXT)
            return refuse(CLI_BAD_INPUT, "--html - takes standard output; name a file for it");
        request->format = FORMAT_NONE;
    }
    return CLI_DONE;
}

static int parse(struct arguments *arguments, const struct trace_command *command, int argc,
                 char **argv)
{
    static const struct option options[] = {
        {"frame", required_argument, NULL, 'f'},
        {"frame-ms", required_argument, NULL, 'F'},
        {"expect", required_argument, NULL, 'e'},
        {"span", required_argument, NULL, 's'},
        {"phases", no_argument, NULL, 'P'},
        {"thread", required_argument, NULL, 't'},
        {"process", required_argument, NULL, 'p'},
        {"max-mhz", required_argument, NULL, 'm'},
        {"capacity", required_argument, NULL, 'k'},
        {"json", no_argument, NULL, 'j'},
        {"csv", no_argument, NULL, 'c'},
        {"html", required_argument, NULL, 'H'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const size_t frame_options = 3;
    const struct option *known = options + (command->takes_frames ? 0 : frame_options);
    for (int option; (option = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        int status = parse_option(arguments, option, argv);
        if (status || arguments->help)
            return status;
    }
    return check_paths(&arguments->request, command->trace_count, argc, argv);
}

static int check_lists(const struct reference_options *options, const struct timeline *timeline,
                       const char *path)
{
    bool maxima = options->max_count > 1 && options->max_count < timeline->cpu_count;
    bool capacities = options->capacity_count && options->capacity_count < timeline->cpu_count;
    if (!maxima && !capacities)
        return CLI_DONE;
    return refuse(CLI_BAD_INPUT, "%s lists %zu of the %u CPUs in %s; give a value for each",
                  maxima ? "--max-mhz" : "--capacity",
                  maxima ? options->max_count : options->capacity_count, timeline->cpu_count, path);
}

static int read_trace(struct report *trace, const char *path,
                      const struct reference_options *options, struct timeline **timeline)
{
    struct trace_error error;
    *timeline = trace_read(path, &(struct trace_options){.progress = stderr}, &error);
    trace->path = strcmp(path, "-") == 0 ? "standard input" : path;
    if (!*timeline)
        return refuse(error.system ? CLI_REFUSED : CLI_BAD_INPUT, "%s: %s", trace->path,
                      error.message);
    return check_lists(options, *timeline, trace->path);
}

static int analyze_and_answer(const struct trace_command *command,
                              const struct arguments *arguments, struct timeline **timelines)
{
    struct reference reference = reference_make(
        &arguments->reference, (const struct timeline *const *)timelines, command->trace_count);
    struct request request = arguments->request;
    struct analysis analyses[2];
    for (size_t i = 0; i < command->trace_count; i++) {
        analyses[i] = analyze(timelines[i], &reference, &arguments->selection, command->grouping);
        expect_warn(request.gates, request.gate_count, &analyses[i]);
        request.traces[i].analysis = &analyses[i];
    }
    int status = command->answer(&request);
    for (size_t i = 0; i < command->trace_count; i++)
        analysis_free(&analyses[i]);
    reference_free(&reference);
    return status;
}

int run_trace_command(const struct trace_command *command, int argc, char **argv)
{
    struct arguments arguments = {0};
    struct timeline *timelines[2] = {0};
    int status = parse(&arguments, command, argc, argv);
    if (arguments.help) {
        printf("%s%s%s", command->usage, options_help, command->takes_frames ? frames_help : "");
    } else {
        for (size_t i = 0; i < command->trace_count && !status; i++)
            status = read_trace(&arguments.request.traces[i], argv[(size_t)optind + i],
                                &arguments.reference, &timelines[i]);
        if (!status)
            status = analyze_and_answer(command, &arguments, timelines);
    }
    for (size_t i = 0; i < 2; i++)
        if (timelines[i])
            timeline_free(timelines[i]);
    free(arguments.selection.span_globs);
    free(arguments.selection.frame_globs);
    free(arguments.request.gates);
    reference_options_free(&arguments.reference);
    return status;
}

void print_warnings(const struct notes *warnings)
{
    notes_print(stderr, "rampgc: warning: ", warnings);
}
