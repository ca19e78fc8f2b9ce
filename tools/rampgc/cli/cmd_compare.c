#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/output.h"
#include "tools/rampgc/report/compare.h"
#include "tools/rampgc/report/request.h"

static int show(const struct request *request, const struct comparison *comparison)
{
    if (!comparison->count) {
        /* The warnings list the names that each trace does have. */
        print_warnings(&comparison->warnings);
        return cli_fail(CLI_BAD_INPUT, "the traces have no closed span of the same name; choose "
                                       "one that both have with --span");
    }
    int status =
        request->html_path ? output_write(request->html_path, compare_page, comparison) : 0;
    if (status)
        return status;
    if (request->format == FORMAT_JSON)
        compare_json(stdout, comparison);
    else
        print_warnings(&comparison->warnings);
    if (request->format == FORMAT_CSV)
        compare_csv(stdout, comparison);
    if (request->format == FORMAT_TEXT)
        compare_print(stdout, comparison);
    return CLI_DONE;
}

static int answer(const struct request *request)
{
    struct comparison comparison = compare(request->traces[0], request->traces[1]);
    int status = show(request, &comparison);
    comparison_free(&comparison);
    return status;
}

static int run(int argc, char **argv)
{
    static const struct trace_command command = {
        .usage = "usage: rampgc compare A B [OPTIONS]\n\n"
                 "Pairs the spans of two traces by name, and says how much of each difference is\n"
                 "work, clock, core, waiting for a CPU and sleep.\n",
        .trace_count = 2,
        .grouping = GROUP_BY_NAME,
        .answer = answer,
    };
    return run_trace_command(&command, argc, argv);
}

CLI_COMMAND("compare", "explain why collections are slower in one trace than in another", run)
