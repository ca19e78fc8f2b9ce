/* trace-cmd's binary format. libtracecmd trusts its input: on a damaged file it prints, crashes or
 * never returns. So it runs in a child process, which passes the events back as text. */
#include "tools/rampgc/trace/readers.h"
#include "tools/rampgc/trace/trace_dat.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

struct decoder {
    struct stream stream;
    pid_t pid;
    int pipe;
    int patience_ms;
    bool has_ended;
};

static size_t fill_from_decoder(struct stream *stream, char *into, size_t room)
{
    struct decoder *decoder = (struct decoder *)stream;
    struct pollfd ready = {decoder->pipe, POLLIN, 0};
    if (TEMP_FAILURE_RETRY(poll(&ready, 1, decoder->patience_ms)) <= 0)
        return 0;
    ssize_t count = TEMP_FAILURE_RETRY(read(decoder->pipe, into, room));
    decoder->has_ended = count == 0;
    if (count <= 0)
        return 0;
    reading_count_expanded(stream->reading, (size_t)count);
    return (size_t)count;
}

static _Noreturn void decode(int file, int pipe)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGPIPE};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        signal(faults[i], SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    file = fcntl(file, F_DUPFD, STDERR_FILENO + 1);
    FILE *out = fdopen(fcntl(pipe, F_DUPFD, STDERR_FILENO + 1), "w");
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);

    enum trace_dat_status status = out ? trace_dat_print(file, out) : TRACE_DAT_UNREADABLE;
    if (out)
        fflush(out);
    _exit((int)status);
}

static enum trace_dat_status end_decoder(struct decoder *decoder)
{
    int status = 0;
    if (!decoder->has_ended)
        kill(decoder->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(decoder->pid, &status, 0));
    return decoder->has_ended && WIFEXITED(status) ? (enum trace_dat_status)WEXITSTATUS(status)
                                                   : TRACE_DAT_UNREADABLE;
}

static void explain(struct reading *reading, enum trace_dat_status status, bool found)
{
    if (status == TRACE_DAT_NO_LIBRARY)
        builder_fail(reading->builder,
                     "it is a trace.dat, and a static build has no libtracecmd; use the packaged "
                     "rampgc, or convert it with `trace-cmd report -t -i FILE > trace.txt`");
    else if (status == TRACE_DAT_TICKS)
        builder_fail(reading->builder, "its trace clock counts ticks, not time; record with "
                                       "`trace-cmd record -C boot`");
    else if (status == TRACE_DAT_SMALL_PAGES)
        builder_fail(
            reading->builder,
            "its pages are smaller than this machine's, which libtracecmd misreads without "
            "seccomp; run `trace-cmd report -t > trace.txt` where it was recorded");
    else if (!found)
        builder_fail(reading->builder,
                     "it is a trace.dat that libtracecmd cannot read: cut short, damaged, or of a "
                     "newer kind; copy it again, or convert it with `trace-cmd report -t`");
    else if (status != TRACE_DAT_READ)
        reading->cut_short = true;
}

static bool read_file(struct reading *reading, int file, uint64_t size)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        builder_fail_in_system(reading->builder, "cannot make a pipe: %s", strerror(errno));
        return false;
    }
    struct decoder decoder = {
        {.reading = reading, .fill = fill_from_decoder},
        .pid = fork(),
        .pipe = ends[0],
        .patience_ms = TRACE_DAT_PATIENCE_MS + (int)(size / TRACE_DAT_BYTES_PER_MS),
    };
    if (decoder.pid == 0) {
        close(ends[0]);
        decode(file, ends[1]);
    }
    if (decoder.pid < 0)
        builder_fail_in_system(reading->builder, "cannot start a process: %s", strerror(errno));
    close(ends[1]);
    bool found = decoder.pid > 0 && stream_run(&decoder.stream, read_ftrace_text, NULL);
    if (decoder.pid > 0)
        explain(reading, end_decoder(&decoder), found);
    close(ends[0]);
    builder_format(reading->builder, "trace.dat");
    return found;
}

bool read_trace_dat(struct stream *stream, void *context)
{
    (void)context;
    struct reading *reading = stream->reading;
    if (reading->file_size && reading->layers == 1 &&
        lseek(reading->descriptor, -(off_t)reading->file_bytes, SEEK_CUR) == 0) {
        reading->file_bytes = reading->file_size;
        return read_file(reading, reading->descriptor, reading->file_size);
    }

    /* The library seeks, so what comes from a pipe or a decompressor is copied first. */
    FILE *copy = tmpfile();
    uint64_t size = 0;
    bool is_copied = copy != NULL;
    for (struct text bytes; is_copied && (bytes = stream_peek(stream, 1)).length;) {
        is_copied = fwrite(bytes.start, 1, bytes.length, copy) == bytes.length;
        size += bytes.length;
        stream_skip(stream, bytes.length);
    }
    if (!is_copied || fflush(copy) != 0 || lseek(fileno(copy), 0, SEEK_SET) != 0)
        reading_fail_to_spool(reading->builder);
    bool found = !builder_failed(reading->builder) && read_file(reading, fileno(copy), size);
    if (copy)
        fclose(copy);
    return found;
}
