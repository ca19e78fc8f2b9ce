#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/text.h"
#include "tools/rampgc/record/record.h"
#include "tools/rampgc/report/roles.h"

#define MOST_KINDS 16

static const char usage[] =
    "usage: rampgc record -o FILE [OPTION...] (-p PID | -- COMMAND...)\n"
    "\n"
    "Records the scheduling, clock and spans of a process and its children as a Perfetto trace,\n"
    "until the process ends or Ctrl-C. It needs root. With no option it finds the collections of\n"
    "rampgc, HotSpot, CPython, CRuby, Node, Mono, Go and libgc.\n"
    "\n"
    "  -o, --output FILE     where to write the trace\n"
    "  -p, --pid PID         record a running process\n"
    "      --preset NAME     one runtime: " RUNTIME_NAMES "\n"
    "      --usdt [NAME=]PROVIDER:BEGIN,END\n"
    "                        spans between two USDT probes\n"
    "      --function [NAME=]SYMBOL\n"
    "                        spans from a function's entry to its return\n"
    "      --thread GLOB     each burst, from wake to sleep, of the threads so named\n"
    "      --clock SOURCE    auto (the default), cpufreq, cycles, or cpu-clock for tests\n"
    "      --buffer MIB      the kernel's buffer: a power of two up to 1024 (16)\n"
    "      --no-hold         don't use ptrace on starting processes; first spans may be missed\n"
    "  -h, --help\n";

enum {
    OPTION_PRESET = 256,
    OPTION_USDT,
    OPTION_FUNCTION,
    OPTION_THREAD,
    OPTION_CLOCK,
    OPTION_BUFFER,
    OPTION_NO_HOLD,
    GLOB_LIMIT = 255,
};

struct request {
    struct record_options options;
    struct span_source sources[MOST_KINDS];
    bool failure_is_shown;
    bool passes_status_on;
};

static int bad_value(const char *option, const char *expected)
{
    return cli_fail(CLI_BAD_INPUT, "%s takes %s, not '%s'", option, expected, optarg);
}

static int refuse_repeat(const char *what)
{
    return cli_fail(CLI_BAD_INPUT, "%s is asked for twice; give it once", what);
}

/* Returns 0 for anything but a number from 1 to `limit`. */
static long positive_number(const char *text, long limit)
{
    char *end;
    long number = strtol(text, &end, 10);
    return *end || number < 1 || number > limit ? 0 : number;
}

static bool is_same_probe(const struct span_source *a, const struct span_source *b)
{
    return strcmp(a->provider, b->provider) == 0 && strcmp(a->begin, b->begin) == 0;
}

static int add_source(struct request *request, bool (*parse)(struct span_source *, const char *),
                      const char *option, const char *expected)
{
    size_t count = request->options.source_count;
    if (count == MOST_KINDS)
        return cli_fail(CLI_BAD_INPUT, "at most %d kinds of span can be recorded at once",
                        MOST_KINDS);
    if (!parse(&request->sources[count], optarg))
        return bad_value(option, expected);
    for (size_t i = 0; i < count; i++)
        if (is_same_probe(&request->sources[i], &request->sources[count]))
            return refuse_repeat(request->sources[i].begin);
    request->options.source_count++;
    return CLI_DONE;
}

static int add_preset(struct record_options *options)
{
    const struct runtime *runtime = runtime_find(optarg);
    if (!runtime)
        return bad_value("--preset", RUNTIME_NAMES);
    if (options->presets & runtime_bit(runtime))
        return refuse_repeat(optarg);
    options->presets |= runtime_bit(runtime);
    return CLI_DONE;
}

static int set_clock(struct record_options *options)
{
    static const char *const names[] = {
        [RECORD_CLOCK_AUTO] = "auto",
        [RECORD_CLOCK_CPUFREQ] = "cpufreq",
        [RECORD_CLOCK_CYCLES] = "cycles",
        [RECORD_CLOCK_CPU_CLOCK] = "cpu-clock",
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(optarg, names[i]) == 0) {
            options->clock = (enum record_clock)i;
            return CLI_DONE;
        }
    return bad_value("--clock", "auto, cpufreq, cycles or cpu-clock");
}

static int set_buffer(struct record_options *options)
{
    size_t mib = (size_t)positive_number(optarg, 1024);
    options->buffer_bytes = mib << 20;
    return mib && !(mib & (mib - 1)) ? CLI_DONE
                                     : bad_value("--buffer", "a power of two from 1 to 1024");
}

static int set_thread(struct record_options *options)
{
    if (options->thread_glob)
        return cli_fail(CLI_BAD_INPUT, "--thread is given twice; use one pattern, such as 'GC*'");
    options->thread_glob = optarg;
    return optarg[0] && strlen(optarg) <= GLOB_LIMIT && !strchr(optarg, '\n')
               ? CLI_DONE
               : bad_value("--thread", "a pattern for a thread's name");
}

static int apply_option(struct request *request, int option, char **argv)
{
    struct record_options *options = &request->options;
    switch (option) {
    case 'o':
        options->output = optarg;
        return CLI_DONE;
    case 'p':
        if (options->pid)
            return cli_fail(CLI_BAD_INPUT, "-p is given twice; record their common parent");
        options->pid = (int)positive_number(optarg, INT_MAX);
        return options->pid ? CLI_DONE : bad_value("-p", "a PID");
    case OPTION_PRESET:
        return add_preset(options);
    case OPTION_USDT:
        return add_source(request, span_source_from_usdt, "--usdt", "[NAME=]PROVIDER:BEGIN,END");
    case OPTION_FUNCTION:
        return add_source(request, span_source_from_function, "--function",
                          "[NAME=]SYMBOL, with the symbol as nm prints it");
    case OPTION_THREAD:
        return set_thread(options);
    case OPTION_CLOCK:
        return set_clock(options);
    case OPTION_BUFFER:
        return set_buffer(options);
    case OPTION_NO_HOLD:
        options->no_hold = true;
        return CLI_DONE;
    default:
        return cli_bad_option(option, argv);
    }
}

