/* Makes spans of the points that threads pass, by the rules of runtimes.c.
 *
 * A span is written when it ends: only then is it known whether it was part of a collection, and of
 * which. One that an exception or a longjmp has left is so never given a length. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "tools/rampgc/record/places.h"
#include "tools/rampgc/record/writer_state.h"

enum {
    /* Far from the numbers of rampgc's own heaps, which the same process may have. */
    HEAPS_PER_RUNTIME = 1000,
    LIVES_PER_PID = HEAPS_PER_RUNTIME / RUNTIME_SERIES,
    OPEN_LIMIT = 1 << 20,
};

struct edge {
    struct stamp stamp;
    int clamp;
};

struct span {
    union probe_tag tag;
    uint64_t owner; /* the thread, or for a call of a Go function the goroutine */
    uint64_t depth;
    struct edge begin, end;
    unsigned series;
    uint64_t collection; /* 0 for none */
    bool is_repeat;      /* it began below an open call of the same function */
};

struct series {
    uint64_t latest;
    uint64_t next_id; /* of those that the runtime numbers */
    bool is_unfinished;
};

struct process {
    int pid; /* first: it is the tree's key */
    /* Each program that has had this PID numbers its collections anew, so its heaps differ. */
    unsigned life;
    uint32_t lost_so_far;
    struct series series[RUNTIME_COUNT][RUNTIME_SERIES];
    ARRAY_OF(struct span) open;
    ARRAY_OF(struct span) held; /* until their collection is finished */
    /* Closed, in that order. They are part of the call above them if that returns, and stand alone
     * if it turns out to have been left by an exception. */
    ARRAY_OF(struct span) repeats;
};

static bool is_call(const struct span *span)
{
    return span->tag.group == GROUP_OF_CALLS;
}

static const struct rule *rule_of(const struct span *span)
{
    return &runtimes[span->tag.group].rules[span->tag.index];
}

static struct series *series_of(struct process *process, const struct span *span)
{
    return &process->series[span->tag.group][span->series];
}

/* Whether it lasts for one call of a function, and so has that call's depth at both edges. */
static bool is_one_frame(const struct span *span)
{
    if (is_call(span))
        return true;
    const struct rule *rule = rule_of(span);
    return rule->ends[0].returns && strcmp(rule->begin.symbol, rule->ends[0].symbol) == 0;
}

static bool is_same_rule(const struct span *a, const struct span *b)
{
    return a->tag.group == b->tag.group && a->tag.index == b->tag.index;
}

/* Writing */

static void write_clamp(struct writer *writer, int pid, struct edge edge)
{
    if (edge.clamp != PROBE_NO_CLAMP)
        packets_marker(writer->packets, edge.stamp, "I|%d|rampgc.clamp effective=%d\n", pid,
                       edge.clamp);
}

static void write_span(struct writer *writer, const struct process *process,
                       const struct span *span)
{
    static const char *const suffixes[] = {[DOES_PAUSE] = "",
                                           [DOES_CYCLE] = ".cycle",
                                           [DOES_WORK] = ".worker",
                                           [DOES_ASSIST] = ".assist",
                                           [DOES_WAIT] = ".wait"};
    struct packets *packets = writer->packets;
    int pid = process->pid;
    if (is_call(span))
        packets_marker(packets, span->begin.stamp, "B|%d|%s\n", pid,
                       writer->config.sources[span->tag.index - 1].name);
    else
        packets_marker(packets, span->begin.stamp, "B|%d|gc.%s%s\n", pid,
                       runtimes[span->tag.group].name, suffixes[rule_of(span)->activity]);
    if (span->collection)
        packets_marker(packets, span->begin.stamp, "I|%d|rampgc.cycle heap=%u cycle=%llu\n", pid,
                       (span->tag.group + 1u) * HEAPS_PER_RUNTIME + process->life * RUNTIME_SERIES +
                           span->series,
                       (unsigned long long)span->collection);
    write_clamp(writer, pid, span->begin);
    writer->counts.spans++;
    if (!span->end.stamp.time_ns)
        return;
    if (span->end.clamp != span->begin.clamp)
        write_clamp(writer, pid, span->end);
    packets_marker(packets, span->end.stamp, "E|%d\n", pid);
}

