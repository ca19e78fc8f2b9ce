/* The statistics, as a struct, by name and as OpenMetrics text. One table drives the last two. */
#include "gc/collect/collector.h"
#include "gc/inspect/census.h"
#include "gc/os/text.h"
#include "sched/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static void count_lock(struct ramp_stats *stats, const struct lock *lock)
{
    stats->locks_taken += LOAD(lock->taken);
    stats->locks_contended += LOAD(lock->contended);
}

static void count_sharing(struct ramp_stats *stats, const struct collector *collector)
{
    const struct lock *locks[] = {&collector->lock,
                                  &collector->space->lock,
                                  &collector->world->lock,
                                  &collector->world->fibers.lock,
                                  &collector->scavenge->pool.lock,
                                  &collector->marker->grey.lock,
                                  &collector->marker->deferred.lock,
                                  &collector->refs->callbacks.lock};
    for (size_t index = 0; index < sizeof locks / sizeof *locks; index++)
        count_lock(stats, locks[index]);
    for (enum record_kind kind = 0; kind < RECORD_KINDS; kind++)
        count_lock(stats, &collector->refs->tables[kind].lock);
    stats->shared_atomics += LOAD(collector->marker->atomics);
}

static struct ramp_stats snapshot(struct ramp_heap *heap)
{
    struct collector *collector = collector_of(heap);
    lock_acquire(&collector->lock);
    struct ramp_stats stats = collector->stats;
    stats.young_bytes = collector->pacer.young_bytes + collector->pacer.aged_bytes;
    stats.old_bytes = collector->pacer.old_bytes;
    stats.peers = collector->pacer.peers;
    lock_release(&collector->lock);
    count_sharing(&stats, collector);
    stats.finalizers_due = LOAD(collector->refs->finalizers_due);
    stats.finalizers_run = LOAD(collector->refs->finalizers_run);
    stats.held_bytes = LOAD(collector->space->held_blocks) * BLOCK_SIZE;
    stats.limit_bytes = collector->space->limit_blocks * BLOCK_SIZE;
    stats.released_bytes = LOAD(collector->space->released_blocks) * BLOCK_SIZE;
    stats.tracking = LOAD(collector->space->pages.tracking);
    stats.tracking_refusal = (uint64_t)LOAD(collector->space->pages.refusal);
    stats.census_dropped = collector->census ? census_dropped(collector->census) : 0;
    struct grant grant = bridge_prospect(collector->bridge);
    stats.boost_status = grant.status;
    stats.boost_clamp = (uint64_t)grant.granted;
    return stats;
}

void ramp_stats_read(struct ramp_heap *heap, struct ramp_stats *stats)
{
    struct ramp_stats all = snapshot(heap);
    all.struct_size = min_size(stats->struct_size, sizeof all);
    memcpy(stats, &all, all.struct_size);
}

enum metric_type {
    COUNTER,
    GAUGE,
    NANOSECONDS,
    UNLISTED
};

struct metric {
    const char *name;
    size_t offset;
    const char *family; /* in OpenMetrics */
    const char *label;
    const char *const *members;
    int member_count;
    enum metric_type type;
};

#define FIELD(field) offsetof(struct ramp_stats, field)
#define SCALAR(field, metric_type)                               \
    {                                                            \
#field, FIELD(field), #field, NULL, NULL, 1, metric_type \
    }
#define AXIS(name, field, family, label, members, type)                                       \
    {                                                                                         \
        name, FIELD(field), family, label, members, sizeof(members) / sizeof *(members), type \
    }

static const struct metric metrics[] = {
    AXIS("kind", by_kind, "cycles", "kind", kind_names, COUNTER),
    AXIS("trigger", by_trigger, "triggers", "trigger", trigger_names, COUNTER),
    AXIS("escalation", by_escalation, "escalations", "reason", escalation_names, COUNTER),
    AXIS("promoted_bytes", promoted_bytes, "promoted_bytes", "path", promotion_names, COUNTER),
    AXIS("phase_ns", phase_ns, "phase_seconds", "phase", phase_names, NANOSECONDS),
    SCALAR(pauses.count, UNLISTED),
    SCALAR(pauses.total_ns, UNLISTED),
    SCALAR(pauses.longest_ns, UNLISTED),
    SCALAR(assists.count, UNLISTED),
    SCALAR(assists.total_ns, UNLISTED),
    SCALAR(assists.longest_ns, UNLISTED),
    SCALAR(allocated_bytes, COUNTER),
    SCALAR(copied_objects, COUNTER),
    SCALAR(marked_bytes, COUNTER),
    SCALAR(evacuated_bytes, COUNTER),
    SCALAR(freed_bytes, COUNTER),
    SCALAR(futile_majors, COUNTER),
    SCALAR(finalizers_run, COUNTER),
    SCALAR(census_dropped, COUNTER),
    SCALAR(dead_peers, COUNTER),
    SCALAR(rounds, COUNTER),
    SCALAR(failed_rounds, COUNTER),
    SCALAR(released_bytes, COUNTER),
    SCALAR(locks_taken, COUNTER),
    SCALAR(locks_contended, COUNTER),
    SCALAR(shared_atomics, COUNTER),
    SCALAR(young_bytes, GAUGE),
    SCALAR(old_bytes, GAUGE),
    SCALAR(live_bytes, GAUGE),
    SCALAR(held_bytes, GAUGE),
    SCALAR(limit_bytes, GAUGE),
    SCALAR(external_bytes, GAUGE),
    SCALAR(finalizers_due, GAUGE),
    SCALAR(peers, GAUGE),
    SCALAR(boost_clamp, GAUGE),
    SCALAR(boost_status, UNLISTED),
    SCALAR(tracking, UNLISTED),
    SCALAR(tracking_refusal, UNLISTED),
};

