#include "tools/rampgc/trace/sorter.h"

#include "tools/rampgc/trace/varint.h"

#ifndef BATCH_EVENTS
#define BATCH_EVENTS 16384 /* a batch stays in the second-level cache */
#endif
#define DIGIT_BITS 10
#define DIGIT_VALUES (1 << DIGIT_BITS)

struct batch {
    size_t count;
    struct event events[BATCH_EVENTS];
    uint16_t order[2][BATCH_EVENTS];
    uint8_t packed[BATCH_EVENTS * (1 + (1 + EVENT_OPERANDS) * VARINT_MAX_BYTES)];
};

struct sorted_run {
    int64_t time_ns; /* of the event at `next`, whose time has been read already */
    size_t order;
    const uint8_t *next;
    const uint8_t *end;
    uint8_t *bytes;
};

static size_t digit_of(const struct event *event, int64_t earliest_ns, unsigned shift)
{
    return (uint64_t)(event->time_ns - earliest_ns) >> shift & (DIGIT_VALUES - 1);
}

static void sort_by_digit(const struct batch *batch, int64_t earliest_ns, unsigned shift,
                          const uint16_t *from, uint16_t *to)
{
    uint32_t place[DIGIT_VALUES + 1] = {0};
    for (size_t i = 0; i < batch->count; i++)
        place[digit_of(&batch->events[i], earliest_ns, shift) + 1]++;
    for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
        place[digit] += place[digit - 1];
    for (size_t i = 0; i < batch->count; i++)
        to[place[digit_of(&batch->events[from[i]], earliest_ns, shift)]++] = from[i];
}

/* The events' indexes in the order of time. A batch covers little time, so a radix sort needs about
 * three passes, and it is stable. */
static const uint16_t *sort_batch(struct batch *batch)
{
    int64_t earliest_ns = INT64_MAX;
    int64_t latest_ns = 0;
    bool ascending = true;
    for (size_t i = 0; i < batch->count; i++) {
        int64_t time_ns = batch->events[i].time_ns;
        ascending &= time_ns >= latest_ns;
        earliest_ns = time_ns < earliest_ns ? time_ns : earliest_ns;
        latest_ns = time_ns > latest_ns ? time_ns : latest_ns;
        batch->order[0][i] = (uint16_t)i;
    }
    unsigned pass = 0;
    for (int64_t range = ascending ? 0 : latest_ns - earliest_ns; range; range >>= DIGIT_BITS) {
        sort_by_digit(batch, earliest_ns, pass * DIGIT_BITS, batch->order[pass % 2],
                      batch->order[(pass + 1) % 2]);
        pass++;
    }
    return batch->order[pass % 2];
}

/* The time since the event before; a byte with the kind and a bit per operand that isn't 0; and
 * those operands. The masks stand in for branches that would be mispredicted. */
static uint8_t *pack(uint8_t *out, const struct event *event, int64_t previous_ns)
{
    out += varint_put(out, (uint64_t)(event->time_ns - previous_ns));
    uint8_t *head = out++;
    size_t bits = event->kind << EVENT_OPERANDS;
#pragma GCC unroll 4
    for (unsigned i = 0; i < EVENT_OPERANDS; i++) {
        size_t present = event->operand[i] != 0;
        out += varint_put(out, event->operand[i]) & -present;
        bits |= present << i;
    }
    *head = (uint8_t)bits;
    return out;
}

static void unpack(struct sorted_run *run, struct event *event)
{
    const uint8_t *in = run->next;
    uint32_t bits = *in++;
    event->time_ns = run->time_ns;
    event->kind = bits >> EVENT_OPERANDS;
#pragma GCC unroll 4
    for (unsigned i = 0; i < EVENT_OPERANDS; i++) {
        uint64_t present = bits >> i & 1;
        uint64_t value;
        in += varint_get(in, &value) & -present;
        event->operand[i] = (uint32_t)(value & -present);
    }
    run->next = in;
}

static inline void unpack_time(struct sorted_run *run)
{
    uint64_t step_ns;
    run->next += varint_get(run->next, &step_ns);
    run->time_ns += (int64_t)step_ns;
}

static bool flush_batch(struct sorter *sorter)
{
    struct batch *batch = sorter->batch;
    batch->count = sorter->free_event ? BATCH_EVENTS - sorter->room : 0;
    if (!batch->count)
        return true;
    sorter->total += batch->count;
    const uint16_t *order = sort_batch(batch);
    uint8_t *out = batch->packed;
    int64_t previous_ns = 0;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        struct event event = batch->events[order[i]];
        out = pack(out, &event, previous_ns);
        previous_ns = event.time_ns;
    }

    size_t size = (size_t)(out - batch->packed);
    uint8_t *bytes = malloc(size + VARINT_MAX_BYTES);
    if (!bytes)
        return false;
    memcpy(bytes, batch->packed, size);
    memset(bytes + size, 0, VARINT_MAX_BYTES);
    struct sorted_run run = {0, sorter->runs.count, bytes, bytes + size, bytes};
    unpack_time(&run);
    if (ARRAY_PUSH(sorter->runs, run))
        return true;
    free(bytes);
    return false;
}

bool sorter_make_room(struct sorter *sorter)
{
    if (!sorter->batch)
        sorter->batch = calloc(1, sizeof *sorter->batch);
    if (!sorter->batch || !flush_batch(sorter))
        return false;
    sorter->free_event = sorter->batch->events;
    sorter->room = BATCH_EVENTS;
    return true;
}

static bool comes_before(const struct sorted_run *a, const struct sorted_run *b)
{
    return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->order < b->order;
}

static inline void sift_down(struct sorted_run *heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && comes_before(&heap[child + 1], &heap[child]))
            child++;
        if (!comes_before(&heap[child], &heap[at]))
            return;
        struct sorted_run later = heap[at];
        heap[at] = heap[child];
        heap[child] = later;
    }
}

bool sorter_close(struct sorter *sorter)
{
    if (sorter->batch && !flush_batch(sorter))
        return false;
    for (size_t i = sorter->runs.count / 2; i-- > 0;)
        sift_down(sorter->runs.items, sorter->runs.count, i);
    return true;
}

bool sorter_take(struct sorter *sorter, struct event *event)
{
    if (!sorter->runs.count)
        return false;
    struct sorted_run *first = sorter->runs.items;
    unpack(first, event);
    if (first->next < first->end) {
        unpack_time(first);
    } else {
        free(first->bytes);
        *first = sorter->runs.items[--sorter->runs.count];
    }
    sift_down(sorter->runs.items, sorter->runs.count, 0);
    return true;
}

void sorter_free(struct sorter *sorter)
{
    for (size_t i = 0; i < sorter->runs.count; i++)
        free(sorter->runs.items[i].bytes);
    free(sorter->runs.items);
    free(sorter->batch);
}
