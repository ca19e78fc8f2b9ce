/* <rampgc/bridge.h>: numbered rounds and waiters, for a runtime with a collector of its own. */
#include "bridge/thread.h"

#include "sched/android.h"
#include "sched/cancellation.h"
#include "sched/sandbox.h"
#include "sched/span.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#define ROUND_SPAN "bridge.round"

struct ramp_bridge {
    struct bridge *thread;
    void (*round)(struct ramp_bridge *bridge, void *context);
    void *context;

    pthread_mutex_t lock;
    pthread_cond_t round_ended;
    /* Round numbers: ended <= started <= requested <= started + 1. */
    uint64_t requested;
    uint64_t started;
    uint64_t ended;
};

struct failure {
    char *text;
    size_t size;
};

__attribute__((format(printf, 3, 4))) static bool fail(struct failure failure, int code,
                                                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (failure.text)
        vsnprintf(failure.text, failure.size, format, arguments);
    va_end(arguments);
    errno = code;
    return false;
}

static bool parse_switch(const char *text, bool *is_on)
{
    if (strcmp(text, "0") != 0 && strcmp(text, "1") != 0)
        return false;
    *is_on = *text == '1';
    return true;
}

/* Any other key is the collector's, which may live in the same process. */
static bool set_option(struct bridge_config *config, const char *key, const char *value,
                       struct failure failure)
{
    const char *expected = NULL;
    if (strcmp(key, "boost") == 0 && !boost_policy_parse(value, &config->boost))
        expected = BOOST_POLICY_SYNTAX;
    if (strcmp(key, "cores") == 0 && !boost_cores_parse(value, &config->cores))
        expected = BOOST_CORES_SYNTAX;
    bool probes = true;
    if ((strcmp(key, "markers") == 0 && !parse_switch(value, &config->markers)) ||
        (strcmp(key, "hints") == 0 && !parse_switch(value, &config->hints)) ||
        (strcmp(key, "probe") == 0 && !parse_switch(value, &probes)))
        expected = "0 or 1";
    if (!probes)
        sandbox_stop_probing();
    return !expected ||
           fail(failure, EINVAL, "bad value '%s' for %s: use %s", value, key, expected);
}

static bool apply_environment(struct bridge_config *config, struct failure failure)
{
    const char *options = getauxval(AT_SECURE) ? NULL : getenv("RAMPGC_OPTIONS");
    if (!options)
        return true;
    char *copy = strdup(options);
    if (!copy)
        return fail(failure, ENOMEM, "out of memory");
    bool valid = true;
    for (char *rest = copy, *value; valid && (value = strsep(&rest, ","));) {
        const char *key = strsep(&value, "=");
        valid = set_option(config, key, value ? value : "", failure);
    }
    free(copy);
    return valid;
}

static bool configure(const struct ramp_bridge_config *given, struct bridge_config *config,
                      struct failure failure)
{
    if (!given || given->struct_size < sizeof *given || !given->round)
        return fail(failure, EINVAL, "the bridge's config needs struct_size and round to be set");
    *config = (struct bridge_config){.boost = BOOST_POLICY_DEFAULT,
                                     .hints = true,
                                     .markers = given->markers,
                                     .shares_folders = true,
                                     .hint_begin = given->hint_begin,
                                     .hint_end = given->hint_end,
                                     .hint_context = given->context};
    return (!given->boost || set_option(config, "boost", given->boost, failure)) &&
           (!given->cores || set_option(config, "cores", given->cores, failure)) &&
           apply_environment(config, failure);
}

static void serve(void *context)
{
    struct ramp_bridge *bridge = context;
    pthread_mutex_lock(&bridge->lock);
    bool wanted = bridge->requested > bridge->started;
    uint64_t number = bridge->requested;
    pthread_mutex_unlock(&bridge->lock);
    if (!wanted)
        return;

    span_begin(ROUND_SPAN, 0, number);
    bridge_round_begin(bridge->thread);
    /* Only now, or this round could use up the urgency of a request that was given the next. */
    pthread_mutex_lock(&bridge->lock);
    bridge->started = number;
    pthread_mutex_unlock(&bridge->lock);
    bridge->round(bridge, bridge->context);
    bridge_checkpoint(bridge->thread);
    span_end(ROUND_SPAN, 0, number);
    bridge_round_end(bridge->thread);

    pthread_mutex_lock(&bridge->lock);
    bridge->ended = number;
    pthread_mutex_unlock(&bridge->lock);
    pthread_cond_broadcast(&bridge->round_ended);
}

struct ramp_bridge *ramp_bridge_create(const struct ramp_bridge_config *config, char *error,
                                       size_t error_size)
{
    struct failure failure = {error, error_size};
    struct bridge_config inner;
    if (!configure(config, &inner, failure))
        return NULL;
    android_load();
    struct ramp_bridge *bridge = malloc(sizeof *bridge);
    if (!bridge) {
        fail(failure, ENOMEM, "out of memory");
        return NULL;
    }
    *bridge = (struct ramp_bridge){.round = config->round,
                                   .context = config->context,
                                   .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .round_ended = PTHREAD_COND_INITIALIZER};
    inner.serve = serve;
    inner.context = bridge;
    int code = -bridge_create(&inner, &bridge->thread);
    if (!code)
        code = -bridge_start(bridge->thread);
    if (code) {
        bridge_destroy(bridge->thread);
        free(bridge);
        fail(failure, code,
             "can't start the bridge thread: %s; check the limits on threads and memory",
             strerror(code));
        return NULL;
    }
    return bridge;
}

void ramp_bridge_destroy(struct ramp_bridge *bridge)
{
    if (!bridge)
        return;
    bridge_destroy(bridge->thread);
    pthread_cond_destroy(&bridge->round_ended);
    pthread_mutex_destroy(&bridge->lock);
    free(bridge);
}

uint64_t ramp_bridge_request(struct ramp_bridge *bridge, enum ramp_urgency urgency)
{
    bridge_start(bridge->thread);
    pthread_mutex_lock(&bridge->lock);
    uint64_t number = bridge->requested = bridge->started + 1;
    pthread_mutex_unlock(&bridge->lock);
    bridge_request(bridge->thread, urgency);
    return number;
}

int ramp_bridge_wait(struct ramp_bridge *bridge, uint64_t round)
{
    int start_error = bridge_start(bridge->thread);
    pthread_mutex_lock(&bridge->lock);
    int error = round > bridge->requested ? -EINVAL : round > bridge->ended ? start_error : 0;
    if (!error && round > bridge->ended && bridge_is_current_thread(bridge->thread))
        error = -EDEADLK;
    bool behind_another = round > bridge->started && bridge->started > bridge->ended;
    if (!error && behind_another)
        bridge_request(bridge->thread, RAMP_EXPLICIT);
    else if (!error && round > bridge->ended)
        bridge_urge(bridge->thread);
    int state = cancellation_hold();
    while (!error && round > bridge->ended)
        pthread_cond_wait(&bridge->round_ended, &bridge->lock);
    cancellation_resume(state);
    pthread_mutex_unlock(&bridge->lock);
    return error;
}

void ramp_bridge_urge(struct ramp_bridge *bridge)
{
    bridge_urge(bridge->thread);
}

void ramp_bridge_checkpoint(struct ramp_bridge *bridge)
{
    if (bridge_is_current_thread(bridge->thread))
        bridge_checkpoint(bridge->thread);
}

int ramp_bridge_status(struct ramp_bridge *bridge, struct ramp_boost_report *report)
{
    return bridge_status(bridge->thread, report);
}
