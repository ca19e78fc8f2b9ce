#include "tools/rampgc/trace/store.h"

#include <stdarg.h>
#include <stdio.h>

#define MAX_LISTED_NAMES 32

struct builder *builder_new(void)
{
    struct builder *builder = calloc(1, sizeof *builder);
    struct timeline_store *store = calloc(1, sizeof *store);
    if (!builder || !store) {
        free(builder);
        free(store);
        return NULL;
    }
    store->timeline = (struct timeline){.format = "unknown", .store = store};
    builder->store = store;
    return builder;
}

bool builder_failed(const struct builder *builder)
{
    return builder->failed;
}

void builder_fail(struct builder *builder, const char *format, ...)
{
    if (builder->failed)
        return;
    builder->failed = true;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(builder->error.message, sizeof builder->error.message, format, arguments);
    va_end(arguments);
}

void builder_blame_system(struct builder *builder)
{
    builder->error.system |= !builder->failed;
}

void builder_out_of_memory(struct builder *builder)
{
    builder_fail_in_system(builder, "out of memory; free some, or record a shorter trace");
}

uint32_t builder_intern(struct builder *builder, struct text name)
{
    uint32_t index = names_intern(&builder->store->names, name);
    builder_had_memory(builder, index != TIMELINE_NONE);
    return index;
}

struct text builder_interned(const struct builder *builder, uint32_t name)
{
    return text_of(builder->store->names.strings.items[name]);
}

const char *builder_keep_name(struct builder *builder, struct text name)
{
    uint32_t index = builder_intern(builder, name);
    return index == TIMELINE_NONE ? "" : builder->store->names.strings.items[index];
}

void builder_list_name(struct builder *builder, name_list *list, struct text name)
{
    const char *kept = builder_keep_name(builder, name);
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] == kept)
            return;
    }
    if (list->count < MAX_LISTED_NAMES)
        builder_had_memory(builder, ARRAY_PUSH(*list, kept));
}

__attribute__((format(printf, 2, 0))) static void add_warning(struct builder *builder,
                                                              const char *format, va_list arguments)
{
    char line[512];
    vsnprintf(line, sizeof line, format, arguments);
    builder_list_name(builder, &builder->store->warnings, text_of(line));
}

void builder_warn(struct builder *builder, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_warning(builder, format, arguments);
    va_end(arguments);
}

void builder_warn_of_loss(struct builder *builder, const char *format, ...)
{
    builder->store->timeline.is_incomplete = true;
    va_list arguments;
    va_start(arguments, format);
    add_warning(builder, format, arguments);
    va_end(arguments);
}

void builder_format(struct builder *builder, const char *format)
{
    builder->store->timeline.format = format;
}

void builder_show_progress(struct builder *builder, struct progress *progress)
{
    builder->progress = progress;
}

void builder_refuse_threads(struct builder *builder)
{
    builder_fail(builder, "it has more than %d threads, the limit; record a shorter trace",
                 TRACE_MAX_THREADS);
}

static uint32_t add_thread(struct builder *builder, int32_t key, int32_t tid)
{
    struct timeline_store *store = builder->store;
    uint32_t index = (uint32_t)store->threads.count;
    if (index == TRACE_MAX_THREADS) {
        builder_refuse_threads(builder);
        return TIMELINE_NONE;
    }
    struct timeline_thread thread = {.tid = tid, .name = "", .process_name = ""};
    struct stored_thread stored = {.named_ns = INT64_MIN, .open_span = TIMELINE_NONE};
    bool added = ARRAY_PUSH(store->threads, thread) && ARRAY_PUSH(store->stored_threads, stored) &&
                 id_map_put(&store->thread_by_tid, (uint64_t)key, index);
    return builder_had_memory(builder, added) ? index : TIMELINE_NONE;
}

static inline uint32_t thread_index(struct builder *builder, int32_t tid)
{
    if (tid == 0 || tid == TIMELINE_OTHERS_TID || builder->failed)
        return TIMELINE_NONE;
    uint32_t index = id_map_get(&builder->store->thread_by_tid, (uint64_t)tid);
    return index != TIMELINE_NONE || tid < 0 ? index : add_thread(builder, tid, tid);
}

uint32_t builder_thread_index(struct builder *builder, int32_t tid)
{
    return thread_index(builder, tid);
}

