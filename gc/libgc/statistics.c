/* The heap's sizes, in libgc's terms. None of these takes a lock, since callbacks use them. */
#include "gc/libgc/cycles.h"
#include "sched/clock.h"

#include <stdio.h>
#include <string.h>

static struct host_sizes sizes(void)
{
    return GC_is_init_called() ? host_sizes(the_heap) : (struct host_sizes){0};
}

size_t GC_get_memory_use(void)
{
    struct host_sizes now = sizes();
    return now.old + now.young;
}

size_t GC_get_heap_size(void)
{
    return sizes().heap;
}

size_t GC_get_free_bytes(void)
{
    size_t size = GC_get_heap_size();
    return size - min_size(size, GC_get_memory_use());
}

/* What has been given back is not counted as heap at all. */
size_t GC_get_unmapped_bytes(void)
{
    return 0;
}

size_t GC_get_obtained_from_os_bytes(void)
{
    return sizes().reached;
}

static uint64_t time_in_majors(void)
{
    return GC_is_init_called() ? host_time_in_majors(the_heap) : 0;
}

static uint64_t measured_from = UINT64_MAX;

void GC_start_performance_measurement(void)
{
    measured_from = min_size(measured_from, time_in_majors());
}

unsigned long GC_get_full_gc_total_time(void)
{
    uint64_t ns = time_in_majors();
    return (ns - min_size(ns, measured_from)) / NS_PER_MS;
}

size_t GC_get_bytes_since_gc(void)
{
    return cycles_totals_since_collection().allocated;
}

size_t GC_get_expl_freed_bytes_since_gc(void)
{
    return cycles_totals_since_collection().freed;
}

size_t GC_get_total_bytes(void)
{
    return cycles_totals().allocated;
}

static void give(GC_word *place, size_t value)
{
    if (place)
        *place = value;
}

void GC_get_heap_usage_safe(GC_word *heap_size, GC_word *free_bytes, GC_word *unmapped_bytes,
                            GC_word *bytes_since_gc, GC_word *total_bytes)
{
    layer_lock();
    give(heap_size, GC_get_heap_size());
    give(free_bytes, GC_get_free_bytes());
    give(unmapped_bytes, GC_get_unmapped_bytes());
    give(bytes_since_gc, GC_get_bytes_since_gc());
    give(total_bytes, GC_get_total_bytes());
    layer_unlock();
}

/* A newer caller's further fields are all ones, as in libgc. */
size_t GC_get_prof_stats_unsafe(struct GC_prof_stats_s *stats, size_t size)
{
    struct cycles_totals since = cycles_totals_since_collection();
    struct cycles_totals all = cycles_totals();
    struct GC_prof_stats_s known = {
        .heapsize_full = GC_get_heap_size(),
        .free_bytes_full = GC_get_free_bytes(),
        .bytes_allocd_since_gc = since.allocated,
        .allocd_bytes_before_gc = all.allocated - since.allocated,
        .non_gc_bytes = GC_non_gc_bytes,
        .gc_no = GC_get_gc_no(),
        .bytes_reclaimed_since_gc = since.reclaimed,
        .reclaimed_bytes_before_gc = all.reclaimed - min_size(since.reclaimed, all.reclaimed),
        .expl_freed_bytes_since_gc = since.freed,
        .obtained_from_os_bytes = GC_get_obtained_from_os_bytes(),
    };
    size_t filled = min_size(size, sizeof known);
    memset(stats, 0xff, size);
    memcpy(stats, &known, filled);
    return filled;
}

size_t GC_get_prof_stats(struct GC_prof_stats_s *stats, size_t size)
{
    layer_lock();
    size_t filled = GC_get_prof_stats_unsafe(stats, size);
    layer_unlock();
    return filled;
}

void GC_dump_named(const char *name)
{
    struct host_weak_counts weak =
        GC_is_init_called() ? host_weak_counts(the_heap) : (struct host_weak_counts){0};
    printf("rampgc heap%s%s: %zu bytes, %zu of them free; %zu allocated in all; %lu collections; "
           "%zu finalizers; %zu links\n",
           name ? " " : "", name ? name : "", GC_get_heap_size(), GC_get_free_bytes(),
           GC_get_total_bytes(), GC_get_gc_no(), weak.finalizers - weak.due, weak.links);
}

void GC_dump(void)
{
    GC_dump_named(NULL);
}
