/* Walks the events in the order of time. A thread's state is written to its log only when it ends,
 * so that an event which contradicts it can still turn it into THREAD_UNKNOWN. */
#include "tools/rampgc/trace/progress.h"
#include "tools/rampgc/trace/store.h"

#define MOMENT_EVENTS 64
/* Fewer could not have filled a buffer. */
#define FULL_BUFFER_SWITCHES 1000
#define EVENTS_PER_PROGRESS (1 << 18)

/* Events of one time. A thread can leave one CPU and arrive on another within it, and a trace that
 * lists each CPU apart may give the arrival first. */
struct moment {
    struct event events[MOMENT_EVENTS];
    bool has_left[MOMENT_EVENTS];
    size_t count;
};

static struct stored_thread *thread_of(struct builder *builder, uint32_t actor)
{
    if (actor < ACTOR_FIRST_THREAD)
        return NULL;
    return &builder->store->stored_threads.items[actor - ACTOR_FIRST_THREAD];
}

static void end_state(struct builder *builder, struct stored_thread *thread, int64_t time_ns)
{
    builder_had_memory(builder,
                       state_log_extend(&thread->log, time_ns, thread->state, thread->cpu));
}

static void set_state(struct builder *builder, struct stored_thread *thread, int64_t time_ns,
                      enum thread_state state)
{
    end_state(builder, thread, time_ns);
    thread->state = state;
}

/* If a hole in some CPU's events touches a thread's wait, it may have run unseen. What it did since
 * the last hole follows from the event at `time_ns`, and is `since`. */
static void doubt_wait(struct builder *builder, struct stored_thread *thread, int64_t time_ns,
                       enum thread_state since)
{
    struct hole hull;
    if ((thread->state != THREAD_RUNNABLE && thread->state != THREAD_SLEEPING) ||
        !find_holes(builder, thread->log.end_ns, time_ns, &hull))
        return;
    set_state(builder, thread, hull.from_ns, THREAD_UNKNOWN);
    set_state(builder, thread, hull.to_ns, since);
}

/* Whoever was thought to be on the CPU left it at some time that the trace doesn't tell. */
static void lose_track(struct builder *builder, struct stored_cpu *cpu)
{
    struct stored_thread *thread = thread_of(builder, cpu->actor);
    if (thread)
        thread->state = THREAD_UNKNOWN;
    cpu->actor = ACTOR_UNSTATED;
}

/* The CPU's thread has turned up on another. If the CPU never switches again, its buffer filled and
 * stopped, which no tracer marks. */
static void lose_to_other_cpu(struct builder *builder, struct stored_cpu *cpu)
{
    lose_track(builder, cpu);
    if (cpu->switches_replayed == cpu->switch_count && cpu->switch_count >= FULL_BUFFER_SWITCHES &&
        !builder->is_recording)
        add_last_hole(builder, cpu->switched_ns);
}

static void end_cpu(struct builder *builder, const struct event *event)
{
    struct stored_cpu *cpu = &builder->store->stored_cpus.items[event->operand[0]];
    struct stored_thread *thread = thread_of(builder, cpu->actor);
    if (thread)
        end_state(builder, thread, event->time_ns);
    lose_track(builder, cpu);
}

static void leave_cpu(struct builder *builder, const struct event *event)
{
    struct stored_cpu *cpus = builder->store->stored_cpus.items;
    struct stored_cpu *cpu = &cpus[event->operand[0]];
    uint32_t actor = event->operand[1] == ACTOR_UNSTATED ? cpu->actor : event->operand[1];
    struct stored_thread *thread = thread_of(builder, actor);

    if (actor != cpu->actor) {
        builder->broken_chains += cpu->actor != ACTOR_UNSTATED;
        lose_track(builder, cpu);
        if (thread && thread->state == THREAD_RUNNING) {
            lose_to_other_cpu(builder, &cpus[thread->cpu]);
        } else if (thread && thread->state != THREAD_UNKNOWN) {
            doubt_wait(builder, thread, cpu->switched_ns, THREAD_UNKNOWN);
            set_state(builder, thread, cpu->switched_ns, THREAD_UNKNOWN);
        }
    }
    if (thread) {
        bool preempted = event->kind == EVENT_SWITCH_PREEMPTED;
        set_state(builder, thread, event->time_ns, preempted ? THREAD_RUNNABLE : THREAD_SLEEPING);
    }
    cpu->actor = ACTOR_UNSTATED;
}

static bool is_switch(const struct event *event)
{
    return event->kind == EVENT_SWITCH_TO_SLEEP || event->kind == EVENT_SWITCH_PREEMPTED;
}

/* Takes an arriving thread off the CPU that it still seems to be on. */
static void leave_other_cpu(struct builder *builder, struct moment *moment, size_t after,
                            uint32_t cpu)
{
    for (size_t i = after + 1; i < moment->count; i++) {
        if (is_switch(&moment->events[i]) && moment->events[i].operand[0] == cpu) {
            leave_cpu(builder, &moment->events[i]);
            moment->has_left[i] = true;
            return;
        }
    }
    builder->broken_chains++;
    lose_to_other_cpu(builder, &builder->store->stored_cpus.items[cpu]);
}

