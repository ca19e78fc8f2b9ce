#include "tests/trace/fixture.h"
#include "tools/rampgc/trace/readers.h"

#include <stdlib.h>

/* With single quotes for double ones. */
static void write_json(const char *json)
{
    FILE *file = create_file("trace.json");
    for (; *json; json++)
        fputc(*json == '\'' ? '"' : *json, file);
    fclose(file);
}

static const struct timeline *read_json(const char *json)
{
    write_json(json);
    return read_file("trace.json");
}

#define EVENT(phase, name, ts) "{'ph':'" #phase "','name':'" #name "','pid':5,'tid':7,'ts':" #ts "}"
#define WHOLE(name, ts, dur) \
    "{'ph':'X','name':'" #name "','pid':5,'tid':7,'ts':" #ts ",'dur':" #dur "}"

static const char *const framings[] = {
    "[%s]",
    "[%s",
    "[%s,\n",
    "[%s,\n]\n",
    "\xef\xbb\xbf \r\n[\r\n  %s\r\n]",
    "{'traceEvents':[%s]}",
    "{\n 'meta': {'traceEvents': [{'ph':'B','ts':0}]},\n 'traceEvents' : [ %s ], 'x':[{'ph':'B'}]}",
    "```json\n[\n%s /* a comment */]\n```\n",
    "a banner\n{'traceEvents':[%s]}\ndone\n",
};

TEST_LOOP(arrays_and_objects_are_read_however_they_end, COUNT_OF(framings))
{
    char json[512];
    snprintf(json, sizeof json, framings[_i], WHOLE(a, 1, 2));
    const struct timeline *timeline = read_json(json);
    ck_assert_str_eq(timeline->format, "Chrome JSON");
    ck_assert_str_eq(spans_of(timeline), "a 1-3");
    ck_assert(!warns(timeline, "cut") && warns(timeline, "no scheduling data"));
}

TEST(events_nest_alike_in_every_order)
{
    const char *events[] = {WHOLE(a, 10, 30), EVENT(B, b, 10), WHOLE(c, 10, 5),
                            EVENT(E, b, 20),  EVENT(B, d, 20), EVENT(E, d, 40)};
    for (int order = 0; order < 720; order += 7) {
        const char *left[COUNT_OF(events)];
        memcpy(left, events, sizeof left);
        char json[1024] = "[";
        for (int count = COUNT_OF(events), rest = order; count; rest /= count--) {
            snprintf(json + strlen(json), sizeof json - strlen(json), "%s,", left[rest % count]);
            left[rest % count] = left[count - 1];
        }
        ck_assert_str_eq(spans_of(read_json(json)), "a 10-40, >b 10-20, >>c 10-15, >d 20-40");
    }
}

TEST(odd_events_keep_their_times)
{
    ck_assert_str_eq(spans_of(read_json("[" WHOLE(a, 1, 5) "," WHOLE(b, 4, 5) "]")),
                     "a 1-6, b 4-9");
    ck_assert_str_eq(spans_of(read_json("[" EVENT(E, , 1) "," EVENT(B, a, 2) "," EVENT(
                         B, b, 3) "," EVENT(E, , 4) "," EVENT(i, c, 5) "," EVENT(b, d, 6) "]")),
                     "a 2-?, >b 3-4");
    ck_assert_str_eq(
        spans_of(read_json("[" EVENT(B, a, 1) "," EVENT(X, b, 2) "," EVENT(E, , 3) "]")),
        "a 1-3, b 2-?");
    ck_assert_str_eq(spans_of(read_json("[" WHOLE(a, 1.5e1, '0.25') "]")), "a 15-15.25");
    const struct timeline *timeline =
        read_json("[" WHOLE(a, 1700000000000000.001, 1) "," WHOLE(b, 'x', 1) "]");
    ck_assert_int_eq(timeline_span(timeline, 0).start_ns, 1700000000000000001);
    ck_assert(warns(timeline, "malformed events were left out (1)"));
}

TEST(the_steps_around_an_old_major_collection_are_told_from_it)
{
    ck_assert_str_eq(
        spans_of(read_json(
            "[{'ph':'B','name':'MajorGC','ts':1,'args':{'type':'weak processing'}},"
            "{'ph':'E','name':'MajorGC','ts':2},"
            "{'ph':'X','name':'MajorGC','ts':3,'dur':1,'args':{'type':'atomic pause'}}]")),
        "MajorGC (weak processing) 1-2, MajorGC 3-4");
}

