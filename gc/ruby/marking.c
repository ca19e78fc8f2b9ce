/* Has Ruby report references, and passes them on. */
#include "gc/ruby/objspace.h"

/* Ruby's mark functions take no argument to carry it. NULL while references are being updated. */
static THREAD_LOCAL struct ramp_visitor *current;

void visit_roots(struct ramp_visitor *visitor, void *unused)
{
    (void)unused;
    /* setjmp scrambles some registers, so Ruby has to find them on the stack. */
    __builtin_unwind_init();
    current = visitor;
    rb_gc_save_machine_context();
    rb_gc_mark_roots(&objspace, NULL);
    visit_finalizers(visitor);
    current = NULL;
}

static inline void visit_value(struct ramp_visitor *visitor, VALUE value)
{
    if (!SPECIAL_CONST_P(value))
        ramp_visit_reference(visitor, (void *)value);
}

NEVER_INLINE static void trace_array(VALUE array, struct ramp_visitor *visitor)
{
    const VALUE *elements = RARRAY_CONST_PTR(array);
    size_t length = (size_t)RARRAY_LEN(array);
    ramp_visit_bulk(visitor, length);
    visit_value(visitor, RBASIC(array)->klass);
    for (size_t index = 0; index < length; index++)
        visit_value(visitor, elements[index]);
}

static void trace_hash(VALUE hash, const st_table *table, struct ramp_visitor *visitor)
{
    const struct cruby_entry *entries = (const struct cruby_entry *)table->entries;
    ramp_visit_bulk(visitor, 2 * table->num_entries);
    visit_value(visitor, RBASIC(hash)->klass);
    visit_value(visitor, RHASH(hash)->ifnone);
    for (size_t index = table->entries_start; index < table->entries_bound; index++) {
        if (entries[index].hash == CRUBY_HASH_OF_DELETED)
            continue;
        visit_value(visitor, entries[index].key);
        visit_value(visitor, entries[index].value);
    }
}

NEVER_INLINE static void trace_other(VALUE object, struct ramp_visitor *visitor)
{
    const st_table *table = cruby_table_of_plain_hash(object, RBASIC(object)->flags);
    if (table && !objspace.needs_pins) {
        trace_hash(object, table, visitor);
        return;
    }
    /* As if a stack held it, so that the next cycle traces it too. */
    if (UNLIKELY(cruby_is_unfinished_code(RBASIC(object)->flags)))
        ramp_visit_maybe(visitor, object);
    current = visitor;
    rb_gc_mark_children(&objspace, object);
    current = NULL;
}

/* Most references lie in arrays and hashes, and Ruby takes several more calls for each. */
void trace_object(void *object, struct ramp_visitor *visitor, void *unused)
{
    (void)unused;
    const struct RBasic *header = object;
    if (cruby_is_plain_string(header->flags))
        ramp_visit_reference(visitor, (void *)header->klass);
    else if (cruby_is_plain_array(header->flags))
        trace_array((VALUE)object, visitor);
    else
        trace_other((VALUE)object, visitor);
}

bool trace_object_anywhere(void *object, struct ramp_visitor *visitor, void *unused)
{
    if (!cruby_marks_on_any_thread(((struct RBasic *)object)->flags))
        return false;
    trace_object(object, visitor, unused);
    return true;
}

void rb_gc_impl_mark(void *unused, VALUE object)
{
    (void)unused;
    if (LIKELY(current))
        ramp_visit_reference(current, (void *)object);
}

void rb_gc_impl_mark_and_move(void *unused, VALUE *slot)
{
    (void)unused;
    if (LIKELY(current)) {
        ramp_visit_reference(current, (void *)*slot);
        return;
    }
    VALUE now = (VALUE)ramp_runtime_location(objspace.runtime, (void *)*slot);
    if (now != *slot)
        *slot = now;
}

void rb_gc_impl_mark_and_pin(void *unused, VALUE object)
{
    (void)unused;
    if (LIKELY(current))
        ramp_visit_pinned(current, (void *)object);
}

void rb_gc_impl_mark_maybe(void *unused, VALUE word)
{
    (void)unused;
    if (LIKELY(current))
        ramp_visit_maybe(current, word);
}

void rb_gc_impl_mark_weak(void *unused, VALUE *slot)
{
    (void)unused;
    if (LIKELY(current))
        ramp_visit_weak(current, slot);
}

/* The collector keeps no address of a weak slot. */
/* NOLINTNEXTLINE(readability-non-const-parameter): Ruby declares it */
void rb_gc_impl_remove_weak(void *unused, VALUE owner, VALUE *slot)
{
    (void)unused, (void)owner, (void)slot;
}
