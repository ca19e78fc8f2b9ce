/* Attributes stretches of one thread's time. */
#ifndef RAMPGC_TOOLS_REPORT_LEDGER_H
#define RAMPGC_TOOLS_REPORT_LEDGER_H

#include "tools/rampgc/report/reference.h"
#include "tools/rampgc/report/select.h"

/* A stretch with one state, and while running one CPU, frequency and frequency limit. */
struct piece {
    int64_t start_ns, end_ns;
    enum thread_state state;
    uint32_t cpu;
    struct cpu_clock clock;
};

struct piece_cursor {
    const struct timeline *timeline;
    struct state_cursor states;
    struct state_interval rest;
};

/* The pieces cover the time from `from_ns` to `to_ns` exactly, in order. */
struct piece_cursor pieces_of(const struct timeline *timeline, uint32_t thread, int64_t from_ns,
                              int64_t to_ns);
bool next_piece(struct piece_cursor *cursor, struct piece *piece);

/* Adds `ns` spent as in that piece. */
void attribute_piece(struct attribution *sum, const struct reference *reference,
                     const struct piece *piece, int64_t ns);

/* It costs as much as the span has pieces. */
struct attribution attribute(const struct timeline *timeline, const struct reference *reference,
                             const struct span *span);

/* A thread's running totals, for spans that nest and so would walk the same pieces many times. */
struct ledger {
    struct balance *balances;
    size_t count;
};

struct ledger ledger_make(const struct timeline *timeline, const struct reference *reference,
                          uint32_t thread);
void ledger_free(struct ledger *ledger);

/* The same answer as `attribute`, at a cost that hardly grows with the span. A zeroed ledger will
 * do, and saves nothing. */
struct attribution ledger_attribute(const struct ledger *ledger, const struct timeline *timeline,
                                    const struct reference *reference, const struct span *span);

#endif
