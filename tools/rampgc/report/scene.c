#include "tools/rampgc/report/scene.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/order.h"

#include <sys/param.h>

/* So many of the worst of all, and then the worst of each of so many processes. */
#define WORST_OF_ALL 3
#define WORST_PROCESSES 3
#define MOST_PLAYERS 10
/* The view widens for a late frame or a wait by at most this many lengths of the collection. */
#define FARTHEST_REACH 6
#define LEAST_MARGIN_NS 1000
/* A frame gets a close-up if the view is this many times as long. */
#define CLOSE_UP_BELOW 12

bool scene_is_led_by(const struct scene *scene, size_t span)
{
    const struct span_effect *effects = scene->analysis->impact.effects;
    uint32_t parent = scene->analysis->spans[span].parent;
    return effects[span].collection == scene->index &&
           (parent == TIMELINE_NONE || effects[parent].collection != scene->index);
}

/* The view */

static void widen(struct scene *scene, int64_t start_ns, int64_t end_ns)
{
    const struct collection *collection = &scene->collection;
    int64_t length_ns = collection->end_ns - collection->start_ns;
    if ((collection->start_ns - start_ns) / FARTHEST_REACH <= length_ns)
        scene->from_ns = MIN(scene->from_ns, start_ns);
    if ((end_ns - collection->end_ns) / FARTHEST_REACH <= length_ns)
        scene->to_ns = MAX(scene->to_ns, end_ns);
}

/* The process's frame of that number if it is late and overlaps the collection, else NULL. */
static const struct frame *late_frame(const struct scene *scene, int64_t number)
{
    const struct frame *frame =
        &scene->analysis->impact.frames[scene->process->first_frame + number];
    bool overlaps =
        frame->start_ns < scene->collection.end_ns && frame->end_ns > scene->collection.start_ns;
    return frame->late && overlaps ? frame : NULL;
}

static void choose_view(struct scene *scene)
{
    const struct timeline *timeline = scene->analysis->timeline;
    scene->from_ns = scene->collection.start_ns;
    scene->to_ns = scene->collection.end_ns;
    for (uint32_t i = 0; i < scene->collection.stint_count; i++)
        widen(scene, scene->stints[i].start_ns, scene->stints[i].end_ns);
    for (int64_t i = 0; i < scene->process->toll.frames; i++) {
        const struct frame *frame = late_frame(scene, i);
        if (frame)
            widen(scene, frame->start_ns, frame->end_ns);
    }
    int64_t margin_ns = MAX((scene->to_ns - scene->from_ns) / 6, LEAST_MARGIN_NS);
    scene->from_ns -= MIN(margin_ns, scene->from_ns - timeline->start_ns);
    scene->to_ns += MIN(margin_ns, timeline->end_ns - scene->to_ns);
}

static void find_frames_held(struct scene *scene)
{
    const struct frame *frames = scene->analysis->impact.frames;
    for (int64_t n = 0; n < scene->process->toll.frames; n++) {
        const struct frame *frame = &frames[scene->process->first_frame + n];
        if (!frame->blocked_ns || !scene_shows(scene, frame->start_ns, frame->end_ns))
            continue;
        bool is_held = false;
        for (uint32_t i = 0; i < scene->collection.stint_count && !is_held; i++) {
            const struct stint *stint = &scene->stints[i];
            is_held = stint->blocks && stint->thread == frame->thread &&
                      stint->start_ns < frame->end_ns && stint->end_ns > frame->start_ns;
        }
        scene->frames_held += is_held;
        if (is_held && (!scene->worst_frame || frame->blocked_ns > scene->worst_frame->blocked_ns))
            scene->worst_frame = frame;
    }
}

static int64_t paused_ns(const struct scene *scene)
{
    const struct analysis *analysis = scene->analysis;
    int64_t ns = 0;
    for (size_t i = 0; scene->collection.is_concurrent && i < analysis->span_count; i++)
        if (scene_is_led_by(scene, i))
            ns += shared_time(analysis, i).paused_ns;
    return ns;
}

