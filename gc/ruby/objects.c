/* Allocating objects, their barrier, and what Ruby asks about them. */
#include "gc/ruby/objspace.h"

/* Ruby holds the VM's lock for both, or has no other Ractor yet. */
void *rb_gc_impl_ractor_cache_alloc(void *unused, void *ractor)
{
    (void)unused, (void)ractor;
    struct ramp_allocator *allocator = ramp_allocator_new(objspace.runtime);
    if (!allocator)
        give_up("there is no memory for another Ractor");
    return allocator;
}

void rb_gc_impl_ractor_cache_free(void *unused, void *allocator)
{
    (void)unused;
    if (allocator && objspace.runtime)
        ramp_allocator_free(objspace.runtime, allocator);
}

static VALUE *take_slowly(struct ramp_allocator *allocator, size_t index)
{
    unsigned lock_level = enter_collector();
    if (is_attending(ATTEND_IN_COLLECTION))
        rb_bug("object allocation during garbage collection phase");
    bool lacks_stack = is_on_signal_stack();
    if (lacks_stack)
        hold_cycles(true);
    if (is_attending(ATTEND_TO_STRESS))
        collect_for_stress();
    if (is_attending(ATTEND_TO_BUFFERS)) {
        attend(ATTEND_TO_BUFFERS, false);
        ramp_runtime_poll(objspace.runtime);
    }
    int error = ramp_allocator_refill(objspace.runtime, allocator, index);
    VALUE *cell = error ? NULL : ramp_allocator_take(allocator, index);
    if (lacks_stack)
        hold_cycles(false);
    leave_collector(lock_level);
    if (!cell)
        rb_memerror();
    return cell;
}

NEVER_INLINE static VALUE unprotect_new(VALUE object)
{
    ramp_runtime_unprotect(objspace.runtime, (void *)object);
    size_t uncounted = cruby_uncounted_bytes(object);
    if (uncounted)
        rb_gc_impl_adjust_memory_usage(&objspace, (ssize_t)uncounted);
    return object;
}

static inline VALUE fill(VALUE *cell, VALUE klass, VALUE flags, VALUE first, VALUE second,
                         VALUE third, bool is_protected)
{
    cell[0] = flags;
    cell[1] = klass;
    cell[2] = first;
    cell[3] = second;
    cell[4] = third;
    return LIKELY(is_protected) ? (VALUE)cell : unprotect_new((VALUE)cell);
}

/* The same arguments in the same order, so that the fast path needs no frame. */
NEVER_INLINE static VALUE allocate_slowly(void *unused, void *allocator, VALUE klass, VALUE flags,
                                          VALUE first, VALUE second, VALUE third, bool is_protected,
                                          size_t size)
{
    (void)unused;
    if (size > CRUBY_LARGEST_SIZE)
        rb_bug("rampgc: an object of %zu bytes has no slot", size);
    return fill(take_slowly(allocator, size_index(size)), klass, flags, first, second, third,
                is_protected);
}

VALUE rb_gc_impl_new_obj(void *unused, void *allocator, VALUE klass, VALUE flags, VALUE first,
                         VALUE second, VALUE third, bool is_protected, size_t size)
{
    VALUE *cell = LIKELY(!LOAD(objspace.attention) && size <= CRUBY_LARGEST_SIZE)
                      ? ramp_allocator_take(allocator, size_index(size))
                      : NULL;
    if (UNLIKELY(!cell))
        return allocate_slowly(unused, allocator, klass, flags, first, second, third, is_protected,
                               size);
    return fill(cell, klass, flags, first, second, third, is_protected);
}

size_t rb_gc_impl_obj_slot_size(VALUE object)
{
    return ramp_runtime_size(objspace.runtime, (void *)object);
}

size_t rb_gc_impl_heap_id_for_size(void *unused, size_t size)
{
    (void)unused;
    return size_index(size);
}

bool rb_gc_impl_size_allocatable_p(size_t size)
{
    return size <= CRUBY_LARGEST_SIZE;
}

void rb_gc_impl_writebarrier(void *unused, VALUE owner, VALUE value)
{
    (void)unused;
    if (!SPECIAL_CONST_P(value))
        ramp_runtime_written(objspace.runtime, (void *)owner, (void *)value);
}

void rb_gc_impl_writebarrier_remember(void *unused, VALUE owner)
{
    (void)unused;
    ramp_runtime_dirty(objspace.runtime, (void *)owner);
}

void rb_gc_impl_writebarrier_unprotect(void *unused, VALUE object)
{
    (void)unused;
    ramp_runtime_unprotect(objspace.runtime, (void *)object);
}

void rb_gc_impl_copy_attributes(void *unused, VALUE copy, VALUE object)
{
    if (ramp_runtime_flags(objspace.runtime, (void *)object) & RAMP_OBJECT_UNPROTECTED)
        ramp_runtime_unprotect(objspace.runtime, (void *)copy);
    rb_gc_impl_copy_finalizer(unused, copy, object);
}

/* Ruby asks of addresses that it has yet to update, too. */
bool rb_gc_impl_pointer_to_heap_p(void *unused, const void *address)
{
    (void)unused;
    return ramp_runtime_is_live(objspace.runtime, ramp_runtime_location(objspace.runtime, address));
}

bool rb_gc_impl_garbage_object_p(void *unused, VALUE object)
{
    return !rb_gc_impl_pointer_to_heap_p(unused, (void *)object);
}

/* For ObjectSpace.dump. An old object counts as marked, and no minor frees it. */
size_t rb_gc_impl_obj_flags(void *unused, VALUE object, ID *names, size_t most)
{
    (void)unused;
    unsigned flags = ramp_runtime_flags(objspace.runtime, (void *)object);
    size_t count = 0;
    if (!(flags & RAMP_OBJECT_UNPROTECTED) && count < most)
        names[count++] = rb_intern("wb_protected");
    static const char *const of_the_old[] = {"old", "uncollectible", "marked"};
    for (size_t index = 0; (flags & RAMP_OBJECT_OLD) && index < 3 && count < most; index++)
        names[count++] = rb_intern(of_the_old[index]);
    return count;
}

/* The callback may allocate, raise or switch fibers. */
void rb_gc_impl_each_objects(void *unused, int (*callback)(void *, void *, size_t, void *),
                             void *data)
{
    (void)unused;
    struct ramp_walk walk = {0};
    for (char *object; (object = ramp_runtime_walk(objspace.runtime, &walk));) {
        size_t size = ramp_runtime_size(objspace.runtime, object);
        if (callback(object, object + size, size, data))
            return;
    }
}

/* Ruby counts the free slots through this too, and reads only their flags. */
void rb_gc_impl_each_object(void *unused, void (*callback)(VALUE object, void *data), void *data)
{
    static const VALUE free_slot[CRUBY_SMALLEST_SIZE / sizeof(VALUE)];
    (void)unused;
    struct ramp_runtime_status status = read_status();
    size_t slots = total_counts(&status).cells;
    struct ramp_walk walk = {0};
    for (void *object; (object = ramp_runtime_walk(objspace.runtime, &walk)); slots -= slots != 0)
        callback((VALUE)object, data);
    while (slots--)
        callback((VALUE)free_slot, data);
}
