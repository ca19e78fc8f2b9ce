/* The threads of a process and of its descendants, as /proc shows them from scan to scan. */
#ifndef RAMPGC_TOOLS_BOOST_FAMILY_H
#define RAMPGC_TOOLS_BOOST_FAMILY_H

#include "tools/rampgc/boost/choice.h"

#include <stdint.h>

struct member {
    int pid;
    int tid;
    uint64_t born; /* in clock ticks: it tells a thread from a later one with its ID */
    char name[THREAD_NAME_BYTES + 1];
    int rank;        /* see choice_has */
    int group;       /* its process group */
    bool is_at_rest; /* asleep or stopped, and so not amid a fork */
    bool in_new_process;
    /* Of a process that has just appeared where orphans go. Its parent may have been of the family,
     * and have come and gone between two scans. */
    bool is_stray;
};

/* Zero but for the first two fields. */
struct family {
    int root;
    bool takes_orphans; /* the caller is the root's parent, and a subreaper */
    struct member *members;
    size_t member_count;
    struct process *processes; /* all that /proc lists, by PID */
    size_t process_count;
};

/* Whether /proc is there, and has the IDs of our PID namespace. */
bool family_can_be_listed(void);

void family_scan(struct family *family);
void family_free(struct family *family);

/* 0 for the first process, or a negative errno. */
int parent_of_process(int pid);

/* Asks after one thread, since a listing can skip some while others exit. */
bool member_is_gone(const struct member *member);

#endif
