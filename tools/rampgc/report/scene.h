/* What a page draws large: one collection, the time around it, and the threads that matter to it.
 */
#ifndef RAMPGC_TOOLS_REPORT_SCENE_H
#define RAMPGC_TOOLS_REPORT_SCENE_H

#include "tools/rampgc/report/team.h"

/* In the order of their lanes. */
enum casting {
    CAST_PROGRAM, /* it was blocked, or drew a late frame */
    CAST_LEADER,
    CAST_WORKER,
    CAST_COUNT
};

struct player {
    uint32_t thread;
    enum casting casting;
    bool draws_late_frame;
    int64_t running_ns, runnable_ns; /* for the collection */
    int64_t blocked_ns;
    int64_t blocked_until_ns;
};

struct scene {
    const struct analysis *analysis;
    const struct process *process;
    struct collection collection;
    uint32_t index;                  /* of the collection */
    uint32_t frames_held;            /* the late ones that it blocked */
    const struct frame *worst_frame; /* of those, the one blocked longest, or NULL */
    const struct stint *stints;
    int64_t from_ns, to_ns; /* what is in view */
    struct shift *shifts;
    size_t shift_count;
    struct attribution time; /* of the collection, across its threads */
    struct player *players;  /* those that get a lane */
    size_t player_count;
    size_t players_left_out;
    bool is_close_up;
};

#define MOST_SCENES 5

/* The worst collections, worst first. Returns how many. */
size_t choose_scenes(const struct analysis *analysis, struct scene scenes[MOST_SCENES]);
void scene_free(struct scene *scene);

/* The same around its worst frame, if that is too small to see. It borrows from `scene`. */
bool scene_close_up(const struct scene *scene, struct scene *close_up);

/* Whether a selected span is the collection's own, and no phase of it. */
bool scene_is_led_by(const struct scene *scene, size_t span);

static inline bool scene_shows(const struct scene *scene, int64_t start_ns, int64_t end_ns)
{
    return start_ns < scene->to_ns && end_ns > scene->from_ns;
}

#endif
