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

NEVER_INLINE static void trace_array(VALUE array, struct ramp_visitor *visitor)
{
    const VALUE *elements = RARRAY_CONST_PTR(array);
    size_t length = (size_t)RARRAY_LEN(array);
    ramp_visit_bulk(visitor, length);
    ramp_visit_reference(visitor, (void *)RBASIC(array)->klass);
    for (size_t index = 0; index < length; index++)
        if (!SPECIAL_CONST_P(elements[index]))
            ramp_visit_reference(visitor, (void *)elements[index]);
}

NEVER_INLINE static void trace_through_ruby(VALUE object, struct ramp_visitor *visitor)
{
    size_t slots = cruby_hash_slots(object, RBASIC(object)->flags);
    if (slots)
        ramp_visit_bulk(visitor, slots);
    current = visitor;
    rb_gc_mark_children(&objspace, object);
    current = NULL;
}

/* Strings and arrays are most of any heap, and Ruby would take two more calls for each element. */
void trace_object(void *object, struct ramp_visitor *visitor, void *unused)
{
    (void)unused;
    const struct RBasic *header = object;
    if (cruby_is_plain_string(header->flags))
        ramp_visit_reference(visitor, (void *)header->klass);
    else if (cruby_is_plain_array(header->flags))
        trace_array((VALUE)object, visitor);
    else
        trace_through_ruby((VALUE)object, visitor);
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