TEST(each_process_has_its_own_threads_and_names)
{
    const struct timeline *timeline = read_json(
        "[{'ph':'B','name':'a','pid':5,'tid':1,'ts':1,'args':{'name':'no','ts':9,'x':{'ph':'E'}}},"
        "{'ph':'B','name':'b','pid':6,'tid':1,'ts':2},{'ph':'E','pid':5.0,'tid':'1','ts':3},"
        "{'ph':'X','name':'c','pid':'GPU','tid':'queue','ts':4,'dur':1},"
        "{'args':{'name':'Main'},'ph':'M','name':'thread_name','pid':6,'tid':1},"
        "{'ph':'M','name':'process_name','pid':6,'args':{'name':'Renderer'}}]");
    ck_assert_str_eq(spans_of(timeline), "a 1-3, b 2-?, c 4-5");
    const struct timeline_thread *second = &timeline->threads[timeline_span(timeline, 1).thread];
    ck_assert(second->pid == 6 && second->tid == 1);
    ck_assert_str_eq(second->name, "Main");
    ck_assert_str_eq(second->process_name, "Renderer");
    const struct timeline_thread *third = &timeline->threads[timeline_span(timeline, 2).thread];
    ck_assert_str_eq(third->name, "queue");
    ck_assert_str_eq(third->process_name, "GPU");
}

#define KERNEL(tid)                                                                         \
    "'systemTraceEvents':'# tracer: nop\\n"                                                 \
    "a-0 [000] 0.000110: sched_switch: b:0 [1] R ==> c:" #tid " [1]\\n"                     \
    "a-9 [000] 0.000115: tracing_mark_write: trace_event_clock_sync: parent_ts=0.000015\\n" \
    "a-0 [000] 0.000120: sched_switch: c:" #tid " [1] S ==> b:0 [1]\\n"

TEST(events_move_onto_the_kernels_clock)
{
    const struct timeline *timeline =
        read_json("{'traceEvents':[" WHOLE(a, 12, 6) "]," KERNEL(7) "'}");
    ck_assert_str_eq(spans_of(timeline), "a 112-118");
    ck_assert_str_eq(states_of(timeline, 7, 112, 118), "cpu0 6");
}

TEST(a_sandboxed_thread_is_not_the_kernels_of_that_number)
{
    const struct timeline *timeline =
        read_json("{" KERNEL(1) "','traceEvents':[{'ph':'B','pid':5,'tid':1,'ts':12}]}");
    ck_assert_uint_ne(timeline_span(timeline, 0).thread, timeline_find_thread(timeline, 1));
}

TEST(a_cut_keeps_what_came_whole)
{
    char json[] = "{'traceEvents':[" WHOLE(a, 12, 6) "]," KERNEL(7) "a-0 [000] 0.000121: c\\n";
    for (size_t length = strlen(json); json[length - 1] != '}'; json[--length] = '\0') {
        const struct timeline *timeline = read_json(json);
        ck_assert(timeline->span_count == 1 && warns(timeline, "cut short"));
        ck_assert(!warns(timeline, "malformed"));
        if (strstr(json, "b:0 [1]\\n"))
            ck_assert_uint_eq(timeline->switch_count, 2);
    }
    ck_assert(warns(read_json("[" WHOLE(a, 1, 2) ",{'ph"), "cut short"));
    ck_assert(warns(read_json("[" WHOLE(a, 1, 2) ",?" WHOLE(a, 1, 2) "]"), "damaged at byte"));
    write_json("[{'ts':NaN}]");
    expect_refusal("trace.json", NULL, "damaged at byte 7 (lexical error");
}

TEST(depth_and_the_size_of_a_value_have_limits)
{
    shell("(printf '[{\"a\":'; head -c 2000 /dev/zero | tr '\\0' '[') > deep;"
          "(echo '['; yes '{\"ph\":\"B\",\"ts\":1,\"pid\":1,\"tid\":2},' | head -n 1025) > nested");
    expect_refusal("deep", NULL, "nested more than 1024 deep");
    expect_refusal("nested", NULL, "nest more than 1024 deep");
    if (!TEST_PLAIN_BUILD)
        return;
    shell("(printf '{\"a\":\"'; head -c 258M /dev/zero | tr '\\0' x) > long");
    expect_refusal("long", NULL, "limit of 256 MiB");
}

TEST(what_node_writes_has_its_collections)
{
    if (run_command("command -v node").status != 0)
        SKIP("node is not installed");
    shell("node --expose-gc --trace-event-categories v8 -e 'gc(); gc(); gc()'");
    const struct timeline *timeline = read_file("node_trace.1.log");
    unsigned collections = 0;
    for (uint32_t i = 0; i < timeline->span_count; i++) {
        struct timeline_span span = timeline_span(timeline, i);
        collections += span.closed && strcmp(span.name, "MajorGC") == 0;
    }
    ck_assert_uint_eq(collections, 3);
}
