/* The library links only libc, and a line holds nothing but numbers and our own names. */
#include "gc/inspect/census_line.h"

static void add_number(struct text *text, const char *name, uint64_t number)
{
    text_add(text, ",\"%s\":%llu", name, (unsigned long long)number);
}

static void add_flag(struct text *text, const char *name, bool flag)
{
    text_add(text, ",\"%s\":%s", name, flag ? "true" : "false");
}

static void add_group(struct text *text, const char *name, const char *const *names,
                      const uint64_t *numbers, int from, int to)
{
    text_add(text, ",\"%s\":{\"%s\":%llu", name, names[from], (unsigned long long)numbers[from]);
    for (int member = from + 1; member < to; member++)
        add_number(text, names[member], numbers[member]);
    text_add(text, "}");
}

static void add_pacer(struct text *text, const struct pacer_inputs *pacer)
{
    text_add(text, ",\"pacer\":{\"young_bytes\":%zu", pacer->young_bytes);
    add_number(text, "nursery_bytes", pacer->nursery_bytes);
    add_number(text, "old_bytes", pacer->old_bytes);
    add_number(text, "live_bytes", pacer->live_bytes);
    add_number(text, "start_bytes", pacer->thresholds.start_bytes);
    add_number(text, "goal_bytes", pacer->thresholds.goal_bytes);
    add_number(text, "allowance_bytes", pacer->allowance_bytes);
    add_number(text, "young_external_bytes", pacer->young_external_bytes);
    add_number(text, "old_external_bytes", pacer->old_external_bytes);
    add_number(text, "external_start_bytes", pacer->thresholds.external_start_bytes);
    text_add(text, "}");
}

/* Not %f, whose decimal point follows the locale. */
static void add_survival(struct text *text, const struct cycle *cycle)
{
    if (!cycle->traced_bytes) {
        text_add(text, ",\"survival\":null");
        return;
    }
    size_t parts = (cycle->traced_bytes - cycle->young_freed_bytes) * 10000 / cycle->traced_bytes;
    text_add(text, ",\"survival\":%zu.%04zu", parts / 10000, parts % 10000);
}

static void add_major(struct text *text, const struct cycle *cycle)
{
    add_number(text, "marked_bytes", cycle->major.marked_bytes);
    add_number(text, "old_freed_bytes", cycle->major.freed_bytes);
    add_number(text, "evacuated_bytes", cycle->evacuated_bytes);
    add_flag(text, "futile", cycle->futile);
    add_number(text, "remarks", cycle->remarks);
    add_number(text, "mark_threads", cycle->mark_threads);
    add_number(text, "assist_ns", cycle->assist_ns);
    add_number(text, "weak_cleared", cycle->weak_cleared);
    const struct cross_heap_record *round = &cycle->cross_heap;
    if (!round->present)
        return;
    text_add(text, ",\"cross_heap\":{\"peers\":%zu", round->peers);
    add_number(text, "undecided_peers", round->undecided_peers);
    add_number(text, "dead_peers", cycle->major.dead_peers);
    add_number(text, "components", round->components);
    add_number(text, "cross_references", round->cross_references);
    add_number(text, "handle_transitions", round->handle_transitions);
    add_number(text, "foreign_ns", round->foreign_ns);
    add_flag(text, "failed", round->failed);
    text_add(text, "}");
}

void census_line(struct text *text, uint64_t heap_id, const struct cycle *cycle, uint64_t dropped,
                 uint64_t inherited)
{
    const struct cycle_identity *identity = &cycle->identity;
    bool minor = identity->kind == RAMP_MINOR;
    text_add(text, "{\"schema\":1");
    add_number(text, "heap", heap_id);
    add_number(text, "cycle", cycle->number);
    text_add(text, ",\"kind\":\"%s\",\"trigger\":\"%s\"", kind_names[identity->kind],
             trigger_names[identity->trigger]);
    if (identity->escalation)
        text_add(text, ",\"escalation\":\"%s\"", escalation_names[identity->escalation]);
    else
        text_add(text, ",\"escalation\":null");
    add_number(text, "start_ns", cycle->start_ns);
    add_number(text, "wall_ns", cycle->wall_ns);
    add_number(text, "pauses", cycle->pauses);
    add_number(text, "pause_ns", cycle->pause_ns);
    add_number(text, "max_pause_ns", cycle->max_pause_ns);
    add_number(text, "pause_cpu_ns", cycle->max_pause_cpu_ns);
    add_number(text, "pause_helpers", cycle->pause_helpers);
    add_group(text, "phases_ns", phase_names, cycle->phase_ns,
              minor ? RAMP_PHASE_MINOR : RAMP_PHASE_ROOTS, minor ? RAMP_PHASE_ROOTS : PHASES);
    add_pacer(text, &cycle->pacer);
    add_number(text, "young_bytes", cycle->young_bytes);
    add_number(text, "aged_bytes", cycle->aged_bytes);
    add_survival(text, cycle);
    add_number(text, "copied_objects", cycle->copied_objects);
    add_number(text, "pinned_bytes", cycle->pinned_bytes);
    add_group(text, "promoted", promotion_names, cycle->promoted, 0, PROMOTION_PATHS);
    add_number(text, "freed_bytes", cycle->young_freed_bytes + cycle->major.freed_bytes);
    add_number(text, "old_bytes", cycle->old_bytes);
    add_group(text, "roots", root_source_names, cycle->roots, 0, ROOT_SOURCES);
    add_number(text, "finalizers_queued", cycle->finalizers_queued);
    text_add(text, ",\"boost\":{\"status\":\"%s\",\"requested\":%d,\"granted\":%d}",
             ramp_boost_status_name(cycle->boost.status), cycle->boost.requested,
             cycle->boost.granted);
    text_add(text, ",\"dirty\":\"%s\"", tracking_names[cycle->tracking]);
    text_add(text, ",\"mode\":\"%s\"", collection_mode_names[cycle->mode]);
    add_number(text, "write_faults", cycle->write_faults);
    if (!minor)
        add_major(text, cycle);
    if (inherited)
        add_number(text, "parent_cycles", inherited);
    add_number(text, "dropped", dropped);
    text_add(text, "}\n");
}
