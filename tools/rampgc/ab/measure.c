#include "tools/rampgc/ab/measure.h"

#include "sched/grant.h"
#include "tools/rampgc/ab/episodes.h"
#include "tools/rampgc/census/read.h"
#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/paths.h"
#include "tools/rampgc/report/analysis.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The rounds that matched, by name. */
struct matches {
    const char *glob;
    struct match {
        char *name;
        struct attribution *rounds;
        size_t count;
    } * items;
    size_t count;
};

static void add_round(struct matches *matches, const char *name, struct attribution round)
{
    size_t i = 0;
    while (i < matches->count && strcmp(matches->items[i].name, name) != 0)
        i++;
    if (i == matches->count)
        APPEND(matches->items, matches->count) = (struct match){.name = must(strdup(name))};
    APPEND(matches->items[i].rounds, matches->items[i].count) = round;
}

static void free_matches(struct matches *matches)
{
    for (size_t i = 0; i < matches->count; i++) {
        free(matches->items[i].name);
        free(matches->items[i].rounds);
    }
    free(matches->items);
}

static void keep_warm_rounds(const struct experiment *experiment, const struct match *match,
                             struct run *run)
{
    size_t warmup = experiment->warmup == AB_WARMUP_AUTO
                        ? MIN(AB_WARMUP_AUTO_ROUNDS, match->count / 2)
                        : (size_t)experiment->warmup;
    for (size_t i = warmup; i < match->count; i++)
        APPEND(run->rounds, run->round_count) = match->rounds[i];
}

static bool is_phase_of(const char *name, const char *whole)
{
    return strncmp(name, whole, strlen(whole)) == 0 && name[strlen(whole)] == '.';
}

/* One median over unlike spans would mean nothing, so a glob must come down to one name. */
static int settle_span_name(struct experiment *experiment, const struct matches *matches)
{
    const char *name = matches->items[0].name;
    for (size_t i = 1; i < matches->count; i++)
        if (strlen(matches->items[i].name) < strlen(name))
            name = matches->items[i].name;
    if (!experiment->span_name)
        experiment->span_name = must(strdup(name));
    for (size_t i = 0; i < matches->count; i++) {
        name = matches->items[i].name;
        if (strcmp(name, experiment->span_name) != 0 && !is_phase_of(name, experiment->span_name))
            return cli_fail(CLI_BAD_INPUT, "--span '%s' matches both %s and %s; name one of them",
                            matches->glob, experiment->span_name, name);
    }
    return CLI_DONE;
}

static int take_rounds(struct experiment *experiment, const struct arm *arm,
                       const struct matches *matches, struct run *run)
{
    if (experiment->span_glob && matches->count > 0 &&
        settle_span_name(experiment, matches) != CLI_DONE)
        return CLI_BAD_INPUT;
    size_t most = 0;
    for (const struct match *match = matches->items; match < matches->items + matches->count;
         match++)
        if (!experiment->span_glob || strcmp(match->name, experiment->span_name) == 0) {
            keep_warm_rounds(experiment, match, run);
            most = MAX(most, match->count);
        }
    if (run->round_count > 0)
        return CLI_DONE;
    if (most > 0)
        return cli_fail(CLI_BAD_INPUT,
                        "arm %s: --warmup %ld leaves none of its %zu rounds; lower it, or make the "
                        "command run for longer",
                        arm->name, experiment->warmup, most);
    if (!experiment->span_glob) {
        char *options = choice_as_options(&experiment->choice);
        cli_fail(CLI_BAD_INPUT,
                 "arm %s: no thread of %s woke and slept again; ps -T shows the names, which the "
                 "kernel cuts to 15 bytes",
                 arm->name, options);
        free(options);
        return CLI_BAD_INPUT;
    }
    if (experiment->span_glob == experiment->sources[0].name)
        return cli_fail(CLI_BAD_INPUT,
                        "arm %s: the command made no collection; make it allocate more, or give "
                        "it a smaller heap",
                        arm->name);
    return cli_fail(CLI_BAD_INPUT,
                    "arm %s: the command gave no %s span; choose another with --span, or use "
                    "--preset or --thread for a program that has another collector",
                    arm->name, experiment->span_glob);
}

/* A clamp that we set from outside is the keeper's to report. */
static void add_boost(const struct experiment *experiment, struct run *run, const char *status,
                      int64_t requested, int64_t granted)
{
    struct boost_seen seen = {.requested = (int)MIN(requested, RAMP_CLAMP_MAX),
                              .granted = (int)MIN(granted, RAMP_CLAMP_MAX)};
    seen.known =
        !choice_is_made(&experiment->choice) && status && grant_status_parse(status, &seen.status);
    boost_seen_add(&run->boost, seen);
}

static bool differ_only_in_figures(const char *a, const char *b)
{
    static const char figures[] = "0123456789.";
    for (;; a++, b++) {
        a += strspn(a, figures);
        b += strspn(b, figures);
        if (*a != *b || !*a)
            return *a == *b;
    }
}

