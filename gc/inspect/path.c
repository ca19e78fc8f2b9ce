/* The path from a root to one object. */
#include "gc/inspect/root_list.h"
#include "gc/os/text.h"

#include <errno.h>

struct search {
    struct reach reach;
    struct ramp_mutator *caller;
    void *object; /* in a frame of the caller's until the pause */
};

static bool is_local(const struct listed_root *root)
{
    return root->holder == RAMP_HELD_BY_STACK || root->holder == RAMP_HELD_BY_FRAME;
}

static bool is_lasting(const struct reach *reach, const struct listed_root *root)
{
    (void)reach;
    return !is_local(root);
}

/* A pointer to the goal is also one just past its neighbour, which may well refer to it. */
static bool is_indirect(const struct reach *reach, const struct listed_root *root)
{
    return root->object != reach->goal && root->offset + 1 != reach->goal;
}

static void reach_other_threads(struct search *search)
{
    struct ramp_mutator *caller = search->caller;
    struct ramp_frame *frames = caller->prefix.frames;
    uintptr_t low = caller->stack.low;
    caller->prefix.frames = NULL;
    caller->stack.low = caller->stack.high;
    root_list_reach(&search->reach, NULL);
    caller->prefix.frames = frames;
    caller->stack.low = low;
}

/* The likeliest cause of a leak comes first, and a mere word on a stack after it. */
static void search_heap(struct reach *reach)
{
    struct search *search = (struct search *)reach;
    size_t offset = (uintptr_t)search->object - reach->visitor.map.start;
    if (reach_object_around(reach->visitor.space, offset) != offset || !offset)
        return;
    reach->goal = offset;
    root_list_reach(reach, is_lasting);
    reach_expand(reach);
    reach_other_threads(search);
    reach_expand(reach);
    root_list_reach(reach, is_indirect);
    reach_expand(reach);
    reach_peers(reach);
    reach_expand(reach);
}

static void describe_holder(struct text *text, const struct reach *reach,
                            const struct reach_node *node, enum ramp_holder holder)
{
    static const char *const phrases[] = {
        [RAMP_HELD_BY_OBJECT] = "a conservative word",
        [RAMP_HELD_BY_EPHEMERON] = "an ephemeron with that key",
        [RAMP_HELD_BY_STACK] = "a stack",
        [RAMP_HELD_BY_FRAME] = "a frame",
        [RAMP_HELD_BY_HANDLE] = "a handle",
        [RAMP_HELD_BY_PIN] = "a pin",
        [RAMP_HELD_BY_CALLBACK] = "a root callback",
        [RAMP_HELD_BY_FINALIZER] = "a due finalizer",
        [RAMP_HELD_BY_PEER] = "the foreign side",
    };
    const struct reach_node *parent = reach_node(reach, node->parent);
    size_t within = (uintptr_t)node->slot - reach->visitor.map.start - parent->offset;
    if (holder != RAMP_HELD_BY_OBJECT || !node->slot)
        text_add(text, "%s", phrases[holder]);
    else if (within < parent->size)
        text_add(text, "word %zu", within / WORD_SIZE);
    else
        text_add(text, "the outside slot at %p", node->slot);
}

static void report_step(const struct reach *reach, const struct reach_node *node,
                        ramp_path_fn *each, void *data)
{
    char line[128];
    struct ramp_path_step step = {
        .struct_size = sizeof step,
        .object = space_address(&reach->visitor.map, node->offset),
        .holder = node->parent < FIRST_OBJECT_NODE ? (enum ramp_holder)node->parent
                  : node->by_ephemeron             ? RAMP_HELD_BY_EPHEMERON
                                                   : RAMP_HELD_BY_OBJECT,
        .slot = node->slot,
        .layout = reach->visitor.space->layouts.each[node->layout].name,
        .text = line,
    };
    struct text text = {line, sizeof line, 0};
    describe_holder(&text, reach, node, step.holder);
    text_add(&text, " holds %s %p", reach->names[node->layout], step.object);
    each(&step, data);
}

/* The walk is over, so `waiting` is free to lead from each node of the path to the next. */
static void report_path(struct reach *reach, uint32_t last, ramp_path_fn *each, void *data)
{
    uint32_t first = 0;
    for (uint32_t node = last; node >= FIRST_OBJECT_NODE; node = reach_node(reach, node)->parent) {
        reach_node(reach, node)->waiting = first;
        first = node;
    }
    for (uint32_t node = first; node; node = reach_node(reach, node)->waiting)
        report_step(reach, reach_node(reach, node), each, data);
}

int ramp_path_find(struct ramp_mutator *mutator, const void *object, ramp_path_fn *each, void *data)
{
    if (!each)
        return -EINVAL;
    struct search search = {.caller = mutator, .object = (void *)object};
    struct ramp_frame frame;
    ramp_frame_push(mutator, &frame, &search.object, 1);
    int error = reach_run(mutator, &search.reach, search_heap);
    ramp_frame_pop(mutator, &frame);
    if (!error && !search.reach.goal)
        error = -EINVAL;
    uint32_t last = error ? 0 : reach_find(&search.reach, (uintptr_t)search.object);
    if (last)
        report_path(&search.reach, last, each, data);
    reach_free(&search.reach);
    return error ? error : last ? 0 : -ENOENT;
}
