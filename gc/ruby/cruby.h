/* All that depends on Ruby's version: its interface for collectors, and what its objects hold. */
#ifndef RAMPGC_GC_RUBY_CRUBY_H
#define RAMPGC_GC_RUBY_CRUBY_H

#define BUILDING_MODULAR_GC 1
#pragma GCC visibility push(default)
#include <ruby/debug.h>
#include <ruby/ruby.h>
#include <ruby/thread.h>
#include <ruby/version.h>

#include <gc/gc.h>
#include <gc/gc_impl.h>
#include <internal/hash.h>
#include <internal/imemo.h>
#include <internal/string.h>
#include <shape.h>

int ruby_thread_has_gvl_p(void);
void rb_mv_generic_ivar(VALUE from, VALUE to);
#pragma GCC visibility pop

#include <string.h>

/* What the binding calls that is no part of Ruby's stable interface, and so may be missing. */
#define CRUBY_UNSTABLE_FUNCTIONS                                                               \
    "rb_gc_event_hook", "rb_gc_mark_children", "rb_gc_mark_roots", "rb_gc_multi_ractor_p",     \
        "rb_gc_obj_free", "rb_gc_obj_free_vm_weak_references", "rb_gc_obj_optimal_size",       \
        "rb_gc_prepare_heap_process_object", "rb_gc_rebuild_shape", "rb_gc_run_obj_finalizer", \
        "rb_gc_save_machine_context", "rb_gc_set_pending_interrupt", "rb_gc_set_shape",        \
        "rb_gc_shutdown_call_finalizer_p", "rb_gc_unset_pending_interrupt",                    \
        "rb_gc_update_object_references", "rb_gc_update_vm_references", "rb_gc_vm_barrier",    \
        "rb_gc_vm_lock", "rb_gc_vm_unlock", "rb_mv_generic_ivar", "rb_obj_info",               \
        "ruby_free_at_exit_p", "ruby_thread_has_gvl_p"

/* Ruby has a shape for each of these, and sizes its embedded strings and arrays by them. */
#define CRUBY_SIZES 5
#define CRUBY_SMALLEST_SIZE ((size_t)40)
#define CRUBY_LARGEST_SIZE (CRUBY_SMALLEST_SIZE << (CRUBY_SIZES - 1))

/* Ids must not look like any immediate value. */
#define CRUBY_ID_STEP ((uintptr_t)RUBY_IMMEDIATE_MASK + 1)

static inline enum ruby_value_type cruby_type(VALUE flags)
{
    return (enum ruby_value_type)(flags & RUBY_T_MASK);
}

static inline enum imemo_type cruby_imemo_type(VALUE flags)
{
    return (enum imemo_type)(flags >> RUBY_FL_USHIFT & IMEMO_MASK);
}

enum remains {
    REMAINS_NOTHING,
    REMAINS_BUFFERS, /* which rb_gc_obj_free only frees, so that any thread may call it */
    REMAINS_IN_THE_VM,
};

static inline enum remains cruby_imemo_remains(VALUE flags)
{
    switch (cruby_imemo_type(flags)) {
    case imemo_callcache:
    case imemo_constcache:
    case imemo_cref:
    case imemo_ifunc:
    case imemo_memo:
    case imemo_svar:
    case imemo_throw_data:
        return REMAINS_NOTHING;
    case imemo_env:
    case imemo_tmpbuf:
        return REMAINS_BUFFERS;
    default:
        return REMAINS_IN_THE_VM;
    }
}

/* What a dead object with those flags leaves behind. */
static inline enum remains cruby_remains(VALUE flags)
{
    if (flags & (RUBY_FL_EXIVAR | RUBY_FL_FINALIZE))
        return REMAINS_IN_THE_VM;
    switch (cruby_type(flags)) {
    case RUBY_T_STRING:
        if (flags & RSTRING_FSTR)
            return REMAINS_IN_THE_VM;
        return (flags & (STR_NOEMBED | STR_SHARED)) == STR_NOEMBED ? REMAINS_BUFFERS
                                                                   : REMAINS_NOTHING;
    case RUBY_T_ARRAY:
        return flags & (RARRAY_EMBED_FLAG | RARRAY_SHARED_FLAG) ? REMAINS_NOTHING : REMAINS_BUFFERS;
    case RUBY_T_OBJECT:
        return (flags & ROBJECT_EMBED) && flags >> SHAPE_FLAG_SHIFT != OBJ_TOO_COMPLEX_SHAPE_ID
                   ? REMAINS_NOTHING
                   : REMAINS_BUFFERS;
    case RUBY_T_HASH:
        return flags & RHASH_ST_TABLE_FLAG ? REMAINS_BUFFERS : REMAINS_NOTHING;
    case RUBY_T_NONE:
    case RUBY_T_FLOAT:
    case RUBY_T_RATIONAL:
    case RUBY_T_COMPLEX:
        return REMAINS_NOTHING;
    case RUBY_T_STRUCT:
    case RUBY_T_BIGNUM:
    case RUBY_T_MATCH:
        return REMAINS_BUFFERS;
    case RUBY_T_IMEMO:
        return cruby_imemo_remains(flags);
    default:
        return REMAINS_IN_THE_VM;
    }
}

