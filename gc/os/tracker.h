/* The kernel's write tracking: userfaultfd in asynchronous write-protect mode, read through
 * PAGEMAP_SCAN. A page reads as written unless it was protected and not written since, so failing
 * to protect one is always safe. Nothing here allocates. */
#ifndef RAMPGC_GC_OS_TRACKER_H
#define RAMPGC_GC_OS_TRACKER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct file_identity {
    uint64_t device, inode;
};

struct write_tracker {
    bool open;
    int faults;
    int pagemap;
    struct file_identity faults_file, pagemap_file;
};

/* Returns 0 or a negative errno. Every page starts as written. */
int tracker_open(struct write_tracker *tracker, uintptr_t start, size_t size);
/* For addresses that were mapped since. If that fails, so does the next scan of them. */
void tracker_cover(const struct write_tracker *tracker, uintptr_t start, size_t size);
/* The program may have closed the descriptors, and a number that is its own by now stays open. */
bool tracker_is_intact(const struct write_tracker *tracker);
void tracker_close(struct write_tracker *tracker);

/* Calls `written` for each run of such pages in [from, to). Returns 0 or a negative errno. */
int tracker_scan(const struct write_tracker *tracker, uintptr_t from, uintptr_t to,
                 void (*written)(void *context, uintptr_t from, uintptr_t to), void *context);

/* Both ends are page-aligned. */
void tracker_protect(const struct write_tracker *tracker, uintptr_t from, uintptr_t to,
                     bool protect);

#endif
