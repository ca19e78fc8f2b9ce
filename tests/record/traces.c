#include "tests/record/traces.h"

#include <unistd.h>

#include "tools/rampgc/trace/read.h"

static struct record_error refusal;
static bool can_record;

/* Once, before the tests are forked. */
__attribute__((constructor)) static void try_bpf(void)
{
    can_record = !TEST_EMULATED && record_is_possible(&refusal);
}

const char *why_no_bpf(void)
{
    if (TEST_EMULATED)
        return "qemu-user has no BPF";
    if (access("/sys/kernel/btf/vmlinux", F_OK) != 0 ||
        access("/sys/bus/event_source/devices/uprobe", F_OK) != 0)
        return "this kernel has no BTF, or no uprobes";
    if (can_record)
        return NULL;
    ck_assert_msg(strstr(refusal.remedy, "root"), "%s", refusal.cause);
    return refusal.cause;
}

const struct timeline *read_trace(const char *name)
{
    static struct timeline *timeline;
    if (timeline)
        timeline_free(timeline);
    struct trace_error error;
    timeline = trace_read(scratch_path(name), NULL, &error);
    ck_assert_msg(timeline, "%s", error.message);
    return timeline;
}

static struct output *output;

struct writer *start_trace(const struct writer_config *config)
{
    output = output_open(scratch_path("trace"));
    struct writer *writer = writer_new(output, config);
    ck_assert_int_eq(output_begin(output), 0);
    return writer;
}

const struct timeline *finish_trace(struct writer *writer, uint32_t lost)
{
    uint64_t bytes;
    writer_finish(writer, 1000000, lost);
    writer_free(writer);
    ck_assert_int_eq(output_close(output, &bytes), 0);
    return read_trace("trace");
}

const struct timeline *recorded(struct command_result result)
{
    ck_assert_msg(result.status == 0, "status %d: %s", result.status, result.err);
    const struct timeline *timeline = read_trace("trace");
    ck_assert_msg(!has_warning(timeline, "cut"), "the file is not whole");
    return timeline;
}

unsigned count_spans(const struct timeline *timeline, const char *name)
{
    unsigned count = 0;
    for (uint32_t i = 0; i < timeline->span_count; i++) {
        struct timeline_span span = timeline_span(timeline, i);
        count += span.closed && strcmp(span.name, name) == 0;
    }
    return count;
}

static bool is_pause_or_cycle(struct timeline_span span, const char *runtime)
{
    if (strncmp(span.name, "gc.", 3) != 0 || strncmp(span.name + 3, runtime, strlen(runtime)) != 0)
        return false;
    const char *rest = span.name + 3 + strlen(runtime);
    return !*rest || strcmp(rest, ".cycle") == 0;
}

unsigned count_collections(const struct timeline *timeline, const char *runtime)
{
    unsigned count = 0;
    for (uint32_t i = 0; i < timeline->span_count; i++) {
        struct timeline_span span = timeline_span(timeline, i);
        bool is_new = is_pause_or_cycle(span, runtime);
        for (uint32_t j = i; is_new && span.cycle && j-- > 0;) {
            struct timeline_span earlier = timeline_span(timeline, j);
            is_new = !is_pause_or_cycle(earlier, runtime) || earlier.heap != span.heap ||
                     earlier.cycle != span.cycle ||
                     timeline->threads[earlier.thread].pid != timeline->threads[span.thread].pid;
        }
        count += is_new;
    }
    return count;
}

struct timeline_span nth_span(const struct timeline *timeline, const char *name, unsigned index)
{
    for (uint32_t i = 0; i < timeline->span_count; i++) {
        struct timeline_span span = timeline_span(timeline, i);
        if (strcmp(span.name, name) == 0 && index-- == 0)
            return span;
    }
    ck_abort_msg("too few spans named %s", name);
    return (struct timeline_span){0};
}

int64_t time_in_state(const struct timeline *timeline, struct timeline_span span,
                      enum thread_state state)
{
    int64_t total = 0;
    struct state_cursor cursor = timeline_states(timeline, span.thread, span.start_ns, span.end_ns);
    for (struct state_interval interval; timeline_next_state(&cursor, &interval);)
        if (interval.state == state)
            total += interval.end_ns - interval.start_ns;
    return total;
}

bool has_warning(const struct timeline *timeline, const char *part)
{
    for (uint32_t i = 0; i < timeline->warning_count; i++)
        if (strstr(timeline->warnings[i], part))
            return true;
    return false;
}

unsigned count_lines(const char *text)
{
    unsigned count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}
