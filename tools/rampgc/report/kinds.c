#include "tools/rampgc/report/kinds.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/order.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* There are six statuses, but a trace can say anything. */
#define MOST_BOOST_STATUSES 8

struct kind_key {
    const char *name;
    int32_t pid;
    uint32_t place;
    uint32_t kind;
};

static int by_place_and_name(const void *left, const void *right)
{
    const struct kind_key *a = left;
    const struct kind_key *b = right;
    return a->pid != b->pid       ? COMPARE(a->pid, b->pid)
           : a->place != b->place ? COMPARE(a->place, b->place)
                                  : strcmp(a->name, b->name);
}

/* Numbers the kinds as they first appear, so a parent's number is below its phases'. */
static void assign_kinds(struct analysis *analysis, enum grouping grouping)
{
    void *tree = NULL;
    analysis->span_kinds = new_array(analysis->span_count, sizeof *analysis->span_kinds);
    for (size_t i = 0; i < analysis->span_count; i++) {
        const struct span *span = &analysis->spans[i];
        uint32_t parent =
            span->parent == TIMELINE_NONE ? TIMELINE_NONE : analysis->span_kinds[span->parent];
        int32_t pid = pid_of(analysis->timeline, span->thread);
        struct kind_key key = {
            span_details(analysis->timeline, span).name, grouping == GROUP_BY_PROCESS ? pid : 0,
            grouping == GROUP_BY_NAME ? 0 : parent, (uint32_t)analysis->kind_count};
        struct kind_key **slot = must(tsearch(&key, &tree, by_place_and_name));
        if (*slot == &key) {
            *slot = memcpy(new_array(1, sizeof key), &key, sizeof key);
            uint32_t depth = parent == TIMELINE_NONE ? 0 : analysis->kinds[parent].depth + 1;
            APPEND(analysis->kinds, analysis->kind_count) =
                (struct kind){.name = key.name, .parent = parent, .depth = depth, .pid = pid};
        }
        analysis->span_kinds[i] = (*slot)->kind;
        analysis->kinds[(*slot)->kind].has_several_processes |=
            analysis->kinds[(*slot)->kind].pid != pid;
    }
    tdestroy(tree, free);
}

/* A span's place in a sample. */
struct member {
    uint64_t heap, cycle;
    int32_t pid;
    uint32_t kind;
    uint32_t span;
};

static int by_sample(const struct member *a, const struct member *b)
{
    return a->kind != b->kind   ? COMPARE(a->kind, b->kind)
           : a->pid != b->pid   ? COMPARE(a->pid, b->pid)
           : a->heap != b->heap ? COMPARE(a->heap, b->heap)
                                : COMPARE(a->cycle, b->cycle);
}

static int by_sample_and_start(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;
    int order = by_sample(a, b);
    return order ? order : COMPARE(a->span, b->span);
}

/* For each span, the next one of its sample, or 0 (which follows none). */
static uint32_t *link_cycles(const struct analysis *analysis)
{
    struct member *members = NULL;
    size_t count = 0;
    for (uint32_t i = 0; i < analysis->span_count; i++) {
        struct timeline_span span = span_details(analysis->timeline, &analysis->spans[i]);
        if (span.cycle)
            APPEND(members, count) =
                (struct member){span.heap, span.cycle, analysis->timeline->threads[span.thread].pid,
                                analysis->span_kinds[i], i};
    }
    if (count)
        qsort(members, count, sizeof *members, by_sample_and_start);
    uint32_t *next = new_array(analysis->span_count, sizeof *next);
    for (size_t i = 1; i < count; i++)
        if (by_sample(&members[i - 1], &members[i]) == 0)
            next[members[i - 1].span] = members[i].span;
    free(members);
    return next;
}

static void widen(struct clamp_range *range, int32_t value)
{
    if (value >= 0 && (range->low < 0 || value < range->low))
        range->low = value;
    if (value > range->high)
        range->high = value;
}

static void tally_boost(struct kind *kind, const struct timeline_span *span)
{
    if (!span->boost_status)
        return;
    size_t i = 0;
    while (i < kind->boost_count && strcmp(kind->boosts[i].status, span->boost_status) != 0)
        i++;
    if (i == MOST_BOOST_STATUSES)
        return;
    if (i == kind->boost_count)
        APPEND(kind->boosts, kind->boost_count) =
            (struct boost_tally){span->boost_status, 0, {-1, -1}, {-1, -1}, {-1, -1}};
    struct boost_tally *tally = &kind->boosts[i];
    tally->spans++;
    widen(&tally->requested, span->boost_requested);
    widen(&tally->granted, span->boost_granted);
    widen(&tally->effective, span->effective_clamp);
}

/* Whether a span around this one belongs to the same sample, and so holds its time already. */
static bool is_counted_by_parent(const struct analysis *analysis, uint32_t index,
                                 const struct timeline_span *span)
{
    for (uint32_t up = analysis->spans[index].parent; span->cycle && up != TIMELINE_NONE;
         up = analysis->spans[up].parent) {
        if (analysis->span_kinds[up] != analysis->span_kinds[index])
            continue;
        struct timeline_span outer = span_details(analysis->timeline, &analysis->spans[up]);
        if (outer.heap == span->heap && outer.cycle == span->cycle)
            return true;
    }
    return false;
}

