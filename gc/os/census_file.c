#include "gc/os/census_file.h"

#include "gc/os/lock.h"
#include "gc/os/ring.h"
#include "gc/os/text.h"
#include "sched/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATIENCE_SECONDS 1

struct census_file {
    int descriptor;
#if RAMP_URING
    bool has_ring;
    struct io_uring ring;
#endif
};

static bool expand(const char *pattern, char *path)
{
    struct text text = {.size = PATH_MAX};
    text.buffer = path;
    for (const char *at = pattern; *at; at++) {
        if (at[0] == '%' && at[1] == 'p')
            text_add(&text, "%d", getpid());
        else
            text_add(&text, "%c", *at);
        at += at[0] == '%' && (at[1] == 'p' || at[1] == '%');
    }
    return text.length < text.size;
}

/* The heaps of one process share a file, so only the first to open it empties it. */
static bool is_first_to_open(const struct stat *status)
{
    static struct lock lock = LOCK_INITIALIZER;
    static struct opened {
        struct opened *next;
        dev_t device;
        ino_t inode;
    } * all;
    lock_acquire(&lock);
    struct opened *opened = all;
    while (opened && (opened->device != status->st_dev || opened->inode != status->st_ino))
        opened = opened->next;
    bool first = !opened;
    if (first && (opened = malloc(sizeof *opened))) {
        *opened = (struct opened){all, status->st_dev, status->st_ino};
        all = opened;
    }
    lock_release(&lock);
    return first;
}

static int open_for_appending(const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC, 0666);
    struct stat status;
    if (descriptor >= 0 && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
        is_first_to_open(&status) && ftruncate(descriptor, 0) != 0) {
        close(descriptor);
        return -1;
    }
    return descriptor_raise(descriptor);
}

#if RAMP_URING
static void open_ring(struct census_file *file)
{
    file->has_ring = ring_open(&file->ring, 2);
    if (file->has_ring)
        ring_raise(&file->ring);
}

static void close_ring(struct census_file *file)
{
    if (file->has_ring)
        ring_close(&file->ring);
    file->has_ring = false;
}

/* The linked timeout is what plain write can't offer: a stuck file can't hang the heap's end. */
static ssize_t write_once(struct census_file *file, const char *bytes, size_t size)
{
    if (!file->has_ring)
        return write(file->descriptor, bytes, size);
    struct __kernel_timespec patience = {.tv_sec = PATIENCE_SECONDS};
    struct io_uring_sqe *request = io_uring_get_sqe(&file->ring);
    io_uring_prep_write(request, file->descriptor, bytes, (unsigned)size, (uint64_t)-1);
    io_uring_sqe_set_flags(request, IOSQE_IO_LINK);
    io_uring_sqe_set_data(request, file);
    request = io_uring_get_sqe(&file->ring);
    io_uring_prep_link_timeout(request, &patience, 0);
    io_uring_sqe_set_data(request, NULL);
    if (io_uring_submit(&file->ring) != 2) {
        close_ring(file);
        errno = EIO;
        return -1;
    }
    int result = -EIO;
    for (int awaited = 2; awaited;) {
        struct io_uring_cqe *completion;
        if (io_uring_wait_cqe(&file->ring, &completion) != 0)
            continue;
        if (io_uring_cqe_get_data(completion))
            result = completion->res;
        io_uring_cqe_seen(&file->ring, completion);
        awaited--;
    }
    errno = -result;
    return result;
}
#else
static void open_ring(struct census_file *file)
{
    (void)file;
}

static void close_ring(struct census_file *file)
{
    (void)file;
}

static ssize_t write_once(struct census_file *file, const char *bytes, size_t size)
{
    return write(file->descriptor, bytes, size);
}
#endif

struct census_file *census_file_open(const char *pattern, struct error_text error)
{
    char path[PATH_MAX];
    if (!expand(pattern, path)) {
        errno = ENAMETOOLONG;
        error_say(error, "census: the path is too long");
        return NULL;
    }
    struct census_file *file = calloc(1, sizeof *file);
    if (!file || (file->descriptor = open_for_appending(path)) < 0) {
        error_say(error, "census: cannot write %s: %s", path, strerror(errno));
        free(file);
        return NULL;
    }
    open_ring(file);
    return file;
}

void census_file_close(struct census_file *file)
{
    close_ring(file);
    close(file->descriptor);
    free(file);
}

size_t census_file_append(struct census_file *file, const char *bytes, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t written = write_once(file, bytes + done, size - done);
        struct pollfd writable = {.fd = file->descriptor, .events = POLLOUT};
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EAGAIN || poll(&writable, 1, PATIENCE_SECONDS * 1000) < 1)
            break;
    }
    return done;
}
