#include "gc/os/memory.h"

#include "sched/linux.h"
#include "sched/sandbox.h"
#include "sched/sysfile.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)
#define PRESUMED_MEMORY ((size_t)64 << 30)

static bool advise(enum optional_call call, void *start, size_t size, int advice)
{
    int saved_errno = errno;
    bool taken = sandbox_permits(call) && madvise(start, size, advice) == 0;
    errno = saved_errno;
    return taken;
}

void *memory_map(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    if (size >= SMALLEST_HUGE_PAGE)
        memory_advise_huge(memory, size, false);
    return memory;
}

/* The kernel maps downward, so after one aligned mapping the next mostly is too. */
void *memory_map_aligned(size_t size)
{
    char *memory = memory_map(size);
    if ((uintptr_t)memory % size == 0)
        return memory;
    memory_unmap(memory, size);
    if (!(memory = memory_map(2 * size)))
        return NULL;
    size_t below = size - (uintptr_t)memory % size;
    memory_unmap(memory, below);
    memory_unmap(memory + below + size, size - below);
    return memory + below;
}

/* ThreadSanitizer forgets the accesses to whole pages only. It would take the rest for races with
 * a ring at the same address, since it does not see liburing map one. */
void memory_unmap(void *memory, size_t size)
{
    size_t page = (size_t)getpagesize();
    if (memory && size)
        munmap(memory, (size + page - 1) / page * page);
}

/* A hint, since kernels before 4.17 and the sanitizers don't know MAP_FIXED_NOREPLACE. */
uintptr_t memory_reserve(uintptr_t address, size_t size)
{
    void *reserved = mmap((void *)address, size, PROT_NONE, ANONYMOUS, -1, 0);
    if (reserved == MAP_FAILED)
        return 0;
    if (!address || (uintptr_t)reserved == address)
        return (uintptr_t)reserved;
    munmap(reserved, size);
    errno = EEXIST;
    return 0;
}

bool memory_commit(void *start, size_t size, bool executable)
{
    return mprotect(start, size, PROT_READ | PROT_WRITE | (executable ? PROT_EXEC : 0)) == 0;
}

/* mprotect would leave the range charged, and in the core file. */
bool memory_decommit(void *start, size_t size)
{
    return mmap(start, size, PROT_NONE, ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

bool memory_set_accessible(void *start, size_t size, bool accessible)
{
    return mprotect(start, size, accessible ? PROT_READ | PROT_WRITE : PROT_NONE) == 0;
}

bool memory_discard(void *start, size_t size)
{
    return advise(CALL_DISCARD_PAGES, start, size, MADV_DONTNEED);
}

void memory_advise_huge(void *start, size_t size, bool huge)
{
    advise(CALL_ADVISE_PAGES, start, size, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

/* The kernel splits a huge page in order to age a part of it. */
void memory_split_huge(void *page)
{
    advise(CALL_SPLIT_PAGES, page, (size_t)getpagesize(), ADVICE_COLD);
}

void memory_wipe_on_fork(void *start, size_t size)
{
    advise(CALL_ADVISE_PAGES, start, size, ADVICE_WIPE_ON_FORK);
}

void memory_populate(void *start, size_t size)
{
    advise(CALL_ADVISE_PAGES, start, size, ADVICE_POPULATE);
}

size_t memory_page_size(void)
{
    return (size_t)getpagesize();
}

size_t memory_of_machine(void)
{
    if (sandbox_permits(CALL_SYSINFO))
        return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)getpagesize();
    char first_line[64];
    sysfile_text(first_line, sizeof first_line, "", "/proc/meminfo");
    size_t kib = strtoull(first_line + strcspn(first_line, "0123456789"), NULL, 10);
    return kib ? kib << 10 : PRESUMED_MEMORY;
}

size_t memory_quota(void)
{
    struct rlimit addresses;
    struct rlimit data;
    if (getrlimit(RLIMIT_AS, &addresses) != 0 || getrlimit(RLIMIT_DATA, &data) != 0)
        return SIZE_MAX;
    return addresses.rlim_cur < data.rlim_cur ? addresses.rlim_cur : data.rlim_cur;
}
