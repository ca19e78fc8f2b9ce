/* A thread's control groups, in version 2 or 1. For `root`, see sched/sysfile.h. */
#ifndef RAMPGC_SCHED_CGROUP_H
#define RAMPGC_SCHED_CGROUP_H

#include <stdbool.h>
#include <stddef.h>

/* A group's files are in the folder `root` + `mount` + the first `length` bytes of `path`. */
struct cgroup {
    const char *root;
    const char *mount;
    const char *path;
    int length;
    bool unified;
};

/* A format and its arguments for the calls of sched/sysfile.h. */
#define CGROUP_FILE(group, name) \
    (group)->root, "%s%.*s/%s", (group)->mount, (group)->length, (group)->path, name

/* Calls `visit` for the group of thread `tid` (0: the caller) that has the controller "cpu" or
 * "memory", and then for each group above it. Their folders need not exist. */
void cgroup_walk(const char *root, int tid, const char *controller,
                 void (*visit)(const struct cgroup *group, void *context), void *context);

enum cgroup_memory_limit {
    CGROUP_MEMORY_MAX,  /* past it the process is killed */
    CGROUP_MEMORY_HIGH, /* past it the process is throttled; version 2 only */
};

/* The bytes that the caller can still take under that limit, or SIZE_MAX. What a group holds now
 * and can't drop is taken off its limit, down to a quarter of that. */
size_t cgroup_memory_room(const char *root, enum cgroup_memory_limit limit);

/* How many whole cores the caller's groups may keep busy without being throttled, or SIZE_MAX. */
size_t cgroup_cpu_cores(const char *root);

#endif
