/* GC.compact and its kin. Objects move only when a program asks, since an extension that keeps an
 * object in a variable without telling Ruby works until then. */
#include "gc/ruby/objspace.h"

#include <string.h>

enum tally {
    CONSIDERED,
    MOVED,
    MOVED_UP,
    MOVED_DOWN,
    TALLIES,
};

static const char *const tally_names[TALLIES] = {"considered", "moved", "moved_up", "moved_down"};

/* Of the latest compaction, by type. */
static size_t tallies[TALLIES][T_MASK + 1];
/* For the object that is being moved to a slot of another size. */
static uint32_t new_shape;

void begin_counting_moves(void)
{
    memset(tallies, 0, sizeof tallies);
}

static void tally(enum tally which, VALUE object)
{
    tallies[which][BUILTIN_TYPE(object)]++;
}

/* A string, array or object whose contents have grown or shrunk gets the slot that fits them. One
 * that no slot can hold keeps them outside, and needs only the smallest. */
size_t size_if_moved(void *address, void *unused)
{
    (void)unused;
    VALUE object = (VALUE)address;
    tally(CONSIDERED, object);
    if (!cruby_can_move(RBASIC(object)->flags))
        return 0;
    size_t size = rb_gc_impl_obj_slot_size(object);
    size_t best = rb_gc_obj_optimal_size(object);
    best = best > CRUBY_LARGEST_SIZE ? CRUBY_SMALLEST_SIZE : best;
    new_shape = 0;
    if (!best || size_index(best) == size_index(size))
        return size;
    if (RB_TYPE_P(object, T_OBJECT) && !(new_shape = rb_gc_rebuild_shape(object, size_index(best))))
        return size;
    return best;
}

void note_moved(void *from, void *to, void *unused)
{
    (void)unused;
    size_t old_size = rb_gc_impl_obj_slot_size((VALUE)from);
    size_t new_size = rb_gc_impl_obj_slot_size((VALUE)to);
    tally(MOVED, (VALUE)to);
    if (new_size != old_size)
        tally(new_size > old_size ? MOVED_UP : MOVED_DOWN, (VALUE)to);
    if (new_shape)
        rb_gc_set_shape((VALUE)to, new_shape);
    if (FL_TEST_RAW((VALUE)from, FL_EXIVAR))
        rb_mv_generic_ivar((VALUE)from, (VALUE)to);
    RBASIC(from)->flags = T_MOVED;
}

void update_object(void *object, void *unused)
{
    (void)unused;
    rb_gc_update_object_references(&objspace, (VALUE)object);
}

void update_roots(void *unused)
{
    (void)unused;
    rb_gc_update_vm_references(&objspace);
    forget_addresses_of_ids();
}

VALUE rb_gc_impl_location(void *unused, VALUE object)
{
    (void)unused;
    return (VALUE)ramp_runtime_location(objspace.runtime, (void *)object);
}

bool rb_gc_impl_object_moved_p(void *unused, VALUE value)
{
    return !SPECIAL_CONST_P(value) && rb_gc_impl_location(unused, value) != value;
}

static VALUE latest_compact_info(VALUE self)
{
    (void)self;
    VALUE info = rb_hash_new();
    for (enum tally which = 0; which < TALLIES; which++) {
        VALUE by_type = rb_hash_new();
        for (size_t type = 0; type <= T_MASK; type++)
            if (tallies[which][type])
                rb_hash_aset(by_type, type_sym(type), SIZET2NUM(tallies[which][type]));
        rb_hash_aset(info, symbol_named(tally_names[which]), by_type);
    }
    return info;
}

static VALUE compact(VALUE self)
{
    rb_gc_impl_start(&objspace, true, true, true, true);
    return latest_compact_info(self);
}

/* Its keywords say how to make room for moving everything, which this always does. */
/* NOLINTNEXTLINE(readability-non-const-parameter): Ruby's type for a method */
static VALUE verify_compaction_references(int count, VALUE *arguments, VALUE self)
{
    (void)arguments;
    rb_check_arity(count - rb_keyword_given_p(), 0, 0);
    unsigned lock_level = enter_collector();
    collect(RAMP_MAJOR, RAMP_TRIGGER_EXPLICIT, RAMP_COLLECT_MOVE_ALL);
    ramp_runtime_verify(objspace.runtime);
    leave_collector(lock_level);
    run_due_finalizers();
    return latest_compact_info(self);
}

static VALUE auto_compact(VALUE self)
{
    (void)self;
    return is_allowed(RAMP_ALLOW_COMPACTION) ? Qtrue : Qfalse;
}

static VALUE set_auto_compact(VALUE self, VALUE is_on)
{
    (void)self;
    allow(RAMP_ALLOW_COMPACTION, RTEST(is_on));
    return is_on;
}

void define_compaction(void)
{
    rb_define_singleton_method(rb_mGC, "compact", compact, 0);
    rb_define_singleton_method(rb_mGC, "latest_compact_info", latest_compact_info, 0);
    rb_define_singleton_method(rb_mGC, "auto_compact", auto_compact, 0);
    rb_define_singleton_method(rb_mGC, "auto_compact=", set_auto_compact, 1);
    rb_define_singleton_method(rb_mGC, "verify_compaction_references", verify_compaction_references,
                               -1);
}
