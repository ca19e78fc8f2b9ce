#include "gc/libgc/ranges.h"

#include "gc/libgc/cycles.h"
#include "gc/libgc/pushed.h"

#include <link.h>

struct range {
    uintptr_t from;
    uintptr_t to;
};

struct ranges {
    struct range *each;
    size_t count;
    size_t capacity;
};

static struct ranges loaded;
static struct ranges added;
static struct ranges excluded;
static static_roots_fn *has_static_roots;

size_t ranges_scanned_bytes;

DEFINE_SETTING(int, no_dls, 0)

static void append(struct ranges *ranges, uintptr_t from, uintptr_t to)
{
    if (from >= to)
        return;
    if (!array_make_room(&ranges->each, &ranges->capacity, ranges->count, sizeof *ranges->each))
        layer_fail("out of memory for the table of roots");
    ranges->each[ranges->count++] = (struct range){from, to};
}

static void scan(struct ramp_visitor *visitor, enum root_scope scope, uintptr_t from, uintptr_t to)
{
    ranges_scanned_bytes += excess(to, from);
    host_visit_range(visitor, scope, from, to);
}

void ranges_scan(struct ramp_visitor *visitor, uintptr_t from, uintptr_t to)
{
    scan(visitor, ROOTS_ALL, from, to);
}

static void scan_unless_excluded(struct ramp_visitor *visitor, enum root_scope scope,
                                 struct range range)
{
    while (range.from < range.to) {
        struct range gap = {range.to, range.to};
        for (size_t index = 0; index < excluded.count; index++)
            if (excluded.each[index].to > range.from && excluded.each[index].from < gap.from)
                gap = excluded.each[index];
        scan(visitor, scope, range.from, gap.from);
        range.from = gap.to;
    }
}

void ranges_visit(struct ramp_visitor *visitor, enum root_scope scope)
{
    for (size_t index = 0; index < loaded.count; index++)
        scan_unless_excluded(visitor, scope, loaded.each[index]);
    for (size_t index = 0; index < added.count; index++)
        scan_unless_excluded(visitor, scope, added.each[index]);
}

static struct range segment_range(const struct dl_phdr_info *library, const ElfW(Phdr) * segment)
{
    uintptr_t from = library->dlpi_addr + segment->p_vaddr;
    return (struct range){from, from + segment->p_memsz};
}

/* The program itself comes first, and GC_no_dls stops the walk there. What the loader makes
 * read-only after relocating can't point into the heap. */
static int list_static_data(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    const ElfW(Phdr) *end = library->dlpi_phdr + library->dlpi_phnum;
    struct range fixed = {0, 0};
    for (const ElfW(Phdr) *segment = library->dlpi_phdr; segment < end; segment++)
        if (segment->p_type == PT_GNU_RELRO)
            fixed = segment_range(library, segment);
    for (const ElfW(Phdr) *segment = library->dlpi_phdr; segment < end; segment++) {
        struct range data = segment_range(library, segment);
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W) ||
            (has_static_roots &&
             !has_static_roots(library->dlpi_name, (void *)data.from, data.to - data.from)))
            continue;
        append(&loaded, data.from, min_size(data.to, fixed.from));
        append(&loaded, max_size(data.from, fixed.to), data.to);
    }
    return GC_no_dls;
}

struct fixed_call {
    void (*function)(void *data);
    void *data;
};

static int call_fixed(struct dl_phdr_info *library, size_t size, void *argument)
{
    (void)library, (void)size;
    const struct fixed_call *call = argument;
    loaded.count = 0;
    dl_iterate_phdr(list_static_data, NULL);
    call->function(call->data);
    return 1;
}

/* glibc holds a recursive lock around the callbacks, and takes it to add or unmap a library. */
void ranges_with_libraries_fixed(void (*function)(void *data), void *data)
{
    dl_iterate_phdr(call_fixed, &(struct fixed_call){function, data});
}

static void refuse_in_scan(const char *call)
{
    if (cycles_is_in_pause() && pushed_to)
        layer_fail("%s was called while roots were being scanned", call);
}

void GC_add_roots(void *start, void *end)
{
    GC_init();
    refuse_in_scan(__func__);
    layer_lock();
    size_t index = 0;
    while (index < added.count && added.each[index].from != (uintptr_t)start)
        index++;
    if (index < added.count)
        added.each[index].to = max_size(added.each[index].to, (uintptr_t)end);
    else
        append(&added, (uintptr_t)start, (uintptr_t)end);
    layer_unlock();
}

void GC_remove_roots(void *start, void *end)
{
    refuse_in_scan(__func__);
    layer_lock();
    for (size_t index = added.count; index--;)
        if (added.each[index].from >= (uintptr_t)start && added.each[index].to <= (uintptr_t)end)
            added.each[index] = added.each[--added.count];
    layer_unlock();
}

void GC_clear_roots(void)
{
    GC_remove_roots(NULL, (void *)UINTPTR_MAX);
}

void GC_exclude_static_roots(void *start, void *end)
{
    refuse_in_scan(__func__);
    layer_lock();
    append(&excluded, (uintptr_t)start, (uintptr_t)end);
    layer_unlock();
}

void GC_clear_exclusion_table(void)
{
    layer_lock();
    excluded.count = 0;
    layer_unlock();
}

void GC_register_has_static_roots_callback(static_roots_fn *has_roots)
{
    layer_lock();
    has_static_roots = has_roots;
    layer_unlock();
}
