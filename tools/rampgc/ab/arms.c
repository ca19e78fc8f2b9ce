#include "tools/rampgc/ab/experiment.h"

#include "tools/rampgc/boost/shell.h"
#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/experiment/child.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static int take_option(struct experiment *experiment, struct arm *arm, char *option)
{
    const char *key = strsep(&option, "=");
    if (!*key || !option)
        return cli_fail(CLI_BAD_INPUT, "arm %s: '%s' is not key=value", arm->name, key);
    if (strcmp(key, "boost") != 0)
        json_object_set_new_nocheck(arm->other_options, key, text_to_json(option));
    else if (!boost_policy_parse(option, &arm->boost))
        return cli_fail(CLI_BAD_INPUT, "arm %s: boost=%s; write " BOOST_POLICY_SYNTAX, arm->name,
                        option);
    else if (choice_is_made(&experiment->choice) && arm->boost.mode == BOOST_MODE_DEADLINE)
        return cli_fail(CLI_BAD_INPUT, "arm %s: %s sets a fixed clamp; write off or 0 to 1024",
                        arm->name, experiment->choice.preset ? "--preset" : "--thread");
    return CLI_DONE;
}

static int take_options(struct experiment *experiment, struct arm *arm)
{
    char *options = text_format("%s,%s", experiment->base_options, arm->options);
    int status = CLI_DONE;
    for (char *rest = options, *option; status == CLI_DONE && (option = strsep(&rest, ","));)
        status = *option ? take_option(experiment, arm, option) : CLI_DONE;
    free(options);
    /* Where an arm writes its census does not make it another experiment. */
    json_object_del(arm->other_options, "census");
    return status;
}

int experiment_add_arm(struct experiment *experiment, const char *text)
{
    size_t length = strcspn(text, ":=");
    if (length == 0 || text[length] == '=')
        return cli_fail(CLI_BAD_INPUT,
                        "--arm '%s' has no name; write NAME:OPTIONS, as in idle:boost=off", text);
    if (experiment->arm_count == MOST_ARMS)
        return cli_fail(CLI_BAD_INPUT, "too many arms; the limit is %d", MOST_ARMS);
    struct arm *arm = &experiment->arms[experiment->arm_count++];
    *arm = (struct arm){
        .name = must(strndup(text, length)),
        .options = must(strdup(text + length + (text[length] == ':'))),
        .boost =
            choice_is_made(&experiment->choice) ? (struct boost_policy){0} : BOOST_POLICY_DEFAULT,
        .other_options = must(json_object()),
    };
    for (const struct arm *other = experiment->arms; other < arm; other++)
        if (strcmp(other->name, arm->name) == 0)
            return cli_fail(CLI_BAD_INPUT, "two arms are named %s; give each its own name",
                            arm->name);
    if (experiment->out && (strchr(arm->name, '/') || strcmp(arm->name, "results") == 0))
        return cli_fail(CLI_BAD_INPUT, "--out cannot name files after the arm %s; rename it",
                        arm->name);
    return take_options(experiment, arm);
}

int experiment_add_sweep(struct experiment *experiment, const char *list)
{
    int status = CLI_DONE;
    for (char *rest = strdupa(list); rest && status == CLI_DONE;) {
        const char *clamp = strsep(&rest, ",");
        clamp += strspn(clamp, " ");
        struct boost_policy policy;
        char *arm = text_format("clamp-%s:boost=%s", clamp, clamp);
        if (boost_policy_parse(clamp, &policy) && policy.mode != BOOST_MODE_DEADLINE)
            status = experiment_add_arm(experiment, arm);
        else
            status = cli_fail(CLI_BAD_INPUT,
                              "--sweep '%s': write clamps of 0 to 1024, as in 0,512,1024", list);
        free(arm);
    }
    return status;
}

char *experiment_options(const struct experiment *experiment, const struct arm *arm,
                         const char *more)
{
    /* A collector that set clamps of its own would undo the one from outside. */
    const char *own_boost = choice_is_made(&experiment->choice) ? "boost=off" : NULL;
    return OPTIONS_JOIN(experiment->base_options, arm->options, own_boost, more);
}

char *experiment_line_for(const struct experiment *experiment, const struct arm *arm)
{
    bool is_outside = choice_is_made(&experiment->choice);
    bool sets_clamp = is_outside && arm_asks_for_boost(arm);
    char *options = experiment_options(experiment, arm, NULL);
    bool sets_options = is_outside ? json_object_size(arm->other_options) > 0 : *options;
    char *command =
        sets_clamp ? choice_as_command(&experiment->choice, arm->boost.clamp, experiment->command)
                   : shell_join(experiment->command);
    char *quoted = shell_quote(options);
    char *line = NULL;
    if (sets_options)
        line = text_format("RAMPGC_OPTIONS=%s %s", quoted, command);
    else if (sets_clamp)
        line = must(strdup(command));
    free(quoted);
    free(command);
    free(options);
    return line;
}

void arm_add_run(struct arm *arm, struct run run)
{
    run.median_ns = summarize(run.rounds, run.round_count).p50_ns;
    sample_add(&arm->medians, run.median_ns);
    for (size_t i = 0; i < run.round_count; i++)
        APPEND(arm->rounds, arm->round_count) = run.rounds[i];
    boost_seen_add(&arm->seen, run.boost);
    arm->seen.known |= !arm_asks_for_boost(arm);
    cost_add_to_mean(&arm->cost, arm->run_count, &run.cost);
    APPEND(arm->runs, arm->run_count) = run;
}

bool arm_asks_for_boost(const struct arm *arm)
{
    return arm->boost.mode == BOOST_MODE_DEADLINE ||
           (arm->boost.mode == BOOST_MODE_FIXED && arm->boost.clamp > 0);
}

void boost_seen_add(struct boost_seen *seen, struct boost_seen more)
{
    /* The statuses rise from off, through applied and capped, to those that grant nothing. */
    if (more.known)
        *seen = (struct boost_seen){true, MAX(seen->status, more.status),
                                    MAX(seen->requested, more.requested),
                                    MAX(seen->granted, more.granted)};
}

const char *boost_seen_name(struct boost_seen seen)
{
    return seen.known ? ramp_boost_status_name(seen.status) : "unknown";
}

void arm_free(struct arm *arm)
{
    for (size_t i = 0; i < arm->run_count; i++) {
        free(arm->runs[i].rounds);
        free(arm->runs[i].cost.clocks);
    }
    free(arm->runs);
    free(arm->rounds);
    free(arm->medians.sorted);
    free(arm->cost.clocks);
    free(arm->name);
    free(arm->options);
    json_decref(arm->other_options);
    json_decref(arm->printed);
}
