/* The system calls on memory. None changes errno unless it reports a failure. */
#ifndef RAMPGC_GC_OS_MEMORY_H
#define RAMPGC_GC_OS_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SMALLEST_HUGE_PAGE ((size_t)2 << 20)

/* Zeroed memory that is resident only in the small pages that are touched, or NULL. */
void *memory_map(size_t size);
/* The same at a multiple of `size`, which is a power of two and whole pages. */
void *memory_map_aligned(size_t size);
/* It does nothing for NULL. */
void memory_unmap(void *memory, size_t size);

/* Inaccessible addresses, which are not charged, locked or dumped: at `address` and nowhere else,
 * or anywhere for 0. Returns them, or 0. */
uintptr_t memory_reserve(uintptr_t address, size_t size);

/* From reserved to usable, and back. The way back forgets the contents and all advice. */
bool memory_commit(void *start, size_t size, bool executable);
bool memory_decommit(void *start, size_t size);

/* For committed memory that is to fault for a while. */
bool memory_set_accessible(void *start, size_t size, bool accessible);

/* Gives the pages back. Returns whether they read as zeros now, which locked ones don't. */
bool memory_discard(void *start, size_t size);

/* Only advice, which a kernel may refuse. */
void memory_advise_huge(void *start, size_t size, bool huge);
void memory_split_huge(void *page);
void memory_wipe_on_fork(void *start, size_t size);
void memory_populate(void *start, size_t size);

size_t memory_page_size(void);
size_t memory_of_machine(void);

/* The lower of the limits on addresses and on data, or SIZE_MAX. */
size_t memory_quota(void);

#endif
