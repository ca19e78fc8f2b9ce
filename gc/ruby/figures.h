/* Named figures, as GC.stat and its kin give them: one for a symbol, or all into a hash. */
#ifndef RAMPGC_GC_RUBY_FIGURES_H
#define RAMPGC_GC_RUBY_FIGURES_H

#include "gc/ruby/objspace.h"

#include <string.h>

struct figures {
    VALUE hash;         /* or nil */
    const char *wanted; /* if there is no hash */
    VALUE answer;
};

static inline struct figures figures_for(VALUE hash_or_symbol)
{
    if (!SYMBOL_P(hash_or_symbol))
        return (struct figures){.hash = hash_or_symbol, .answer = hash_or_symbol};
    VALUE name = rb_sym2str(hash_or_symbol);
    bool is_plain = strlen(RSTRING_PTR(name)) == (size_t)RSTRING_LEN(name);
    return (struct figures){Qnil, is_plain ? RSTRING_PTR(name) : "", Qundef};
}

static inline void add_figure(struct figures *figures, const char *name, VALUE value)
{
    if (!NIL_P(figures->hash))
        rb_hash_aset(figures->hash, symbol_named(name), value);
    else if (*name == *figures->wanted && strcmp(name, figures->wanted) == 0)
        figures->answer = value;
}

static inline void add_count(struct figures *figures, const char *name, uint64_t count)
{
    add_figure(figures, name, ULL2NUM(count));
}

#endif
