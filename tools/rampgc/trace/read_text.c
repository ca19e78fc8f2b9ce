/* Traces made of lines: plain ftrace text, and the same inside systrace's HTML. */
#include "tools/rampgc/trace/coverage.h"
#include "tools/rampgc/trace/ftrace.h"
#include "tools/rampgc/trace/readers.h"

#include <inttypes.h>

/* Perfetto's converter writes this into every header, whatever follows. */
#define TRACECONV_COUNTS "30624/30624   #P:4"
#define CLOCK_SYNC "trace_event_clock_sync: parent_ts="

struct text_reader {
    struct builder *builder;
    uint64_t line_number;
    bool line_is_whole;
    bool has_header;
    uint64_t events;
    uint64_t announced_events;
    uint64_t malformed;
    uint64_t first_malformed;
    unsigned process_name_column; /* counted from 1, while inside a process list */
    struct coverage coverage;
};

/* "CPU:1 [LOST 20 EVENTS]" from the kernel and "CPU:1 [20 EVENTS DROPPED]" from trace-cmd, either
 * maybe without the count. The line has no time; it precedes that CPU's next event. */
static void read_loss(struct text_reader *reader, struct text line)
{
    uint64_t cpu;
    uint64_t count;
    if (!text_take_number(&line, TRACE_MAX_CPUS - 1, &cpu) || !text_take(&line, " [") ||
        !text_holds(line, "EVENTS"))
        return;
    coverage_lose(&reader->coverage, (uint32_t)cpu);
    builder_note_loss(reader->builder);
    text_take(&line, "LOST ");
    if (text_take_number(&line, UINT64_MAX, &count))
        builder_count_lost(reader->builder, count);
}

/* "##### CPU 1 buffer started ####" precedes a CPU's oldest event, once any have been overwritten.
 */
static void read_buffer_start(struct text_reader *reader, struct text line)
{
    uint64_t cpu;
    if (text_take_number(&line, TRACE_MAX_CPUS - 1, &cpu) && text_starts(line, " buffer started"))
        coverage_lose(&reader->coverage, (uint32_t)cpu);
}

static void read_event_counts(struct text_reader *reader, struct text line)
{
    uint64_t kept;
    uint64_t written;
    if (text_is(line, TRACECONV_COUNTS) || !text_take_number(&line, UINT32_MAX, &kept) ||
        !text_take(&line, "/") || !text_take_number(&line, UINT64_MAX, &written))
        return;
    reader->announced_events += kept;
    if (written > kept) {
        builder_count_lost(reader->builder, written - kept);
        coverage_lose_all(&reader->coverage);
    }
}

/* systrace adds the output of ps: "USER PID PPID … NAME", and then a list of threads. */
static void read_process_header(struct text_reader *reader, struct text line)
{
    reader->process_name_column = 0;
    if (!text_is(text_take_word(&line), "PID") || !text_is(text_take_word(&line), "PPID"))
        return;
    for (unsigned column = 4; line.length; column++) {
        if (text_is(text_take_word(&line), "NAME"))
            reader->process_name_column = column;
    }
}

static void read_process(struct text_reader *reader, struct text line)
{
    int32_t pid;
    text_take_word(&line);
    struct text word = text_take_word(&line);
    if (!text_take_int(&word, &pid))
        return;
    for (unsigned column = 3; column <= reader->process_name_column; column++)
        word = text_take_word(&line);
    builder_process_name(reader->builder, pid, word);
}

/* A line that the file's end cut off gets that warning instead. */
static void count_malformed(struct text_reader *reader)
{
    if (reader->line_is_whole && reader->malformed++ == 0)
        reader->first_malformed = reader->line_number;
}

static void read_other_line(struct text_reader *reader, struct text line)
{
    text_skip_spaces(&line);
    if (text_starts(line, FTRACE_HEADER))
        reader->has_header = true;
    else if (text_take(&line, "# entries-in-buffer/entries-written: "))
        read_event_counts(reader, line);
    else if (text_take(&line, "CPU:"))
        read_loss(reader, line);
    else if (text_take(&line, "##### CPU "))
        read_buffer_start(reader, line);
    else if (text_take(&line, "USER "))
        read_process_header(reader, line);
    else if (reader->process_name_column)
        read_process(reader, line);
    else if (text_holds(line, ": sched_") || text_holds(line, "sched_switch:") ||
             text_holds(line, "tracing_mark_write:"))
        count_malformed(reader);
}

/* Returns whether the line is an event. */
static bool read_line(struct text_reader *reader, struct text text)
{
    struct ftrace_line line;
    if (!ftrace_split_line(text, &line)) {
        read_other_line(reader, text);
        return false;
    }
    reader->events++;
    reader->process_name_column = 0;
    coverage_extend(&reader->coverage, reader->builder, line.cpu, line.time_ns, line.time_ns);
    if (!ftrace_read_event(reader->builder, &line))
        count_malformed(reader);
    return true;
}

static bool conclude(const struct text_reader *reader, const char *format)
{
    if (!reader->events && !reader->has_header)
        return false;
    builder_format(reader->builder, format);
    if (reader->malformed && !reader->events)
        builder_fail(reader->builder,
                     "the events from line %" PRIu64
                     " on lack a time in seconds or another column; record with trace_clock set to "
                     "boot and the default layout",
                     reader->first_malformed);
    else if (reader->malformed)
        builder_warn_of_loss(reader->builder,
                             "malformed events were left out (%" PRIu64
                             ", the first on line %" PRIu64
                             "); use the file as the tracer wrote it, or record it again",
                             reader->malformed, reader->first_malformed);
    return true;
}

