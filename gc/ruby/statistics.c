/* GC.count, GC.total_time, GC.stat and GC.stat_heap. */
#include "gc/ruby/figures.h"

#define NS_PER_MS 1000000

/* Of the cycles that have begun, as Ruby counts them. */
static size_t cycles; /* atomic */
static uint64_t by_kind[RAMP_STATS_AXIS];
static uint64_t by_trigger[RAMP_STATS_AXIS];
static uint64_t by_escalation[RAMP_STATS_AXIS];

struct times {
    uint64_t marking_ns;
    uint64_t sweeping_ns;
};

/* GC.measure_total_time = false leaves stretches out. */
static bool measures_time = true;
static struct times left_out;
static struct times when_turned_off;

struct ramp_runtime_status read_status(void)
{
    struct ramp_runtime_status status = {.struct_size = sizeof status};
    unsigned lock_level = enter_collector();
    ramp_runtime_read_status(objspace.runtime, &status);
    rb_gc_vm_unlock(lock_level);
    return status;
}

void count_cycle(const struct ramp_runtime_status *status)
{
    STORE(cycles, cycles + 1);
    by_kind[status->kind]++;
    by_trigger[status->trigger]++;
    by_escalation[status->escalation]++;
}

size_t rb_gc_impl_gc_count(void *unused)
{
    (void)unused;
    return LOAD(cycles);
}

static struct times measured(const struct ramp_runtime_status *status)
{
    return measures_time ? (struct times){status->marking_ns - left_out.marking_ns,
                                          status->sweeping_ns - left_out.sweeping_ns}
                         : when_turned_off;
}

void rb_gc_impl_set_measure_total_time(void *unused, VALUE is_on)
{
    (void)unused;
    struct ramp_runtime_status status = read_status();
    when_turned_off = measured(&status);
    left_out = (struct times){status.marking_ns - when_turned_off.marking_ns,
                              status.sweeping_ns - when_turned_off.sweeping_ns};
    measures_time = RTEST(is_on);
}

bool rb_gc_impl_get_measure_total_time(void *unused)
{
    (void)unused;
    return measures_time;
}

unsigned long long rb_gc_impl_get_total_time(void *unused)
{
    (void)unused;
    struct ramp_runtime_status status = read_status();
    struct times times = measured(&status);
    return times.marking_ns + times.sweeping_ns;
}

struct ramp_size_counts total_counts(const struct ramp_runtime_status *status)
{
    struct ramp_size_counts total = {0};
    for (const struct ramp_size_counts *each = status->sizes; each < status->sizes + CRUBY_SIZES;
         each++) {
        total.allocated += each->allocated;
        total.freed += each->freed;
        total.survivors += each->survivors;
        total.old += each->old;
        total.blocks += each->blocks;
        total.blocks_taken += each->blocks_taken;
        total.cells += each->cells;
    }
    return total;
}

/* At the mean size of those that are there. */
static uint64_t old_objects_limit(const struct ramp_runtime_status *status)
{
    uint64_t objects = total_counts(status).old;
    uint64_t bytes = 0;
    for (size_t index = 0; index < CRUBY_SIZES; index++)
        bytes += status->sizes[index].old * (CRUBY_SMALLEST_SIZE << index);
    return status->old_bytes_limit / (objects ? bytes / objects : CRUBY_SMALLEST_SIZE);
}

/* Monitoring code asks for these by name, so each is there, even those that are always 0 here. */
static void add_rubys_figures(struct figures *figures, const struct ramp_runtime_status *status)
{
    struct ramp_size_counts total = total_counts(status);
    struct times times = measured(status);
    uint64_t live = total.allocated - total.freed;
    add_count(figures, "count", LOAD(cycles));
    add_count(figures, "time", (times.marking_ns + times.sweeping_ns) / NS_PER_MS);
    add_count(figures, "marking_time", times.marking_ns / NS_PER_MS);
    add_count(figures, "sweeping_time", times.sweeping_ns / NS_PER_MS);
    add_count(figures, "heap_allocated_pages", total.blocks);
    add_count(figures, "heap_empty_pages", 0);
    add_count(figures, "heap_allocatable_slots", 0);
    add_count(figures, "heap_available_slots", total.cells);
    add_count(figures, "heap_live_slots", live);
    add_count(figures, "heap_free_slots", total.cells - live);
    add_count(figures, "heap_final_slots", 0);
    add_count(figures, "heap_marked_slots", total.survivors);
    add_count(figures, "heap_eden_pages", total.blocks);
    add_count(figures, "total_allocated_pages", total.blocks_taken);
    add_count(figures, "total_freed_pages", total.blocks_taken - total.blocks);
    add_count(figures, "total_allocated_objects", total.allocated);
    add_count(figures, "total_freed_objects", total.freed);
    add_count(figures, "malloc_increase_bytes", status->young_external_bytes);
    add_count(figures, "malloc_increase_bytes_limit", status->young_external_limit);
    add_count(figures, "minor_gc_count", by_kind[RAMP_MINOR]);
    add_count(figures, "major_gc_count", by_kind[RAMP_MAJOR] + by_kind[RAMP_STW_FULL]);
    add_count(figures, "compact_count", status->compactions);
    add_count(figures, "read_barrier_faults", 0);
    add_count(figures, "total_moved_objects", status->moved_objects);
    add_count(figures, "remembered_wb_unprotected_objects", status->unprotected_objects);
    add_count(figures, "remembered_wb_unprotected_objects_limit", 0);
    add_count(figures, "old_objects", total.old);
    add_count(figures, "old_objects_limit", old_objects_limit(status));
    add_count(figures, "oldmalloc_increase_bytes",
              excess(status->old_external_bytes, status->live_external_bytes));
    add_count(figures, "oldmalloc_increase_bytes_limit",
              status->old_external_limit - status->live_external_bytes);
}

