#include "gc/os/forks.h"

#include "gc/os/memory.h"

static bool always_seen = true;
bool *fork_was_seen = &always_seen;

static bool (*late_handler)(void);

void forks_watch(bool (*catch_up)(void))
{
    late_handler = catch_up;
    bool *page = memory_map(memory_page_size());
    if (!page)
        return;
    *page = true;
    memory_wipe_on_fork(page, memory_page_size());
    fork_was_seen = page;
}

bool forks_catch_up(void)
{
    return late_handler();
}
