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
static enum answer read_maps(long file, uintptr_t from, uintptr_t to)
{
    char text[512];
    char range[40];
    size_t column = 0;
    long length;
    while (from < to && (length = syscall(SYS_read, file, text, sizeof text)) > 0) {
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
            uintptr_t high = strtoul(dash + 1, NULL, 16);
            if (low <= from && from < high)
                from = high;
        }
    }
    return from >= to ? IS_WHOLE : length ? NO_ANSWER : HAS_GAP;
}

static enum answer ask_proc(uintptr_t page, size_t size)
{
    long file = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NO_ANSWER;
    enum answer answer = read_maps(file, page, page + size);
    syscall(SYS_close, file);
    return answer;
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
