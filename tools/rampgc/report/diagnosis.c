#include "tools/rampgc/report/diagnosis.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/verdict.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define BYSTANDERS_NAMED 5
/* Some programs put their whole command line where the name goes. */
#define NAME_COLUMNS 72

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

static struct figure time_of(int64_t ns)
{
    return figure_time((double)ns);
}

/* A thread that is blocked between frames puts the next one off without making it long. */
static bool stalls(const struct analysis *analysis, const struct process *process)
{
    return process->longest_block_ns > analysis->frame_ns;
}

static char *headline_of(const struct analysis *analysis, const struct process *process)
{
    const struct toll *toll = &process->toll;
    if (toll->late_frames_from_gc)
        return text_format("GC made %" PRId64 " of %" PRId64 " frame%s late",
                           toll->late_frames_from_gc, toll->frames, plural(toll->frames));
    if (toll->late_frames_blocked)
        return text_format("GC added to the delay of %" PRId64 " late frame%s",
                           toll->late_frames_blocked, plural(toll->late_frames_blocked));
    if (toll->late_frames_in_gc)
        return text_format("%" PRId64 " late frame%s overlapped GC, which is not shown to be the "
                           "cause",
                           toll->late_frames_in_gc, plural(toll->late_frames_in_gc));
    if (toll->frames && stalls(analysis, process))
        return text_format("GC met no late frame, but blocked a thread for %s at a time",
                           time_of(process->longest_block_ns).text);
    if (toll->frames)
        return text_format("GC made no frame late");
    if (toll->pauses && toll->blocked_ns / 2 < toll->pause_ns)
        return text_format("GC paused it for %s, at most %s at a time",
                           time_of(toll->pause_ns).text, time_of(toll->longest_pause_ns).text);
    if (toll->blocked_ns)
        return text_format("GC blocked its threads for %s", time_of(toll->blocked_ns).text);
    return text_format("the trace shows no thread blocked by GC");
}

static char *describe_collections(const struct analysis *analysis, const struct process *process)
{
    const struct toll *toll = &process->toll;
    struct text_stream text;
    FILE *out = text_start(&text);
    double length_ns = (double)(analysis->timeline->end_ns - analysis->timeline->start_ns);
    fprintf(out, "%" PRId64 " collection%s", toll->collections, plural(toll->collections));
    if (toll->concurrent_cycles && toll->concurrent_cycles < toll->collections)
        fprintf(out, " (%" PRId64 " concurrent)", toll->concurrent_cycles);
    if (process->collecting_ns)
        fprintf(out, ", under way for %s of the trace",
                figure_percent((double)process->collecting_ns / length_ns).text);
    fputc('.', out);
    if (toll->pauses == 1)
        fprintf(out, " 1 pause of %s.", time_of(toll->pause_ns).text);
    else if (toll->pauses)
        fprintf(out, " %" PRId64 " pauses: %s in all, the longest %s.", toll->pauses,
                time_of(toll->pause_ns).text, time_of(toll->longest_pause_ns).text);
    if (toll->blocked_ns)
        fprintf(out, " Its threads were blocked for %s in all.", time_of(toll->blocked_ns).text);
    return text_finish(&text);
}

static void say_what_a_full_clock_gives(FILE *out, const struct analysis *analysis,
                                        const struct frame *sum, int64_t saved)
{
    if (2 * sum->known_clock_ns < sum->blocked_ns) {
        fputs(" The trace lacks the collector's clock in that time, so what a faster one would "
              "have saved is unknown.",
              out);
        return;
    }
    if (!sum->lateness_ns)
        return;
    if (!sum->clock_ns) {
        fputs(" The trace shows none of the lateness lost to a low clock.", out);
        return;
    }
    fputs(" A collector at full clock would have removed ", out);
    if (sum->clock_ns == sum->lateness_ns)
        fputs("all", out);
    else
        fprintf(out, "%s%s of the", analysis->clock_is_lower_bound ? "at least " : "",
                time_of(sum->clock_ns).text);
    fprintf(out, " %s of lateness", time_of(sum->lateness_ns).text);
    if (saved)
        fprintf(out, ", and saved %" PRId64 " frame%s", saved, plural(saved));
    if (sum->capped_ns)
        fprintf(out, "; a frequency limit puts %s of that out of a boost's reach",
                time_of(sum->capped_ns).text);
    fputc('.', out);
}

static void say_blocked_frames(FILE *out, const struct analysis *analysis,
                               const struct process *process)
{
    const struct toll *toll = &process->toll;
    int64_t saved;
    struct frame sum = blocked_frames_sum(&analysis->impact, process, &saved);
    int64_t in_part = toll->late_frames_blocked - toll->late_frames_from_gc;
    if (toll->late_frames_from_gc)
        fprintf(out,
                " GC is the cause for %" PRId64 ", which a wait for it pushed past the deadline.",
                toll->late_frames_from_gc);
    if (in_part)
        fprintf(out, " GC blocked %" PRId64 "%s that would have been late anyway.", in_part,
                toll->late_frames_from_gc ? " more" : "");
    fprintf(out, " %s blocked for %s.", toll->late_frames_blocked == 1 ? "It was" : "They were",
            time_of(sum.blocked_ns).text);
    say_what_a_full_clock_gives(out, analysis, &sum, saved);
}

