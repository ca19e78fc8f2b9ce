/* Has Ruby free what dead objects own, and at its exit what live ones do. */
#include "gc/ruby/objspace.h"

/* Which kind comes next is a branch that no processor predicts, so they are sorted out first. */
void free_dead_anywhere(struct ramp_dead *dead, void *unused)
{
    (void)unused;
    if (LOAD(objspace.events) & RUBY_INTERNAL_EVENT_FREEOBJ)
        return;
    void **objects = dead->objects;
    size_t doubtful = 0;
    for (size_t index = 0; index < dead->count; index++) {
        struct RBasic *object = objects[doubtful] = objects[index];
        doubtful += !cruby_leaves_nothing_for_sure(object->flags);
    }
    dead->count = 0;
    if (!doubtful)
        return;
    begin_freeing_dead();
    for (size_t index = 0; index < doubtful; index++) {
        struct RBasic *object = objects[index];
        enum remains remains = cruby_remains(object->flags);
        if (remains == REMAINS_BUFFERS)
            rb_gc_obj_free(&objspace, (VALUE)object);
        else if (remains == REMAINS_IN_THE_VM)
            objects[dead->count++] = object;
    }
    dead->external_bytes += end_freeing_dead();
}

/* What has to wait for a finalizer is copied out, so the slot is free either way. */
static void free_object(VALUE object)
{
    bool has_id = FL_TEST_RAW(object, FL_SEEN_OBJ_ID);
    size_t uncounted = cruby_uncounted_bytes(object);
    if (uncounted)
        rb_gc_impl_adjust_memory_usage(&objspace, -(ssize_t)uncounted);
    rb_gc_obj_free_vm_weak_references(object);
    rb_gc_obj_free(&objspace, object);
    if (has_id)
        forget_object_id(object);
    RBASIC(object)->flags = 0;
}

void free_dead(struct ramp_dead *dead, void *unused)
{
    (void)unused;
    begin_freeing_dead();
    for (size_t index = 0; index < dead->count; index++) {
        VALUE object = (VALUE)dead->objects[index];
        if (UNLIKELY(LOAD(objspace.events) & RUBY_INTERNAL_EVENT_FREEOBJ))
            rb_gc_event_hook(object, RUBY_INTERNAL_EVENT_FREEOBJ);
        free_object(object);
    }
    dead->external_bytes += end_freeing_dead();
}

/* Marking that is under way is left as it is, since nothing waits for its result. */
static void stop_collecting(void)
{
    objspace.is_shut_down = true;
    allow(RAMP_ALLOW_CYCLES, false);
    if (read_status().state != RAMP_STATE_SWEEPING)
        return;
    unsigned lock_level = enter_collector();
    ramp_runtime_finish(objspace.runtime);
    leave_collector(lock_level);
}

/* Files are flushed and closed, and extensions' free functions run, though the objects live. */
void rb_gc_impl_shutdown_call_finalizer(void *unused)
{
    (void)unused;
    run_all_finalizers();
    stop_collecting();
    run_due_finalizers();
    unsigned lock_level = enter_collector();
    attend(ATTEND_IN_COLLECTION, true);
    struct ramp_walk walk = {0};
    for (void *object; (object = ramp_runtime_walk(objspace.runtime, &walk));)
        if (rb_gc_shutdown_call_finalizer_p((VALUE)object))
            free_object((VALUE)object);
    attend(ATTEND_IN_COLLECTION, false);
    rb_gc_vm_unlock(lock_level);
    run_due_finalizers();
}

void rb_gc_impl_shutdown_free_objects(void *unused)
{
    (void)unused;
    struct ramp_walk walk = {0};
    for (void *object; (object = ramp_runtime_walk(objspace.runtime, &walk));)
        free_object((VALUE)object);
}
