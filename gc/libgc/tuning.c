#include "gc/libgc/tuning.h"

#include "gc/libgc/allocation.h"

#include <stdlib.h>

#define USUAL_DIVISOR 3
/* As in libgc. */
#define MOST_MARKERS 16

GC_word GC_free_space_divisor = USUAL_DIVISOR;
/* The markers beside the first, where the program chose their number. */
int GC_parallel;

/* Under the allocation lock. */
static struct host_tuning wanted = {.least_headroom = 1};
static bool markers_are_from_environment;

void tuning_apply(void)
{
    if (!the_heap)
        return;
    wanted.headroom_factor =
        (double)USUAL_DIVISOR / (double)max_size(LOAD(GC_free_space_divisor), 1);
    STORE(GC_parallel, (int)excess(wanted.markers, 1));
    host_tune(the_heap, &wanted);
}

static void change(size_t *setting, size_t value)
{
    layer_lock();
    STORE(*setting, value);
    tuning_apply();
    layer_unlock();
}

/* libgc runs with a bad value too. */
static void read_number(const char *name, size_t least, size_t *number, const char *warning)
{
    const char *text = layer_setting(name);
    size_t value;
    if (!text || !*text)
        return;
    if (host_parse_size(text, &value) && value >= least)
        *number = value;
    else
        layer_warn(warning, (GC_word)text);
}

void tuning_read_environment(void)
{
    size_t markers = 0;
    read_number("GC_INITIAL_HEAP_SIZE", 0, &wanted.least_heap,
                "GC Warning: ignoring GC_INITIAL_HEAP_SIZE=%s, which is not a size such as 64M\n");
    read_number("GC_FREE_SPACE_DIVISOR", 1, &GC_free_space_divisor,
                "GC Warning: ignoring GC_FREE_SPACE_DIVISOR=%s, which is not a number from 1 up\n");
    read_number("GC_MARKERS", 1, &markers,
                "GC Warning: ignoring GC_MARKERS=%s, which is not a number from 1 up\n");
    markers_are_from_environment = markers;
    if (markers)
        wanted.markers = min_size(markers, MOST_MARKERS);
}

void GC_set_max_heap_size(GC_word bytes)
{
    change(&wanted.limit, bytes);
}

/* The memory comes as it is used. What counts is that no major is due before that. */
int GC_expand_hp(size_t bytes)
{
    GC_init();
    layer_lock();
    struct host_sizes sizes = host_sizes(the_heap);
    size_t used = sizes.old + sizes.young;
    size_t expanded = saturated_sum(max_size(wanted.least_heap, used), bytes);
    bool fits = expanded <= sizes.limit;
    if (fits)
        change(&wanted.least_heap, max_size(expanded, saturated_sum(sizes.heap, bytes)));
    layer_unlock();
    return fits;
}

void GC_set_free_space_divisor(GC_word divisor)
{
    change(&GC_free_space_divisor, divisor);
}

GC_word GC_get_free_space_divisor(void)
{
    return LOAD(GC_free_space_divisor);
}

void GC_set_min_bytes_allocd(size_t bytes)
{
    change(&wanted.least_headroom, bytes);
}

size_t GC_get_min_bytes_allocd(void)
{
    return LOAD(wanted.least_headroom);
}

void GC_set_markers_count(unsigned count)
{
    if (!markers_are_from_environment)
        change(&wanted.markers, min_size(count, MOST_MARKERS));
}

int GC_get_parallel(void)
{
    return LOAD(GC_parallel);
}

/* They are started for the cycles that need them. */
void GC_start_mark_threads(void)
{
}
