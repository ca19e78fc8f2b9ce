/*
 * The range of addresses that one heap, or one thread's bump pointers, grow into.
 *
 * Reserved addresses count against `ulimit -v` and against the limit on locked memory, and a
 * program may set either at any time. So a window lies far from where the kernel puts mappings, and
 * takes its addresses only as they are needed. If something has been mapped in the way, it can't
 * grow. Where there is no such place, or the address space is small and crowded, it is reserved
 * whole.
 */
#ifndef RAMPGC_GC_OS_WINDOW_H
#define RAMPGC_GC_OS_WINDOW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct window {
    uintptr_t start;
    size_t size;
    size_t carved;
    uintptr_t claim; /* a page that keeps other heaps away; 0 if the window is reserved whole */
};

/* A part of a window, which grows upward. */
struct region {
    char *base;
    size_t size; /* in whole pages */
};

bool window_open(struct window *window, size_t size, size_t alignment);
/* For the many windows of at most SMALL_WINDOW bytes. */
#define SMALL_WINDOW ((size_t)64 << 20)
bool window_open_small(struct window *window, size_t size);
/* Once its regions have a size of 0. */
void window_close(struct window *window);

/* An empty region that can grow to `most` bytes. Its base is NULL if the window has no room. */
struct region window_carve(struct window *window, size_t most);

/* What the first adds is only reserved, and what the second adds is committed. Both give up what
 * is cut off. On failure the region is as it was. */
bool region_resize(const struct window *window, struct region *region, size_t size);
bool region_resize_table(const struct window *window, struct region *region, size_t size);

#endif
