#include "tests/trace/sample.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char html_start[] =
    "<!DOCTYPE html>\n<html>\n<script>\n"
    "  var data = document.querySelectorAll('.trace-data'), example = `\n"
    "  viewer-1 [000] d..3 1.000000: sched_switch: prev_comm=viewer prev_pid=1 prev_prio=120 "
    "prev_state=S ==> next_comm=b next_pid=2 next_prio=120`;\n"
    "</script>\n<!-- BEGIN TRACE -->\n"
    "  <script class=\"trace-data\" type=\"application/text\">\n";

static const char html_end[] = "  </script>\n"
                               "  <script class=\"trace-data\" type=\"application/text\">\n"
                               "{\"traceEvents\": []}  </script>\n</html>\n";

static int write_switch(FILE *out, const struct machine *machine, enum sample_format format,
                        const struct happening *event)
{
    const char *prev = machine_thread_name(machine, event->tid);
    const char *next = machine_thread_name(machine, event->other_tid);
    if (format == SAMPLE_TRACE_CMD)
        return fprintf(out, "sched_switch:         %s:%d [120] %s ==> %s:%d [120]\n", prev,
                       event->tid, event->preempted ? "R" : "D", next, event->other_tid);
    const char *state = event->preempted ? "R+ ==>" : "S ==>";
    if (format == SAMPLE_TRACE_CMD_RAW)
        state = event->preempted ? "4096" : "1";
    return fprintf(out,
                   "sched_switch: prev_comm=%s prev_pid=%d prev_prio=120 prev_state=%s "
                   "next_comm=%s next_pid=%d next_prio=120\n",
                   prev, event->tid, state, next, event->other_tid);
}

static int write_fields(FILE *out, const struct machine *machine, enum sample_format format,
                        const struct happening *event)
{
    const char *marker = format == SAMPLE_TRACE_CMD       ? "print:      tracing_mark_write:"
                         : format == SAMPLE_TRACE_CMD_RAW ? "print:      0xffffff8008123456s:"
                                                          : "tracing_mark_write:";
    const char *other = machine_thread_name(machine, event->other_tid);
    switch (event->kind) {
    case HAPPENING_SWITCH:
        return write_switch(out, machine, format, event);
    case HAPPENING_WAKEUP:
        if (format == SAMPLE_TRACE_CMD)
            return fprintf(out, "sched_wakeup:     %s:%d [120] CPU:001\n", other, event->other_tid);
        return fprintf(out, "sched_waking: comm=%s pid=%d prio=120 target_cpu=001\n", other,
                       event->other_tid);
    case HAPPENING_FREQUENCY:
        return fprintf(out, "cpu_frequency: state=%u cpu_id=%u\n", event->khz, event->cpu);
    case HAPPENING_BEGIN:
        return fprintf(out, "%s B|%d|%s\n", marker, machine_pid(event->tid),
                       machine->span_names[event->name]);
    case HAPPENING_END:
        return fprintf(out, "%s E|%d\n", marker, machine_pid(event->tid));
    }
    return 0;
}

static int write_line(FILE *out, const struct machine *machine, enum sample_format format,
                      struct happening event)
{
    int length = fprintf(out, "%16s-%-5d ", machine_thread_name(machine, event.tid), event.tid);
    if (format == SAMPLE_TRACE_CMD || format == SAMPLE_TRACE_CMD_RAW)
        length += fprintf(out, "[%03u] ", event.cpu);
    else
        length += fprintf(out, "(%5d) [%03u] d..2. ", machine_pid(event.tid), event.cpu);
    length += fprintf(out, "%" PRId64 ".%06" PRId64 ": ", event.time_ns / 1000000000,
                      event.time_ns % 1000000000 / 1000);
    return length + write_fields(out, machine, format, &event);
}

/* Spans are Chrome's own events, and the rest is the kernel's text in one string. */
static void write_json(FILE *out, struct machine *machine, size_t bytes)
{
    char *text;
    size_t size;
    FILE *kernel = open_memstream(&text, &size);
    fputs("{\"traceEvents\":[{}", out);
    for (size_t written = 0; written < bytes;) {
        struct happening event = machine_step(machine);
        bool begins = event.kind == HAPPENING_BEGIN;
        if (!begins && event.kind != HAPPENING_END)
            written += (size_t)write_line(kernel, machine, SAMPLE_TRACEFS, event);
        else
            written +=
                (size_t)fprintf(out,
                                ",\n{\"args\":{},\"cat\":\"app\",\"name\":\"%s\",\"ph\":\"%c\","
                                "\"pid\":%d,\"tid\":%d,\"ts\":%" PRId64 "}",
                                begins ? machine->span_names[event.name] : "", begins ? 'B' : 'E',
                                machine_pid(event.tid), event.tid, event.time_ns / 1000);
    }
    fclose(kernel);
    fputs("],\"systemTraceEvents\":\"", out);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        fprintf(out, "%s\\n", line);
    fputs("\"}\n", out);
    free(text);
}

void sample_write(FILE *out, struct machine *machine, enum sample_format format, size_t bytes)
{
    if (format == SAMPLE_JSON) {
        write_json(out, machine, bytes);
    } else if (format == SAMPLE_TRACE_DAT) {
        sample_write_trace_dat(out, machine, bytes, -1);
    } else if (format >= SAMPLE_PERFETTO) {
        sample_write_perfetto(out, machine, format, bytes);
    } else {
        fputs(format == SAMPLE_HTML ? html_start : "", out);
        fputs(format == SAMPLE_TRACEFS || format == SAMPLE_HTML ? "# tracer: nop\n#\n" : "cpus=8\n",
              out);
        for (size_t written = 0; written < bytes;)
            written += (size_t)write_line(out, machine, format, machine_step(machine));
        fputs(format == SAMPLE_HTML ? html_end : "", out);
    }
    machine_stop(machine);
}
