/* GC.start, GC.disable, GC.stress, GC.config and Process.warmup. */
#include "gc/ruby/objspace.h"

#include <malloc.h>

/* The bits of an integer given to GC.stress=. */
enum stress_flag {
    STRESS_WITH_MINORS = 1,
    STRESS_WITH_LAZY_SWEEP = 2,
};

static unsigned permissions; /* atomic, as is the next */
static int holds;
static VALUE stress = Qfalse;

bool is_allowed(enum ramp_permission what)
{
    return LOAD(permissions) & what;
}

static unsigned permissions_in_force(void)
{
    bool is_held = LOAD(holds) || objspace.is_shut_down;
    return __atomic_load_n(&permissions, __ATOMIC_SEQ_CST) & ~(is_held ? RAMP_ALLOW_CYCLES : 0U);
}

/* Another Ractor may be doing the same, and the last to look has the newest. */
static void pass_permissions_on(void)
{
    unsigned passed;
    do {
        ramp_runtime_allow(objspace.runtime, passed = permissions_in_force());
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
    } while (passed != permissions_in_force());
}

void allow(enum ramp_permission what, bool is_allowed)
{
    if (is_allowed)
        __atomic_fetch_or(&permissions, what, __ATOMIC_SEQ_CST);
    else
        __atomic_fetch_and(&permissions, ~(unsigned)what, __ATOMIC_SEQ_CST);
    pass_permissions_on();
}

void hold_cycles(bool is_held)
{
    __atomic_fetch_add(&holds, is_held ? 1 : -1, __ATOMIC_SEQ_CST);
    pass_permissions_on();
}

bool may_collect(void)
{
    return (permissions_in_force() & RAMP_ALLOW_CYCLES) && ruby_native_thread_p() &&
           ruby_thread_has_gvl_p() && !is_on_signal_stack();
}

void collect(enum ramp_kind kind, enum ramp_trigger trigger, unsigned flags)
{
    unsigned lock_level = enter_collector();
    if (!is_attending(ATTEND_IN_COLLECTION) && !objspace.is_shut_down)
        ramp_runtime_collect(objspace.runtime, kind, trigger, flags);
    leave_collector(lock_level);
}

void collect_for_stress(void)
{
    long flags = FIXNUM_P(stress) ? FIX2LONG(stress) : 0;
    bool is_minor = (flags & STRESS_WITH_MINORS) || !is_allowed(RAMP_ALLOW_MAJORS);
    if (permissions_in_force() & RAMP_ALLOW_CYCLES)
        collect(is_minor ? RAMP_MINOR : RAMP_MAJOR, RAMP_TRIGGER_STRESS,
                flags & STRESS_WITH_LAZY_SWEEP ? RAMP_COLLECT_LAZY_SWEEP : 0);
}

void rb_gc_impl_start(void *unused, bool is_major, bool marks_at_once, bool sweeps_at_once,
                      bool compacts)
{
    (void)unused;
    unsigned flags = (is_major && !marks_at_once ? RAMP_COLLECT_BEGIN_ONLY : 0U) |
                     (sweeps_at_once ? 0U : RAMP_COLLECT_LAZY_SWEEP);
    collect(is_major ? RAMP_MAJOR : RAMP_MINOR, RAMP_TRIGGER_EXPLICIT,
            compacts ? RAMP_COLLECT_COMPACT : flags);
    run_due_finalizers();
}

static int prepare_object(void *object, void *end, size_t size, void *unused)
{
    (void)end, (void)size, (void)unused;
    rb_gc_prepare_heap_process_object((VALUE)object);
    return 0;
}

/* For a process that is about to fork: leaves everything old, dense and computed. */
void rb_gc_impl_prepare_heap(void *unused)
{
    rb_gc_impl_each_objects(unused, prepare_object, NULL);
    rb_gc_impl_start(unused, true, true, true, true);
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

void rb_gc_impl_gc_enable(void *unused)
{
    (void)unused;
    allow(RAMP_ALLOW_CYCLES, true);
}

void rb_gc_impl_gc_disable(void *unused, bool finishes_cycle)
{
    (void)unused;
    if (finishes_cycle && !objspace.is_shut_down) {
        unsigned lock_level = enter_collector();
        if (!is_attending(ATTEND_IN_COLLECTION))
            ramp_runtime_finish(objspace.runtime);
        leave_collector(lock_level);
    }
    allow(RAMP_ALLOW_CYCLES, false);
}

bool rb_gc_impl_gc_enabled_p(void *unused)
{
    (void)unused;
    return is_allowed(RAMP_ALLOW_CYCLES);
}

/* Nothing would keep any other object alive. */
void rb_gc_impl_stress_set(void *unused, VALUE flag)
{
    (void)unused;
    stress = SPECIAL_CONST_P(flag) ? flag : Qtrue;
    attend(ATTEND_TO_STRESS, RTEST(flag));
}

VALUE rb_gc_impl_stress_get(void *unused)
{
    (void)unused;
    return stress;
}

static VALUE full_mark_key(void)
{
    return symbol_named("rgengc_allow_full_mark");
}

VALUE rb_gc_impl_config_get(void *unused)
{
    (void)unused;
    VALUE config = rb_hash_new();
    rb_hash_aset(config, full_mark_key(), is_allowed(RAMP_ALLOW_MAJORS) ? Qtrue : Qfalse);
    return config;
}

/* Ruby has every collector pass over the keys that it doesn't know. */
void rb_gc_impl_config_set(void *unused, VALUE config)
{
    (void)unused;
    VALUE allows_majors = rb_hash_lookup2(config, full_mark_key(), Qundef);
    if (allows_majors != Qundef)
        allow(RAMP_ALLOW_MAJORS, RTEST(allows_majors));
}
