/* One thread's states, end to end from time 0, in about four bytes each. A zeroed log is empty. */
#ifndef RAMPGC_TOOLS_TRACE_STATE_LOG_H
#define RAMPGC_TOOLS_TRACE_STATE_LOG_H

#include "tools/rampgc/common/array.h"
#include "tools/rampgc/trace/timeline.h"

struct state_log {
    ARRAY_OF(struct state_block *) blocks;
    int64_t end_ns;
    uint8_t *free_bytes; /* of the last block */
    size_t free_count;
};

/* Says what the thread did from the log's end until `until_ns`. False without memory. */
bool state_log_extend(struct state_log *log, int64_t until_ns, enum thread_state state,
                      uint32_t cpu);

struct state_cursor state_log_seek(const struct state_log *log, int64_t from_ns, int64_t to_ns);

void state_log_free(struct state_log *log);

#endif
