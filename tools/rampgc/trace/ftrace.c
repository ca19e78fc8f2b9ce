#include "tools/rampgc/trace/ftrace.h"

#define NS_PER_SECOND 1000000000

/* The comm column is a cache that goes stale, so any name from a switch outranks it. */
#define COMM_COLUMN_NS (-1)

/* The kernel's longest thread name. It can hold anything, even what looks like the next field, so
 * of several readings of a line the right one has the longest name that fits. */
#define COMM_MAX_BYTES 15
/* No search for a later reading goes further into a line. */
#define LAST_COLUMN 128

struct task {
    struct text comm;
    int32_t tid;
};

/* Splits "COMM<separator>TID" from its end, since a comm can hold anything. */
static bool split_task(struct text text, char separator, struct task *task)
{
    text_trim_end(&text);
    size_t start = text.length;
    while (start && char_is_digit(text.start[start - 1]))
        start--;
    if (!start || text.start[start - 1] != separator)
        return false;
    task->comm = (struct text){text.start, start - 1};
    text_skip(&text, start);
    return text_take_int(&text, &task->tid);
}

static bool split_task_columns(struct text columns, struct ftrace_line *line)
{
    line->tgid = 0;
    text_trim_end(&columns);
    if (columns.length && columns.start[columns.length - 1] == ')') {
        const char *open = memrchr(columns.start, '(', columns.length);
        if (!open)
            return false;
        struct text tgid = columns;
        columns.length = (size_t)(open - columns.start);
        text_skip(&tgid, columns.length + 1);
        text_skip_spaces(&tgid);
        text_take_int(&tgid, &line->tgid);
    }
    struct task task;
    if (!split_task(columns, '-', &task))
        return false;
    line->comm = task.comm;
    line->tid = task.tid;
    return true;
}

static inline bool take_seconds(struct text *text, int64_t *time_ns)
{
    uint64_t seconds;
    if (!text_take_number(text, INT64_MAX / NS_PER_SECOND - 1, &seconds) || !text_take(text, "."))
        return false;
    static const int32_t unit_ns[] = {NS_PER_SECOND, 100000000, 10000000, 1000000, 100000,
                                      10000,         1000,      100,      10,      1};
    int64_t fraction = 0;
    size_t digits = 0;
    for (; digits < text->length && digits < 9 && char_is_digit(text->start[digits]); digits++)
        fraction = 10 * fraction + (text->start[digits] - '0');
    *time_ns = (int64_t)seconds * NS_PER_SECOND + fraction * unit_ns[digits];
    while (digits < text->length && char_is_digit(text->start[digits]))
        digits++;
    text_skip(text, digits);
    return true;
}

bool ftrace_parse_seconds(struct text text, int64_t *time_ns)
{
    return take_seconds(&text, time_ns);
}

static bool take_timestamp(struct text *text, int64_t *time_ns)
{
    struct text rest = *text;
    text_skip_spaces(&rest);
    if (!take_seconds(&rest, time_ns) || !text_take(&rest, ":"))
        return false;
    *text = rest;
    return true;
}

static bool split_at_cpu(struct text before, struct text rest, struct ftrace_line *line)
{
    uint64_t cpu;
    if (!text_take_number(&rest, UINT32_MAX, &cpu) || !text_take(&rest, "]") ||
        !split_task_columns(before, line))
        return false;
    if (!take_timestamp(&rest, &line->time_ns)) {
        text_take_word(&rest); /* the flags */
        if (!take_timestamp(&rest, &line->time_ns))
            return false;
    }
    line->cpu = (uint32_t)cpu;
    line->time_end = rest.start;
    line->event = text_take_word(&rest);
    if (line->event.length && line->event.start[line->event.length - 1] == ':')
        line->event.length--;
    text_skip_spaces(&rest);
    line->fields = rest;
    return true;
}