static void write_held(struct writer *writer, struct process *process)
{
    for (size_t i = 0; i < process->held.count; i++)
        write_span(writer, process, &process->held.items[i]);
    process->held.count = 0;
}

static void deliver(struct writer *writer, struct process *process, struct span span)
{
    enum unsigned_span otherwise = rule_of(&span)->otherwise;
    const struct series *series = series_of(process, &span);
    if (!span.collection && otherwise == IS_OF_LATEST)
        span.collection = series->latest;
    if (!span.collection && otherwise != IS_BY_ITSELF && otherwise != IS_OF_THREADS_ID)
        return;
    bool may_be_cut_short = runtimes[span.tag.group].counts_at_end && series->is_unfinished &&
                            span.collection == series->latest;
    if (!may_be_cut_short || !ARRAY_PUSH(process->held, span))
        write_span(writer, process, &span);
}

/* Signs */

static struct span *open_span_like(struct process *process, const struct span *point,
                                   enum activity activity)
{
    for (size_t i = process->open.count; i-- > 0;) {
        struct span *span = &process->open.items[i];
        if (span->owner == point->owner && span->tag.group == point->tag.group &&
            rule_of(span)->activity == activity)
            return span;
    }
    return NULL;
}

/* A pause in which one collection follows another is a span for each. */
static void assign(struct writer *writer, struct process *process, struct span *pause,
                   const struct span *point, uint64_t collection)
{
    if (pause->collection && (pause->collection != collection || pause->series != point->series)) {
        struct span earlier = *pause;
        earlier.end = pause->begin = point->begin;
        deliver(writer, process, earlier);
    }
    pause->series = point->series;
    pause->collection = collection;
}

static void note_progress(struct writer *writer, struct process *process, const struct span *point)
{
    enum sign sign = rule_of(point)->sign;
    struct series *series = series_of(process, point);
    struct span *pause = open_span_like(process, point, DOES_PAUSE);
    /* Marking outside a pause is no collection's: Ruby does it to list its roots. */
    if (!pause && sign & SIGN_STARTS)
        return;
    if (sign & SIGN_STARTS && !series->is_unfinished)
        series->latest++;
    series->is_unfinished = !(sign & SIGN_FINISHES);
    if (!series->is_unfinished && runtimes[point->tag.group].counts_at_end)
        write_held(writer, process);
    if (pause)
        assign(writer, process, pause, point, series->latest);
}

static void note_id(struct writer *writer, struct process *process, struct thread *thread,
                    const struct span *point, uint32_t id)
{
    struct series *series = series_of(process, point);
    if (rule_of(point)->sign == SIGN_NEXT_ID) {
        /* Two threads may have read the counter before either advanced it. */
        id = id + 1 == series->next_id ? id + 1 : id;
        series->next_id = id + 1;
    }
    /* The runtime counts from 0, and its -1 is none. */
    thread->collection = (uint32_t)(id + 1);
    struct span *pause = open_span_like(process, point, DOES_PAUSE);
    if (pause && thread->collection)
        assign(writer, process, pause, point, thread->collection);
}

/* Edges */

static void forget(struct process *process, size_t index)
{
    struct span *span = &process->open.items[index];
    memmove(span, span + 1, (--process->open.count - index) * sizeof *span);
}

/* Settles the repeats below a call that is over, and returns whether there were any. */
static bool settle_repeats(struct writer *writer, struct process *process, const struct span *call,
                           bool has_returned)
{
    struct span *repeats = process->repeats.items;
    size_t count = process->repeats.count, kept = count;
    while (kept > 0 && repeats[kept - 1].end.stamp.time_ns >= call->begin.stamp.time_ns)
        kept--;
    for (size_t i = kept; i < count; i++)
        if (repeats[i].owner != call->owner || !is_same_rule(&repeats[i], call))
            repeats[kept++] = repeats[i];
        else if (!has_returned)
            deliver(writer, process, repeats[i]);
    process->repeats.count = kept;
    return kept < count;
}

