#include "tools/rampgc/record/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#if RAMP_URING
#include <liburing.h>
#endif

enum {
    FIRST_CAPACITY = 256 << 10,
    GATHER_LIMIT = 256 << 20,
};

struct buffer {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
};

/* One write is under way at a time, which keeps a pipe's bytes in order. */
struct output {
    const char *path;
    int descriptor;
    int error;
    bool created;
    bool begun;
    bool is_file; /* else a pipe or a device */
    bool has_ring;
    struct buffer gathering;
    struct buffer writing;
    size_t written; /* of `writing` */
    uint64_t total;
#if RAMP_URING
    struct io_uring ring;
#endif
};

static bool is_writing(const struct output *output)
{
    return !output->error && output->written < output->writing.size;
}

static void note_write(struct output *output, long result)
{
    if (result > 0) {
        output->written += (size_t)result;
        output->total += (uint64_t)result;
    } else if (result != -EINTR) {
        output->error = result ? (int)result : -ENOSPC;
    }
}

#if RAMP_URING

static bool ring_open(struct output *output)
{
    return io_uring_queue_init(2, &output->ring, 0) == 0;
}

static void ring_submit(struct output *output)
{
    /* Not the file position: io_uring leaves it behind after a short write. */
    uint64_t offset = output->is_file ? output->total : (uint64_t)-1;
    struct io_uring_sqe *request = io_uring_get_sqe(&output->ring);
    io_uring_prep_write(request, output->descriptor, output->writing.bytes + output->written,
                        (unsigned)(output->writing.size - output->written), offset);
    /* Without this, the kernel copies the data on our time whenever it can. */
    io_uring_sqe_set_flags(request, IOSQE_ASYNC);
    int result = io_uring_submit(&output->ring);
    if (result < 0)
        output->error = result;
}

static void ring_collect(struct output *output, bool waits)
{
    while (is_writing(output)) {
        struct io_uring_cqe *done;
        int result = waits ? io_uring_wait_cqe(&output->ring, &done)
                           : io_uring_peek_cqe(&output->ring, &done);
        if (result == -EAGAIN && !waits)
            return;
        if (result < 0) {
            note_write(output, result);
            continue;
        }
        note_write(output, done->res);
        io_uring_cqe_seen(&output->ring, done);
        if (is_writing(output))
            ring_submit(output);
    }
}

static void ring_close(struct output *output)
{
    io_uring_queue_exit(&output->ring);
}

#else

#define ring_open(output) false
#define ring_submit(output) (void)(output)
#define ring_collect(output, waits) (void)(waits)
#define ring_close(output) (void)(output)

#endif

static void write_plainly(struct output *output)
{
    while (is_writing(output)) {
        const uint8_t *bytes = output->writing.bytes + output->written;
        size_t size = output->writing.size - output->written;
        ssize_t result = output->is_file
                             ? pwrite(output->descriptor, bytes, size, (off_t)output->total)
                             : write(output->descriptor, bytes, size);
        note_write(output, result < 0 ? -errno : result);
    }
}

static void take_gathered(struct output *output)
{
    struct buffer spent = output->writing;
    output->writing = output->gathering;
    output->gathering = spent;
    output->gathering.size = 0;
    output->written = 0;
}

static int write_everything(struct output *output)
{
    if (output->has_ring)
        ring_collect(output, true);
    if (!output->error) {
        take_gathered(output);
        write_plainly(output);
    }
    return output->error;
}

struct output *output_open(const char *path)
{
    struct output *output = calloc(1, sizeof *output);
    if (!output)
        return NULL;
    output->path = path;
    output->descriptor = open(path, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, 0666);
    output->created = output->descriptor >= 0;
    if (!output->created && errno == EEXIST)
        output->descriptor = open(path, O_WRONLY | O_CLOEXEC | O_CREAT, 0666);
    if (output->descriptor >= 0)
        return output;
    free(output);
    return NULL;
}

int output_begin(struct output *output)
{
    struct stat status;
    output->begun = true;
    output->is_file = fstat(output->descriptor, &status) == 0 && S_ISREG(status.st_mode);
    if (output->is_file && ftruncate(output->descriptor, 0) != 0)
        output->error = -errno;
    if (write_everything(output) == 0)
        output->has_ring = ring_open(output);
    return output->error;
}

uint8_t *output_append(struct output *output, size_t size)
{
    struct buffer *buffer = &output->gathering;
    if (!output->error && size > buffer->capacity - buffer->size) {
        size_t capacity = 2 * buffer->size + size + FIRST_CAPACITY;
        uint8_t *bytes = realloc(buffer->bytes, capacity);
        if (bytes)
            *buffer = (struct buffer){bytes, buffer->size, capacity};
        else
            output->error = -ENOMEM;
    }
    if (output->error)
        return NULL;
    buffer->size += size;
    return buffer->bytes + buffer->size - size;
}

int output_flush(struct output *output)
{
    if (!output->has_ring)
        return write_everything(output);
    ring_collect(output, output->gathering.size >= GATHER_LIMIT);
    if (!output->error && !is_writing(output) && output->gathering.size > 0) {
        take_gathered(output);
        ring_submit(output);
    }
    return output->error;
}

int output_close(struct output *output, uint64_t *bytes_written)
{
    int error = output->begun ? write_everything(output) : 0;
    if (output->has_ring)
        ring_close(output);
    if (close(output->descriptor) != 0 && !error)
        error = -errno;
    if (output->created && output->total == 0)
        unlink(output->path);
    *bytes_written = output->total;
    free(output->gathering.bytes);
    free(output->writing.bytes);
    free(output);
    return error;
}
