/* What is known of each runtime's collector: how to recognise it, where to probe it, and what a
 * thread that passes each probe is doing. docs/explain/record.md has the same in words. */
#ifndef RAMPGC_TOOLS_RECORD_RUNTIMES_H
#define RAMPGC_TOOLS_RECORD_RUNTIMES_H

#include <stdbool.h>
#include <stddef.h>

#define RUNTIME_NAMES "hotspot, cpython, ruby, v8, mono, go or libgc"

/* A USDT probe, or the entry of a function. */
struct place {
    const char *usdt;
    const char *symbol; /* with a final '*', any that begins so */
    const char *text;   /* without the symbol: part of a message that only this function has */
    const char *callee; /* not the entry, but its calls of this; for a begin, the first */
    bool at_callers;    /* a leaf, where a probe is dearer than at the calls of it */
    bool returns;       /* not the entry, but each way out */
};

/* What a thread does from a rule's `begin` to its `end`. */
enum activity {
    DOES_NOTHING, /* the rule only gives a sign */
    DOES_PAUSE,
    DOES_CYCLE,
    DOES_WORK,
    DOES_ASSIST,
    DOES_WAIT,
};

/* What passing `begin` says of the collection that the thread's pause is part of. */
enum sign {
    SIGN_NONE,
    SIGN_STARTS = 1,   /* a new one, unless the series has one unfinished */
    SIGN_FINISHES = 2, /* the series' latest, which is now past starting */
    SIGN_WHOLE = SIGN_STARTS | SIGN_FINISHES,
    SIGN_NEXT_ID = 4,  /* the runtime is about to number one, from `counter` */
    SIGN_GIVEN_ID = 8, /* the second argument is its number */
};

/* Which collection a span is part of, if no sign comes during it. */
enum unsigned_span {
    IS_BY_ITSELF,
    IS_LEFT_OUT,
    IS_OF_UNFINISHED, /* or left out */
    IS_OF_LATEST,     /* or left out */
    IS_OF_THREADS_ID, /* or by itself */
};

struct rule {
    unsigned plans; /* a mask. The first plan is taken whose needed rules can all be placed. */
    bool is_optional;
    struct place begin;
    struct place ends[2]; /* whichever comes first; the second is optional */
    enum activity activity;
    enum unsigned_span otherwise;
    enum sign sign;
    unsigned series;
    const char *counter;
};

struct runtime {
    const char *name; /* as in gc.NAME and --preset */
    const char *title;
    const char *symbol; /* that any build defines */
    const char *text;   /* or that a stripped program has, if it is linked statically */
    const char *provider;
    const struct rule *rules;
    size_t rule_count;
    bool is_host;        /* often loads or starts another runtime, and stops no thread by signal */
    bool counts_at_end;  /* so that a collection cut short by exit is none */
    bool is_replaceable; /* by rampgc's library of the same interface */
    /* For a build that fits no plan. */
    const char *const *threads; /* globs; NULL if its collector has none of its own */
    const char *lack;
};

enum {
    RUNTIME_COUNT = 7,
    RUNTIME_SERIES = 2,
};

extern const struct runtime runtimes[RUNTIME_COUNT];

typedef unsigned runtime_set;

static inline runtime_set runtime_bit(const struct runtime *runtime)
{
    return 1u << (runtime - runtimes);
}

/* NULL for an unknown name. */
const struct runtime *runtime_find(const char *name);

/* Whether one of these runtimes' spans begin at that USDT probe. */
bool runtimes_begin_at(runtime_set set, const char *provider, const char *name);

#endif
