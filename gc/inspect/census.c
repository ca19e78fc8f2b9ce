#include "gc/inspect/census.h"

#include "gc/inspect/census_line.h"
#include "gc/os/census_file.h"
#include "gc/os/lock.h"
#include "sched/daemon.h"
#include "sched/spawn.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define QUEUE_LENGTH 4096
#define BATCH_SIZE (64 * KIB)

struct census {
    struct census *next_open;
    pid_t process; /* the one that has the writer and the file */
    const char *path;
    uint64_t heap_id;
    struct census_file *file;
    struct daemon daemon;

    struct lock lock;
    pthread_cond_t changed;
    pthread_t thread;
    bool joinable;
    bool has_writer; /* which will see to all that is queued */
    uint64_t submitted;
    uint64_t taken;
    uint64_t dropped;
    uint64_t inherited; /* lines that were the parent's to write */
    bool newest_dropped;
    bool writing;
    bool closing;

    size_t unwritten; /* the rest of a line that was cut off, at the front of `batch` */
    char batch[BATCH_SIZE];
    struct cycle queue[QUEUE_LENGTH];
};

static struct lock open_lock = LOCK_INITIALIZER;
static struct census *open_censuses;

static size_t fill_batch(struct census *census)
{
    struct text text = {census->batch, BATCH_SIZE, census->unwritten};
    while (census->taken < census->submitted && text.length + LONGEST_CENSUS_LINE < BATCH_SIZE) {
        struct cycle cycle = census->queue[census->taken++ % QUEUE_LENGTH];
        uint64_t dropped = census->dropped;
        lock_release(&census->lock);
        census_line(&text, census->heap_id, &cycle, dropped, census->inherited);
        lock_acquire(&census->lock);
    }
    return text.length;
}

/* Returns how many lines were dropped. A line that was cut off is kept, to be finished first, so
 * that only the file's last line can ever be broken. */
static uint64_t write_batch(struct census *census, size_t length)
{
    char *batch = census->batch;
    size_t written = census_file_append(census->file, batch, length);
    bool cut = written ? batch[written - 1] != '\n' : census->unwritten != 0;
    size_t kept = cut ? strcspn(batch + written, "\n") + 1 : 0;
    uint64_t dropped = 0;
    for (size_t at = written + kept; at < length; at++)
        dropped += batch[at] == '\n';
    memmove(batch, batch + written, kept);
    census->unwritten = kept;
    return dropped;
}

/* Under the lock, which it lets go of meanwhile. */
static void write_some(struct census *census)
{
    census->writing = true;
    size_t length = fill_batch(census);
    lock_release(&census->lock);
    uint64_t dropped = write_batch(census, length);
    lock_acquire(&census->lock);
    /* The file takes nothing now, and each further batch would wait for it again. */
    census->newest_dropped = dropped;
    if (dropped) {
        census->dropped += dropped + census->submitted - census->taken;
        census->taken = census->submitted;
    }
    census->writing = false;
    pthread_cond_broadcast(&census->changed);
}

static void *write_lines(void *argument)
{
    struct census *census = argument;
    lock_acquire(&census->lock);
    while (census->taken < census->submitted || !(census->closing || daemons_are_dismissed())) {
        if (census->taken == census->submitted || census->writing)
            lock_wait(&census->lock, &census->changed);
        else
            write_some(census);
    }
    census->has_writer = false;
    lock_release(&census->lock);
    return NULL;
}

/* Under the lock. Without a thread the lines wait for the next try, or for a flush. */
static void start_writer(struct census *census)
{
    if (census->joinable)
        spawn_join(census->thread);
    census->closing = false;
    struct thread_spec spec = {"rampgc-census", write_lines, census, false};
    census->joinable = census->has_writer = spawn_thread(&census->thread, spec) == 0;
}

static void stop_writer(void *context)
{
    struct census *census = context;
    lock_acquire(&census->lock);
    pthread_t thread = census->thread;
    bool joinable = census->joinable;
    census->joinable = false;
    census->closing = true;
    pthread_cond_broadcast(&census->changed);
    lock_release(&census->lock);
    if (joinable)
        spawn_join(thread);
}

/* Under the lock. The newest line gets a second try, since it is the one that tells of the rest. */
static void flush(struct census *census)
{
    for (int tries = 0; tries < 2; tries++) {
        if (tries && census->newest_dropped && census->taken == census->submitted) {
            census->taken--;
            census->dropped--;
            pthread_cond_broadcast(&census->changed);
        }
        for (uint64_t due = census->submitted; census->taken < due || census->writing;) {
            if (census->has_writer || census->writing)
                lock_wait(&census->lock, &census->changed);
            else
                write_some(census);
        }
    }
}

/* Few programs destroy their heap. The child of a fork has no writer to wait for. */
__attribute__((destructor)) static void flush_at_exit(void)
{
    lock_acquire(&open_lock);
    for (struct census *census = open_censuses; census; census = census->next_open) {
        if (census->process != getpid())
            continue;
        lock_acquire(&census->lock);
        flush(census);
        lock_release(&census->lock);
    }
    lock_release(&open_lock);
}

static bool open_file(struct census *census, struct error_text error)
{
    census->file = census_file_open(census->path, error);
    census->process = census->file ? getpid() : 0;
    return census->file;
}

struct census *census_open(const char *path, uint64_t heap_id, struct error_text error)
{
    struct census *census = calloc(1, sizeof *census);
    if (!census) {
        error_say(error, "census: %s", strerror(errno));
        return NULL;
    }
    census->path = path;
    census->heap_id = heap_id;
    lock_init(&census->lock);
    pthread_cond_init(&census->changed, NULL);
    if (!open_file(census, error)) {
        free(census);
        return NULL;
    }
    lock_acquire(&open_lock);
    census->next_open = open_censuses;
    open_censuses = census;
    lock_release(&open_lock);
    census->daemon = (struct daemon){.dismiss = stop_writer, .context = census};
    daemon_add(&census->daemon);
    return census;
}

void census_close(struct census *census)
{
    lock_acquire(&open_lock);
    struct census **link = &open_censuses;
    while (*link != census)
        link = &(*link)->next_open;
    *link = census->next_open;
    lock_release(&open_lock);
    daemon_remove(&census->daemon);

    if (census->file) {
        lock_acquire(&census->lock);
        flush(census);
        lock_release(&census->lock);
        stop_writer(census);
        census_file_close(census->file);
    }
    free(census);
}

/* The lines that wait are the parent's to write. */
void census_forked(struct census *census)
{
    lock_init(&open_lock);
    lock_init(&census->lock);
    pthread_cond_init(&census->changed, NULL);
    if (census->file)
        census_file_close(census->file);
    census->file = NULL;
    census->taken = census->inherited = census->submitted;
    census->unwritten = census->dropped = 0;
    census->writing = census->newest_dropped = census->joinable = census->has_writer = false;
}

void census_submit(struct census *census, const struct cycle *cycle)
{
    lock_acquire(&census->lock);
    int state = cancellation_hold();
    if (!census->has_writer && (census->file || open_file(census, (struct error_text){0})))
        start_writer(census);
    cancellation_resume(state);
    if (census->submitted - census->taken == QUEUE_LENGTH) {
        census->taken++;
        census->dropped++;
    }
    census->queue[census->submitted++ % QUEUE_LENGTH] = *cycle;
    pthread_cond_broadcast(&census->changed);
    lock_release(&census->lock);
}

uint64_t census_dropped(struct census *census)
{
    lock_acquire(&census->lock);
    uint64_t dropped = census->dropped;
    lock_release(&census->lock);
    return dropped;
}
