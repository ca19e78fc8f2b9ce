#include "tools/rampgc/trace/read.h"

#include "tools/rampgc/trace/foreign.h"
#include "tools/rampgc/trace/readers.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct file_stream {
    struct stream stream;
    int descriptor;
    int error;
};

static size_t fill_from_file(struct stream *stream, char *into, size_t room)
{
    struct file_stream *file = (struct file_stream *)stream;
    ssize_t count = TEMP_FAILURE_RETRY(read(file->descriptor, into, room));
    if (count < 0) {
        file->error = errno;
        builder_fail(stream->reading->builder, "cannot read it");
        return 0;
    }
    reading_count_file(stream->reading, (size_t)count);
    return (size_t)count;
}

static struct timeline *fail_with_errno(struct trace_error *error, const char *action, int number)
{
    bool bad_path = number == ENOENT || number == ENOTDIR || number == EISDIR ||
                    number == ENAMETOOLONG || number == ELOOP;
    error->system = !bad_path;
    snprintf(error->message, sizeof error->message, "cannot %s it: %s%s", action, strerror(number),
             bad_path ? "; give the path of a trace file" : "");
    return NULL;
}

static void say_how_it_ended(struct reading *reading, bool found)
{
    if (found && reading->cut_short)
        builder_warn_of_loss(
            reading->builder,
            "the trace is cut short or damaged, and was read as far as it goes; copy it "
            "again, or let the tracer finish when you next record");
    if (found)
        return;
    if (!reading->file_bytes)
        builder_fail(reading->builder, "not a trace: it is empty; record it again");
    else if (reading->foreign)
        foreign_refuse(reading->builder, reading->foreign);
    else if (reading->cut_short)
        builder_fail(reading->builder,
                     "not a trace, or cut short or damaged before its first event; copy it again");
    else
        builder_fail(
            reading->builder,
            "not a trace; give a Perfetto protobuf, Chrome JSON, systrace HTML, a trace.dat, or "
            "the text of tracefs, atrace or trace-cmd report");
}

static struct timeline *read_descriptor(int descriptor, const struct trace_options *options,
                                        struct trace_error *error)
{
    struct reading reading = {
        .builder = builder_new(),
        .progress = progress_start(options->progress),
        .descriptor = descriptor,
        .max_bytes = options->max_bytes ? options->max_bytes : TRACE_MAX_BYTES,
    };
    if (!reading.builder)
        return fail_with_errno(error, "read", ENOMEM);
    builder_show_progress(reading.builder, &reading.progress);

    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
        reading.file_size = (uint64_t)status.st_size;
    reading_check_size(&reading, reading.file_size);

    struct file_stream file = {{.reading = &reading, .fill = fill_from_file}, descriptor, 0};
    say_how_it_ended(&reading, stream_run(&file.stream, read_any_format, NULL));
    struct timeline *timeline = builder_finish(reading.builder, error);
    progress_end(&reading.progress);
    return file.error ? fail_with_errno(error, "read", file.error) : timeline;
}

struct timeline *trace_read(const char *path, const struct trace_options *options,
                            struct trace_error *error)
{
    static const struct trace_options defaults;
    if (!options)
        options = &defaults;
    if (strcmp(path, "-") == 0)
        return read_descriptor(STDIN_FILENO, options, error);

    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_with_errno(error, "open", errno);
    struct timeline *timeline = read_descriptor(descriptor, options, error);
    close(descriptor);
    return timeline;
}