int32_t builder_program_thread(struct builder *builder, int32_t pid, int32_t tid, bool of_kernel)
{
    struct timeline_store *store = builder->store;
    uint32_t index = of_kernel && tid > 0 ? thread_index(builder, tid) : TIMELINE_NONE;
    bool is_anothers = index != TIMELINE_NONE && pid > 0 &&
                       store->threads.items[index].pid != pid &&
                       store->stored_threads.items[index].pid_is_stated;
    int32_t key = tid;
    if ((index == TIMELINE_NONE || is_anothers) && !builder->failed) {
        key = BUILDER_LAST_TID - 1 - (int32_t)store->threads.count;
        add_thread(builder, key, tid);
    }
    builder_thread_process(builder, key, pid);
    return key;
}

void builder_refuse_depth(struct builder *builder, uint32_t thread)
{
    builder_fail(builder,
                 "spans on thread %d nest more than %d deep, the limit; check that each begin "
                 "marker has its end",
                 builder->store->threads.items[thread].tid, TRACE_MAX_SPAN_DEPTH);
}

static uint32_t actor_of(struct builder *builder, int32_t tid)
{
    uint32_t index = thread_index(builder, tid);
    return index == TIMELINE_NONE ? ACTOR_NOBODY : ACTOR_FIRST_THREAD + index;
}

static void add_cpus_up_to(struct builder *builder, uint32_t cpu)
{
    struct timeline_store *store = builder->store;
    if (cpu >= TRACE_MAX_CPUS)
        builder_fail(builder, "it names CPU %u, past the limit of %d CPUs; check that it is intact",
                     cpu, TRACE_MAX_CPUS);
    while (!builder->failed && store->cpus.count <= cpu) {
        builder_had_memory(builder, ARRAY_PUSH(store->cpus, (struct timeline_cpu){0}) &&
                                        ARRAY_PUSH(store->stored_cpus, (struct stored_cpu){0}));
    }
}

static inline bool have_cpu(struct builder *builder, uint32_t cpu)
{
    if (cpu >= builder->store->cpus.count)
        add_cpus_up_to(builder, cpu);
    return !builder->failed;
}

static inline void add_event(struct builder *builder, struct event event)
{
    if (event.time_ns < 0 || event.time_ns > TRACE_MAX_NS)
        builder->bad_times++;
    else if (!builder->failed)
        builder_had_memory(builder, sorter_add(&builder->events, event));
}

void builder_switch(struct builder *builder, int64_t time_ns, uint32_t cpu, int32_t prev_tid,
                    enum thread_state prev_state, int32_t next_tid)
{
    uint32_t kind = prev_state == THREAD_RUNNABLE ? EVENT_SWITCH_PREEMPTED : EVENT_SWITCH_TO_SLEEP;
    uint32_t prev = prev_tid == BUILDER_LAST_TID ? ACTOR_UNSTATED : actor_of(builder, prev_tid);
    uint32_t next = actor_of(builder, next_tid);
    builder->store->timeline.switch_count++;
    if (!have_cpu(builder, cpu))
        return;
    builder->store->stored_cpus.items[cpu].switch_count++;
    add_event(builder, (struct event){time_ns, kind, {cpu, prev, next}});
}

static void add_thread_event(struct builder *builder, int64_t time_ns, enum event_kind kind,
                             int32_t tid, uint32_t operand)
{
    uint32_t thread = thread_index(builder, tid);
    if (thread != TIMELINE_NONE)
        add_event(builder, (struct event){time_ns, kind, {thread, operand}});
}

void builder_wakeup(struct builder *builder, int64_t time_ns, int32_t tid)
{
    builder->store->timeline.wakeup_count++;
    add_thread_event(builder, time_ns, EVENT_WAKEUP, tid, 0);
}

void builder_frequency(struct builder *builder, int64_t time_ns, uint32_t cpu, uint32_t khz,
                       enum clock_source source)
{
    struct timeline *timeline = &builder->store->timeline;
    timeline->frequency_count += khz != 0;
    if (khz && source > timeline->clock_source)
        timeline->clock_source = source;
    if (have_cpu(builder, cpu))
        add_event(builder, (struct event){time_ns, EVENT_FREQUENCY, {cpu, khz, source}});
}

