#include "tools/rampgc/trace/foreign.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static const char jfr[] = "a Java Flight Recorder (JFR) recording";
static const char jdk_log[] = "a JDK GC log";
static const char method_trace[] = "an Android method trace";
static const char simpleperf[] = "an Android simpleperf profile";
static const char art_log[] = "an Android log";
static const char database[] = "an SQLite database, such as Android Studio's .asdb";
static const char v8_profile[] = "a V8 CPU or heap profile";

struct sign {
    const char *text;
    const char *what;
};

static const struct sign magics[] = {
    {"*version\n", method_trace},
    {"*version\r", method_trace},
    {"SIMPLEPERF", simpleperf},
    {"PERFILE2", "a perf.data profile"},
    {"JAVA PROFILE 1.", "a Java heap dump"},
    {"SQLite format 3", database},
    {"# callgrind format", "a callgrind profile"},
    {"v8-version,", "a V8 profiler log"},
    {"shared-library,", "a V8 profiler log"},
};

static const struct sign phrases[] = {
    {"][gc]", jdk_log},
    {"][gc,", jdk_log},
    {"][gc ", jdk_log},
    {") Pause Young", jdk_log},
    {") Pause Full", jdk_log},
    {") Pause Init", jdk_log},
    {") Pause Mark", jdk_log},
    {"[GC ", jdk_log},
    {"[Full GC", jdk_log},
    {"[GC[", jdk_log},
    {"CommandLine flags: -XX:", jdk_log},
    {" ms clock, ", "a Go GC log (gctrace)"},
    {" ms: Scavenge", "a V8 GC log (--trace-gc)"},
    {" ms: Mark-", "a V8 GC log (--trace-gc)"},
    {" GC freed ", art_log},
    {" cycles:", "the text of perf script"},
    {" cpu-clock:", "the text of perf script"},
};

static const struct sign json_keys[] = {
    {"nodes", v8_profile},
    {"head", v8_profile},
    {"snapshot", "a V8 heap snapshot"},
    {"profiles", "a speedscope profile"},
    {"shared", "a speedscope profile"},
    {"meta", "a Firefox profile"},
    {"missed_samples", "a Ruby stackprof profile"},
    {"recording", "a JFR or Safari recording, as JSON"},
};

/* For a magic that could start a text: the byte after it could not. */
static bool starts_binary(struct text head, const char *magic)
{
    return text_take(&head, magic) && head.length && (uint8_t)head.start[0] < '\t';
}

/* The magic is followed by a small version in two bytes. */
static bool is_streamed_method_trace(struct text head)
{
    return text_take(&head, "SLOW") && head.length > 1 && head.start[1] == '\0';
}

static bool is_go_trace(struct text head)
{
    uint64_t minor;
    return text_take(&head, "go 1.") && text_take_number(&head, UINT32_MAX, &minor) &&
           starts_binary(head, " trace");
}

/* A pprof profile starts, after its times at most, with a sample type: two small numbers. */
static bool is_pprof(struct text head)
{
    head.length = head.length < 48 ? head.length : 48;
    while (text_take_through(&head, "\x0a\x04\x08", NULL)) {
        if (head.length > 1 && head.start[1] == '\x10')
            return true;
    }
    return false;
}

const char *foreign_by_magic(struct text head)
{
    for (size_t i = 0; i < COUNT_OF(magics); i++) {
        if (text_starts(head, magics[i].text))
            return magics[i].what;
    }
    if (starts_binary(head, "FLR"))
        return jfr;
    if (is_streamed_method_trace(head))
        return method_trace;
    if (is_go_trace(head))
        return "a Go execution trace";
    return is_pprof(head) ? "a pprof profile" : NULL;
}

const char *foreign_by_phrase(struct text head)
{
    for (size_t i = 0; i < COUNT_OF(phrases); i++) {
        if (text_holds(head, phrases[i].text))
            return phrases[i].what;
    }
    return text_starts(head, "[gc") ? jdk_log : NULL;
}

const char *foreign_by_json_key(struct text key)
{
    for (size_t i = 0; i < COUNT_OF(json_keys); i++) {
        if (text_is(key, json_keys[i].text))
            return json_keys[i].what;
    }
    return NULL;
}

void foreign_refuse(struct builder *builder, const char *what)
{
    bool is_androids =
        what == method_trace || what == simpleperf || what == art_log || what == database;
    builder_fail(builder, "it is %s, which has no scheduling data to attribute; record with %s",
                 what,
                 is_androids ? "`adb shell atrace -t 10 -z -a PACKAGE sched freq dalvik gfx view > "
                               "FILE`, or on Linux `rampgc record -o FILE -- COMMAND`"
                             : "`rampgc record -o FILE -- COMMAND`");
}