/* The players */

static void add_stints(const struct scene *scene, struct player *by_thread)
{
    for (uint32_t i = 0; i < scene->collection.stint_count; i++) {
        const struct stint *stint = &scene->stints[i];
        struct player *player = &by_thread[stint->thread];
        if (role_leads(stint->role))
            player->casting = CAST_LEADER;
        if (!stint->blocks)
            continue;
        player->blocked_ns +=
            MAX(0, stint->end_ns - MAX(stint->start_ns, player->blocked_until_ns));
        player->blocked_until_ns = MAX(player->blocked_until_ns, stint->end_ns);
    }
}

/* Time for which none of the threads was awake is sleep, unless the trace lacks a leader's state.
 */
static void add_shifts(struct scene *scene, struct player *by_thread)
{
    int64_t unknown_ns = 0;
    for (size_t i = 0; i < scene->shift_count; i++) {
        const struct shift *shift = &scene->shifts[i];
        struct player *player = &by_thread[shift->thread];
        struct attribution time =
            own_time(scene->analysis,
                     &(struct span){shift->start_ns, shift->end_ns, .thread = shift->thread});
        player->running_ns += attribution_running(&time);
        player->runnable_ns += time.ns[PART_RUNNABLE];
        if (player->casting == CAST_LEADER)
            unknown_ns += time.ns[PART_UNKNOWN_STATE];
    }
    struct team team = team_make(scene->analysis, scene->shifts, scene->shift_count);
    scene->time = team_time(&team, scene->from_ns, scene->to_ns);
    team_free(&team);
    int64_t rest_ns = MAX(0, scene->collection.wall_ns - attribution_wall(&scene->time));
    scene->time.ns[PART_UNKNOWN_STATE] = MIN(rest_ns, unknown_ns);
    scene->time.ns[PART_SLEEPING] = rest_ns - MIN(rest_ns, unknown_ns);
}

static int by_casting_and_weight(const void *left, const void *right)
{
    const struct player *a = left, *b = right;
    const int orders[] = {
        COMPARE(a->casting, b->casting),
        COMPARE(b->draws_late_frame, a->draws_late_frame),
        COMPARE(b->blocked_ns, a->blocked_ns),
        COMPARE(b->running_ns + b->runnable_ns, a->running_ns + a->runnable_ns),
    };
    for (size_t i = 0; i < sizeof orders / sizeof *orders; i++)
        if (orders[i])
            return orders[i];
    return COMPARE(a->thread, b->thread);
}

/* The castings take turns at the lanes, so that a crowd of one hides none of the others. */
static void keep_foremost(struct scene *scene)
{
    size_t counts[CAST_COUNT] = {0}, lanes[CAST_COUNT] = {0};
    for (size_t i = 0; i < scene->player_count; i++)
        counts[scene->players[i].casting]++;
    for (size_t turn = 0, given = 0; given < MIN(scene->player_count, MOST_PLAYERS); turn++) {
        if (lanes[turn % CAST_COUNT] < counts[turn % CAST_COUNT]) {
            lanes[turn % CAST_COUNT]++;
            given++;
        }
    }
    SORT(scene->players, scene->player_count, by_casting_and_weight);
    size_t kept = 0;
    for (size_t i = 0; i < scene->player_count; i++) {
        if (lanes[scene->players[i].casting]) {
            lanes[scene->players[i].casting]--;
            scene->players[kept++] = scene->players[i];
        }
    }
    scene->players_left_out = scene->player_count - kept;
    scene->player_count = kept;
}

