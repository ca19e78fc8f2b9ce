#include "tools/rampgc/census/gate.h"
#include "tools/rampgc/census/show.h"
#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/request.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: rampgc census FILE [OTHER] [--expect CONDITION]... [--json]\n"
    "\n"
    "Summarises the file that a program wrote under RAMPGC_OPTIONS=census=FILE, or compares two.\n"
    "FILE may be - for standard input.\n"
    "\n"
    "  --expect CONDITION  exit with 1 unless it holds in each file, as in 'major==0',\n"
    "                      'trigger.explicit<=2' or 'marked_bytes<300m'; major includes stw_full.\n"
    "                      It fails too if cycles that have no line could break it.\n"
    "  --json              print JSON; its \"counts\" has every name that --expect takes\n";

struct arguments {
    struct gate *gates;
    size_t gate_count;
    struct census_summary files[2];
    size_t file_count;
    bool json;
    bool help;
};

static int parse_arguments(int argc, char **argv, struct arguments *arguments)
{
    static const struct option options[] = {
        {"expect", required_argument, NULL, 'e'},
        {"json", no_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'j')
            arguments->json = true;
        else if (option == 'h')
            arguments->help = true;
        else if (option != 'e')
            return cli_bad_option(option, argv);
        else if (!gate_parse(optarg, &APPEND(arguments->gates, arguments->gate_count)))
            return cli_fail(CLI_BAD_INPUT, "--expect '%s': write " GATE_SYNTAX ", as in 'major==0'",
                            optarg);
    }
    if (!arguments->help && (argc - optind < 1 || argc - optind > 2))
        return cli_fail(CLI_BAD_INPUT,
                        "give one census, or two to compare; see rampgc census --help");
    return CLI_DONE;
}

static int read_file(const char *path, struct census_summary *summary)
{
    struct census_reader reader = {.file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re")};
    if (!reader.file)
        return cli_fail(errno == EACCES ? CLI_REFUSED : CLI_BAD_INPUT, "cannot open %s: %s", path,
                        strerror(errno));
    bool whole = census_summarize(&reader, path, summary);
    if (reader.file != stdin)
        fclose(reader.file);
    return whole ? CLI_DONE : cli_fail(CLI_BAD_INPUT, "%s: %s", path, reader.error);
}

/* Adds the outcome to `results`, and says on standard error why a gate did not pass. */
static int check_gate(const struct gate *gate, const struct census_summary *file, json_t *results)
{
    enum gate_outcome outcome = gate_check(gate, file);
    if (outcome == GATE_UNKNOWN_NAME)
        return cli_fail(CLI_BAD_INPUT, "--expect '%s': no count is named %s; --json lists them",
                        gate->text, gate->name);
    int64_t value = census_number(file->counts, gate->name);
    json_array_append_new(results, json_pack("{so so sI sb}", "path", text_to_json(file->path),
                                             "expect", text_to_json(gate->text), "value",
                                             (json_int_t)value, "met", outcome == GATE_MET));
    if (outcome == GATE_FAILED)
        return cli_fail(CLI_GATE_FAILED, "%s: expected %s, but %s is %" PRId64, file->path,
                        gate->text, gate->name, value);
    if (outcome == GATE_UNPROVEN)
        return cli_fail(
            CLI_GATE_FAILED,
            "%s: cannot confirm %s: %s is %" PRId64 ", but %" PRId64 " of the cycles have no line",
            file->path, gate->text, gate->name, value, census_number(file->counts, "missing"));
    return CLI_DONE;
}

static int check_gates(const struct arguments *arguments, json_t *results)
{
    int status = CLI_DONE;
    for (size_t i = 0; i < arguments->gate_count; i++)
        for (size_t file = 0; file < arguments->file_count && status != CLI_BAD_INPUT; file++) {
            int outcome = check_gate(&arguments->gates[i], &arguments->files[file], results);
            status = outcome > status ? outcome : status;
        }
    return status;
}

static void print_json(const struct arguments *arguments, json_t *results)
{
    json_t *document = must(
        json_pack("{si s[] s[] sO}", "schema", 1, "warnings", "files", "expectations", results));
    for (size_t i = 0; i < arguments->file_count; i++) {
        json_t *warnings = notes_to_json(&arguments->files[i].warnings);
        json_array_extend(json_object_get(document, "warnings"), warnings);
        json_decref(warnings);
        json_array_append_new(json_object_get(document, "files"),
                              census_to_json(&arguments->files[i]));
    }
    if (arguments->file_count == 2)
        json_object_set_new(document, "delta",
                            census_delta(arguments->files, arguments->files + 1));
    json_dumpf(document, stdout, JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(document);
}

static void print_text(const struct arguments *arguments, const json_t *results)
{
    if (arguments->file_count == 2)
        census_print_comparison(stdout, arguments->files, arguments->files + 1);
    else
        census_print(stdout, arguments->files);
    size_t met = 0;
    for (size_t i = 0; i < json_array_size(results); i++)
        met += json_is_true(json_object_get(json_array_get(results, i), "met"));
    if (arguments->gate_count > 0)
        printf("\nExpectations met: %zu of %zu\n", met, json_array_size(results));
}

static int summarize_files(char **paths, struct arguments *arguments)
{
    for (; *paths; paths++) {
        int status = read_file(*paths, &arguments->files[arguments->file_count++]);
        if (status != CLI_DONE)
            return status;
    }
    for (size_t i = 0; i < arguments->file_count; i++)
        print_warnings(&arguments->files[i].warnings);
    json_t *results = must(json_array());
    int status = check_gates(arguments, results);
    if (status != CLI_BAD_INPUT && arguments->json)
        print_json(arguments, results);
    else if (status != CLI_BAD_INPUT)
        print_text(arguments, results);
    json_decref(results);
    return status;
}

static int run_census(int argc, char **argv)
{
    struct arguments arguments = {0};
    int status = parse_arguments(argc, argv, &arguments);
    if (status == CLI_DONE && arguments.help)
        fputs(usage, stdout);
    else if (status == CLI_DONE)
        status = summarize_files(argv + optind, &arguments);
    for (size_t i = 0; i < arguments.file_count; i++)
        census_summary_free(&arguments.files[i]);
    free(arguments.gates);
    return status;
}

CLI_COMMAND("census", "summarise, compare or gate on the collector's record of its cycles",
            run_census)
