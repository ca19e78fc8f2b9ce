/* A 60 Hz loop that now and then asks for a collection and waits for it. The bridge thread sleeps
 * between rounds, so a governor takes it for idle: this is the case that the boost is for. */
#include "tools/workloads/node.h"

#include <errno.h>
#include <rampgc/sched.h>
#include <time.h>

enum {
    FRAME_NS = 1000000000 / 60,
    SPRITE_KIB = 1024 / SMALL_TREES_PER_MIB,
    SPRITES_REPLACED = 2,
    TEMPORARY_TREES = 16,
};

struct scene {
    struct run *run;
    struct node **sprites; /* a root: small trees */
    uint32_t sprite_count;
    uint32_t random;
    int64_t deadline_ns;
    bool collecting; /* in slices */
};

static void replace_sprite(struct scene *scene, uint32_t index)
{
    struct node *sprite = tree_build(scene->run->mutator, SMALL_TREE_DEPTH);
    ramp_store(scene->run->mutator, &scene->sprites[index], sprite);
}

static int64_t check_tree(const struct node *tree, int depth)
{
    expect_stored("a node", tree->value, depth);
    if (depth == 0)
        return 1;
    return 1 + check_tree(tree->left, depth - 1) + check_tree(tree->right, depth - 1);
}

static void draw(struct scene *scene)
{
    for (int i = 0; i < TEMPORARY_TREES; i++)
        check_tree(tree_build(scene->run->mutator, SMALL_TREE_DEPTH), SMALL_TREE_DEPTH);
    for (int i = 0; i < SPRITES_REPLACED; i++)
        replace_sprite(scene, xorshift32(&scene->random) % scene->sprite_count);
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

static void *sleep_until(void *deadline_ns)
{
    int64_t ns = *(const int64_t *)deadline_ns;
    struct timespec until = {ns / 1000000000, ns % 1000000000};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        ;
    return NULL;
}

static void *spin_until(void *deadline_ns)
{
    while (now_ns() < *(const int64_t *)deadline_ns)
        ;
    return NULL;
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
    ramp_run_blocked(run->mutator, run->settings[SETTING_BUSY] ? spin_until : sleep_until,
                     &scene->deadline_ns);
    meter_skip(&run->meter);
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
    struct scene scene = {
        .run = run,
        .sprite_count = (uint32_t)(run->settings[SETTING_LIVE] / SPRITE_KIB),
        .random = 1,
    };
    nodes_register(run->heap);
    scene.sprites = new_sized(run->mutator, runtime_sized_layout(run->heap, "sprites", RAMP_ARRAY),
                              scene.sprite_count * sizeof *scene.sprites);
    struct ramp_frame frame;
    PUSH_ROOTS(run->mutator, &frame, &scene.sprites);
    for (uint32_t i = 0; i < scene.sprite_count; i++)
        replace_sprite(&scene, i);

    scene.deadline_ns = now_ns();
    run_rounds(&scene, run->settings[SETTING_WARMUP]);
    meter_start(&run->meter);
    run->late_frames = run_rounds(&scene, run->n);
    meter_stop(&run->meter);

    int64_t checked = 0;
    for (uint32_t i = 0; i < scene.sprite_count; i++)
        checked += check_tree(scene.sprites[i], SMALL_TREE_DEPTH);
    ramp_frame_pop(run->mutator, &frame);
    return checked;
}

WORKLOAD(frames, .name = "frames", .summary = "a 60 Hz loop that collects once a second",
         .n_is = "rounds", .default_n = 20, .largest_n = INT32_MAX,
         .settings = 1 << SETTING_LIVE | 1 << SETTING_PERIOD | 1 << SETTING_WARMUP |
                     1 << SETTING_SLICE | 1 << SETTING_BUSY,
         .run = run_frames)
