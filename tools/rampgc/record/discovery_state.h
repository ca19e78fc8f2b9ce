/* What discovery.c, which keeps the files, shares with the two that probe them. */
#ifndef RAMPGC_TOOLS_RECORD_DISCOVERY_STATE_H
#define RAMPGC_TOOLS_RECORD_DISCOVERY_STATE_H

#include <time.h>

#include "tools/rampgc/record/discovery.h"
#include "tools/rampgc/record/procfs.h"

/* Source 0 is the collector's own, as in the events; a set of sources is a mask. */
#define BIT(source) (1u << (source))

enum {
    PATH_SIZE = 32,
    CAUSE_SIZE = 128,
};

/* Probes stay at their offsets when a file is rewritten in place, and would corrupt its new code.
 * So a file is leased while it is read, and for as long as it has probes. */
struct file {
    uint64_t device;
    uint64_t inode;
    struct timespec changed;
    int last_pid;   /* for which `changed` was checked */
    uint8_t number; /* in its events; 0 until it has probes */
    int lease;      /* a descriptor, or -1 */
    char *library;  /* its name, if it is one and is leased */
    struct file *next_leased;
    /* What is known of its contents. */
    unsigned examined;
    unsigned found;
    unsigned in_go; /* functions whose probes serve every process */
    bool is_searched_for_runtimes;
    runtime_set runtimes;
};

struct attachment {
    struct attachment *next;
    struct probe_site *site;
    const struct file *file;
    unsigned source;
    int pid; /* 0 for probes that serve every process */
};

struct discovery {
    struct discovery_config config;
    void *files;
    struct file *leased;
    unsigned numbered_files;
    struct attachment *attachments;
    unsigned found;
    unsigned warned_late;
    runtime_set runtimes;
};

struct scan {
    struct discovery *discovery;
    int pid;
    enum lateness lateness;
    unsigned found;
    runtime_set runtimes;
    bool is_rampgc; /* which has the probes, but as `rampgc run` is about to become the program */
};

__attribute__((format(printf, 2, 3))) void discovery_warn(const struct discovery *discovery,
                                                          const char *format, ...);
/* The one that it has, or will have once an attachment is kept. */
uint8_t file_number(const struct discovery *discovery, const struct file *file);
void keep_attachment(struct discovery *discovery, struct file *file, struct attachment *attachment);
const char *path_of_descriptor(int descriptor, char path[static PATH_SIZE]);
bool is_native_code(int descriptor);
bool scan_is_late(const struct scan *scan, const struct code_file *code);

bool source_needs_attaching(const struct scan *scan, const struct file *file, unsigned source);
void attach_source(struct scan *scan, struct file *file, const struct code_file *code,
                   int descriptor, unsigned source);
void warn_of_missing_sources(const struct discovery *discovery);

void search_for_runtimes(struct scan *scan, struct file *file, const struct code_file *code,
                         int descriptor);

#endif
