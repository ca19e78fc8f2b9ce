#include "sched/cgroup.h"

#include "sched/sysfile.h"

#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Where version 1 hierarchies are mounted: by convention, and on Android. */
static const struct {
    const char *controller;
    const char *mount;
} separate_mounts[] = {
    {"cpu", "/sys/fs/cgroup/cpu"},
    {"cpu", "/dev/cpuctl"},
    {"memory", "/sys/fs/cgroup/memory"},
    {"memory", "/dev/memcg"},
};

/* In a container the mount's own root is a group that can have limits. */
static void walk_up(struct cgroup group, void (*visit)(const struct cgroup *group, void *context),
                    void *context)
{
    for (group.length = strcmp(group.path, "/") == 0 ? 0 : (int)strlen(group.path);
         group.length >= 0; group.length--)
        if (group.path[group.length] == '/' || group.path[group.length] == '\0')
            visit(&group, context);
}

static bool lists(char *controllers, const char *controller)
{
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, controller) == 0)
            return true;
    return false;
}

/* Each line is "id:controllers:path". The unified hierarchy lists no controllers, and has all those
 * that no version 1 hierarchy has. */
void cgroup_walk(const char *root, int tid, const char *controller,
                 void (*visit)(const struct cgroup *group, void *context), void *context)
{
    char text[PATH_MAX];
    if (tid)
        sysfile_text(text, sizeof text, root, "/proc/%d/cgroup", tid);
    else
        sysfile_text(text, sizeof text, root, "/proc/thread-self/cgroup");

    const char *unified = NULL;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (line && !controllers[0]) {
            unified = line;
        } else if (line && lists(controllers, controller)) {
            for (size_t i = 0; i < sizeof separate_mounts / sizeof *separate_mounts; i++)
                if (strcmp(separate_mounts[i].controller, controller) == 0)
                    walk_up((struct cgroup){root, separate_mounts[i].mount, line, 0, false}, visit,
                            context);
            return;
        }
    }
    if (unified)
        walk_up((struct cgroup){root, "/sys/fs/cgroup", unified, 0, true}, visit, context);
}

/* memory.stat has a line "name bytes" for each figure. */
static size_t figure_in(const char *stat, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = stat; (at = strstr(at, name)); at += length)
        if ((at == stat || at[-1] == '\n') && at[length] == ' ')
            return strtoull(at + length, NULL, 10);
    return 0;
}

struct room_search {
    bool soft;
    size_t room;
};

static void lower_room(const struct cgroup *group, void *context)
{
    struct room_search *search = context;
    const char *hard = group->unified ? "memory.max" : "memory.limit_in_bytes";
    long own_limit = sysfile_number(-1, CGROUP_FILE(group, search->soft ? "memory.high" : hard));
    if (own_limit < 0)
        return;
    char stat[8192];
    sysfile_text(stat, sizeof stat, CGROUP_FILE(group, "memory.stat"));

    /* Version 1 also tells of limits above the top of a container's mount. */
    size_t inherited = figure_in(stat, "hierarchical_memory_limit");
    size_t limit = inherited && inherited < (size_t)own_limit ? inherited : (size_t)own_limit;
    size_t held = group->unified ? figure_in(stat, "anon") + figure_in(stat, "shmem")
                                 : figure_in(stat, "total_rss") + figure_in(stat, "total_shmem");
    size_t left = held < limit - limit / 4 ? limit - held : limit / 4;
    search->room = left < search->room ? left : search->room;
}

size_t cgroup_memory_room(const char *root, enum cgroup_memory_limit limit)
{
    struct room_search search = {limit == CGROUP_MEMORY_HIGH, SIZE_MAX};
    cgroup_walk(root, 0, "memory", lower_room, &search);
    return search.room;
}

/* cpu.max is "QUOTA PERIOD" or "max PERIOD". Version 1 has a file for each, and -1 for no quota. */
static void lower_cores(const struct cgroup *group, void *context)
{
    size_t *cores = context;
    char text[64];
    char *rest;
    sysfile_text(text, sizeof text,
                 CGROUP_FILE(group, group->unified ? "cpu.max" : "cpu.cfs_quota_us"));
    long quota = strtol(text, &rest, 10);
    if (quota <= 0)
        return;
    long period = group->unified ? strtol(rest, NULL, 10)
                                 : sysfile_number(0, CGROUP_FILE(group, "cpu.cfs_period_us"));
    if (period > 0 && (size_t)(quota / period) < *cores)
        *cores = (size_t)(quota / period);
}

size_t cgroup_cpu_cores(const char *root)
{
    size_t cores = SIZE_MAX;
    cgroup_walk(root, 0, "cpu", lower_cores, &cores);
    return cores;
}