static void split_after_false_columns(struct text text, struct ftrace_line *line)
{
    struct text rest = text;
    for (struct ftrace_line later; text_take_through(&rest, "[", NULL);) {
        struct text before = {text.start, text.length - rest.length - 1};
        if (before.length > LAST_COLUMN)
            return;
        if (split_at_cpu(before, rest, &later) && later.comm.length <= COMM_MAX_BYTES)
            *line = later;
    }
}

bool ftrace_split_line(struct text text, struct ftrace_line *line)
{
    struct text rest = text;
    for (int tries = 0; tries <= COMM_MAX_BYTES && text_take_through(&rest, "[", NULL); tries++) {
        struct text before = {text.start, text.length - rest.length - 1};
        if (!split_at_cpu(before, rest, line))
            continue;
        /* A comm is padded on the left, so only then can all these columns lie inside one. */
        size_t columns = (size_t)(line->time_end - text.start);
        if (columns <= COMM_MAX_BYTES || text.start[columns - COMM_MAX_BYTES - 1] == ' ') {
            text_skip_spaces(&text);
            if (line->time_end - text.start <= COMM_MAX_BYTES)
                split_after_false_columns(text, line);
        }
        return true;
    }
    return false;
}

static enum thread_state parse_state(struct text word)
{
    uint64_t number;
    if (text_take_number(&word, UINT64_MAX, &number))
        return ftrace_state_of(number);
    bool preempted = word.length && word.start[word.length - 1] == '+';
    return text_starts(word, "R") || preempted ? THREAD_RUNNABLE : THREAD_SLEEPING;
}

struct task_switch {
    struct task prev;
    struct task next;
    struct text state;
};

/* A comm, and the thread ID that `key` brings after it. */
static inline bool take_keyed_task(struct text *fields, const char *key, struct task *task)
{
    if (!text_take_through(fields, key, &task->comm))
        return false;
    for (size_t at = task->comm.length + strlen(key); at <= COMM_MAX_BYTES; at++) {
        const char *end = fields->start + fields->length;
        if (task->comm.start + at >= end)
            break;
        struct text rest = {task->comm.start + at, (size_t)(end - task->comm.start) - at};
        if (text_take(&rest, key)) {
            task->comm.length = at;
            *fields = rest;
        }
    }
    return text_take_int(fields, &task->tid);
}

/* prev_comm=A prev_pid=1 prev_prio=120 prev_state=S [==>] next_comm=B next_pid=2 next_prio=120 */
static bool parse_keyed_switch(struct text fields, struct task_switch *out)
{
    if (!take_keyed_task(&fields, " prev_pid=", &out->prev) ||
        !text_take_through(&fields, "state=", NULL))
        return false;
    out->state = text_take_word(&fields);
    return text_take_through(&fields, "next_comm=", NULL) &&
           take_keyed_task(&fields, " next_pid=", &out->next) && text_starts(fields, " next_");
}

/* trace-cmd's short form of a task, "COMM:TID [PRIO]". `text` becomes what follows it. */
static bool take_short_task(struct text *text, struct task *task)
{
    const char *open = memrchr(text->start, '[', text->length);
    if (!open)
        return false;
    struct text before = {text->start, (size_t)(open - text->start)};
    text_skip(text, before.length);
    return split_task(before, ':', task) && text_take_through(text, "]", NULL);
}

/* A:1 [120] S ==> B:2 [120] */
static bool parse_short_switch(struct text fields, struct task_switch *out)
{
    bool found = false;
    struct text next = fields;
    for (struct text rest = fields; text_take_through(&rest, "==> ", NULL);) {
        struct text left = {fields.start, fields.length - rest.length - strlen("==> ")};
        struct task prev;
        if (left.length > LAST_COLUMN)
            break;
        if (!take_short_task(&left, &prev) || (found && prev.comm.length > COMM_MAX_BYTES))
            continue;
        found = true;
        out->prev = prev;
        out->state = text_take_word(&left);
        next = rest;
        if (fields.length - rest.length > COMM_MAX_BYTES + 1)
            break;
    }
    return found && take_short_task(&next, &out->next);
}