void builder_frequency_limit(struct builder *builder, int64_t time_ns, uint32_t cpu,
                             uint32_t max_khz)
{
    if (have_cpu(builder, cpu))
        add_event(builder, (struct event){time_ns, EVENT_LIMIT, {cpu, max_khz}});
}

void builder_gap(struct builder *builder, int64_t time_ns, uint32_t cpu)
{
    builder_note_loss(builder);
    if (have_cpu(builder, cpu))
        add_event(builder, (struct event){time_ns, EVENT_GAP, {cpu}});
}

void builder_cpu_ends(struct builder *builder, int64_t time_ns, uint32_t cpu)
{
    builder_unseen(builder, time_ns, INT64_MAX);
    if (have_cpu(builder, cpu))
        add_event(builder, (struct event){time_ns, EVENT_CPU_END, {cpu}});
}

void builder_count_lost(struct builder *builder, uint64_t events)
{
    if (__builtin_add_overflow(builder->lost_count, events, &builder->lost_count))
        builder->lost_count = UINT64_MAX;
}

void builder_note_loss(struct builder *builder)
{
    builder->lost_some = true;
}

void builder_begin(struct builder *builder, int64_t time_ns, int32_t tid, struct text name)
{
    add_thread_event(builder, time_ns, EVENT_BEGIN, tid, builder_intern(builder, name));
}

void builder_begin_interned(struct builder *builder, int64_t time_ns, int32_t tid, uint32_t name)
{
    add_thread_event(builder, time_ns, EVENT_BEGIN, tid, name);
}

void builder_end(struct builder *builder, int64_t time_ns, int32_t tid)
{
    add_thread_event(builder, time_ns, EVENT_END, tid, 0);
}

void builder_abandon_spans(struct builder *builder, int64_t time_ns, int32_t tid)
{
    add_thread_event(builder, time_ns, EVENT_ABANDON, tid, 0);
}

void builder_note(struct builder *builder, int64_t time_ns, int32_t tid, enum event_kind kind,
                  const struct span_note *note)
{
    uint32_t index = (uint32_t)builder->store->notes.count;
    if (builder_had_memory(builder, ARRAY_PUSH(builder->store->notes, *note)))
        add_thread_event(builder, time_ns, kind, tid, index);
}

void builder_thread_name_at(struct builder *builder, int64_t time_ns, int32_t tid, struct text name)
{
    uint32_t index = thread_index(builder, tid);
    if (index == TIMELINE_NONE || !name.length)
        return;
    struct timeline_thread *thread = &builder->store->threads.items[index];
    struct stored_thread *stored = &builder->store->stored_threads.items[index];
    if (time_ns < stored->named_ns)
        return;
    stored->named_ns = time_ns;
    if (!name_equals(thread->name, name))
        thread->name = builder_keep_name(builder, name);
}

void builder_thread_name(struct builder *builder, int32_t tid, struct text name)
{
    builder_thread_name_at(builder, 0, tid, name);
}

void builder_thread_process(struct builder *builder, int32_t tid, int32_t pid)
{
    uint32_t index = pid > 0 ? thread_index(builder, tid) : TIMELINE_NONE;
    if (index == TIMELINE_NONE)
        return;
    builder->store->threads.items[index].pid = pid;
    builder->store->stored_threads.items[index].pid_is_stated = true;
}

void builder_claim_process(struct builder *builder, int32_t tid, int32_t pid)
{
    uint32_t index = pid > 0 ? thread_index(builder, tid) : TIMELINE_NONE;
    if (index != TIMELINE_NONE && !builder->store->stored_threads.items[index].pid_is_stated)
        builder->store->threads.items[index].pid = pid;
}

void builder_process_name(struct builder *builder, int32_t pid, struct text name)
{
    uint32_t index = name.length ? builder_intern(builder, name) : TIMELINE_NONE;
    if (index != TIMELINE_NONE)
        builder_had_memory(builder,
                           id_map_put(&builder->store->process_names, (uint64_t)pid, index));
}

void builder_cpu_limits(struct builder *builder, uint32_t cpu, uint32_t max_khz, uint32_t capacity)
{
    if (!have_cpu(builder, cpu))
        return;
    if (max_khz)
        builder->store->cpus.items[cpu].max_khz = max_khz;
    if (capacity)
        builder->store->cpus.items[cpu].capacity = capacity;
}