static void switch_cpu(struct builder *builder, struct moment *moment, size_t index)
{
    const struct event *event = &moment->events[index];
    if (!moment->has_left[index])
        leave_cpu(builder, event);

    struct stored_thread *thread = thread_of(builder, event->operand[2]);
    if (thread) {
        if (thread->state == THREAD_RUNNING)
            leave_other_cpu(builder, moment, index, thread->cpu);
        else if (builder->holes.count)
            doubt_wait(builder, thread, event->time_ns,
                       builder->store->timeline.wakeup_count ? THREAD_RUNNABLE : THREAD_UNKNOWN);
        set_state(builder, thread, event->time_ns, THREAD_RUNNING);
        thread->cpu = event->operand[0];
    }
    struct stored_cpu *cpu = &builder->store->stored_cpus.items[event->operand[0]];
    cpu->actor = event->operand[2];
    cpu->switched_ns = event->time_ns;
    cpu->switches_replayed++;
}

static void wake(struct builder *builder, const struct event *event)
{
    struct stored_thread *thread = &builder->store->stored_threads.items[event->operand[0]];
    if (builder->holes.count)
        doubt_wait(builder, thread, event->time_ns, THREAD_SLEEPING);
    if (thread->state == THREAD_SLEEPING || thread->state == THREAD_UNKNOWN)
        set_state(builder, thread, event->time_ns, THREAD_RUNNABLE);
}

static void add_step(struct builder *builder, step_list *steps, const struct event *event)
{
    struct frequency_step step = {event->time_ns, event->operand[1]};
    if (steps->count && steps->items[steps->count - 1].start_ns == step.start_ns)
        steps->count--;
    if (step.khz != (steps->count ? steps->items[steps->count - 1].khz : 0))
        builder_had_memory(builder, ARRAY_PUSH(*steps, step));
}

static void step_frequency(struct builder *builder, const struct event *event)
{
    struct stored_cpu *cpu = &builder->store->stored_cpus.items[event->operand[0]];

    /* A poll's value is older than its timestamp, so it may undo a change that just came. */
    bool polled = event->operand[2] == CLOCK_SOURCE_POLLED;
    if (polled && cpu->has_frequency_events)
        return;
    cpu->has_frequency_events |= !polled;
    add_step(builder, &cpu->steps, event);
}

static void replay_moment(struct builder *builder, struct moment *moment)
{
    for (size_t i = 0; i < moment->count && !builder->failed; i++) {
        const struct event *event = &moment->events[i];
        switch ((enum event_kind)event->kind) {
        case EVENT_SWITCH_TO_SLEEP:
        case EVENT_SWITCH_PREEMPTED:
            switch_cpu(builder, moment, i);
            break;
        case EVENT_WAKEUP:
            wake(builder, event);
            break;
        case EVENT_FREQUENCY:
            step_frequency(builder, event);
            break;
        case EVENT_LIMIT:
            add_step(builder, &builder->store->stored_cpus.items[event->operand[0]].limits, event);
            break;
        case EVENT_GAP:
            lose_track(builder, &builder->store->stored_cpus.items[event->operand[0]]);
            break;
        case EVENT_CPU_END:
            end_cpu(builder, event);
            break;
        case EVENT_BEGIN:
        case EVENT_END:
        case EVENT_NOTE:
        case EVENT_SECTION_NOTE:
        case EVENT_ABANDON:
        case EVENT_SLICE:
            replay_span_event(builder, event);
            break;
        }
    }
    moment->count = 0;
}

void replay_events(struct builder *builder)
{
    struct timeline_store *store = builder->store;
    merge_holes(builder);
    order_slices(builder);
    if (!builder_had_memory(builder, sorter_close(&builder->events)))
        return;

    struct moment moment = {0};
    struct event event;
    for (uint64_t taken = 0; !builder->failed && sorter_take(&builder->events, &event); taken++) {
        if (event.time_ns != store->timeline.end_ns || moment.count == MOMENT_EVENTS)
            replay_moment(builder, &moment);
        moment.has_left[moment.count] = false;
        moment.events[moment.count++] = event;

        if (taken == 0)
            store->timeline.start_ns = event.time_ns;
        store->timeline.end_ns = event.time_ns;
        if (builder->progress && taken % EVENTS_PER_PROGRESS == 0)
            progress_update(builder->progress, "ordering events", taken, builder->events.total);
    }
    replay_moment(builder, &moment);
    inherit_notes(store);

    /* One past the end, or what the very last event did to a thread would not show. */
    for (size_t i = 0; i < store->stored_threads.count; i++) {
        struct stored_thread *thread = &store->stored_threads.items[i];
        doubt_wait(builder, thread, store->timeline.end_ns + 1, THREAD_UNKNOWN);
        if (thread->state != THREAD_UNKNOWN)
            end_state(builder, thread, store->timeline.end_ns + 1);
    }
    if (builder->last_slice_end_ns > store->timeline.end_ns)
        store->timeline.end_ns = builder->last_slice_end_ns;
}
