#include "gc/os/tracker.h"

#include "sched/descriptor.h"
#include "sched/linux.h"
#include "sched/sandbox.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REGIONS_A_CALL 128
#define DUMPABLE_FOR_ROOT 2

/* Not ioctl(), whose request is an int in musl and unsigned long in glibc. */
static long control(int descriptor, unsigned request, void *argument)
{
    return syscall(SYS_ioctl, descriptor, request, argument);
}

static void ignore(void *context, uintptr_t from, uintptr_t to)
{
    (void)context, (void)from, (void)to;
}

static int identify(int descriptor, struct file_identity *file)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return -errno;
    *file = (struct file_identity){status.st_dev, status.st_ino};
    return 0;
}

static bool is_still(int descriptor, struct file_identity ours)
{
    struct file_identity now = ours;
    return identify(descriptor, &now) != -EBADF && now.device == ours.device &&
           now.inode == ours.inode;
}

static void close_unless_replaced(int descriptor, struct file_identity ours)
{
    if (is_still(descriptor, ours))
        close(descriptor);
}

/* The kernel, and not the program, made the process undumpable, and that can be put back. Only the
 * kernel can make it dumpable for root alone, which matters if it would dump. */
static bool may_be_dumpable_briefly(void)
{
    if (!sandbox_permits(CALL_SET_DUMPABLE) || getauxval(AT_SECURE) ||
        (geteuid() == getauxval(AT_EUID) && getegid() == getauxval(AT_EGID)))
        return false;
    struct rlimit core;
    int dumpable = prctl(PR_GET_DUMPABLE);
    return !dumpable ||
           (dumpable == DUMPABLE_FOR_ROOT && getrlimit(RLIMIT_CORE, &core) == 0 && !core.rlim_cur);
}

/* Dropping root makes a process undumpable, and its files in /proc root's. */
static int open_pagemap(void)
{
    static const char path[] = "/proc/thread-self/pagemap";
    int pagemap = open(path, O_RDONLY | O_CLOEXEC);
    if (pagemap < 0 && errno == EACCES && may_be_dumpable_briefly() &&
        prctl(PR_SET_DUMPABLE, 1L) == 0) {
        pagemap = open(path, O_RDONLY | O_CLOEXEC);
        prctl(PR_SET_DUMPABLE, 0L);
    }
    return descriptor_raise(pagemap);
}

static long cover(int faults, uintptr_t start, size_t size)
{
    return control(faults, FAULTS_REGISTER,
                   &(struct faults_registration){start, size, FAULTS_REGISTER_TO_PROTECT, 0});
}

/* A kernel that lacks a feature calls the request invalid. */
static int start_tracking(struct write_tracker *tracker, uintptr_t start, size_t size)
{
    struct faults_handshake handshake = {FAULTS_API,
                                         FAULTS_PROTECT_UNPOPULATED | FAULTS_PROTECT_ASYNC, 0};
    if (control(tracker->faults, FAULTS_SHAKE_HANDS, &handshake) != 0 ||
        cover(tracker->faults, start, size) != 0)
        return errno == EINVAL ? -EOPNOTSUPP : -errno;
    tracker->pagemap = open_pagemap();
    if (tracker->pagemap < 0)
        return -errno;
    int error = tracker_scan(tracker, start, start + (size_t)getpagesize(), ignore, NULL);
    error = error ? error : identify(tracker->faults, &tracker->faults_file);
    error = error ? error : identify(tracker->pagemap, &tracker->pagemap_file);
    if (error)
        close(tracker->pagemap);
    return error == -ENOTTY ? -EOPNOTSUPP : error;
}

int tracker_open(struct write_tracker *tracker, uintptr_t start, size_t size)
{
    sandbox_survey();
    if (!sandbox_permits(CALL_TRACK_WRITES))
        return -EPERM;
    tracker->faults = descriptor_raise((int)syscall(SYS_userfaultfd, FAULTS_FLAGS));
    if (tracker->faults < 0)
        return errno == EINVAL ? -EOPNOTSUPP : -errno;
    int error = start_tracking(tracker, start, size);
    if (error)
        close(tracker->faults);
    tracker->open = !error;
    return error;
}

void tracker_cover(const struct write_tracker *tracker, uintptr_t start, size_t size)
{
    if (tracker->open)
        cover(tracker->faults, start, size);
}

bool tracker_is_intact(const struct write_tracker *tracker)
{
    return tracker->open && is_still(tracker->faults, tracker->faults_file) &&
           is_still(tracker->pagemap, tracker->pagemap_file);
}

void tracker_close(struct write_tracker *tracker)
{
    if (tracker->open) {
        close_unless_replaced(tracker->pagemap, tracker->pagemap_file);
        close_unless_replaced(tracker->faults, tracker->faults_file);
    }
    tracker->open = false;
}

/* Asking for written pages and nothing else takes the kernel's fast path. Pages that were never
 * touched then read as written, until they are protected. */
int tracker_scan(const struct write_tracker *tracker, uintptr_t from, uintptr_t to,
                 void (*written)(void *context, uintptr_t from, uintptr_t to), void *context)
{
    struct pagemap_region regions[REGIONS_A_CALL] = {0};
    while (from < to) {
        struct pagemap_scan scan = {
            .size = sizeof scan,
            .flags = SCAN_FAILS_IF_UNTRACKED,
            .from = from,
            .to = to,
            .regions = (uintptr_t)regions,
            .room = REGIONS_A_CALL,
            .required = SCAN_PAGE_WRITTEN,
            .returned = SCAN_PAGE_WRITTEN,
        };
        long count = control(tracker->pagemap, SCAN_PAGEMAP, &scan);
        if (count < 0 || scan.reached <= from)
            return count < 0 ? -errno : -EIO;
        for (long index = 0; index < count; index++)
            written(context, regions[index].from, regions[index].to);
        from = scan.reached;
    }
    return 0;
}

void tracker_protect(const struct write_tracker *tracker, uintptr_t from, uintptr_t to,
                     bool protect)
{
    control(tracker->faults, FAULTS_PROTECT, &(struct faults_protection){from, to - from, protect});
}
