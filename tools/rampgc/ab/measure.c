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

/* A run's rounds as they are found. Those from `first` on are a series with one warm-up. */
struct finder {
    struct experiment *experiment;
    struct run *run;
    size_t first;
    size_t longest_series;
    int status;
};

/* Keeps no more than its last `most` rounds, unless that is 0. */
static void end_series(struct finder *finder, size_t most)
{
    struct run *run = finder->run;
    size_t count = run->round_count - finder->first;
    long asked = finder->experiment->warmup;
    size_t warmup =
        asked == AB_WARMUP_AUTO ? MIN(AB_WARMUP_AUTO_ROUNDS, count / 2) : MIN((size_t)asked, count);
    warmup = most && count - warmup > most ? count - most : warmup;
    run->round_count -= warmup;
    for (; finder->first < run->round_count; finder->first++)
        run->rounds[finder->first] = run->rounds[finder->first + warmup];
    finder->longest_series = MAX(finder->longest_series, count);
}

/* One median over unlike spans would mean nothing, so a glob must come down to the first name that
 * it matches, and the phases of that. */
static void add_span(struct finder *finder, const char *name, struct attribution time)
{
    struct experiment *experiment = finder->experiment;
    if (!experiment->span_name)
        experiment->span_name = must(strdup(name));
    size_t length = strlen(experiment->span_name);
    const char *rest = strncmp(name, experiment->span_name, length) == 0 ? name + length : NULL;
    if (rest && !*rest)
        APPEND(finder->run->rounds, finder->run->round_count) = time;
    else if ((!rest || *rest != '.') && finder->status == CLI_DONE)
        finder->status =
            cli_fail(CLI_BAD_INPUT, "--span '%s' matches both %s and %s; name one of them",
                     experiment->span_glob, experiment->span_name, name);
}

static int finish(struct finder *finder, const struct arm *arm)
{
    const struct experiment *experiment = finder->experiment;
    /* A command that lists its own majors leaves out those that built its heap. */
    bool are_majors = experiment->span_name && strcmp(experiment->span_name, "gc.major") == 0;
    end_series(finder,
               are_majors ? json_array_size(json_object_get(arm->printed, "rounds_ms")) : 0);
    if (finder->status != CLI_DONE || finder->run->round_count > 0)
        return finder->status;
    char *options = choice_as_options(&experiment->choice);
    if (finder->longest_series > 0)
        cli_fail(CLI_BAD_INPUT,
                 "arm %s: --warmup %ld leaves none of its %zu rounds; lower it, or make the "
                 "command run for longer",
                 arm->name, experiment->warmup, finder->longest_series);
    else if (!experiment->span_glob)
        cli_fail(CLI_BAD_INPUT,
                 "arm %s: no thread of %s woke and slept again; ps -T shows the names, which the "
                 "kernel cuts to 15 bytes",
                 arm->name, options);
    else if (experiment->span_glob == experiment->sources[0].name)
        cli_fail(CLI_BAD_INPUT,
                 "arm %s: the command made no collection; make it allocate more, or give "
                 "it a smaller heap",
                 arm->name);
    else
        cli_fail(CLI_BAD_INPUT,
                 "arm %s: the command gave no %s span; choose another with --span, or use "
                 "--preset or --thread for a program that has another collector",
                 arm->name, experiment->span_glob);
    free(options);
    return CLI_BAD_INPUT;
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

static void find_spans(struct finder *finder, const struct timeline *timeline,
                       const struct reference *reference)
{
    struct experiment *experiment = finder->experiment;
    struct selection selection = {.span_globs = &experiment->span_glob, .span_glob_count = 1};
    struct analysis analysis = analyze(timeline, reference, &selection, GROUP_BY_NAME);
    const struct kind *shortest = NULL, *end = analysis.kinds + analysis.kind_count;
    for (const struct kind *kind = analysis.kinds; kind < end; kind++)
        if (kind->sample_count && (!shortest || strlen(kind->name) < strlen(shortest->name)))
            shortest = kind;
    if (shortest && !experiment->span_name)
        experiment->span_name = must(strdup(shortest->name));
    for (const struct kind *kind = analysis.kinds; kind < end; kind++)
        for (size_t i = 0; i < kind->sample_count; i++)
            add_span(finder, kind->name, kind->samples[i]);
    for (size_t i = 0; i < analysis.warnings.count; i++)
        warn_once(&experiment->warnings, analysis.warnings.lines[i]);
    analysis_free(&analysis);
}

/* Each process has its own warm-up. */
static void find_bursts(struct finder *finder, const struct timeline *timeline,
                        const struct reference *reference)
{
    struct experiment *experiment = finder->experiment;
    size_t count;
    struct timed_episode *found =
        find_collections(timeline, reference, &experiment->choice, &count);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && found[i].pid != found[i - 1].pid)
            end_series(finder, 0);
        APPEND(finder->run->rounds, finder->run->round_count) = found[i].time;
    }
    free(found);
    for (uint32_t i = 0; i < timeline->warning_count; i++)
        warn_once(&experiment->warnings, timeline->warnings[i]);
    for (size_t i = 0; i < reference->warnings.count; i++)
        warn_once(&experiment->warnings, reference->warnings.lines[i]);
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
    struct finder finder = {.experiment = experiment, .run = run};
    (experiment->span_glob ? find_spans : find_bursts)(&finder, timeline, &reference);
    reference_free(&reference);
    return finish(&finder, arm);
}

static void visit_census_span(void *context, const char *name, int64_t ns)
{
    struct finder *finder = context;
    if (glob_matches(finder->experiment->span_glob, name))
        add_span(finder, name, (struct attribution){.ns[PART_UNKNOWN_STATE] = ns});
}

static void read_census(struct finder *finder, struct census_reader *reader)
{
    bool dropped = false;
    for (json_t *line; (line = census_next(reader)); json_decref(line)) {
        const json_t *boost = json_object_get(line, "boost");
        add_boost(finder->experiment, finder->run, census_text(boost, "status"),
                  census_number(boost, "requested"), census_number(boost, "granted"));
        dropped |= census_number(line, "dropped") > 0;
        if (census_text(line, "kind"))
            census_each_span(line, visit_census_span, finder);
    }
    fclose(reader->file);
    if (dropped || reader->cut_off)
        notes_add(&finder->experiment->warnings,
                  "a census lost lines, so some rounds are missing; point "
                  "TMPDIR at a faster or emptier disk");
}

int measure_census(struct experiment *experiment, const struct arm *arm, struct run *run)
{
    struct finder finder = {.experiment = experiment, .run = run};
    glob_t found = find_paths(experiment->scratch, CENSUS_PREFIX "*");
    for (size_t i = 0; i < found.gl_pathc && finder.status == CLI_DONE; i++) {
        struct census_reader reader = {.file = fopen(found.gl_pathv[i], "re")};
        if (reader.file)
            read_census(&finder, &reader);
        if (!reader.file || *reader.error)
            finder.status =
                cli_fail(reader.file ? CLI_BAD_INPUT : CLI_REFUSED, "the command's census: %s",
                         reader.file ? reader.error : strerror(errno));
    }
    globfree(&found);
    return finish(&finder, arm);
}
