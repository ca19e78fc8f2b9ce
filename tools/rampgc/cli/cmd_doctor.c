#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/doctor/findings.h"
#include "tools/rampgc/report/export.h"

#include <getopt.h>

static const char usage[] =
    "usage: rampgc doctor [--json]\n"
    "\n"
    "Says whether the boost can work on this machine, for this user and cgroup, and what to do if\n"
    "not. Then it times a burst of work with and without the clamp, for about two seconds.\n"
    "It changes no setting, and exits with 0 whatever it finds.\n";

static void print_sentence(const char *before, const char *text)
{
    if (!*text)
        return;
    fputs(before, stdout);
    text_to_terminal(stdout, text);
    putchar('\n');
}

static void print_text(const struct diagnosis *diagnosis)
{
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        const struct finding *finding = &diagnosis->findings[check];
        printf("%-8s %-15s", level_name(finding->level), check_name(check));
        print_sentence(" ", finding->text);
        print_sentence("                         remedy: ", finding->remedy);
    }
    print_sentence("\nboost: ", diagnosis->boost.message);
    print_sentence("       ", diagnosis->boost.remedy);
}

static json_t *median_ms(const double *sorted_ns)
{
    return export_real(bursts_median_ns(sorted_ns) / 1e6);
}

static void print_json(const struct diagnosis *diagnosis, const struct bursts *bursts)
{
    json_t *findings = must(json_array());
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        const struct finding *finding = &diagnosis->findings[check];
        json_t *remedy = *finding->remedy ? text_to_json(finding->remedy) : json_null();
        json_array_append_new(findings, json_pack("{ss ss so so}", "check", check_name(check),
                                                  "level", level_name(finding->level), "text",
                                                  text_to_json(finding->text), "remedy", remedy));
    }
    json_t *burst = json_pack("{so so so sb}", "idle_ms", median_ms(bursts->idle_ns), "boosted_ms",
                              median_ms(bursts->boosted_ns), "busy_ms", median_ms(bursts->busy_ns),
                              "emulated", diagnosis->emulated);
    export_json(stdout, json_pack("{si ss si so so}", "schema", 1, "boost",
                                  ramp_boost_status_name(diagnosis->boost.status), "granted",
                                  diagnosis->boost.granted, "findings", findings, "burst", burst));
    putchar('\n');
}

static int examine(bool json)
{
    struct facts facts = {0};
    facts_read("", &facts);
    facts_probe(&facts);
    struct bursts bursts;
    char error[256];
    if (bursts_measure(&bursts, error, sizeof error) != 0)
        return cli_fail(CLI_REFUSED, "cannot time a burst: %s", error);
    struct diagnosis diagnosis;
    diagnose(&facts, &bursts, &diagnosis);
    if (json)
        print_json(&diagnosis, &bursts);
    else
        print_text(&diagnosis);
    return CLI_DONE;
}

static int run_doctor(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    bool json = false;
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'h') {
            fputs(usage, stdout);
            return CLI_DONE;
        }
        if (option != 'j')
            return cli_bad_option(option, argv);
        json = true;
    }
    if (optind < argc)
        return cli_fail(CLI_BAD_INPUT, "doctor takes no arguments; see rampgc doctor --help");
    return examine(json);
}

CLI_COMMAND("doctor", "say whether the boost can work here, and what to do if not", run_doctor)
