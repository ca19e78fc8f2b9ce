#include "tests/guest/process.h"

#include "gc/collect/collector.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* qemu-user passes mincore on, so its answer is in the host's pages, whatever size it reports. */
size_t heap_resident_bytes(void)
{
    enum {
        UNWRITTEN = 0xfe
    };
    const struct space *space = collector_of(heap)->space;
    size_t bytes = 0;
    unsigned char resident[1024];
    size_t step = CHUNK_BLOCKS * BLOCK_SIZE;
    lock_acquire(&collector_of(heap)->space->lock);
    size_t extent = space_extent(space) * BLOCK_SIZE;
    lock_release(&collector_of(heap)->space->lock);
    for (size_t offset = 0; offset < extent; offset += step) {
        memset(resident, UNWRITTEN, sizeof resident);
        if (mincore(space_address(&space->map, offset), step, resident) != 0) {
            /* It also refuses what can't be read, as a decommitted chunk can't. */
            REQUIRE(TEST_EMULATED && errno == ENOMEM);
            continue;
        }
        const unsigned char *end = memchr(resident, UNWRITTEN, sizeof resident);
        size_t pages = end ? (size_t)(end - resident) : sizeof resident;
        for (size_t page = 0; page < pages; page++)
            bytes += (resident[page] & 1) * step / pages;
    }
    return bytes;
}

static void *sleep_ms(void *milliseconds)
{
    usleep((useconds_t)(uintptr_t)milliseconds * 1000);
    return NULL;
}

void rest_ms(unsigned milliseconds)
{
    ramp_run_blocked(self, sleep_ms, (void *)(uintptr_t)milliseconds);
}
