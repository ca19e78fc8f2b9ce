#include "gc/os/mapped.h"

#include "sched/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum answer {
    NO_ANSWER,
    HAS_GAP,
    IS_WHOLE
};

/* msync and madvise fail on a gap, and do nothing else to a stack. Other errors are a filter's. */
static enum answer ask(long call, int request, uintptr_t page, size_t size)
{
    if (syscall(call, page, size, request) == 0)
        return IS_WHOLE;
    return errno == ENOMEM ? HAS_GAP : NO_ANSWER;
}

/* Each line begins "low-high ", in hexadecimal, and they are in order. */
static int read_maps(long file, bool (*wants_more)(struct mapping, void *), void *data)
{
    char text[512];
    char range[40];
    size_t column = 0;
    long length;
    while ((length = syscall(SYS_read, file, text, sizeof text)) > 0) {
        for (const char *letter = text; letter < text + length; letter++) {
            if (*letter != '\n') {
                if (column < sizeof range - 1)
                    range[column++] = *letter;
                continue;
            }
            range[column] = '\0';
            column = 0;
            char *dash;
            uintptr_t low = strtoul(range, &dash, 16);
            if (!wants_more((struct mapping){low, strtoul(dash + 1, NULL, 16)}, data))
                return 0;
        }
    }
    return length ? -errno : -ERANGE;
}

/* Returns 0 once `wants_more` has had enough, -ERANGE if it never has, or another negative errno.
 */
static int walk_mappings(bool (*wants_more)(struct mapping, void *), void *data)
{
    long file = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return -errno;
    int error = read_maps(file, wants_more, data);
    syscall(SYS_close, file);
    return error;
}

static bool leaves_some_uncovered(struct mapping mapping, void *data)
{
    struct mapping *rest = data;
    if (mapping.low <= rest->low && rest->low < mapping.high)
        rest->low = mapping.high;
    return rest->low < rest->high;
}

static enum answer ask_proc(uintptr_t page, size_t size)
{
    int error = walk_mappings(leaves_some_uncovered, &(struct mapping){page, page + size});
    return !error || !size ? IS_WHOLE : error == -ERANGE ? HAS_GAP : NO_ANSWER;
}

bool mapped_without_gap(uintptr_t page, size_t size)
{
    int saved_errno = errno;
    enum answer answer = NO_ANSWER;
    if (sandbox_permits(CALL_MSYNC))
        answer = ask(SYS_msync, MS_ASYNC, page, size);
    if (!answer && sandbox_permits(CALL_ADVISE_PAGES))
        answer = ask(SYS_madvise, MADV_NORMAL, page, size);
    if (!answer)
        answer = ask_proc(page, size);
    /* To be killed for this, or to fault on a gap, is better than to lose objects. */
    if (!answer)
        answer = sandbox_kills_for(CALL_ADVISE_PAGES) ? ask(SYS_msync, MS_ASYNC, page, size)
                                                      : ask(SYS_madvise, MADV_NORMAL, page, size);
    errno = saved_errno;
    return answer != HAS_GAP;
}

static bool misses(struct mapping mapping, void *data)
{
    struct mapping *sought = data;
    if (sought->low < mapping.low || sought->low >= mapping.high)
        return true;
    *sought = mapping;
    return false;
}

int mapped_around(uintptr_t address, struct mapping *mapping)
{
    int saved_errno = errno;
    *mapping = (struct mapping){address, address};
    int error = walk_mappings(misses, mapping);
    errno = saved_errno;
    return error;
}
