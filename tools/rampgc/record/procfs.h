/* What /proc says about processes. PIDs are those of our own namespace, even where /proc was
 * mounted in an outer one. */
#ifndef RAMPGC_TOOLS_RECORD_PROCFS_H
#define RAMPGC_TOOLS_RECORD_PROCFS_H

#include <stdbool.h>
#include <stdint.h>

/* pidfd_open: a descriptor that is ready once the process has ended, or a negative errno. */
int procfs_open_process(int pid);

/* False also for a process that is gone. */
bool procfs_is_running(int pid);

typedef void procfs_process_visitor(int pid, int parent, const char *name, void *context);

/* Visits a process and its descendants, parents first, but not the caller. */
void procfs_visit_family(int pid, procfs_process_visitor *visit, void *context);

struct code_file {
    uint64_t device;
    uint64_t inode;
    const char *name; /* its path as the process sees it */
    int listed_pid;   /* the rest is for the functions below */
    const char *addresses;
};

typedef void procfs_code_visitor(const struct code_file *file, void *context);

/* Visits each executable mapping of a file. */
void procfs_visit_code(int pid, procfs_code_visitor *visit, void *context);

/* A descriptor, also for a deleted file or one in another mount namespace; or a negative errno. */
int procfs_open_code(const struct code_file *file);

/* Whether it is the file that the process executed, and not a library. */
bool procfs_is_program(const struct code_file *file);

/* Whether it is the file that we executed. */
bool procfs_is_own_program(const struct code_file *file);

#endif
