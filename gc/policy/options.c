#include "gc/policy/options.h"

#include "gc/policy/idle.h"
#include "gc/policy/pacer.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_SIZE ((size_t)1 << 44)
#define LONGEST_IDLE_MS ((size_t)24 * 60 * 60 * 1000)

const char *const tracking_names[] = {"barrier", "kernel", "off"};

static bool parse_number(const char *text, const char *suffixes, size_t least, size_t most,
                         size_t *number)
{
    if (*text < '0' || *text > '9')
        return false;
    char *end;
    unsigned long long digits = strtoull(text, &end, 10);
    const char *suffix = *end ? strchr(suffixes, *end | 0x20) : NULL;
    unsigned shift = suffix ? 10 * (unsigned)(suffix - suffixes + 1) : 0;
    if (end[suffix != NULL] || digits > most >> shift || digits << shift < least)
        return false;
    *number = digits << shift;
    return true;
}

bool options_parse_size(const char *text, size_t *size)
{
    return parse_number(text, "kmg", 0, LARGEST_SIZE, size);
}

static bool parse_choice(const char *text, const char *no, const char *yes, bool *choice)
{
    *choice = strcmp(text, yes) == 0;
    return *choice || strcmp(text, no) == 0;
}

static bool parse_tracking(const char *text, enum ramp_tracking *tracking)
{
    for (*tracking = 0; *tracking < TRACKINGS; (*tracking)++)
        if (strcmp(text, tracking_names[*tracking]) == 0)
            return true;
    return false;
}

static bool parse_mark_threads(const char *text, size_t *count)
{
    *count = MARK_THREADS_AUTO;
    return strcmp(text, "auto") == 0 || parse_number(text, "", 0, MOST_MARK_THREADS, count);
}

static bool parse_idle(const char *text, size_t *milliseconds)
{
    *milliseconds = 0;
    return strcmp(text, "off") == 0 || parse_number(text, "", 1, LONGEST_IDLE_MS, milliseconds);
}

static bool parse_path(const char *text, char *path)
{
    return snprintf(path, PATH_MAX, "%s", text) < PATH_MAX;
}

/* Returns NULL, or what the value should have been; "" for an unknown key. */
static const char *apply(struct options *options, const char *key, const char *value)
{
#define OPTION(name, parsed, syntax) \
    if (strcmp(key, name) == 0)      \
    return (parsed) ? NULL : (syntax)
    OPTION("boost", boost_policy_parse(value, &options->boost), BOOST_POLICY_SYNTAX);
    OPTION("cores", boost_cores_parse(value, &options->cores), BOOST_CORES_SYNTAX);
    OPTION("hints", parse_choice(value, "0", "1", &options->hints), "0 or 1");
    OPTION("carrier", parse_choice(value, "bridge", "caller", &options->caller_carries),
           "bridge or caller");
    OPTION("nursery", parse_number(value, "kmg", SMALLEST_NURSERY, 1024 * MIB, &options->nursery),
           "a size from 64k to 1g");
    OPTION("heap_limit", parse_number(value, "kmg", MIB, LARGEST_SIZE, &options->heap_limit),
           "a size from 1m to 16384g");
    OPTION("allowance", options_parse_size(value, &options->allowance),
           "a size such as 256m, or 0");
    OPTION("idle", parse_idle(value, &options->idle_ms), "off, or 1 to 86400000 milliseconds");
    OPTION("psi", parse_choice(value, "0", "1", &options->psi), "0 or 1");
    OPTION("probe", parse_choice(value, "0", "1", &options->probe), "0 or 1");
    OPTION("moving", parse_choice(value, "0", "1", &options->moving), "0 or 1");
    OPTION("roots", parse_choice(value, "conservative", "precise", &options->precise_roots),
           "conservative or precise");
    OPTION("dirty", parse_tracking(value, &options->tracking), "barrier, kernel or off");
    OPTION("markers", parse_choice(value, "0", "1", &options->markers),
           "0 or 1 (for trace markers; mark_threads sets the number of marking threads)");
    OPTION("mark_threads", parse_mark_threads(value, &options->mark_threads), "auto, or 0 to 15");
    OPTION("stress", parse_number(value, "", 0, LARGEST_SIZE, &options->stress),
           "a number of allocations, or 0");
    OPTION("verify", parse_choice(value, "0", "1", &options->verify), "0 or 1");
    OPTION("poison", parse_choice(value, "0", "1", &options->poison), "0 or 1");
    OPTION("census", parse_path(value, options->census), "a shorter path");
#undef OPTION
    return "";
}

static char *trim(char *text)
{
    static const char blanks[] = " \t\r\n";
    text += strspn(text, blanks);
    for (size_t length = strlen(text); length && strchr(blanks, text[length - 1]);)
        text[--length] = '\0';
    return text;
}

static bool apply_pair(struct options *options, char *pair, const char *source,
                       struct error_text error)
{
    char *value = pair;
    const char *key = trim(strsep(&value, "="));
    if (!value)
        return !*key || error_say(error, "%s: '%s' is not key=value", source, key);
    value = trim(value);
    const char *syntax = apply(options, key, value);
    if (syntax && !*syntax)
        return error_say(error, "%s: unknown option '%s'", source, key);
    return !syntax || error_say(error, "%s: %s must be %s, not '%s'", source, key, syntax, value);
}

static bool apply_text(struct options *options, const char *text, const char *source,
                       struct error_text error)
{
    char *copy = strdup(text ? text : "");
    bool good = copy || error_say(error, "%s: %s", source, strerror(errno));
    for (char *rest = copy; good && rest;)
        good = apply_pair(options, strsep(&rest, ","), source, error);
    free(copy);
    return good;
}

bool options_read(struct options *options, unsigned abilities, const char *embedder_text,
                  const char *environment_text, struct error_text error)
{
    *options = (struct options){
        .boost = BOOST_POLICY_DEFAULT,
        .hints = true,
        .barriers = abilities & RAMP_HAS_BARRIERS,
        .tracking = abilities & RAMP_HAS_BARRIERS ? RAMP_TRACKING_BARRIER : RAMP_TRACKING_KERNEL,
        .moving = abilities & RAMP_TOLERATES_MOVING,
        .mark_threads = MARK_THREADS_AUTO,
        .probe = true,
        .idle_ms = DEFAULT_IDLE_MS,
    };
    if (!apply_text(options, embedder_text, "options", error) ||
        !apply_text(options, environment_text, "RAMPGC_OPTIONS", error))
        return false;
    if (options->moving && !(abilities & RAMP_TOLERATES_MOVING))
        return error_say(error, "moving=1 needs a program that declares RAMP_TOLERATES_MOVING");
    if (options->tracking == RAMP_TRACKING_BARRIER && !options->barriers)
        return error_say(error, "dirty=barrier needs a program that declares RAMP_HAS_BARRIERS");
    if (options->precise_roots && !(abilities & RAMP_HAS_PRECISE_ROOTS))
        return error_say(error,
                         "roots=precise needs a program that declares RAMP_HAS_PRECISE_ROOTS");
    return true;
}