static void add_our_figures(struct figures *figures, const struct ramp_runtime_status *status)
{
    add_count(figures, "kind_minor", by_kind[RAMP_MINOR]);
    add_count(figures, "kind_major", by_kind[RAMP_MAJOR]);
    add_count(figures, "kind_stw_full", by_kind[RAMP_STW_FULL]);
    add_count(figures, "trigger_explicit", by_trigger[RAMP_TRIGGER_EXPLICIT]);
    add_count(figures, "trigger_nursery", by_trigger[RAMP_TRIGGER_NURSERY]);
    add_count(figures, "trigger_external", by_trigger[RAMP_TRIGGER_EXTERNAL]);
    add_count(figures, "trigger_stress", by_trigger[RAMP_TRIGGER_STRESS]);
    add_count(figures, "trigger_heap_limit", by_trigger[RAMP_TRIGGER_HEAP_LIMIT]);
    add_count(figures, "escalation_old_growth", by_escalation[RAMP_ESCALATION_OLD_GROWTH]);
    add_count(figures, "escalation_external", by_escalation[RAMP_ESCALATION_EXTERNAL]);
    add_count(figures, "escalation_stress", by_escalation[RAMP_ESCALATION_STRESS]);
    add_count(figures, "longest_pause_ns", status->longest_pause_ns);
    add_count(figures, "external_bytes", status->young_external_bytes + status->old_external_bytes);
    add_count(figures, "objects_marked_by_helpers", status->helped_objects);
    add_count(figures, "objects_marked_while_blocked", status->objects_marked_while_blocked);
    add_count(figures, "objects_freed_by_bridge", status->objects_freed_by_bridge);
}

static void add_figures(struct figures *figures)
{
    struct ramp_runtime_status status = read_status();
    add_rubys_figures(figures, &status);
    add_our_figures(figures, &status);
}

/* The names are objects too, and the first call would count them only afterwards. */
VALUE rb_gc_impl_stat(void *unused, VALUE hash_or_symbol)
{
    static bool has_names;
    (void)unused;
    struct figures figures = figures_for(hash_or_symbol);
    if (!NIL_P(figures.hash) && !__atomic_exchange_n(&has_names, true, __ATOMIC_RELAXED))
        add_figures(&figures);
    add_figures(&figures);
    RB_GC_GUARD(hash_or_symbol);
    return figures.answer;
}

static VALUE stat_of_size(size_t index, VALUE hash_or_symbol)
{
    struct figures figures = figures_for(hash_or_symbol);
    struct ramp_size_counts counts = read_status().sizes[index];
    add_count(&figures, "slot_size", CRUBY_SMALLEST_SIZE << index);
    add_count(&figures, "heap_eden_pages", counts.blocks);
    add_count(&figures, "heap_eden_slots", counts.cells);
    add_count(&figures, "total_allocated_pages", counts.blocks_taken);
    add_count(&figures, "force_major_gc_count", 0);
    add_count(&figures, "force_incremental_marking_finish_count", 0);
    add_count(&figures, "total_allocated_objects", counts.allocated);
    add_count(&figures, "total_freed_objects", counts.freed);
    RB_GC_GUARD(hash_or_symbol);
    return figures.answer;
}

VALUE rb_gc_impl_stat_heap(void *unused, VALUE heap, VALUE hash_or_symbol)
{
    (void)unused;
    if (!NIL_P(heap) && (size_t)FIX2LONG(heap) >= CRUBY_SIZES)
        rb_raise(rb_eArgError, "size pool index out of range");
    if (!NIL_P(heap))
        return stat_of_size((size_t)FIX2LONG(heap), hash_or_symbol);
    for (int index = 0; index < CRUBY_SIZES; index++) {
        VALUE each = rb_hash_lookup(hash_or_symbol, INT2FIX(index));
        if (!RB_TYPE_P(each, T_HASH))
            rb_hash_aset(hash_or_symbol, INT2FIX(index), each = rb_hash_new());
        stat_of_size((size_t)index, each);
    }
    return hash_or_symbol;
}