static void show_warning(const char *text, void *context)
{
    (void)context;
    /* It may hold the name of a file that the traced program chose. */
    char *visible = text_visible(text);
    cli_fail(CLI_DONE, "warning: %s", visible);
    free(visible);
}

static void show_runtime(const struct runtime *runtime, const char *file, void *context)
{
    (void)context;
    char *visible = text_visible(file);
    cli_fail(CLI_DONE, "recognised %s (%s) in %s", runtime->title, runtime->name, visible);
    free(visible);
}

static void show_failure(const struct record_error *error, void *context)
{
    struct request *request = context;
    if (!request->failure_is_shown)
        cli_fail(CLI_REFUSED, "%s%s%s", error->cause, error->remedy[0] ? "; " : "", error->remedy);
    request->failure_is_shown = true;
}

static void show_start(int pid, void *context)
{
    (void)context;
    cli_fail(CLI_DONE, "recording process %d; Ctrl-C stops", pid);
}

static int summarize(const struct request *request, const struct record_result *result)
{
    const struct record_options *options = &request->options;
    if (result->lost_events)
        cli_fail(CLI_DONE, "warning: %" PRIu64 " events were lost; record with a larger --buffer",
                 result->lost_events);
    if (result->left_running)
        show_warning("the command ignored the signal and is still running", NULL);
    char spans[48] = "";
    if (!options->thread_glob || options->source_count > 0 || options->presets)
        snprintf(spans, sizeof spans, "%" PRIu64 " span%s, ", result->spans,
                 result->spans == 1 ? "" : "s");
    cli_fail(CLI_DONE, "wrote %s: %s%" PRIu64 " events, %" PRIu64 " KiB", options->output, spans,
             result->events, (result->bytes + 1023) / 1024);
    if (request->passes_status_on)
        return result->exit_status;
    if (result->exit_status && !result->interrupted)
        return cli_fail(CLI_GATE_FAILED, "%s failed with status %d; the trace is whole",
                        options->argv[0], result->exit_status);
    return CLI_DONE;
}

static int record(struct request *request)
{
    struct record_options *options = &request->options;
    if (!options->output || !options->output[0])
        return cli_fail(CLI_BAD_INPUT, "say where to write the trace, with -o FILE");
    if (strcmp(options->output, "-") == 0)
        return cli_fail(CLI_BAD_INPUT,
                        "standard output is the command's; give -o a file or a pipe");
    if (!options->pid == !options->argv)
        return cli_fail(CLI_BAD_INPUT, "say what to record: either -p PID or -- COMMAND");
    for (size_t i = 0; i < options->source_count; i++)
        if (runtimes_begin_at(options->presets, request->sources[i].provider,
                              request->sources[i].begin))
            return refuse_repeat(request->sources[i].begin);
    options->sources = request->sources;
    options->on_tick = options->pid ? show_start : NULL;
    options->on_runtime = show_runtime;
    options->on_warning = show_warning;
    options->on_failure = show_failure;
    options->context = request;

    struct record_result result;
    enum record_status status = record_run(options, &result);
    if (status == RECORD_DONE)
        return summarize(request, &result);
    show_failure(&result.error, request);
    return status == RECORD_BAD_INPUT ? CLI_BAD_INPUT : CLI_REFUSED;
}

int cli_record_command(const char *output, char **command)
{
    struct request request = {.passes_status_on = true};
    request.options.output = output;
    request.options.argv = command;
    return record(&request);
}

/* Such spans would be there twice if the runtime were recognised too. */
static bool marks_collections(const struct request *request)
{
    for (size_t i = 0; i < request->options.source_count; i++) {
        const struct span_source *source = &request->sources[i];
        if (is_collection(source->name) ||
            runtimes_begin_at((runtime_set)-1, source->provider, source->begin))
            return true;
    }
    return false;
}

static int run(int argc, char **argv)
{
    static const struct option known[] = {
        {"output", required_argument, NULL, 'o'},
        {"pid", required_argument, NULL, 'p'},
        {"preset", required_argument, NULL, OPTION_PRESET},
        {"usdt", required_argument, NULL, OPTION_USDT},
        {"function", required_argument, NULL, OPTION_FUNCTION},
        {"thread", required_argument, NULL, OPTION_THREAD},
        {"clock", required_argument, NULL, OPTION_CLOCK},
        {"buffer", required_argument, NULL, OPTION_BUFFER},
        {"no-hold", no_argument, NULL, OPTION_NO_HOLD},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct request request = {0};
    for (int option; (option = getopt_long(argc, argv, "+:o:p:h", known, NULL)) != -1;) {
        if (option == 'h') {
            fputs(usage, stdout);
            return CLI_DONE;
        }
        int status = apply_option(&request, option, argv);
        if (status != CLI_DONE)
            return status;
    }
    struct record_options *options = &request.options;
    options->argv = optind < argc ? argv + optind : NULL;
    options->recognises =
        !options->presets && !options->thread_glob && !marks_collections(&request);
    return record(&request);
}

CLI_COMMAND("record", "trace a command or a process into a Perfetto file", run)