static void add_sample(struct analysis *analysis, uint32_t first, const uint32_t *next, bool *done)
{
    struct kind *kind = &analysis->kinds[analysis->span_kinds[first]];
    struct attribution sum = {0};
    struct attribution own_sum = {0};
    int64_t workers_ns = 0;
    size_t spans = 0;
    size_t unclosed = 0;
    int64_t longest_ns = kind->longest_span_ns;
    uint32_t i = first;
    do {
        const struct span *span = &analysis->spans[i];
        struct timeline_span details = span_details(analysis->timeline, span);
        done[i] = true;
        tally_boost(kind, &details);
        unclosed += !span->closed;
        if (span->closed && !is_counted_by_parent(analysis, i, &details)) {
            const struct span_effect *effect = &analysis->impact.effects[i];
            struct attribution time = own_time(analysis, span);
            attribution_add(&own_sum, &time);
            if (effect->relief != TIMELINE_NONE)
                attribution_replace_sleep(&time, &analysis->impact.reliefs[effect->relief]);
            attribution_add(&sum, &time);
            workers_ns += effect->workers_running_ns;
            spans++;
            if (span->end_ns - span->start_ns > longest_ns)
                longest_ns = span->end_ns - span->start_ns;
        }
    } while ((i = next[i]));

    kind->unclosed_count += unclosed;
    if (unclosed)
        return;
    size_t count = kind->sample_count;
    APPEND(kind->first_spans, count) = first;
    if (analysis->impact.relief_count) {
        count = kind->sample_count;
        APPEND(kind->own_samples, count) = own_sum;
    }
    APPEND(kind->samples, kind->sample_count) = sum;
    kind->total_ns += (double)attribution_wall(&sum);
    kind->workers_running_ns += workers_ns;
    kind->span_count += spans;
    kind->longest_span_ns = longest_ns;
}

const struct attribution *kind_own_samples(const struct kind *kind)
{
    return kind->own_samples ? kind->own_samples : kind->samples;
}

struct root {
    bool is_wait; /* it only repeats time that another span explains */
    double total_ns;
    uint32_t kind;
};

static int longest_first(const void *left, const void *right)
{
    const struct root *a = left;
    const struct root *b = right;
    int order = a->is_wait != b->is_wait ? COMPARE(a->is_wait, b->is_wait)
                                         : COMPARE(b->total_ns, a->total_ns);
    return order ? order : COMPARE(a->kind, b->kind);
}

/* Each kind's row: outermost kinds by total time, and phases after their parent as they come. */
static uint32_t *choose_rows(const struct kind *kinds, size_t count)
{
    uint32_t *rows = new_array(count, sizeof *rows);
    uint32_t *below = new_array(count, sizeof *below); /* its descendants */
    uint32_t *next_row = new_array(count, sizeof *next_row);
    struct root *roots = new_array(count, sizeof *roots);
    size_t root_count = 0;
    for (uint32_t i = (uint32_t)count; i-- > 0;) {
        if (kinds[i].parent == TIMELINE_NONE)
            roots[root_count++] =
                (struct root){role_of_span(kinds[i].name).role == ROLE_WAIT, kinds[i].total_ns, i};
        else
            below[kinds[i].parent] += below[i] + 1;
    }
    qsort(roots, root_count, sizeof *roots, longest_first);
    for (uint32_t i = 0, row = 0; i < root_count; row += below[roots[i++].kind] + 1)
        rows[roots[i].kind] = row;
    for (size_t i = 0; i < count; i++) {
        if (kinds[i].parent != TIMELINE_NONE) {
            rows[i] = next_row[kinds[i].parent];
            next_row[kinds[i].parent] += below[i] + 1;
        }
        next_row[i] = rows[i] + 1;
    }
    free(roots);
    free(next_row);
    free(below);
    return rows;
}

static void order_kinds(struct analysis *analysis)
{
    uint32_t *rows = choose_rows(analysis->kinds, analysis->kind_count);
    struct kind *ordered = new_array(analysis->kind_count, sizeof *ordered);
    for (size_t i = 0; i < analysis->kind_count; i++) {
        ordered[rows[i]] = analysis->kinds[i];
        if (analysis->kinds[i].parent != TIMELINE_NONE)
            ordered[rows[i]].parent = rows[analysis->kinds[i].parent];
    }
    for (size_t i = 0; i < analysis->span_count; i++)
        analysis->span_kinds[i] = rows[analysis->span_kinds[i]];
    free(analysis->kinds);
    analysis->kinds = ordered;
    free(rows);
}

void group_into_kinds(struct analysis *analysis, enum grouping grouping)
{
    assign_kinds(analysis, grouping);
    uint32_t *next = link_cycles(analysis);
    bool *done = new_array(analysis->span_count, sizeof *done);
    for (uint32_t i = 0; i < analysis->span_count; i++)
        if (!done[i])
            add_sample(analysis, i, next, done);
    free(done);
    free(next);
    order_kinds(analysis);
}

void free_kinds(struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->kind_count; i++) {
        free(analysis->kinds[i].samples);
        free(analysis->kinds[i].own_samples);
        free(analysis->kinds[i].first_spans);
        free(analysis->kinds[i].boosts);
    }
    free(analysis->kinds);
    free(analysis->span_kinds);
}
