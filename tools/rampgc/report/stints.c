#include "tools/rampgc/report/stints.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/waits.h"

#include <stdlib.h>

struct walk {
    const struct analysis *analysis;
    const struct selection *selection;
    struct marked_stints found;
    struct id_map role_by_name; /* names are interned, and globs are slow */
    struct span_role *roles;
    size_t role_count;
    uint32_t *unclosed; /* by thread: its last unclosed stint, counted from 1 */
};

static struct span_role role_by_name(struct walk *walk, const char *name)
{
    uint32_t index = id_map_get(&walk->role_by_name, (uintptr_t)name);
    if (index == TIMELINE_NONE) {
        index = (uint32_t)walk->role_count;
        APPEND(walk->roles, walk->role_count) = role_of_span(name);
        must_put(&walk->role_by_name, (uintptr_t)name, index);
    }
    return walk->roles[index];
}

static bool any_known_leader(struct walk *walk)
{
    const struct analysis *analysis = walk->analysis;
    for (size_t i = 0; i < analysis->span_count; i++) {
        if (!span_is_marked(&analysis->spans[i]))
            continue;
        struct span_role role =
            role_by_name(walk, span_details(analysis->timeline, &analysis->spans[i]).name);
        if (role_leads(role.role) && !role.needs_collection)
            return true;
    }
    return false;
}

/* Selected spans of unknown names stand in for collections where there is no known one. */
static struct span_role role_in_report(struct walk *walk, const struct timeline_span *span,
                                       const struct span *selected)
{
    struct span_role role = role_by_name(walk, span->name);
    if (!selected && role_leads(role.role) && !role.needs_collection)
        return (struct span_role){0};
    bool stands_in = selected && role.role == ROLE_NONE && selected->parent == TIMELINE_NONE &&
                     !walk->found.has_known_leader && !selects_frame(walk->selection, span->name);
    return stands_in ? (struct span_role){.role = ROLE_CYCLE} : role;
}

static bool makes_stint(struct span_role role, const struct timeline_span *span,
                        const struct marked_stint *outer)
{
    if (role.role == ROLE_NONE)
        return false;
    if (!role_leads(role.role))
        return !outer || role.role == ROLE_STW;
    if (!outer || !role_leads(outer->stint.role))
        return !role.needs_collection;
    bool is_another = span->heap != outer->heap || span->cycle != outer->cycle;
    return is_another || (role.role == ROLE_PAUSE && outer->stint.role == ROLE_CYCLE);
}

/* An unclosed span may have lasted to the end of the trace, but not if its thread went on to
 * something else. Then its end was lost, and it has no length to go by. */
static void doubt_unclosed(struct walk *walk, const struct timeline_span *span)
{
    if (span->depth || span->on_child_track)
        return;
    uint32_t *last = &walk->unclosed[span->thread];
    for (uint32_t i = *last - 1; i < walk->found.count; i = walk->found.items[i].outer)
        walk->found.items[i].stint.end_ns = walk->found.items[i].stint.start_ns;
    *last = 0;
}

/* Returns the stint that the span is, or is in. One of ROLE_STW holds no others. */
static uint32_t visit(struct walk *walk, const struct timeline_span *span,
                      const struct span *selected, uint32_t outer)
{
    struct marked_stints *found = &walk->found;
    struct span_role role = role_in_report(walk, span, selected);
    if (!makes_stint(role, span, outer < found->count ? &found->items[outer] : NULL))
        return outer;
    const struct timeline *timeline = walk->analysis->timeline;
    bool is_wait = role.role == ROLE_WAIT;
    APPEND(found->items, found->count) = (struct marked_stint){
        .stint = {.start_ns = span->start_ns,
                  .end_ns = is_wait && span->closed ? end_of_wait(timeline, span) : span->end_ns,
                  .thread = span->thread,
                  .collection = TIMELINE_NONE,
                  .role = role.role,
                  .closed = span->closed || (is_wait && is_still_waiting(timeline, span)),
                  .stops_silently = role.stops_silently},
        .name = span->name,
        .heap = span->heap,
        .cycle = span->cycle,
        .outer = outer,
        .needs_collection = role.needs_collection,
    };
    if (!span->closed)
        walk->unclosed[span->thread] = (uint32_t)found->count;
    return role.role == ROLE_STW ? outer : (uint32_t)found->count - 1;
}

struct marked_stints find_marked_stints(const struct analysis *analysis,
                                        const struct selection *selection)
{
    const struct timeline *timeline = analysis->timeline;
    struct walk walk = {
        .analysis = analysis,
        .selection = selection,
        .found.by_span = new_array(analysis->span_count, sizeof(uint32_t)),
        .unclosed = new_array(timeline->thread_count, sizeof(uint32_t)),
    };
    walk.found.has_known_leader = any_known_leader(&walk);
    for (size_t i = 0; i < analysis->span_count; i++)
        walk.found.by_span[i] = TIMELINE_NONE;

    uint32_t *enclosing = new_array(timeline->span_count, sizeof *enclosing);
    size_t next = 0;
    for (uint32_t i = 0; i < timeline->span_count; i++) {
        while (next < analysis->span_count && !span_is_marked(&analysis->spans[next]))
            next++;
        bool is_selected = next < analysis->span_count && analysis->spans[next].source == i;
        struct timeline_span span = timeline_span(timeline, i);
        doubt_unclosed(&walk, &span);
        enclosing[i] = visit(&walk, &span, is_selected ? &analysis->spans[next] : NULL,
                             span.depth ? enclosing[span.parent] : TIMELINE_NONE);
        if (is_selected)
            walk.found.by_span[next++] = enclosing[i];
    }
    free(enclosing);
    free(walk.unclosed);
    free(walk.roles);
    id_map_clear(&walk.role_by_name);
    return walk.found;
}

void marked_stints_free(struct marked_stints *stints)
{
    free(stints->items);
    free(stints->by_span);
}
