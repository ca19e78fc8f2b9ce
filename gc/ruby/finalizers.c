/* What runs after an object has died, as ordinary Ruby code: its finalizers, and a free function
 * that may not run inside a collection. */
#include "gc/ruby/objspace.h"

#include <stdlib.h>

struct due {
    struct due *next;
    void (*free)(void *data);
    void *data;
    VALUE id; /* or nil, if it has no finalizers */
};

/* From object ids to arrays of callables. As a Ruby hash it has a barrier, so a minor passes it
 * over, and a move of the objects leaves it as it is. The VM's lock guards it, and the queue. */
static VALUE table;
static struct due *first_due;
static struct due **end_of_due = &first_due;
static size_t due_count;
static bool are_running; /* atomic */
static rb_postponed_job_handle_t job;

static void run_as_job(void *unused)
{
    (void)unused;
    run_due_finalizers();
}

void start_finalizers(void)
{
    table = rb_obj_hide(rb_hash_new());
    job = rb_postponed_job_preregister(0, run_as_job, NULL);
    if (job == POSTPONED_JOB_HANDLE_INVALID)
        give_up("Ruby has no room for the job that runs finalizers");
}

void visit_finalizers(struct ramp_visitor *visitor)
{
    ramp_visit_pinned(visitor, (void *)table);
}

size_t count_due_finalizers(void)
{
    return LOAD(due_count);
}

/* The thread that was running them may be gone. */
void finalizers_forked(void)
{
    STORE(are_running, false);
}

static VALUE callables_of(VALUE id)
{
    unsigned lock_level = rb_gc_vm_lock();
    VALUE callables = rb_hash_lookup(table, id);
    rb_gc_vm_unlock(lock_level);
    return callables;
}

static VALUE take_callables(VALUE id)
{
    unsigned lock_level = rb_gc_vm_lock();
    VALUE callables = rb_hash_delete(table, id);
    rb_gc_vm_unlock(lock_level);
    return callables;
}

static void give_callables(VALUE object, VALUE callables)
{
    VALUE id = rb_gc_impl_object_id(&objspace, object);
    unsigned lock_level = rb_gc_vm_lock();
    rb_hash_aset(table, id, rb_obj_hide(callables));
    FL_SET_RAW(object, FL_FINALIZE);
    rb_gc_vm_unlock(lock_level);
}

static VALUE callables_for(VALUE object)
{
    return FL_TEST(object, FL_FINALIZE) ? callables_of(rb_gc_impl_object_id(&objspace, object))
                                        : Qnil;
}

VALUE rb_gc_impl_define_finalizer(void *unused, VALUE object, VALUE callable)
{
    (void)unused;
    VALUE callables = callables_for(object);
    if (NIL_P(callables)) {
        give_callables(object, rb_ary_new_from_values(1, &callable));
        return callable;
    }
    for (long index = 0; index < RARRAY_LEN(callables); index++)
        if (RTEST(rb_equal(RARRAY_AREF(callables, index), callable)))
            return RARRAY_AREF(callables, index);
    rb_ary_push(callables, callable);
    return callable;
}

void rb_gc_impl_undefine_finalizer(void *unused, VALUE object)
{
    if (!FL_TEST(object, FL_FINALIZE))
        return;
    take_callables(rb_gc_impl_object_id(unused, object));
    FL_UNSET_RAW(object, FL_FINALIZE);
}

/* The two share one list from here on, as Ruby's tests expect. */
void rb_gc_impl_copy_finalizer(void *unused, VALUE copy, VALUE object)
{
    (void)unused;
    VALUE callables = callables_for(object);
    if (!NIL_P(callables))
        give_callables(copy, callables);
}

void rb_gc_impl_make_zombie(void *unused, VALUE object, void (*free_data)(void *), void *data)
{
    (void)unused;
    struct due *due = malloc(sizeof *due);
    if (!due)
        give_up("there is no memory to queue a finalizer");
    VALUE id = FL_TEST_RAW(object, FL_FINALIZE) ? known_object_id(object) : Qnil;
    *due = (struct due){.free = free_data, .data = data, .id = id};
    *end_of_due = due;
    end_of_due = &due->next;
    STORE(due_count, due_count + 1);
    if (!objspace.is_shut_down)
        rb_postponed_job_trigger(job);
}

static bool take_due(struct due *due)
{
    unsigned lock_level = rb_gc_vm_lock();
    struct due *first = first_due;
    if (first) {
        *due = *first;
        if (!(first_due = first->next))
            end_of_due = &first_due;
        STORE(due_count, due_count - 1);
    }
    rb_gc_vm_unlock(lock_level);
    free(first);
    return first;
}

static VALUE callable_at(long index, void *callables)
{
    return RARRAY_AREF((VALUE)callables, index);
}

static void finalize(VALUE id)
{
    VALUE callables = take_callables(id);
    if (!NIL_P(callables))
        rb_gc_run_obj_finalizer(id, RARRAY_LEN(callables), callable_at, (void *)callables);
    RB_GC_GUARD(callables);
}

static void run_queue(void)
{
    for (struct due due; take_due(&due);) {
        if (due.free)
            free_dead_late(due.free, due.data);
        if (!NIL_P(due.id))
            finalize(due.id);
    }
}

/* One thread at a time, and not inside one another. Thread#raise and #kill wait for the end. */
void run_due_finalizers(void)
{
    while (count_due_finalizers() && !__atomic_exchange_n(&are_running, true, __ATOMIC_ACQUIRE)) {
        rb_gc_set_pending_interrupt();
        run_queue();
        rb_gc_unset_pending_interrupt();
        STORE_RELEASE(are_running, false);
    }
}

static int note_first_key(VALUE id, VALUE callables, VALUE first)
{
    (void)callables;
    *(VALUE *)first = id;
    return ST_STOP;
}

/* At exit, with those that finalizers define meanwhile. */
void run_all_finalizers(void)
{
    if (!table || __atomic_exchange_n(&are_running, true, __ATOMIC_ACQUIRE))
        return;
    for (VALUE id; RHASH_SIZE(table); finalize(id))
        rb_hash_foreach(table, note_first_key, (VALUE)&id);
    STORE_RELEASE(are_running, false);
}