/* Whatever this shows to be over has ended unseen. Go also enters a function a second time, after
 * making room on the stack. */
static void forget_unwound(struct writer *writer, struct process *process, const struct span *point)
{
    for (size_t i = process->open.count; i-- > 0;) {
        const struct span *span = &process->open.items[i];
        if (span->owner != point->owner)
            continue;
        if (is_one_frame(span) ? span->depth >= point->depth : is_same_rule(span, point)) {
            writer->counts.unwound_spans += !is_call(span) && is_one_frame(span);
            if (!span->is_repeat)
                settle_repeats(writer, process, span, false);
            forget(process, i);
        } else if (is_call(span)) {
            return;
        }
    }
}

static void enter(struct writer *writer, struct process *process, const struct thread *thread,
                  struct span span)
{
    forget_unwound(writer, process, &span);
    if (!is_call(&span)) {
        const struct rule *rule = rule_of(&span);
        struct series *series = series_of(process, &span);
        const struct span *outer = open_span_like(process, &span, DOES_PAUSE);
        if (!outer)
            outer = open_span_like(process, &span, rule->activity);
        if (outer && !is_same_rule(outer, &span))
            return;
        span.is_repeat = outer != NULL;
        if (rule->otherwise == IS_OF_UNFINISHED && series->is_unfinished)
            span.collection = series->latest;
        if (rule->otherwise == IS_OF_THREADS_ID && thread->collection)
            span.collection = series->latest = thread->collection;
    }
    if (process->open.count < OPEN_LIMIT)
        ARRAY_PUSH(process->open, span);
}

/* Spans on a thread must nest. Returns false if this one can't, and else clears its way. */
static bool clear_above(struct process *process, size_t index)
{
    const struct span span = process->open.items[index];
    bool nests = true;
    for (size_t i = process->open.count; --i > index;) {
        const struct span *later = &process->open.items[i];
        bool shares_thread = later->begin.stamp.tid == span.begin.stamp.tid;
        if (later->owner == span.owner || (shares_thread && !is_call(&span)))
            forget(process, i);
        else
            nests &= !shares_thread || !is_call(later);
    }
    return nests;
}

/* The thread on which a Go call began may be collecting when the call returns on another. The
 * collector's spans there are cut in two, so that both nest. */
static void cut_spans_above(struct writer *writer, struct process *process, size_t index,
                            struct edge end)
{
    for (size_t i = index; i < process->open.count; i++) {
        struct span *later = &process->open.items[i];
        if (later->begin.stamp.tid != end.stamp.tid || later->is_repeat)
            continue;
        struct span earlier = *later;
        earlier.end = later->begin = end;
        deliver(writer, process, earlier);
    }
}

static void close_span(struct writer *writer, struct process *process, size_t index,
                       struct edge end)
{
    struct span span = process->open.items[index];
    bool nests = clear_above(process, index);
    forget(process, index);
    span.end = end;
    span.end.stamp.tid = span.begin.stamp.tid;
    if (!is_call(&span)) {
        settle_repeats(writer, process, &span, true);
        if (!span.is_repeat)
            deliver(writer, process, span);
        else if (process->repeats.count < OPEN_LIMIT)
            ARRAY_PUSH(process->repeats, span);
    } else if (nests) {
        cut_spans_above(writer, process, index, span.end);
        writer->counts.moved_calls += end.stamp.tid != span.begin.stamp.tid;
        write_span(writer, process, &span);
    } else {
        writer->counts.crossed_calls++;
    }
}

static void leave(struct writer *writer, struct process *process, const struct span *point)
{
    for (size_t i = process->open.count; i-- > 0;) {
        const struct span *span = &process->open.items[i];
        if (span->owner == point->owner && is_same_rule(span, point) &&
            (!is_one_frame(span) || span->depth == point->depth)) {
            close_span(writer, process, i, point->begin);
            return;
        }
    }
}

/* Processes */

