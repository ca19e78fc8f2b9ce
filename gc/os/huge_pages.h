/* Where a heap asks for transparent huge pages. Pure. */
#ifndef RAMPGC_GC_OS_HUGE_PAGES_H
#define RAMPGC_GC_OS_HUGE_PAGES_H

#include <stddef.h>
#include <stdint.h>

/* Zeroing a larger one in a fault would take longer than a frame. */
#define LARGEST_USEFUL_HUGE_PAGE ((size_t)32 << 20)
/* A heap smaller than this many should not pay for a whole one. */
#define HUGE_PAGES_TO_EARN 8

struct huge_range {
    size_t page; /* the unit in which memory comes there */
    size_t from;
    size_t to;
};

/* A huge page is what one page of 8-byte entries maps: 2, 32 or 512 MiB for pages of 4, 16 or 64
 * KiB. The range is in bytes from the heap's start, which is aligned to its `page`. */
static inline struct huge_range huge_pages_for(size_t page_size, size_t limit)
{
    size_t huge = page_size / sizeof(uint64_t) * page_size;
    if (huge > LARGEST_USEFUL_HUGE_PAGE || limit / huge <= HUGE_PAGES_TO_EARN)
        return (struct huge_range){.page = page_size};
    return (struct huge_range){huge, HUGE_PAGES_TO_EARN * huge, limit / huge * huge};
}

/* How far a heap can be touched with no page coming in that reaches past `bytes`. */
static inline size_t huge_round_down(const struct huge_range *range, size_t bytes)
{
    return bytes > range->from && bytes < range->to ? bytes - bytes % range->page : bytes;
}

#endif
