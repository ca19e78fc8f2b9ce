#include "tools/rampgc/report/select.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/order.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

bool glob_matches(const char *glob, const char *name)
{
    return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

static bool any_glob_matches(const char *const *globs, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (glob_matches(globs[i], name))
            return true;
    return false;
}

static bool was_recorded_for(const struct timeline *timeline, const char *name)
{
    return any_glob_matches(timeline->default_spans, timeline->default_span_count, name);
}

bool was_recorded_for_thread(const struct timeline *timeline, const char *name)
{
    return any_glob_matches(timeline->default_threads, timeline->default_thread_count, name);
}

bool selects_frame(const struct selection *selection, const char *name)
{
    return selection->frame_glob_count
               ? any_glob_matches(selection->frame_globs, selection->frame_glob_count, name)
               : is_frame(name);
}

enum choice {
    CHOSEN,
    CHOSEN_AS_PHASE,
    NOT_CHOSEN, /* it would only repeat the span around it */
};

/* `answers` remembers them by name, since names are interned and globs are slow. */
static enum choice choose_by_name(const struct timeline *timeline,
                                  const struct selection *selection, struct id_map *answers,
                                  const char *name)
{
    uint32_t known = id_map_get(answers, (uintptr_t)name);
    if (known != TIMELINE_NONE)
        return (enum choice)known;
    bool selects = selection->span_glob_count
                       ? any_glob_matches(selection->span_globs, selection->span_glob_count, name)
                       : is_collection(name) ||
                             (was_recorded_for(timeline, name) && !selects_frame(selection, name));
    enum choice choice = selects                               ? CHOSEN
                         : role_of_span(name).role == ROLE_STW ? NOT_CHOSEN
                                                               : CHOSEN_AS_PHASE;
    must_put(answers, (uintptr_t)name, choice);
    return choice;
}

const char *process_name(const struct timeline *timeline, uint32_t thread)
{
    const struct timeline_thread *member = &timeline->threads[thread];
    if (*member->process_name || !member->pid)
        return member->process_name;
    uint32_t leader = timeline_find_thread(timeline, member->pid);
    return leader == TIMELINE_NONE ? "" : timeline->threads[leader].name;
}

bool selects_pid(const struct selection *selection, int32_t pid, const char *name)
{
    const char *wanted = selection->process;
    if (!wanted)
        return true;
    if (*wanted && !wanted[strspn(wanted, "0123456789")])
        return strtoll(wanted, NULL, 10) == pid;
    return glob_matches(wanted, name) || glob_matches(wanted, basename(name));
}

bool selects_process(const struct timeline *timeline, const struct selection *selection,
                     uint32_t thread)
{
    return !selection->process ||
           selects_pid(selection, pid_of(timeline, thread), process_name(timeline, thread));
}

static bool selects_thread(const struct timeline *timeline, const struct selection *selection,
                           uint32_t thread)
{
    return selects_process(timeline, selection, thread) &&
           (!selection->thread_glob ||
            glob_matches(selection->thread_glob, timeline->threads[thread].name));
}

bool selects_bursts(const struct timeline *timeline, const struct selection *selection)
{
    return (selection->thread_glob || timeline->default_thread_count) &&
           !selection->span_glob_count;
}

static void add_marked_spans(struct spans *spans, const struct timeline *timeline,
                             const struct selection *selection)
{
    bool *threads = new_array(timeline->thread_count, sizeof *threads);
    for (uint32_t thread = 0; thread < timeline->thread_count; thread++)
        threads[thread] = selects_thread(timeline, selection, thread);
    struct id_map answers = {0};
    bool with_phases = selection->phases || !selection->span_glob_count;
    /* For each of the timeline's spans: itself or the nearest one around it, among the selected. */
    uint32_t *nearest = new_array(timeline->span_count, sizeof *nearest);
    for (uint32_t i = 0; i < timeline->span_count; i++) {
        struct timeline_span span = timeline_span(timeline, i);
        uint32_t parent = span.parent == TIMELINE_NONE ? TIMELINE_NONE : nearest[span.parent];
        nearest[i] = parent;
        if (!threads[span.thread])
            continue;
        enum choice choice = choose_by_name(timeline, selection, &answers, span.name);
        bool is_phase = choice == CHOSEN_AS_PHASE && with_phases && parent != TIMELINE_NONE;
        if (choice != CHOSEN && !is_phase)
            continue;
        nearest[i] = (uint32_t)spans->count;
        APPEND(spans->items, spans->count) =
            (struct span){span.start_ns, span.end_ns, span.thread, i, parent, span.closed};
    }
    id_map_clear(&answers);
    free(nearest);
    free(threads);
}

/* A burst is closed when the trace shows both its wake and its sleep, and all between. */
void add_bursts(struct spans *spans, const struct timeline *timeline, uint32_t thread)
{
    struct span burst = {.thread = thread, .source = SOURCE_BURST, .parent = TIMELINE_NONE};
    enum thread_state before = THREAD_UNKNOWN;
    bool awake = false;
    /* One nanosecond more, to see a sleep that is the trace's last event. */
    int64_t end_ns = timeline->end_ns + (timeline->end_ns < INT64_MAX);
    struct state_cursor cursor = timeline_states(timeline, thread, timeline->start_ns, end_ns);
    for (struct state_interval now; timeline_next_state(&cursor, &now); before = now.state) {
        bool was_awake = awake;
        awake = now.state == THREAD_RUNNING || now.state == THREAD_RUNNABLE;
        if (awake && !was_awake) {
            burst.start_ns = now.start_ns;
            /* Without wake-up events, getting a CPU is the only sign of a wake. */
            burst.closed = before == THREAD_SLEEPING || now.state == THREAD_RUNNABLE ||
                           (!timeline->wakeup_count && now.start_ns > timeline->start_ns);
        } else if (was_awake && !awake) {
            burst.end_ns = now.start_ns;
            burst.closed &= now.state == THREAD_SLEEPING;
            APPEND(spans->items, spans->count) = burst;
        }
    }
    if (awake && burst.start_ns < timeline->end_ns) {
        burst.end_ns = timeline->end_ns;
        burst.closed = false;
        APPEND(spans->items, spans->count) = burst;
    }
}

static int by_start(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(a->thread, b->thread);
}

void merge_spans(struct spans *spans, struct spans loose)
{
    if (!loose.count)
        return;
    SORT(loose.items, loose.count, by_start);
    struct span *merged = new_array(spans->count + loose.count, sizeof *merged);
    uint32_t *places = new_array(spans->count, sizeof *places);
    for (size_t old = 0, added = 0; old < spans->count || added < loose.count;) {
        struct span *next = &merged[old + added];
        if (old == spans->count ||
            (added < loose.count && loose.items[added].start_ns < spans->items[old].start_ns)) {
            *next = loose.items[added++];
            continue;
        }
        *next = spans->items[old];
        if (next->parent != TIMELINE_NONE)
            next->parent = places[next->parent];
        places[old++] = (uint32_t)(next - merged);
    }
    free(places);
    free(spans->items);
    free(loose.items);
    *spans = (struct spans){merged, spans->count + loose.count};
}

struct span *select_spans(const struct timeline *timeline, const struct selection *selection,
                          size_t *count)
{
    struct spans spans = {0};
    struct spans bursts = {0};
    if (selection->span_glob_count || !selection->thread_glob)
        add_marked_spans(&spans, timeline, selection);
    for (uint32_t thread = 0;
         selects_bursts(timeline, selection) && thread < timeline->thread_count; thread++)
        if (selects_thread(timeline, selection, thread) &&
            (selection->thread_glob ||
             was_recorded_for_thread(timeline, timeline->threads[thread].name)))
            add_bursts(&bursts, timeline, thread);
    merge_spans(&spans, bursts);
    *count = spans.count;
    return spans.items;
}

struct timeline_span span_details(const struct timeline *timeline, const struct span *span)
{
    if (span_is_marked(span))
        return timeline_span(timeline, span->source);
    return (struct timeline_span){
        .name = span->source == SOURCE_BURST ? timeline->threads[span->thread].name
                                             : INFERRED_CYCLE_NAME,
        .start_ns = span->start_ns,
        .end_ns = span->end_ns,
        .thread = span->thread,
        .parent = TIMELINE_NONE,
        .closed = span->closed,
        .boost_requested = -1,
        .boost_granted = -1,
        .effective_clamp = -1,
    };
}
