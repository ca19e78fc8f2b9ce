#include "gc/os/window.h"

#include "gc/include/basics.h"
#include "gc/os/memory.h"

#include <errno.h>
#include <sys/auxv.h>
#include <unistd.h>

#define GIB (1024 * MIB)
/* Addresses stay below this, which leaves bit 47 to those who tag their pointers. */
#define HIGHEST_TOP ((uintptr_t)1 << 47)
#define GOLDEN_RATIO 0x9e3779b97f4a7c15

static size_t power_of_two_from(size_t least)
{
    return (size_t)1 << (64 - __builtin_clzll(least - 1));
}

/* The kernel puts these bytes on the first stack, at the top of the address space. */
static uintptr_t top_of_addresses(void)
{
    return min_size(power_of_two_from(getauxval(AT_RANDOM)), HIGHEST_TOP);
}

struct slots {
    uintptr_t first;
    size_t size;
    size_t count;
    size_t most_tried;
};

/* The kernel loads programs from two thirds of the way up, and maps downward from the top. Runtimes
 * that pick addresses at random keep to the lower half. Between lie slots, the same for every copy
 * of this library in the process, and a slot is whose its first page is. */
static struct slots slots_for_heaps(uintptr_t top)
{
    size_t size = power_of_two_from(max_size(4 * memory_of_machine(), 16 * GIB));
    return (struct slots){top / 2, size, top / 32 * 5 / size, SIZE_MAX};
}

static struct slots small_slots(uintptr_t top)
{
    return (struct slots){top / 32 * 21, 2 * SMALL_WINDOW, top / 128 / (2 * SMALL_WINDOW), 8};
}

static bool claim_slot(struct window *window, struct slots slots, size_t alignment)
{
    static uint64_t claims;
    if (window->size + alignment > slots.size)
        return false;
    /* As random as the kernel has made the stack's address. */
    uint64_t chance = getauxval(AT_RANDOM) * GOLDEN_RATIO;
    for (size_t tried = 0; tried < min_size(slots.count, slots.most_tried) && !window->claim;
         tried++) {
        uint64_t number = (chance >> 48) + __atomic_fetch_add(&claims, 1, __ATOMIC_RELAXED);
        window->claim =
            memory_reserve(slots.first + number % slots.count * slots.size, memory_page_size());
        if (!window->claim && errno != EEXIST)
            return false;
    }
    size_t places = (slots.size - window->size) / alignment;
    window->start = window->claim + (1 + (chance >> 24) % places) * alignment;
    return window->claim;
}

static bool reserve_whole(struct window *window, size_t alignment)
{
    uintptr_t reserved = memory_reserve(0, window->size + alignment);
    if (!reserved)
        return false;
    window->start = round_up(reserved, alignment);
    memory_unmap((void *)reserved, window->start - reserved);
    memory_unmap((void *)(window->start + window->size), reserved + alignment - window->start);
    return true;
}

static bool open_in(struct window *window, size_t size, size_t alignment,
                    struct slots (*slots_below)(uintptr_t top))
{
    *window = (struct window){.size = round_up(size, alignment)};
    uintptr_t top = top_of_addresses();
    bool crowded = top < HIGHEST_TOP && memory_quota() == SIZE_MAX;
    if (crowded && reserve_whole(window, alignment))
        return true;
    return claim_slot(window, slots_below(top), alignment) ||
           (!crowded && reserve_whole(window, alignment));
}

bool window_open(struct window *window, size_t size, size_t alignment)
{
    return open_in(window, size, alignment, slots_for_heaps);
}

bool window_open_small(struct window *window, size_t size)
{
    return open_in(window, size, memory_page_size(), small_slots);
}

void window_close(struct window *window)
{
    if (window->claim)
        memory_unmap((void *)window->claim, 1);
    else
        memory_unmap((void *)window->start, window->size);
}

struct region window_carve(struct window *window, size_t most)
{
    most = round_up(most, (size_t)getpagesize());
    if (most > window->size - window->carved)
        return (struct region){0};
    window->carved += most;
    return (struct region){.base = (char *)window->start + window->carved - most};
}

bool region_resize(const struct window *window, struct region *region, size_t size)
{
    size = round_up(size, (size_t)getpagesize());
    if (size > region->size && window->claim &&
        !memory_reserve((uintptr_t)region->base + region->size, size - region->size))
        return false;
    if (size < region->size && window->claim)
        memory_unmap(region->base + size, region->size - size);
    else if (size < region->size)
        memory_decommit(region->base + size, region->size - size);
    region->size = size;
    return true;
}

/* Tables are used sparsely, so they get no huge pages. */
bool region_resize_table(const struct window *window, struct region *region, size_t size)
{
    size_t before = region->size;
    if (!region_resize(window, region, size))
        return false;
    if (region->size <= before)
        return true;
    if (region->size >= SMALLEST_HUGE_PAGE)
        memory_advise_huge(region->base, region->size, false);
    if (memory_commit(region->base + before, region->size - before, false))
        return true;
    region_resize(window, region, before);
    return false;
}
