/* The events of Chrome's JSON format, once their fields are at hand. Private to its reader. */
#ifndef RAMPGC_TOOLS_TRACE_JSON_EVENTS_H
#define RAMPGC_TOOLS_TRACE_JSON_EVENTS_H

#include "tools/rampgc/trace/builder.h"
#include "tools/rampgc/trace/names.h"

enum json_field {
    JSON_PHASE,
    JSON_NAME,
    JSON_TIME,
    JSON_DURATION,
    JSON_PID,
    JSON_TID,
    JSON_ARGUMENT_NAME, /* args.name */
    JSON_ARGUMENT_TYPE, /* args.type */
    JSON_FIELDS,
};

/* Each field as it was written, whether as a string or as a number; empty if it is absent. */
struct json_event {
    size_t lengths[JSON_FIELDS];
    char bytes[JSON_FIELDS][NAME_MAX_BYTES];
};

struct json_thread {
    int32_t pid;
    int32_t tid;
    uint32_t name;
};

/* All but `builder` starts zeroed. */
struct json_events {
    struct builder *builder;
    ARRAY_OF(struct json_thread) threads; /* each is the track of the same number */
    struct id_map thread_by_ids;
    struct id_map named_pids;
    struct names odd_ids;
    uint64_t count;
    uint64_t malformed;
};

void json_events_add(struct json_events *events, const struct json_event *event);

/* Puts the spans on their threads, which are the kernel's as well if the trace `has_kernel`'s
 * events. Frees what `events` holds. */
void json_events_finish(struct json_events *events, bool has_kernel);

#endif
