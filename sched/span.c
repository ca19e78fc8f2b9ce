#include "sched/span.h"

#include "sched/android.h"
#include "sched/cancellation.h"
#include "sched/sysfile.h"
#include "sched/thread_local.h"
#include "sched/usdt.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum {
    NAME_SIZE = 48,
    INSTANT_SIZE = 96,
    MARKER_SIZE = 128,
    REMEMBERED_DEPTH = 6
};

struct identity {
    uint64_t heap;
    uint64_t cycle;
};

/* The open spans that this thread has written a marker for. */
struct marked_spans {
    unsigned depth;
    const struct android_trace *atrace; /* where they went, or NULL for the marker file */
    struct identity identities[REMEMBERED_DEPTH];
};

static FAST_THREAD_LOCAL(struct marked_spans, marked);

/* Never closed: a thread about to write to it could hit whichever file took its number.
 * It is set before marker_holders is raised with release, and read after an acquire of that. */
static int marker_fd = -1;
static int marker_holders;

/* Inside a marked span the answer stays yes, so that every B has its E. ATrace may allocate, so no
 * span begins while threads are stopped by a signal. */
static bool marking(void)
{
    if (OWN(marked).depth > 0)
        return true;
    const struct android_trace *atrace = android_trace();
    OWN(marked).atrace = atrace && atrace->is_enabled() ? atrace : NULL;
    return OWN(marked).atrace || __atomic_load_n(&marker_holders, __ATOMIC_ACQUIRE) > 0;
}

__attribute__((format(printf, 1, 2))) static void write_marker(const char *format, ...)
{
    char marker[MARKER_SIZE];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(marker, sizeof marker, format, arguments);
    va_end(arguments);
    int state = cancellation_hold();
    /* The write fails whenever no trace is being taken. */
    ssize_t written = write(__atomic_load_n(&marker_fd, __ATOMIC_RELAXED), marker, (size_t)length);
    (void)written;
    cancellation_resume(state);
}

static void write_begin(const char *name)
{
    if (OWN(marked).atrace)
        OWN(marked).atrace->begin(name);
    else
        write_marker("B|%d|%s\n", getpid(), name);
}

static void write_end(void)
{
    if (OWN(marked).atrace)
        OWN(marked).atrace->end();
    else
        write_marker("E|%d\n", getpid());
}

/* An app's ATrace has no instants, so there it is an empty section. */
__attribute__((format(printf, 1, 2))) static void write_instant(const char *format, ...)
{
    char text[INSTANT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (OWN(marked).atrace) {
        write_begin(text);
        write_end();
    } else {
        write_marker("I|%d|%s\n", getpid(), text);
    }
}

static bool inherits(struct identity identity)
{
    if (OWN(marked).depth == 0 || OWN(marked).depth > REMEMBERED_DEPTH)
        return false;
    const struct identity *parent = &OWN(marked).identities[OWN(marked).depth - 1];
    return parent->heap == identity.heap && parent->cycle == identity.cycle;
}

static void mark_begin(const char *name, struct identity identity)
{
    /* A bar or a newline would end the name, and the rest would read as something else. */
    char plain[NAME_SIZE] = {0};
    for (size_t i = 0; i < NAME_SIZE - 1 && name[i]; i++)
        plain[i] = (char)(name[i] == '|' || (unsigned char)name[i] < ' ' ? '_' : name[i]);

    write_begin(plain);
    if (!inherits(identity))
        write_instant("rampgc.cycle heap=%" PRIu64 " cycle=%" PRIu64, identity.heap,
                      identity.cycle);
    if (OWN(marked).depth < REMEMBERED_DEPTH)
        OWN(marked).identities[OWN(marked).depth] = identity;
    OWN(marked).depth++;
}

void ramp_span_begin(const char *name, uint64_t heap, uint64_t cycle)
{
    /* A tracer can't take a page fault, so it would read a name on an untouched page as empty. */
    for (const volatile char *next = name; *next; next++)
        continue;
    USDT_PROBE3(span_begin, name, heap, cycle);
    int saved_errno = errno;
    if (marking())
        mark_begin(name, (struct identity){heap, cycle});
    errno = saved_errno;
}

void ramp_span_end(const char *name, uint64_t heap, uint64_t cycle)
{
    if (OWN(marked).depth > 0) {
        int saved_errno = errno;
        OWN(marked).depth--;
        write_end();
        errno = saved_errno;
    }
    USDT_PROBE3(span_end, name, heap, cycle);
}

void span_boost(enum ramp_boost_status status, int requested, int granted)
{
    USDT_PROBE3(boost, status, requested, granted);
    int saved_errno = errno;
    if (OWN(marked).depth > 0)
        write_instant("rampgc.boost status=%s requested=%d granted=%d",
                      ramp_boost_status_name(status), requested, granted);
    errno = saved_errno;
}

static int open_trace_marker(const char *root)
{
    int fd = sysfile_open(O_WRONLY, root, "/sys/kernel/tracing/trace_marker");
    if (fd == -ENOENT)
        fd = sysfile_open(O_WRONLY, root, "/sys/kernel/debug/tracing/trace_marker");
    return fd;
}

int span_markers_hold(const char *root)
{
    if (__atomic_load_n(&marker_fd, __ATOMIC_ACQUIRE) < 0) {
        int fd = open_trace_marker(root);
        int unset = -1;
        if (fd < 0)
            return fd;
        if (!__atomic_compare_exchange_n(&marker_fd, &unset, fd, false, __ATOMIC_ACQ_REL,
                                         __ATOMIC_ACQUIRE))
            close(fd);
    }
    __atomic_fetch_add(&marker_holders, 1, __ATOMIC_RELEASE);
    return 0;
}

void span_markers_release(void)
{
    __atomic_fetch_sub(&marker_holders, 1, __ATOMIC_RELAXED);
}