static void choose_players(struct scene *scene)
{
    const struct analysis *analysis = scene->analysis;
    uint32_t count = analysis->timeline->thread_count;
    struct player *players = new_array(count, sizeof *players);
    for (uint32_t i = 0; i < count; i++)
        players[i] = (struct player){.thread = i, .casting = CAST_WORKER};
    add_stints(scene, players);
    add_shifts(scene, players);
    for (int64_t i = 0; i < scene->process->toll.frames; i++) {
        const struct frame *frame = late_frame(scene, i);
        if (frame && frame->thread != TIMELINE_NONE)
            players[frame->thread].draws_late_frame = true;
    }
    for (uint32_t i = 0; i < count; i++) {
        struct player player = players[i];
        if (player.casting != CAST_LEADER && (player.blocked_ns || player.draws_late_frame))
            player.casting = CAST_PROGRAM;
        if (player.casting != CAST_WORKER || player.running_ns || player.runnable_ns)
            players[scene->player_count++] = player;
    }
    scene->players = players;
    keep_foremost(scene);
}

/* The choice */

static struct scene scene_of_collection(const struct analysis *analysis, uint32_t index)
{
    const struct impact *impact = &analysis->impact;
    const struct collection *collection = &impact->collections[index];
    struct scene scene = {analysis, &impact->processes[collection->process], *collection, index,
                          .stints = &impact->stints[collection->first_stint]};
    scene.shifts = team_shifts(analysis, collection, &scene.shift_count);
    choose_view(&scene);
    choose_players(&scene);
    find_frames_held(&scene);
    scene.time.paused_ns = MIN(paused_ns(&scene), scene.time.ns[PART_SLEEPING]);
    return scene;
}

static int worst_first(const void *left, const void *right)
{
    const struct collection *a = *(const struct collection *const *)left;
    const struct collection *b = *(const struct collection *const *)right;
    const int orders[] = {
        COMPARE(b->frames_held_ns, a->frames_held_ns),
        COMPARE(b->late_frames, a->late_frames),
        /* An unclosed one only seems long. */
        COMPARE(b->closed, a->closed),
        COMPARE(b->blocked_ns, a->blocked_ns),
        COMPARE(b->wall_ns, a->wall_ns),
    };
    for (size_t i = 0; i < sizeof orders / sizeof *orders; i++)
        if (orders[i])
            return orders[i];
    return COMPARE(a, b);
}

size_t choose_scenes(const struct analysis *analysis, struct scene scenes[MOST_SCENES])
{
    const struct impact *impact = &analysis->impact;
    const struct collection **all = NULL;
    size_t all_count = 0;
    for (size_t i = 0; i < impact->collection_count; i++)
        if (impact->collections[i].end_ns > impact->collections[i].start_ns)
            APPEND(all, all_count) = &impact->collections[i];
    sort_items(all, all_count, sizeof(const struct collection *), worst_first);

    bool *is_due = new_array(impact->process_count, sizeof *is_due);
    for (size_t i = 0; i < impact->ranked_count && i < WORST_PROCESSES; i++)
        is_due[impact->ranking[i]] = true;
    size_t count = 0;
    for (size_t i = 0; i < all_count && count < MOST_SCENES; i++) {
        if (i < WORST_OF_ALL || is_due[all[i]->process])
            scenes[count++] =
                scene_of_collection(analysis, (uint32_t)(all[i] - impact->collections));
        is_due[all[i]->process] = false;
    }
    free(is_due);
    free(all);
    return count;
}

bool scene_close_up(const struct scene *scene, struct scene *close_up)
{
    const struct frame *frame = scene->worst_frame;
    int64_t length_ns = frame ? frame->end_ns - frame->start_ns : 0;
    if (!frame || length_ns > (scene->to_ns - scene->from_ns) / CLOSE_UP_BELOW)
        return false;
    *close_up = *scene;
    close_up->from_ns = MAX(scene->from_ns, frame->start_ns - length_ns);
    close_up->to_ns = frame->end_ns + MIN(length_ns, scene->to_ns - frame->end_ns);
    close_up->is_close_up = true;
    return true;
}

void scene_free(struct scene *scene)
{
    free(scene->shifts);
    free(scene->players);
}