static char *describe_frames(const struct analysis *analysis, const struct process *process)
{
    const struct toll *toll = &process->toll;
    struct text_stream text;
    FILE *out = text_start(&text);
    fprintf(out, "%" PRId64 " of %" PRId64 " frame%s %s late", toll->late_frames, toll->frames,
            plural(toll->frames), toll->late_frames == 1 ? "was" : "were");
    if (toll->late_frames_in_gc)
        fprintf(out, ", %" PRId64 " during a collection", toll->late_frames_in_gc);
    else if (toll->late_frames)
        fputs(", none during a collection", out);
    fputc('.', out);
    if (toll->late_frames_blocked)
        say_blocked_frames(out, analysis, process);
    if (toll->late_frames_in_gc > toll->late_frames_blocked)
        fprintf(out,
                " For %" PRId64 " the trace shows only overlap, and no wait for the collector.",
                toll->late_frames_in_gc - toll->late_frames_blocked);
    return text_finish(&text);
}

/* Takes a clause from malloc. */
static char *as_sentence(char *clause)
{
    char *sentence = text_format("%c%s.", toupper((unsigned char)*clause), clause + 1);
    free(clause);
    return sentence;
}

static void add_statement(struct diagnosis *diagnosis, const char *label, char *text)
{
    APPEND(diagnosis->statements, diagnosis->count) = (struct statement){label, text};
}

/* A clause. `remedy` may be NULL. */
static char *describe_culprit(const struct analysis *analysis, const struct kind *kind,
                              char **remedy)
{
    struct culprit culprit = culprit_of(analysis, kind);
    char *cause = describe_kind(analysis, &culprit.kind,
                                culprit.is_narrowed ? " where it held up a frame" : "");
    if (remedy)
        *remedy = advise_on_kind(analysis, &culprit.kind);
    culprit_free(&culprit);
    return cause;
}

/* Pauses and concurrent cycles are never averaged, so each gets a sentence of its own. */
static void add_causes(struct diagnosis *diagnosis, FILE *verdict, const struct analysis *analysis,
                       const struct process *process, const struct kind *main)
{
    char *remedy;
    char *cause = describe_culprit(analysis, main, &remedy);
    fprintf(verdict, "%s; %s.", cause, remedy);
    add_statement(diagnosis, "cause", text_format("%s.", cause));
    free(cause);

    enum role role = role_of_span(main->name).role == ROLE_PAUSE ? ROLE_CYCLE : ROLE_PAUSE;
    const struct kind *other = longest_kind(analysis, process, role);
    if (!other && role == ROLE_CYCLE && process->toll.concurrent_cycles)
        other = longest_kind(analysis, process, ROLE_WORKER);
    if (other && other != main) {
        cause = describe_culprit(analysis, other, NULL);
        const char *label = role == ROLE_PAUSE                  ? "Pauses"
                            : is_mostly_paused(analysis, other) ? "Mostly in pauses"
                                                                : "Concurrent";
        add_statement(diagnosis, "", text_format("%s: %s.", label, cause));
        fprintf(verdict, " %s", diagnosis->statements[diagnosis->count - 1].text);
        free(cause);
    }
    if (process->toll.frames && !process->toll.late_frames_in_gc && !stalls(analysis, process)) {
        char *optional =
            text_format("no frame needs one. To shorten collections anyway: %s", remedy);
        free(remedy);
        remedy = optional;
    }
    add_statement(diagnosis, "remedy", as_sentence(remedy));
}

struct diagnosis diagnose_process(const struct analysis *analysis, const struct process *process)
{
    struct diagnosis diagnosis = {describe_process(process), headline_of(analysis, process),
                                  .count = 0};
    if (analysis->impact.has_stand_ins && process->toll.collections) {
        char *headline = diagnosis.headline;
        diagnosis.headline = text_format("%s (taking the selected spans for GC)", headline);
        free(headline);
    }
    if (process->toll.collections)
        add_statement(&diagnosis, "collections", describe_collections(analysis, process));
    char *frames = process->toll.frames ? describe_frames(analysis, process) : NULL;
    if (frames)
        add_statement(&diagnosis, "frames", frames);

    struct text_stream text;
    FILE *verdict = text_start(&text);
    const struct kind *main = main_kind(analysis, process);
    if (main)
        add_causes(&diagnosis, verdict, analysis, process, main);
    else
        fputs(process->toll.collections ? "The trace has the end of none of its collections."
                                        : "The trace has no collection of this process.",
              verdict);
    if (frames)
        fprintf(verdict, " %s", frames);
    diagnosis.verdict = text_finish(&text);
    return diagnosis;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->count; i++)
        free(diagnosis->statements[i].text);
    free(diagnosis->statements);
    free(diagnosis->process);
    free(diagnosis->headline);
    free(diagnosis->verdict);
}

char *describe_process(const struct process *process)
{
    if (!*process->name)
        return text_format("process %d", process->pid);
    char *name = text_shortened(process->name, NAME_COLUMNS);
    char *text = text_format("%s (%d)", name, process->pid);
    free(name);
    return text;
}

char *describe_bystanders(const struct analysis *analysis)
{
    const struct impact *impact = &analysis->impact;
    struct text_stream text;
    FILE *out = text_start(&text);
    size_t count = 0;
    for (size_t i = 0; i < impact->ranked_count; i++) {
        const struct process *process = &impact->processes[impact->ranking[i]];
        if (!process_only_draws(process) || count++ >= BYSTANDERS_NAMED)
            continue;
        char *name = describe_process(process);
        fprintf(out, "%s%s, %" PRId64 " of %" PRId64 " late",
                count == 1 ? "Frames with no collection in the trace: " : "; ", name,
                process->toll.late_frames, process->toll.frames);
        free(name);
    }
    if (count > BYSTANDERS_NAMED)
        fprintf(out, "; and %zu more", count - BYSTANDERS_NAMED);
    fputc('.', out);
    char *sentence = text_finish(&text);
    if (count)
        return sentence;
    free(sentence);
    return NULL;
}