/* Every run would repeat it with figures of its own, so the first stands for all. */
static void warn_once(struct notes *warnings, const char *warning)
{
    for (size_t i = 0; i < warnings->count; i++)
        if (differ_only_in_figures(warnings->lines[i], warning))
            return;
    notes_add(warnings, "%s", warning);
}

static void match_spans(const struct timeline *timeline, const struct reference *reference,
                        struct matches *matches, struct notes *warnings)
{
    struct selection selection = {.span_globs = &matches->glob, .span_glob_count = 1};
    struct analysis analysis = analyze(timeline, reference, &selection, GROUP_BY_NAME);
    for (const struct kind *kind = analysis.kinds; kind < analysis.kinds + analysis.kind_count;
         kind++)
        for (size_t i = 0; i < kind->sample_count; i++)
            add_round(matches, kind->name, kind->samples[i]);
    *warnings = analysis.warnings;
    analysis.warnings = (struct notes){0};
    analysis_free(&analysis);
}

/* They go by their process, so that each has its own warm-up. */
static void match_collections(const struct timeline *timeline, const struct reference *reference,
                              const struct choice *choice, struct matches *matches,
                              struct notes *warnings)
{
    size_t count;
    struct timed_episode *collections = find_collections(timeline, reference, choice, &count);
    for (size_t i = 0; i < count; i++) {
        char process[16];
        snprintf(process, sizeof process, "%d", collections[i].pid);
        add_round(matches, process, collections[i].time);
    }
    free(collections);
    for (uint32_t i = 0; i < timeline->warning_count; i++)
        notes_add(warnings, "%s", timeline->warnings[i]);
    for (size_t i = 0; i < reference->warnings.count; i++)
        notes_add(warnings, "%s", reference->warnings.lines[i]);
}

int measure_timeline(struct experiment *experiment, const struct arm *arm,
                     const struct timeline *timeline, struct run *run)
{
    for (uint32_t i = 0; i < timeline->span_count; i++) {
        struct timeline_span span = timeline_span(timeline, i);
        add_boost(experiment, run, span.boost_status, span.boost_requested, span.boost_granted);
    }
    if (!experiment->clock)
        experiment->clock = describe_clock(timeline);
    experiment->emulated |= clock_is_emulated(timeline);
    /* Loading and removing the probes is not the command's time. */
    run->cost.wall_ns = (double)(timeline->end_ns - timeline->start_ns);
    cost_add_timeline(&run->cost, timeline, &experiment->energy);

    struct reference reference = reference_make(&experiment->reference, &timeline, 1);
    struct matches matches = {.glob = experiment->span_glob};
    struct notes warnings = {0};
    if (experiment->span_glob)
        match_spans(timeline, &reference, &matches, &warnings);
    else
        match_collections(timeline, &reference, &experiment->choice, &matches, &warnings);
    int status = take_rounds(experiment, arm, &matches, run);
    for (size_t i = 0; i < warnings.count && status == CLI_DONE; i++)
        warn_once(&experiment->warnings, warnings.lines[i]);
    notes_free(&warnings);
    free_matches(&matches);
    reference_free(&reference);
    return status;
}

static void visit_census_span(void *context, const char *name, int64_t ns)
{
    struct matches *matches = context;
    if (glob_matches(matches->glob, name))
        add_round(matches, name, (struct attribution){.ns[PART_UNKNOWN_STATE] = ns});
}

static int read_census(struct experiment *experiment, const char *path, struct matches *matches,
                       struct run *run)
{
    struct census_reader reader = {.file = fopen(path, "re")};
    if (!reader.file)
        return cli_fail(CLI_REFUSED, "cannot open %s: %s", path, strerror(errno));
    bool dropped = false;
    for (json_t *line; (line = census_next(&reader)); json_decref(line)) {
        const json_t *boost = json_object_get(line, "boost");
        add_boost(experiment, run, census_text(boost, "status"), census_number(boost, "requested"),
                  census_number(boost, "granted"));
        dropped |= census_number(line, "dropped") > 0;
        if (census_text(line, "kind"))
            census_each_span(line, visit_census_span, matches);
    }
    fclose(reader.file);
    if (dropped || reader.cut_off)
        notes_add(&experiment->warnings, "a census lost lines, so some rounds are missing; point "
                                         "TMPDIR at a faster or emptier disk");
    return reader.error[0] ? cli_fail(CLI_BAD_INPUT, "the command's census: %s", reader.error)
                           : CLI_DONE;
}

int measure_census(struct experiment *experiment, const struct arm *arm, struct run *run)
{
    struct matches matches = {.glob = experiment->span_glob};
    int status = CLI_DONE;
    glob_t found = find_paths(experiment->scratch, CENSUS_PREFIX "*");
    for (size_t i = 0; i < found.gl_pathc && status == CLI_DONE; i++)
        status = read_census(experiment, found.gl_pathv[i], &matches, run);
    globfree(&found);
    if (status == CLI_DONE)
        status = take_rounds(experiment, arm, &matches, run);
    free_matches(&matches);
    return status;
}