static bool read_switch(struct builder *builder, const struct ftrace_line *line)
{
    struct task_switch change;
    struct text fields = line->fields;
    if (!(text_take(&fields, "prev_comm=") && parse_keyed_switch(fields, &change)) &&
        !parse_short_switch(line->fields, &change))
        return false;
    builder_switch(builder, line->time_ns, line->cpu, change.prev.tid, parse_state(change.state),
                   change.next.tid);
    builder_thread_name_at(builder, line->time_ns, change.prev.tid, change.prev.comm);
    builder_thread_name_at(builder, line->time_ns, change.next.tid, change.next.comm);
    return true;
}

static bool read_wakeup(struct builder *builder, const struct ftrace_line *line)
{
    struct task task;
    struct text fields = line->fields;
    struct text short_form = fields;
    bool is_keyed = text_take(&fields, "comm=") && take_keyed_task(&fields, " pid=", &task) &&
                    (text_starts(fields, " prio=") || (fields.length && !text_holds(fields, "]")));
    if (!is_keyed && !take_short_task(&short_form, &task))
        return false;
    builder_wakeup(builder, line->time_ns, task.tid);
    return true;
}

bool ftrace_read_frequency(struct builder *builder, int64_t time_ns, struct text fields)
{
    uint64_t khz;
    uint64_t cpu;
    struct text state = text_take_word(&fields);
    struct text cpu_id = text_take_word(&fields);
    if (!text_take(&state, "state=") || !text_take_number(&state, UINT32_MAX, &khz) ||
        state.length || !text_take(&cpu_id, "cpu_id=") ||
        !text_take_number(&cpu_id, UINT32_MAX, &cpu))
        return false;
    builder_frequency(builder, time_ns, (uint32_t)cpu, (uint32_t)khz, CLOCK_SOURCE_EVENTS);
    return true;
}

/* "min=A max=B cpu_id=C" */
static bool read_limits(struct builder *builder, int64_t time_ns, struct text fields)
{
    uint64_t khz;
    uint64_t cpu;
    if (!text_take_through(&fields, " max", NULL) || !text_take_through(&fields, "=", NULL) ||
        !text_take_number(&fields, UINT32_MAX, &khz) || !text_take(&fields, " cpu_id=") ||
        !text_take_number(&fields, UINT32_MAX, &cpu))
        return false;
    builder_frequency_limit(builder, time_ns, (uint32_t)cpu, (uint32_t)khz);
    return true;
}

static void read_marker(struct builder *builder, const struct ftrace_line *line, struct text marker)
{
    builder_marker(builder, line->time_ns, line->tid, marker);
    struct text comm = line->comm;
    text_skip_spaces(&comm);
    if (!text_starts(comm, "<")) /* "<...>" and "<123>" stand for a forgotten name */
        builder_thread_name_at(builder, COMM_COLUMN_NS, line->tid, comm);
}

bool ftrace_read_event(struct builder *builder, const struct ftrace_line *line)
{
    struct text event = line->event;
    if (line->tgid)
        builder_thread_process(builder, line->tid, line->tgid);

    if (text_is(event, "sched_switch"))
        return read_switch(builder, line);
    if (text_is(event, "sched_waking") || text_is(event, "sched_wakeup") ||
        text_is(event, "sched_wakeup_new"))
        return read_wakeup(builder, line);
    if (text_is(event, "cpu_frequency") || text_is(event, "cpu_frequency_devlib"))
        return ftrace_read_frequency(builder, line->time_ns, line->fields);
    if (text_is(event, "cpu_frequency_limits"))
        return read_limits(builder, line->time_ns, line->fields);

    /* A marker follows the name of the function that wrote it, or its address, or "0". */
    if (text_is(event, "tracing_mark_write") || text_is(event, "0") || text_starts(event, "0x")) {
        read_marker(builder, line, line->fields);
    } else if (text_is(event, "print")) {
        struct text marker = line->fields;
        text_take_word(&marker);
        text_skip_spaces(&marker);
        read_marker(builder, line, marker);
    }
    return true;
}
