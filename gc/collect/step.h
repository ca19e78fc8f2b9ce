/* What a step of the major cycle is given. Steps run inside the world, one at a time. */
#ifndef RAMPGC_GC_COLLECT_STEP_H
#define RAMPGC_GC_COLLECT_STEP_H

#include "gc/collect/collector.h"

/* Whoever runs the steps: the bridge thread, or a mutator in a slice. */
struct carrier {
    struct collector *collector;
    struct ramp_mutator *mutator; /* NULL on the bridge thread */
    struct cycle *cycle;
    size_t budget;  /* bytes that this step may scan */
    size_t work;    /* bytes that it did */
    bool announced; /* its next pause was: see world_announce_pause */
    bool put_off;   /* its pause was not run, so the step is to be run again, later */
};

/* Does a short piece of one stage. Returns whether the stage has more to do. */
typedef bool stage_fn(struct carrier *carrier);

/* Calls `visit` for a budget's worth of the blocks that existed at `remark`, top down, and adds up
 * its results. Returns whether any are left; after the last it starts over for the next stage. */
bool carrier_visit_blocks(struct carrier *carrier,
                          size_t (*visit)(struct collector *collector, block_index block),
                          size_t *sum);

static inline enum marking_place carrier_place(const struct carrier *carrier)
{
    return carrier->mutator ? IN_SLICE : ON_COLLECTOR_THREAD;
}

/* Has `run` called in a pause, with the cycle. */
void carrier_pause(struct carrier *carrier, void (*run)(struct collector *collector, void *cycle));

/* Calls the foreign side, or other code that may wait for a mutator, outside the world. */
void carrier_call_embedder(struct carrier *carrier, void *(*call)(void *data), void *data);

/* After a step that cleaned cards ahead of a pause: whether mutators dirty them faster, so that it
 * is no use waiting for none to be left. */
bool carrier_is_outrun(struct carrier *carrier);

/* marking_stages.c */
stage_fn stage_roots, stage_mark, stage_preclean, stage_remark, stage_mark_late;

/* round_stages.c */
stage_fn stage_find_undecided, stage_await_ephemerons, stage_ask_foreign_side, stage_revive_peers;
stage_fn stage_announce_verdict, stage_release_twins;

/* weak_stages.c */
stage_fn stage_clear_weak, stage_check_externals, stage_doom_finalizers, stage_revive_doomed;
stage_fn stage_queue_finalizers, stage_reap_peers;

/* sweep_stages.c */
stage_fn stage_sweep, stage_release_layouts, stage_release_memory;
/* For a host, whose verdict is final when marking ends. It leaves the stage nothing to do. */
void sweep_in_pause(struct collector *collector);

/* evacuation_stages.c */
stage_fn stage_plan_evacuation, stage_survey, stage_start_recording, stage_keep_peers;
stage_fn stage_find_slots, stage_evacuate, stage_end_evacuation;

#endif
