/* Making Ruby's heap. */
#include "gc/ruby/objspace.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define BYTES_PER_BIT 16
#define BLOCK_BYTES ((size_t)1 << RAMP_SUMMARY_SHIFT)

struct objspace objspace;

/* Ruby wants a 0 at the end. */
static size_t sizes[CRUBY_SIZES + 1];

void give_up(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("rampgc: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _Exit(EXIT_FAILURE);
}

static void report_fault(const char *message, void *unused)
{
    (void)unused;
    rb_bug("rampgc: %s", message);
}

static void on_event(enum ramp_runtime_event event, void *unused)
{
    static const rb_event_flag_t ruby_events[] = {
        [RAMP_EVENT_BEGAN] = RUBY_INTERNAL_EVENT_GC_START,
        [RAMP_EVENT_MARKED] = RUBY_INTERNAL_EVENT_GC_END_MARK,
        [RAMP_EVENT_SWEPT] = RUBY_INTERNAL_EVENT_GC_END_SWEEP,
    };
    (void)unused;
    STORE(objspace.is_marking, event == RAMP_EVENT_BEGAN);
    if (event == RAMP_EVENT_BEGAN) {
        struct ramp_runtime_status status = read_status();
        objspace.needs_pins = status.flags & RAMP_COLLECT_COMPACT;
        count_cycle(&status);
        note_cause(&status);
        if (objspace.needs_pins)
            begin_counting_moves();
    }
    profile_event(event);
    tell_tracers(ruby_events[event]);
}

static const char *type_name(void *object, void *unused)
{
    (void)unused;
    return rb_obj_info((VALUE)object);
}

void *rb_gc_impl_objspace_alloc(void)
{
    for (size_t index = 0; index < CRUBY_SIZES; index++)
        sizes[index] = CRUBY_SMALLEST_SIZE << index;
    struct ramp_heap_config heap = {.struct_size = sizeof heap, .on_fault = report_fault};
    struct ramp_runtime_config config = {
        .struct_size = sizeof config,
        .sizes = sizes,
        .size_count = CRUBY_SIZES,
        .cleared = Qundef,
        .stop = stop_ractors,
        .resume = resume_ractors,
        .roots = visit_roots,
        .trace = trace_object,
        .trace_anywhere = trace_object_anywhere,
        .free = free_dead,
        .free_anywhere = free_dead_anywhere,
        .size_if_moved = size_if_moved,
        .moved = note_moved,
        .update = update_object,
        .update_roots = update_roots,
        .on_event = on_event,
        .type_name = type_name,
    };
    char error[256];
    if (!(objspace.runtime = ramp_runtime_create(&heap, &config, error, sizeof error)))
        give_up("%s", error);
    return &objspace;
}

void rb_gc_impl_objspace_init(void *unused)
{
    (void)unused;
    allow(RAMP_ALLOW_CYCLES, true);
    allow(RAMP_ALLOW_MAJORS, true);
    start_object_ids();
}

/* The RUBY_GC_ variables tune Ruby's own collector. Ours are in RAMPGC_OPTIONS. */
void rb_gc_impl_set_params(void *unused)
{
    (void)unused;
}

static VALUE verify_consistency(VALUE self)
{
    (void)self;
    unsigned lock_level = enter_collector();
    ramp_runtime_verify(objspace.runtime);
    leave_collector(lock_level);
    return Qnil;
}

static void define_constants(void)
{
    const struct {
        const char *name;
        size_t value;
    } numbers[] = {
        {"BASE_SLOT_SIZE", CRUBY_SMALLEST_SIZE},
        {"RVALUE_OVERHEAD", 0},
        {"HEAP_PAGE_OBJ_LIMIT", BLOCK_BYTES / CRUBY_SMALLEST_SIZE},
        {"HEAP_PAGE_BITMAP_SIZE", BLOCK_BYTES / BYTES_PER_BIT / 8},
        {"HEAP_PAGE_SIZE", BLOCK_BYTES},
        {"HEAP_COUNT", CRUBY_SIZES},
        {"RVARGC_MAX_ALLOCATE_SIZE", CRUBY_LARGEST_SIZE},
        {"RVALUE_OLD_AGE", 2},
    };
    VALUE constants = rb_hash_new();
    rb_hash_aset(constants, symbol_named("DEBUG"), Qfalse);
    for (size_t index = 0; index < sizeof numbers / sizeof *numbers; index++)
        rb_hash_aset(constants, symbol_named(numbers[index].name), SIZET2NUM(numbers[index].value));
    rb_define_const(rb_mGC, "INTERNAL_CONSTANTS", rb_obj_freeze(constants));
    VALUE option = rb_interned_str_cstr("GC_COMPACTION_SUPPORTED");
    rb_define_const(rb_mGC, "OPTS", rb_obj_freeze(rb_ary_new_from_values(1, &option)));
}

void rb_gc_impl_init(void)
{
    define_constants();
    define_compaction();
    define_profiler();
    rb_define_singleton_method(rb_mGC, "verify_internal_consistency", verify_consistency, 0);
    start_finalizers();
    start_watching();
}

/* Threads that Ruby has given up on may still free buffers, so the heap normally stays. */
void rb_gc_impl_objspace_free(void *unused)
{
    (void)unused;
    if (!ruby_free_at_exit_p())
        return;
    struct ramp_runtime *runtime = objspace.runtime;
    STORE(objspace.runtime, NULL);
    forget_addresses_of_ids();
    ramp_runtime_destroy(runtime);
}

size_t *rb_gc_impl_heap_sizes(void *unused)
{
    (void)unused;
    return sizes;
}

const char *rb_gc_impl_active_gc_name(void)
{
    return "rampgc";
}

bool rb_gc_impl_during_gc_p(void *unused)
{
    (void)unused;
    return is_attending(ATTEND_IN_COLLECTION);
}

void rb_gc_impl_set_event_hook(void *unused, const rb_event_flag_t event)
{
    (void)unused;
    STORE(objspace.events, event);
}
