/* A 60 Hz loop that now and then asks for a collection and waits for it. The bridge thread sleeps
 * between rounds, so a governor takes it for idle: this is the case that the boost is for. */
#include "tools/workloads/forest.h"
#include "tools/workloads/wait.h"

#include <jansson.h>
#include <rampgc/sched.h>

enum {
    FRAME_NS = 1000000000 / 60,
    SPRITES_REPLACED = 2,
    TEMPORARY_TREES = 16,
};

struct scene {
    struct run *run;
    struct forest sprites;
    int64_t deadline_ns;
    bool collecting; /* in slices */
};

static void draw(struct scene *scene)
{
    for (int i = 0; i < TEMPORARY_TREES; i++)
        tree_check(tree_build(scene->run->mutator, SMALL_TREE_DEPTH), SMALL_TREE_DEPTH);
    forest_replace(&scene->sprites, SPRITES_REPLACED);
}

static void collect(struct scene *scene, bool begin_round)
{
    struct run *run = scene->run;
    uint64_t slice_ns = (uint64_t)run->settings[SETTING_SLICE] * 1000;
    if (begin_round && !slice_ns) {
        ramp_collect(run->mutator, RAMP_MAJOR);
    } else if (begin_round) {
        ramp_collect_request(run->heap);
        scene->collecting = true;
    }
    if (scene->collecting)
        scene->collecting = ramp_collect_slice(run->mutator, slice_ns, RAMP_UNLIMITED);
}

/* Returns whether the frame was late. A late frame is shown at the next refresh. */
static bool run_frame(struct scene *scene, bool begin_round)
{
    struct run *run = scene->run;
    scene->deadline_ns += FRAME_NS;
    ramp_span_begin("frame", 0, 0);
    draw(scene);
    collect(scene, begin_round);
    ramp_span_end("frame", 0, 0);
    meter_step(&run->meter);

    int64_t overrun_ns = now_ns() - scene->deadline_ns;
    if (overrun_ns > 0)
        scene->deadline_ns += (overrun_ns / FRAME_NS + 1) * FRAME_NS;
    wait_until(run, scene->deadline_ns, run->settings[SETTING_BUSY]);
    return overrun_ns > 0;
}

/* Returns the late frames. */
static int64_t run_rounds(struct scene *scene, int64_t rounds)
{
    int64_t period = scene->run->settings[SETTING_PERIOD];
    int64_t late = 0;
    for (int64_t frame = 1; frame <= rounds * period; frame++)
        late += run_frame(scene, frame % period == 0);
    while (scene->collecting)
        late += run_frame(scene, false);
    return late;
}

static int64_t run_frames(struct run *run)
{
    struct scene scene = {.run = run};
    nodes_register(run->heap);
    forest_plant(&scene.sprites, run, run->settings[SETTING_LIVE]);

    scene.deadline_ns = now_ns();
    run_rounds(&scene, run->settings[SETTING_WARMUP]);
    meter_start(&run->meter);
    int64_t late = run_rounds(&scene, run->n);
    meter_stop(&run->meter);
    run->fields = allocated(json_pack("{sI}", "late_frames", (json_int_t)late));
    return forest_drop(&scene.sprites);
}

WORKLOAD(frames, .name = "frames", .summary = "a 60 Hz loop that collects once a second",
         .n_is = "rounds", .default_n = 20, .largest_n = INT32_MAX,
         .settings = 1 << SETTING_LIVE | 1 << SETTING_PERIOD | 1 << SETTING_WARMUP |
                     1 << SETTING_SLICE | 1 << SETTING_BUSY,
         .run = run_frames)
