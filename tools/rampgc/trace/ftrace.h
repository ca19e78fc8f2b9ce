/* The kernel's events as tracefs, atrace and trace-cmd print them, a line each. */
#ifndef RAMPGC_TOOLS_TRACE_FTRACE_H
#define RAMPGC_TOOLS_TRACE_FTRACE_H

#include "tools/rampgc/trace/builder.h"

/* COMM-TID [(TGID)] [CPU] [FLAGS] SECONDS: EVENT: FIELDS */
struct ftrace_line {
    struct text comm;
    int32_t tid;
    int32_t tgid; /* 0 when the column is absent or dashes */
    uint32_t cpu;
    int64_t time_ns;
    const char *time_end; /* where the columns end */
    struct text event;
    struct text fields;
};

bool ftrace_split_line(struct text text, struct ftrace_line *line);
bool ftrace_parse_seconds(struct text text, int64_t *time_ns);

/* These two are false if the event is one that we use and its fields are malformed. */
bool ftrace_read_event(struct builder *builder, const struct ftrace_line *line);
bool ftrace_read_frequency(struct builder *builder, int64_t time_ns, struct text fields);

/* What a switch's numeric prev_state says of the thread that left. */
static inline enum thread_state ftrace_state_of(uint64_t prev_state)
{
    /* "Preempted" is 1024 in Linux 3.18, 2048 in 4.4, 4096 from 4.8 and 256 from 4.14. Where one of
     * these means something else it never stands alone, so the version isn't needed. */
    bool preempted =
        prev_state == 256 || prev_state == 1024 || prev_state == 2048 || prev_state == 4096;
    return prev_state == 0 || preempted ? THREAD_RUNNABLE : THREAD_SLEEPING;
}

#endif
