#include "gc/heap/window.h"

#include "gc/heap/memory.h"
#include "gc/heap/space.h"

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

/* The kernel loads programs from two thirds of the way up, and maps downward from the top. Runtimes
 * that pick addresses at random keep to the lower half. Between lie slots of one size, the same for
 * every copy of this library in the process, and a slot is whose its first page is. */
static bool claim_slot(struct window *window, uintptr_t top, size_t alignment)
{
    size_t slot_size = power_of_two_from(max_size(4 * memory_of_machine(), 16 * GIB));
    size_t slots = top / 6 / slot_size;
    if (window->size + alignment > slot_size)
        return false;
    /* As random as the kernel has made the stack's address. */
    uint64_t chance = (uintptr_t)__builtin_frame_address(0) * GOLDEN_RATIO;
    for (size_t tried = 0; tried < slots && !window->claim; tried++) {
        uintptr_t slot = top / 2 + ((chance >> 48) + tried) % slots * slot_size;
        window->claim = memory_reserve(slot, (size_t)getpagesize());
        if (!window->claim && errno != EEXIST)
            return false;
    }
    size_t places = (slot_size - window->size) / alignment;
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

bool window_open(struct window *window, size_t size, size_t alignment)
{
    *window = (struct window){.size = round_up(size, alignment)};
    /* The kernel puts these bytes on the first stack, at the top of the address space. */
    uintptr_t top = min_size(power_of_two_from(getauxval(AT_RANDOM)), HIGHEST_TOP);
    bool crowded = top < HIGHEST_TOP && memory_quota() == SIZE_MAX;
    if (crowded && reserve_whole(window, alignment))
        return true;
    return claim_slot(window, top, alignment) || (!crowded && reserve_whole(window, alignment));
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
    memory_advise_huge(region->base + before, region->size - before, false);
    if (memory_commit(region->base + before, region->size - before, false))
        return true;
    region_resize(window, region, before);
    return false;
}
