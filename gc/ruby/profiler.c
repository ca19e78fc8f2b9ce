/* GC::Profiler: a record for each cycle, which libraries use to time collection. */
#include "gc/ruby/figures.h"

#include <stdlib.h>
#include <time.h>

#define NS_PER_SECOND 1e9

struct record {
    struct cycle_cause cause;
    double began_at; /* in seconds of the process's CPU time */
    uint64_t ns;     /* that the program waited for it */
    size_t used_bytes;
    size_t heap_bytes;
    size_t slots;
    uint64_t moved_objects;
};

/* They change under the VM's lock. */
static bool is_enabled;
static struct record *records;
static size_t record_count;
static size_t record_capacity;
static bool is_last_open;
static uint64_t ns_before_last;
static uint64_t moved_before_last;

static bool make_room(void)
{
    if (record_count < record_capacity)
        return true;
    size_t capacity = max_size(2 * record_capacity, 64);
    struct record *grown = reallocarray(records, capacity, sizeof *records);
    if (grown) {
        records = grown;
        record_capacity = capacity;
    }
    return grown;
}

static void bring_up_to_date(struct record *record, const struct ramp_runtime_status *status)
{
    *record = (struct record){record->cause, record->began_at,
                              .ns = status->marking_ns + status->sweeping_ns - ns_before_last,
                              .moved_objects = status->moved_objects - moved_before_last};
    for (size_t index = 0; index < CRUBY_SIZES; index++) {
        record->used_bytes += status->sizes[index].survivors * (CRUBY_SMALLEST_SIZE << index);
        record->heap_bytes += status->sizes[index].cells * (CRUBY_SMALLEST_SIZE << index);
        record->slots += status->sizes[index].cells;
    }
}

void profile_event(enum ramp_runtime_event event)
{
    if (!is_enabled && !is_last_open)
        return;
    struct ramp_runtime_status status = read_status();
    if (event == RAMP_EVENT_BEGAN && (is_last_open = make_room())) {
        records[record_count++] =
            (struct record){latest_cause(), .began_at = (double)clock() / CLOCKS_PER_SEC};
        moved_before_last = status.moved_objects;
        ns_before_last = status.marking_ns + status.sweeping_ns;
    }
    if (is_last_open)
        bring_up_to_date(&records[record_count - 1], &status);
    is_last_open &= event != RAMP_EVENT_SWEPT;
}

/* A copy, since making objects of it may add records. */
static bool read_record(size_t index, struct record *record)
{
    struct ramp_runtime_status status = read_status();
    unsigned lock_level = rb_gc_vm_lock();
    bool exists = index < record_count;
    if (exists)
        *record = records[index];
    if (exists && is_last_open && index == record_count - 1)
        bring_up_to_date(record, &status);
    rb_gc_vm_unlock(lock_level);
    return exists;
}

static VALUE enabled(VALUE self)
{
    (void)self;
    return is_enabled ? Qtrue : Qfalse;
}

static VALUE enable(VALUE self)
{
    (void)self;
    is_enabled = true;
    return Qnil;
}

static VALUE disable(VALUE self)
{
    (void)self;
    is_enabled = false;
    return Qnil;
}

static VALUE clear(VALUE self)
{
    (void)self;
    unsigned lock_level = rb_gc_vm_lock();
    free(records);
    records = NULL;
    record_count = record_capacity = 0;
    is_last_open = false;
    rb_gc_vm_unlock(lock_level);
    return Qnil;
}

static VALUE total_time(VALUE self)
{
    (void)self;
    unsigned lock_level = rb_gc_vm_lock();
    uint64_t ns = 0;
    for (size_t index = 0; is_enabled && index + 1 < record_count; index++)
        ns += records[index].ns;
    struct record last;
    if (is_enabled && read_record(record_count - 1, &last))
        ns += last.ns;
    rb_gc_vm_unlock(lock_level);
    return DBL2NUM((double)ns / NS_PER_SECOND);
}

static VALUE raw_data(VALUE self)
{
    (void)self;
    VALUE data = is_enabled ? rb_ary_new() : Qnil;
    struct record record;
    for (size_t index = 0, count = record_count;
         !NIL_P(data) && index < count && read_record(index, &record); index++) {
        struct figures figures = figures_for(rb_hash_new());
        add_figure(&figures, "GC_FLAGS", describe_cause(record.cause));
        add_figure(&figures, "GC_TIME", DBL2NUM((double)record.ns / NS_PER_SECOND));
        add_figure(&figures, "GC_INVOKE_TIME", DBL2NUM(record.began_at));
        add_count(&figures, "HEAP_USE_SIZE", record.used_bytes);
        add_count(&figures, "HEAP_TOTAL_SIZE", record.heap_bytes);
        add_count(&figures, "HEAP_TOTAL_OBJECTS", record.slots);
        add_count(&figures, "MOVED_OBJECTS", record.moved_objects);
        add_figure(&figures, "GC_IS_MARKED", Qtrue);
        rb_ary_push(data, figures.answer);
    }
    return data;
}

static VALUE result(VALUE self)
{
    (void)self;
    VALUE text = rb_str_new(NULL, 0);
    size_t count = is_enabled ? record_count : 0;
    if (count)
        rb_str_catf(text, "GC %zu invokes.\n%5s %19s %20s %20s %20s %30s\n",
                    rb_gc_impl_gc_count(&objspace), "Index", "Invoke Time(sec)", "Use Size(byte)",
                    "Total Size(byte)", "Total Object", "GC Time(ms)");
    struct record record;
    for (size_t index = 0; index < count && read_record(index, &record); index++)
        rb_str_catf(text, "%5zu %19.3f %20zu %20zu %20zu %30.6f\n", index + 1, record.began_at,
                    record.used_bytes, record.heap_bytes, record.slots,
                    (double)record.ns / NS_PER_SECOND * 1000);
    return text;
}

static VALUE report(int count, VALUE *arguments, VALUE self)
{
    rb_io_write(rb_check_arity(count, 0, 1) ? arguments[0] : rb_stdout, result(self));
    return Qnil;
}

void define_profiler(void)
{
    VALUE profiler = rb_define_module_under(rb_mGC, "Profiler");
    rb_define_singleton_method(profiler, "enabled?", enabled, 0);
    rb_define_singleton_method(profiler, "enable", enable, 0);
    rb_define_singleton_method(profiler, "disable", disable, 0);
    rb_define_singleton_method(profiler, "clear", clear, 0);
    rb_define_singleton_method(profiler, "total_time", total_time, 0);
    rb_define_singleton_method(profiler, "raw_data", raw_data, 0);
    rb_define_singleton_method(profiler, "result", result, 0);
    rb_define_singleton_method(profiler, "report", report, -1);
}