/* In `ending`, "#" stands for a digit. */
static bool ends_like(struct text line, const char *ending)
{
    size_t length = strlen(ending);
    if (line.length < length)
        return false;
    text_skip(&line, line.length - length);
    for (size_t i = 0; i < length; i++) {
        if (ending[i] == '#' ? !char_is_digit(line.start[i]) : ending[i] != line.start[i])
            return false;
    }
    return true;
}

/* An editor may drop the last line feed. Only the header's count, or an ending after which nothing
 * of use could follow, tells that from a cut. */
static bool is_visibly_whole(struct text line)
{
    return ends_like(line, "next_prio=###") || ends_like(line, "target_cpu=###") ||
           ends_like(line, " CPU:###") || (ends_like(line, "]") && text_holds(line, " ==> ")) ||
           ends_like(line, "tracing_mark_write: E") || text_holds(line, "tracing_mark_write: E|");
}

bool read_ftrace_text(struct stream *stream, void *context)
{
    (void)context;
    struct text_reader reader = {.builder = stream->reading->builder};
    struct text line;
    bool ends_mid_line = false;
    while (stream_line(stream, &line, &reader.line_is_whole)) {
        if (reader.line_number++ == 0)
            text_take(&line, BYTE_ORDER_MARK);
        read_line(&reader, line);
        ends_mid_line = !reader.line_is_whole && line.length && !is_visibly_whole(line);
    }
    if (!conclude(&reader, "ftrace text"))
        return false;

    if (ends_mid_line && (!reader.announced_events || reader.events < reader.announced_events))
        stream->reading->cut_short = true;
    else if (reader.events < reader.announced_events && !stream->reading->cut_short)
        builder_warn_of_loss(reader.builder,
                             "the trace is cut short or filtered: it has %" PRIu64
                             " of the %" PRIu64
                             " events that its header announces; copy it again, or record it again",
                             reader.events, reader.announced_events);
    return true;
}

/* "trace_event_clock_sync: parent_ts=S" gives the other events' clock at this one's time. */
static void read_clock_sync(struct builder *builder, struct text text)
{
    struct ftrace_line line;
    int64_t parent_ns;
    if (ftrace_split_line(text, &line) && line.time_ns <= TRACE_MAX_NS &&
        text_take_through(&line.fields, CLOCK_SYNC, NULL) &&
        ftrace_parse_seconds(line.fields, &parent_ns) && parent_ns && parent_ns <= TRACE_MAX_NS)
        builder_shift_slices(builder, line.time_ns - parent_ns);
}

bool read_embedded_ftrace(struct stream *stream)
{
    struct text_reader reader = {.builder = stream->reading->builder, .line_is_whole = true};
    struct text line;
    for (bool whole; stream_line(stream, &line, &whole);) {
        reader.line_number++;
        if (read_line(&reader, line) && text_holds(line, CLOCK_SYNC))
            read_clock_sync(reader.builder, line);
    }
    return reader.events && conclude(&reader, "ftrace text");
}

/* The viewer's script speaks of trace-data too, but not in a tag. */
static bool take_data_tag(struct text *line)
{
    struct text attributes;
    while (text_take_through(line, "<script", NULL) && text_take_through(line, ">", &attributes)) {
        if (text_holds(attributes, "trace-data"))
            return true;
    }
    return false;
}

bool take_systrace_string(struct text *line)
{
    struct text rest = *line;
    text_skip_spaces(&rest);
    text_take(&rest, "<script>");
    if (!text_is(text_take_word(&rest), "var") ||
        !text_is(text_take_word(&rest), "linuxPerfData") || !text_take(&rest, " = \""))
        return false;
    *line = rest;
    return true;
}

/* An older page keeps its trace in a script's string, with an escaped end to each line. Returns
 * whether the string goes on. */
static bool read_quoted_line(struct text_reader *reader, struct text line)
{
    bool goes_on = !text_drop_end(&line, "\";");
    if (goes_on)
        text_drop_end(&line, "\\");
    text_drop_end(&line, "\\n");
    text_drop_end(&line, "\\r");
    text_trim_end(&line);
    read_line(reader, line);
    return goes_on;
}

bool read_systrace_html(struct stream *stream, void *context)
{
    (void)context;
    struct text_reader reader = {.builder = stream->reading->builder};
    struct text line;
    bool in_data = false;
    bool in_string = false;
    while (stream_line(stream, &line, &reader.line_is_whole)) {
        reader.line_number++;
        if (!in_data && (in_string || take_systrace_string(&line))) {
            in_string = read_quoted_line(&reader, line);
            continue;
        }
        if (!in_data)
            in_data = take_data_tag(&line);
        /* A span's name may hold a closing tag, so only other lines end a block. */
        if (in_data && !read_line(&reader, line) &&
            (text_take_through(&line, "</script>", NULL) || text_holds(line, "</html>"))) {
            in_data = take_data_tag(&line);
            reader.process_name_column = 0;
        }
    }
    stream->reading->cut_short |= in_data || in_string;
    return conclude(&reader, "systrace HTML");
}
