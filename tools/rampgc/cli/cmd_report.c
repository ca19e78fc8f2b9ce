#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/output.h"
#include "tools/rampgc/report/request.h"

static int answer(const struct request *request)
{
    const struct report *report = &request->traces[0];
    int status = request->html_path ? output_write(request->html_path, report_page, report) : 0;
    if (status)
        return status;
    if (request->format != FORMAT_JSON)
        print_warnings(&report->analysis->warnings);
    if (request->format == FORMAT_CSV)
        report_csv(stdout, report);
    if (request->format == FORMAT_TEXT)
        report_print(stdout, report);
    fflush(stdout); /* a failed condition is the last line of a log */

    json_t *expectations = must(json_array());
    status = expect_check(request->gates, request->gate_count, report->path, report->analysis,
                          expectations);
    if (request->format == FORMAT_JSON)
        report_json(stdout, report, expectations);
    json_decref(expectations);
    return status;
}

static int run(int argc, char **argv)
{
    static const struct trace_command command = {
        .usage =
            "usage: rampgc report TRACE [OPTIONS]\n\n"
            "Says for each process whether GC made frames late, why its collections took as long\n"
            "as they did, and what to change.\n",
        .trace_count = 1,
        .grouping = GROUP_BY_PROCESS,
        .takes_frames = true,
        .answer = answer,
    };
    return run_trace_command(&command, argc, argv);
}

CLI_COMMAND("report", "say what GC did to each app in a trace, and why", run)
