/* What the bridge says about its boost. */
#include "bridge/state.h"

#include <stdio.h>
#include <string.h>

/* One word, so that a reader without the lock never sees half of one grant and half of another. */
static uint64_t pack(struct grant grant)
{
    return (uint64_t)grant.status | (uint64_t)grant.cap << 16 | (uint64_t)grant.requested << 32 |
           (uint64_t)grant.granted << 48;
}

struct grant bridge_grant(const struct bridge *bridge)
{
    uint64_t word = __atomic_load_n(&bridge->grant, __ATOMIC_RELAXED);
    return (struct grant){.status = (uint16_t)word,
                          .cap = (uint16_t)(word >> 16),
                          .requested = (uint16_t)(word >> 32),
                          .granted = (uint16_t)(word >> 48)};
}

/* With carrier=caller nothing is clamped, and only a refusal is worth telling. */
static struct grant judge(const struct bridge *bridge, int clamp, const struct boost *boost)
{
    bool unclamped = bridge->config.caller_carries && !boost->error;
    return grant_judge(unclamped ? 0 : clamp, boost->error, &boost->limits);
}

void bridge_publish_grant(struct bridge *bridge)
{
    int clamp = bridge->urgent || bridge->config.caller_carries ? bridge->clamp : 0;
    __atomic_store_n(&bridge->grant, pack(judge(bridge, clamp, &bridge->boost)), __ATOMIC_RELAXED);
}

static void append(char *line, size_t size, const char *clause)
{
    size_t used = strlen(line);
    snprintf(line + used, size - used, "%s%s", used ? "; " : "", clause);
}

static void add_means(struct ramp_boost_report *report, enum ramp_boost_means means,
                      const char *words)
{
    report->in_force |= means;
    append(report->message, sizeof report->message, words);
}

static void describe_hints(struct hints *hints, struct ramp_boost_report *report)
{
    enum hints_state state = hints_settled_state(hints);
    if (state == HINTS_OPEN)
        add_means(report, RAMP_BY_HINTS,
                  "Android's performance hints are sent, which no device has confirmed to help");
    else if (state != HINTS_UNUSED)
        append(report->message, sizeof report->message, "Android gave no performance hint session");
}

static void describe_fallbacks(struct bridge *bridge, const struct boost *boost,
                               struct ramp_boost_report *report)
{
    if (bridge->config.caller_carries) {
        add_means(report, RAMP_BY_CALLER, "rounds run on the caller's thread");
        report->remedy[0] = '\0';
    }
    if (boost_uses_affinity(boost))
        add_means(report, RAMP_BY_AFFINITY, "urgent rounds run on the big cores");
    describe_hints(&bridge->hints, report);
    if (bridge->config.hint_begin || bridge->config.hint_end)
        add_means(report, RAMP_BY_HINTS, "the platform's hints are called");
    if (bridge->markers_error) {
        append(report->message, sizeof report->message, "no markers: trace_marker can't be opened");
        append(report->remedy, sizeof report->remedy,
               "for markers, mount tracefs and allow writing to /sys/kernel/tracing/trace_marker");
    }
}

static struct grant judge_afresh(struct bridge *bridge, struct boost *boost)
{
    pthread_mutex_lock(&bridge->lock);
    *boost = bridge->boost;
    int clamp = bridge->clamp;
    pthread_mutex_unlock(&bridge->lock);
    if (boost->usable)
        grant_limits_read(bridge->config.root, boost->tid, &boost->limits);
    return judge(bridge, clamp, boost);
}

struct grant bridge_prospect(struct bridge *bridge)
{
    struct boost boost;
    return bridge_start(bridge) ? (struct grant){0} : judge_afresh(bridge, &boost);
}

int bridge_status(struct bridge *bridge, struct ramp_boost_report *report)
{
    int error = bridge_start(bridge);
    if (error)
        return error;
    struct boost boost;
    struct grant grant = judge_afresh(bridge, &boost);
    struct ramp_boost_report full;
    grant_describe(grant, &boost.limits, &full);
    describe_fallbacks(bridge, &boost, &full);
    return grant_report_copy(report, &full);
}
