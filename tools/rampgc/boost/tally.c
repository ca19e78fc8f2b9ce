#include "tools/rampgc/boost/tally.h"

#include "tools/rampgc/boost/shell.h"
#include "tools/rampgc/common/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A program may start threads without end, each with a name of its own. */
#define MOST_LINES 40
#define MOST_NAMES 24

/* Takes the line. Returns whether it was news. */
static bool is_news(struct tally *tally, char *line)
{
    size_t before = tally->said.count;
    notes_take(&tally->said, line);
    return tally->said.count > before;
}

static void say_once(struct tally *tally, char *line)
{
    if (is_news(tally, line) && tally->out)
        text_print_line(tally->out, "rampgc: %s", tally->said.lines[tally->said.count - 1]);
}

/* The library's remedies end in an option of our collector, which other programs don't have. */
static const char *remedy_of(struct ramp_boost_report *report)
{
    if (report->status == RAMP_BOOST_DENIED)
        return "run it as the program's user or with CAP_SYS_NICE, and where no sandbox forbids "
               "sched_setattr";
    char *option = strstr(report->remedy, ", or set carrier=");
    if (option)
        *option = '\0';
    return report->remedy;
}

static void say_of_thread(struct tally *tally, const struct member *thread, const char *message)
{
    bool is_first = is_news(tally, must(strdup(message)));
    if (!is_first && tally->said.count >= MOST_LINES)
        return;
    char *name = shell_quote(thread->name);
    say_once(tally, text_format("%s of process %d: %s", name, thread->pid, message));
    free(name);
}

bool tally_chosen(struct tally *tally, const struct member *thread, int clamp, int own, int error)
{
    tally->chosen++;
    if (clamp == 0)
        return false;
    struct grant_limits limits;
    grant_limits_read(tally->root, thread->tid, &limits);
    struct grant grant = grant_judge(clamp, error, &limits);
    tally->refused += error != 0;
    tally->worst = MAX(tally->worst, grant.status);
    tally->most_granted = MAX(tally->most_granted, grant.granted);
    tally->rate_limit_us = MAX(tally->rate_limit_us, limits.rate_limit_us);

    struct ramp_boost_report report;
    grant_describe(grant, &limits, &report);
    char *message = own >= clamp && !error
                        ? text_format("%s; it keeps its own clamp of %d", report.message, own)
                        : must(strdup(report.message));
    say_of_thread(tally, thread, message);
    free(message);
    if (*remedy_of(&report))
        say_once(tally, text_format("  %s", remedy_of(&report)));
    return report.in_force != 0;
}

void tally_stuck(struct tally *tally, const struct member *thread, int clamp, int error)
{
    tally->stuck++;
    char *message = text_format("cannot take the clamp of %d off thread %d: %s; do that as root",
                                clamp, thread->tid, strerror(-error));
    say_of_thread(tally, thread, message);
    free(message);
}

char *describe_watch_error(int error)
{
    bool is_refusal = error == -EACCES || error == -EPERM;
    return text_format("the clock may rise a tick late, since perf_event_open can't watch a thread "
                       "wake: %s%s",
                       strerror(-error),
                       is_refusal ? "; run as root, or set kernel.perf_event_paranoid to 2" : "");
}

void tally_unwatched(struct tally *tally, int error)
{
    tally->watch_error = error;
    say_once(tally, describe_watch_error(error));
}

void tally_refusal(struct tally *tally, int error)
{
    struct grant_limits limits = {0};
    struct ramp_boost_report report;
    grant_describe(grant_judge(RAMP_CLAMP_MAX, error, &limits), &limits, &report);
    say_once(tally, text_format("%s; %s", report.message, remedy_of(&report)));
}

void tally_none_yet(struct tally *tally, const struct choice *choice, const struct family *family)
{
    struct notes names = {0};
    for (size_t i = 0; i < family->member_count && names.count <= MOST_NAMES; i++)
        if (!family->members[i].is_stray)
            notes_take(&names, shell_quote(family->members[i].name));
    struct text_stream line;
    FILE *out = text_start(&line);
    char *options = choice_as_options(choice);
    fprintf(out, "no thread matches %s so far; there are only", options);
    for (size_t i = 0; i < names.count; i++)
        fprintf(out, " %s", i < MOST_NAMES ? names.lines[i] : "and more, which ps -T shows");
    say_once(tally, text_finish(&line));
    free(options);
    notes_free(&names);
}

void tally_free(struct tally *tally)
{
    notes_free(&tally->said);
}
