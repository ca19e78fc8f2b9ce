#include "tools/rampgc/trace/state_log.h"

#include "tools/rampgc/trace/varint.h"

#define STATE_BITS 2

/* An entry is its duration and state in one number, then the CPU if it is running. A block's
 * entries last until the next block's start, or the log's end. */
struct state_block {
    int64_t start_ns;
    uint8_t entries[496];
};

/* Kept out of line, so that the usual call saves no registers. */
__attribute__((noinline)) static bool add_block(struct state_log *log)
{
    struct state_block *block = malloc(sizeof *block);
    if (!block || !ARRAY_PUSH(log->blocks, block)) {
        free(block);
        return false;
    }
    *block = (struct state_block){.start_ns = log->end_ns};
    log->free_bytes = block->entries;
    log->free_count = sizeof block->entries;
    return true;
}

bool state_log_extend(struct state_log *log, int64_t until_ns, enum thread_state state,
                      uint32_t cpu)
{
    if (until_ns <= log->end_ns)
        return true;
    if (log->free_count < 2 * VARINT_MAX_BYTES && !add_block(log))
        return false;
    uint64_t duration = (uint64_t)(until_ns - log->end_ns);
    size_t length = varint_put(log->free_bytes, duration << STATE_BITS | state);
    if (state == THREAD_RUNNING)
        length += varint_put(log->free_bytes + length, cpu);
    log->free_bytes += length;
    log->free_count -= length;
    log->end_ns = until_ns;
    return true;
}

struct state_cursor state_log_seek(const struct state_log *log, int64_t from_ns, int64_t to_ns)
{
    size_t low = 0;
    for (size_t high = log->blocks.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (log->blocks.items[middle]->start_ns <= from_ns)
            low = middle;
        else
            high = middle;
    }
    return (struct state_cursor){
        .log = log,
        .block = low,
        .entry = {.end_ns = log->blocks.count ? log->blocks.items[low]->start_ns : 0,
                  .state = THREAD_UNKNOWN,
                  .cpu = TIMELINE_NONE},
        .at_ns = from_ns,
        .to_ns = to_ns,
    };
}

static void read_entry(struct state_cursor *cursor)
{
    struct state_interval *entry = &cursor->entry;
    if (cursor->block == cursor->log->blocks.count) {
        *entry = (struct state_interval){entry->end_ns, INT64_MAX, THREAD_UNKNOWN, TIMELINE_NONE};
        return;
    }
    const struct state_log *log = cursor->log;
    const uint8_t *bytes = log->blocks.items[cursor->block]->entries;
    uint64_t packed;
    uint64_t cpu = TIMELINE_NONE;
    cursor->offset += varint_get(bytes + cursor->offset, &packed);
    entry->end_ns += (int64_t)(packed >> STATE_BITS);
    entry->state = (enum thread_state)(packed & ((1 << STATE_BITS) - 1));
    if (entry->state == THREAD_RUNNING)
        cursor->offset += varint_get(bytes + cursor->offset, &cpu);
    entry->cpu = (uint32_t)cpu;

    size_t next = cursor->block + 1;
    int64_t block_end_ns =
        next < log->blocks.count ? log->blocks.items[next]->start_ns : log->end_ns;
    if (entry->end_ns == block_end_ns) {
        cursor->block++;
        cursor->offset = 0;
    }
}

bool timeline_next_state(struct state_cursor *cursor, struct state_interval *interval)
{
    if (cursor->at_ns >= cursor->to_ns)
        return false;
    while (cursor->entry.end_ns <= cursor->at_ns)
        read_entry(cursor);
    *interval = cursor->entry;
    interval->start_ns = cursor->at_ns;
    if (interval->end_ns > cursor->to_ns)
        interval->end_ns = cursor->to_ns;
    cursor->at_ns = interval->end_ns;
    return true;
}

void state_log_free(struct state_log *log)
{
    for (size_t i = 0; i < log->blocks.count; i++)
        free(log->blocks.items[i]);
    free(log->blocks.items);
}