static int compare_pids(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static struct process *find_process(struct writer *writer, int pid)
{
    struct process **found = tfind(&pid, &writer->processes, compare_pids);
    return found ? *found : NULL;
}

static struct process *meet_process(struct writer *writer, int pid)
{
    struct process *process = find_process(writer, pid);
    if (process || !(process = calloc(1, sizeof *process)))
        return process;
    process->pid = pid;
    if (tsearch(process, &writer->processes, compare_pids))
        return process;
    free(process);
    return NULL;
}

static void begin_next_life(struct process *process)
{
    free(process->open.items);
    free(process->held.items);
    free(process->repeats.items);
    *process = (struct process){.pid = process->pid, .life = (process->life + 1) % LIVES_PER_PID};
}

static void free_process(void *item)
{
    begin_next_life(item);
    free(item);
}

void collections_point(struct writer *writer, struct thread *thread,
                       const struct probe_event *event)
{
    struct process *process = meet_process(writer, event->thread.pid);
    if (!process)
        return;
    /* An end may be among the lost events, and then a later one would close the wrong span. */
    if (process->lost_so_far != event->lost_so_far)
        process->open.count = process->repeats.count = 0;
    process->lost_so_far = event->lost_so_far;

    struct span point = {
        .tag = event->point.tag,
        .owner = (uint64_t)event->thread.tid,
        .depth = event->point.depth,
        .begin = {{event->time_ns, event->cpu, event->thread.tid}, event->point.clamp},
    };
    if (is_call(&point))
        point.owner = event->point.value;
    else
        point.series = rule_of(&point)->series;
    if (point.tag.edge == PROBE_LEAVES) {
        leave(writer, process, &point);
        /* The next pause may begin before its collection is numbered. */
        if (!is_call(&point) && rule_of(&point)->activity == DOES_PAUSE)
            thread->collection = 0;
        return;
    }
    if (point.tag.edge == PROBE_ENTERS)
        enter(writer, process, thread, point);
    enum sign sign = is_call(&point) ? SIGN_NONE : rule_of(&point)->sign;
    if (sign & SIGN_WHOLE)
        note_progress(writer, process, &point);
    else if (sign)
        note_id(writer, process, thread, &point, (uint32_t)event->point.value);
}

/* The child may go on with a collection that was counted in its parent. */
void collections_fork(struct writer *writer, const struct probe_event *event)
{
    const struct process *parent = find_process(writer, event->thread.pid);
    /* The last exit under this PID may be among the lost events. */
    collections_exec(writer, event->child.pid);
    struct process *child = parent ? meet_process(writer, event->child.pid) : NULL;
    for (size_t runtime = 0; child && runtime < RUNTIME_COUNT; runtime++)
        for (size_t i = 0; i < RUNTIME_SERIES; i++)
            child->series[runtime][i].is_unfinished =
                parent->series[runtime][i].is_unfinished && !runtimes[runtime].counts_at_end;
}

void collections_exec(struct writer *writer, int pid)
{
    struct process *process = find_process(writer, pid);
    if (process)
        begin_next_life(process);
}

static void deliver_unclosed(struct writer *writer, struct process *process)
{
    for (size_t i = 0; i < process->open.count; i++) {
        const struct span *span = &process->open.items[i];
        if (is_call(span) || span->is_repeat)
            continue;
        if (settle_repeats(writer, process, span, false))
            writer->counts.unwound_spans++;
        else
            deliver(writer, process, *span);
    }
    process->open.count = 0;
}

void collections_exit(struct writer *writer, int pid)
{
    struct process *process = find_process(writer, pid);
    if (!process)
        return;
    deliver_unclosed(writer, process);
    begin_next_life(process);
}

static void finish_process(const void *node, VISIT visit, void *writer)
{
    struct process *process = *(struct process *const *)node;
    if (visit != postorder && visit != leaf)
        return;
    deliver_unclosed(writer, process);
    write_held(writer, process);
}

void collections_finish(struct writer *writer)
{
    twalk_r(writer->processes, finish_process, writer);
}

void collections_free(struct writer *writer)
{
    tdestroy(writer->processes, free_process);
}