#define METRICS_END (metrics + sizeof metrics / sizeof *metrics)

static uint64_t value_of(const struct ramp_stats *stats, const struct metric *metric, int member)
{
    return ((const uint64_t *)((const char *)stats + metric->offset))[member];
}

static bool is_named(const struct metric *metric, int member, const char *name)
{
    size_t length = strlen(metric->name);
    if (strncmp(name, metric->name, length) != 0)
        return false;
    if (!metric->members)
        return !name[length];
    return name[length] == '.' && strcmp(name + length + 1, metric->members[member]) == 0;
}

int ramp_stats_get(struct ramp_heap *heap, const char *name, uint64_t *value)
{
    struct ramp_stats stats = snapshot(heap);
    for (const struct metric *metric = metrics; metric < METRICS_END; metric++) {
        for (int member = 0; member < metric->member_count; member++) {
            if (is_named(metric, member, name)) {
                *value = value_of(&stats, metric, member);
                return 0;
            }
        }
    }
    return -ENOENT;
}

/* Not %f, whose decimal point follows the locale. */
static void add_seconds(struct text *text, uint64_t ns)
{
    text_add(text, "%" PRIu64 ".%09" PRIu64, ns / NS_PER_SECOND, ns % NS_PER_SECOND);
}

static void add_metric(struct text *text, const struct ramp_stats *stats,
                       const struct metric *metric)
{
    bool gauge = metric->type == GAUGE;
    text_add(text, "# TYPE rampgc_%s %s\n", metric->family, gauge ? "gauge" : "counter");
    for (int member = 0; member < metric->member_count; member++) {
        text_add(text, "rampgc_%s%s", metric->family, gauge ? "" : "_total");
        if (metric->members)
            text_add(text, "{%s=\"%s\"}", metric->label, metric->members[member]);
        text_add(text, " ");
        if (metric->type == NANOSECONDS)
            add_seconds(text, value_of(stats, metric, member));
        else
            text_add(text, "%" PRIu64, value_of(stats, metric, member));
        text_add(text, "\n");
    }
}

static void add_histogram(struct text *text, const char *family,
                          const struct ramp_histogram *histogram)
{
    text_add(text, "# TYPE rampgc_%s histogram\n", family);
    uint64_t so_far = 0;
    for (size_t bucket = 0; bucket < RAMP_HISTOGRAM_BUCKETS; bucket++) {
        so_far += histogram->buckets[bucket];
        text_add(text, "rampgc_%s_bucket{le=\"", family);
        if (bucket == RAMP_HISTOGRAM_BUCKETS - 1)
            text_add(text, "+Inf");
        else
            add_seconds(text, NS_PER_US << bucket);
        text_add(text, "\"} %" PRIu64 "\n", so_far);
    }
    text_add(text, "rampgc_%s_count %" PRIu64 "\nrampgc_%s_sum ", family, histogram->count, family);
    add_seconds(text, histogram->total_ns);
    text_add(text, "\n");
}

size_t ramp_stats_openmetrics(struct ramp_heap *heap, char *text, size_t size)
{
    struct ramp_stats stats = snapshot(heap);
    struct text out = {.size = size};
    out.buffer = text;
    for (const struct metric *metric = metrics; metric < METRICS_END; metric++)
        if (metric->type != UNLISTED)
            add_metric(&out, &stats, metric);
    add_histogram(&out, "pause_seconds", &stats.pauses);
    add_histogram(&out, "assist_seconds", &stats.assists);
    text_add(&out, "# TYPE rampgc_boost stateset\n");
    for (enum ramp_boost_status status = 0; ramp_boost_status_name(status); status++)
        text_add(&out, "rampgc_boost{rampgc_boost=\"%s\"} %d\n", ramp_boost_status_name(status),
                 status == stats.boost_status);
    text_add(&out, "# TYPE rampgc_dirty stateset\n");
    for (uint64_t tracking = 0; tracking < TRACKINGS; tracking++)
        text_add(&out, "rampgc_dirty{rampgc_dirty=\"%s\"} %d\n", tracking_names[tracking],
                 tracking == stats.tracking);
    text_add(&out, "# EOF\n");
    return out.length;
}