/* The few kinds that make up most garbage, in a test with no branch. */
static inline bool cruby_leaves_nothing_for_sure(VALUE flags)
{
    const VALUE kind = flags & (RUBY_T_MASK | RUBY_FL_EXIVAR | RUBY_FL_FINALIZE);
    return ((kind == RUBY_T_STRING) & !(flags & (STR_NOEMBED | RSTRING_FSTR))) |
           ((kind == RUBY_T_ARRAY) & !!(flags & RARRAY_EMBED_FLAG)) |
           ((kind == RUBY_T_HASH) & !(flags & RHASH_ST_TABLE_FLAG));
}

/* Whether rb_gc_mark_children takes no lock, runs no extension's code, and changes nothing that the
 * marking of another object reads. */
static inline bool cruby_marks_on_any_thread(VALUE flags)
{
    const unsigned types = 1U << RUBY_T_OBJECT | 1U << RUBY_T_STRING | 1U << RUBY_T_ARRAY |
                           1U << RUBY_T_HASH | 1U << RUBY_T_STRUCT | 1U << RUBY_T_FLOAT |
                           1U << RUBY_T_BIGNUM | 1U << RUBY_T_SYMBOL | 1U << RUBY_T_RATIONAL |
                           1U << RUBY_T_COMPLEX | 1U << RUBY_T_REGEXP | 1U << RUBY_T_MATCH;
    const unsigned imemos = 1U << imemo_callinfo | 1U << imemo_constcache | 1U << imemo_cref |
                            1U << imemo_memo | 1U << imemo_svar | 1U << imemo_ment;
    if (flags & RUBY_FL_EXIVAR)
        return false;
    return cruby_type(flags) == RUBY_T_IMEMO ? imemos >> cruby_imemo_type(flags) & 1
                                             : types >> cruby_type(flags) & 1;
}

/* These two refer only to their class, and to their elements. */
static inline bool cruby_is_plain_string(VALUE flags)
{
    return (flags & (RUBY_T_MASK | RUBY_FL_EXIVAR)) == RUBY_T_STRING &&
           (flags & (STR_NOEMBED | STR_SHARED)) != (STR_NOEMBED | STR_SHARED);
}

static inline bool cruby_is_plain_array(VALUE flags)
{
    return (flags & (RUBY_T_MASK | RUBY_FL_EXIVAR | RARRAY_SHARED_FLAG)) == RUBY_T_ARRAY;
}

/* The table of a hash that has outgrown its cell, or NULL. With its class and its default, that is
 * all it refers to. One that compares by identity also pins its keys. */
static inline const st_table *cruby_table_of_plain_hash(VALUE object, VALUE flags)
{
    const VALUE kind = flags & (RUBY_T_MASK | RUBY_FL_EXIVAR | RHASH_ST_TABLE_FLAG);
    return kind == (RUBY_T_HASH | RHASH_ST_TABLE_FLAG) ? RHASH_ST_TABLE(object) : NULL;
}

/* Of such a table. Ruby keeps this to itself. */
struct cruby_entry {
    st_index_t hash;
    VALUE key;
    VALUE value;
};

#define CRUBY_HASH_OF_DELETED (~(st_index_t)0)

/* The compiler and the loader of bytecode store into one without a barrier, or after it. These are
 * ISEQ_NOT_LOADED_YET and ISEQ_USE_COMPILE_DATA, whose header needs all of the VM's. */
static inline bool cruby_is_unfinished_code(VALUE flags)
{
    return cruby_type(flags) == RUBY_T_IMEMO && cruby_imemo_type(flags) == imemo_iseq &&
           (flags & (IMEMO_FL_USER1 | IMEMO_FL_USER2));
}

/* Ruby keeps this to itself too. */
static inline bool cruby_has_older_hooks(const rb_internal_thread_event_hook_t *hook)
{
    const struct {
        rb_internal_thread_event_callback callback;
        rb_event_flag_t events;
        void *data;
        void *next;
    } *fields = (const void *)hook;
    return fields->next;
}

/* A fiber's stack is mapped, and Ruby does not count it. This is the least that one touches. */
static inline size_t cruby_uncounted_bytes(VALUE object)
{
    bool is_fiber = RB_BUILTIN_TYPE(object) == RUBY_T_DATA && RTYPEDDATA_P(object) &&
                    strcmp(RTYPEDDATA_TYPE(object)->wrap_struct_name ?: "", "fiber") == 0;
    return is_fiber ? 16 << 10 : 0;
}

/* The table of symbols by number is not updated after a move. */
static inline bool cruby_can_move(VALUE flags)
{
    return cruby_type(flags) != RUBY_T_SYMBOL;
}

#endif
