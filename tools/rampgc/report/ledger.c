#include "tools/rampgc/report/ledger.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/order.h"

#include <stdlib.h>
#include <sys/param.h>

#define PIECES_PER_BALANCE 32

struct balance {
    int64_t time_ns; /* between two pieces, so that none is rounded in halves */
    struct attribution before;
};

struct piece_cursor pieces_of(const struct timeline *timeline, uint32_t thread, int64_t from_ns,
                              int64_t to_ns)
{
    return (struct piece_cursor){.timeline = timeline,
                                 .states = timeline_states(timeline, thread, from_ns, to_ns)};
}

bool next_piece(struct piece_cursor *cursor, struct piece *piece)
{
    struct state_interval *rest = &cursor->rest;
    if (rest->start_ns == rest->end_ns && !timeline_next_state(&cursor->states, rest))
        return false;
    *piece = (struct piece){rest->start_ns, rest->end_ns, rest->state, rest->cpu, {0}};
    if (rest->state == THREAD_RUNNING) {
        const struct timeline_cpu *cpu = &cursor->timeline->cpus[rest->cpu];
        int64_t clock_ends_ns, limit_ends_ns;
        piece->clock.khz = timeline_khz_at(cpu, rest->start_ns, &clock_ends_ns);
        piece->clock.limit_khz = timeline_limit_at(cpu, rest->start_ns, &limit_ends_ns);
        piece->end_ns = MIN(piece->end_ns, MIN(clock_ends_ns, limit_ends_ns));
    }
    rest->start_ns = piece->end_ns;
    return true;
}

void attribute_piece(struct attribution *sum, const struct reference *reference,
                     const struct piece *piece, int64_t ns)
{
    static const enum part parts[] = {[THREAD_UNKNOWN] = PART_UNKNOWN_STATE,
                                      [THREAD_RUNNABLE] = PART_RUNNABLE,
                                      [THREAD_SLEEPING] = PART_SLEEPING};
    if (piece->state == THREAD_RUNNING)
        attribution_add_running(sum, ns, piece->clock, reference->cpus[piece->cpu]);
    else
        sum->ns[parts[piece->state]] += ns;
}

static void add_stretch(struct attribution *sum, const struct reference *reference,
                        struct piece_cursor cursor)
{
    for (struct piece piece; next_piece(&cursor, &piece);)
        attribute_piece(sum, reference, &piece, piece.end_ns - piece.start_ns);
}

struct attribution attribute(const struct timeline *timeline, const struct reference *reference,
                             const struct span *span)
{
    struct attribution time = {0};
    add_stretch(&time, reference, pieces_of(timeline, span->thread, span->start_ns, span->end_ns));
    return time;
}

struct ledger ledger_make(const struct timeline *timeline, const struct reference *reference,
                          uint32_t thread)
{
    struct ledger ledger = {0};
    struct attribution sum = {0};
    struct piece_cursor cursor = pieces_of(timeline, thread, timeline->start_ns, timeline->end_ns);
    size_t seen = 0;
    for (struct piece piece; next_piece(&cursor, &piece);) {
        attribute_piece(&sum, reference, &piece, piece.end_ns - piece.start_ns);
        if (++seen % PIECES_PER_BALANCE == 0)
            APPEND(ledger.balances, ledger.count) = (struct balance){piece.end_ns, sum};
    }
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    free(ledger->balances);
}

struct attribution ledger_attribute(const struct ledger *ledger, const struct timeline *timeline,
                                    const struct reference *reference, const struct span *span)
{
    size_t first = COUNT_BEFORE(ledger->balances, ledger->count, time_ns, span->start_ns);
    size_t end = COUNT_BEFORE(ledger->balances, ledger->count, time_ns, span->end_ns);
    if (end < first + 2)
        return attribute(timeline, reference, span);
    const struct balance *from = &ledger->balances[first];
    const struct balance *to = &ledger->balances[end - 1];
    struct attribution time = to->before;
    attribution_subtract(&time, &from->before);
    add_stretch(&time, reference, pieces_of(timeline, span->thread, span->start_ns, from->time_ns));
    add_stretch(&time, reference, pieces_of(timeline, span->thread, to->time_ns, span->end_ns));
    return time;
}
