#include "tools/rampgc/boost/family.h"

#include "sched/clock.h"
#include "sched/sysfile.h"
#include "tools/rampgc/boost/claim.h"
#include "tools/rampgc/common/memory.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define INIT_PID 1
/* A process counts as new, and a stray is looked at, for this many scans. */
#define SCANS_OF_YOUTH 2
#define RANKED_THREADS 16

enum kinship {
    KIN_UNSETTLED,
    KIN_STRANGER,
    KIN_ANCESTOR,
    KIN_STRAY,
    KIN_FAMILY,
};

struct process {
    struct member main;
    int parent;
    ino_t inode; /* of its folder: the same one means the same process */
    enum kinship kinship;
    unsigned scans;
    uint64_t cpu_ns; /* when its threads were listed */
    struct member *threads;
    size_t thread_count;
    bool is_orphan;
    struct claim claim; /* an orphan's, since that of the root no longer covers it */
};

bool family_can_be_listed(void)
{
    char listed[16] = "";
    return readlink("/proc/self", listed, sizeof listed - 1) > 0 &&
           strtol(listed, NULL, 10) == getpid();
}

/* Fills in a member that has its IDs. Returns its parent's PID, or a negative errno. */
static int read_stat(struct member *member, bool *is_zombie)
{
    enum {
        FIELD_STATE = 3,
        FIELD_PARENT = 4,
        FIELD_GROUP = 5,
        FIELD_START = 22
    };
    char text[512];
    int error =
        sysfile_text(text, sizeof text, "", "/proc/%d/task/%d/stat", member->pid, member->tid);
    const char *name = strchr(text, '(');
    char *rest = strrchr(text, ')');
    if (error || !name || !rest)
        return error ? error : -ESRCH;
    snprintf(member->name, sizeof member->name, "%.*s", (int)(rest - name - 1), name + 1);
    const char *fields[FIELD_START + 1];
    for (int i = FIELD_STATE - 1; i <= FIELD_START; i++)
        if (!(fields[i] = strsep(&rest, " ")))
            return -ESRCH;
    *is_zombie = strpbrk(fields[FIELD_STATE], "ZX");
    member->is_at_rest = strpbrk(fields[FIELD_STATE], "STt");
    member->group = (int)strtol(fields[FIELD_GROUP], NULL, 10);
    member->born = strtoull(fields[FIELD_START], NULL, 10);
    return (int)strtol(fields[FIELD_PARENT], NULL, 10);
}

int parent_of_process(int pid)
{
    bool is_zombie;
    return read_stat(&(struct member){.pid = pid, .tid = pid}, &is_zombie);
}

bool member_is_gone(const struct member *member)
{
    struct member now = *member;
    bool is_zombie = false;
    int result = read_stat(&now, &is_zombie);
    return result == -ENOENT || result == -ESRCH || is_zombie || now.born != member->born;
}

/* The next entry that is a number, or 0 at the end, where it closes the folder. */
static int next_id(DIR *folder, ino_t *inode)
{
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int id = (int)strtol(entry->d_name, NULL, 10);
        *inode = entry->d_ino;
        if (id > 0)
            return id;
    }
    closedir(folder);
    return 0;
}

/* Processes */

static int by_pid(const void *pid, const void *process)
{
    return *(const int *)pid - ((const struct process *)process)->main.pid;
}

static struct process *find_process(const struct family *family, int pid)
{
    if (!family->process_count)
        return NULL;
    return bsearch(&pid, family->processes, family->process_count, sizeof(struct process), by_pid);
}

static void free_processes(struct family *family)
{
    for (size_t i = 0; i < family->process_count; i++) {
        free(family->processes[i].threads);
        claim_release(&family->processes[i].claim);
    }
    free(family->processes);
}

/* Phones' kernels lack /proc/PID/task/TID/children, so this lists /proc, which comes in order, and
 * asks only the new processes for their parents. */
static void list_processes(struct family *family)
{
    DIR *folder = opendir("/proc");
    if (!folder)
        return;
    struct process *processes = NULL;
    size_t count = 0;
    ino_t inode;
    for (int pid; (pid = next_id(folder, &inode));) {
        struct process *known = find_process(family, pid);
        struct process process = {.main = {.pid = pid, .tid = pid}};
        bool is_zombie = false;
        if (!known || known->inode != inode) {
            process.parent = read_stat(&process.main, &is_zombie);
            if (process.parent < 0)
                continue;
        }
        if (known && (known->inode == inode || known->main.born == process.main.born)) {
            process = *known;
            known->threads = NULL;
            known->claim = (struct claim){0};
        }
        process.inode = inode;
        process.scans += process.scans <= SCANS_OF_YOUTH;
        APPEND(processes, count) = process;
    }
    free_processes(family);
    family->processes = processes;
    family->process_count = count;
}

static void settle_root(struct family *family)
{
    struct process *process = find_process(family, family->root);
    for (enum kinship kinship = KIN_FAMILY; process && !process->kinship; kinship = KIN_ANCESTOR) {
        process->kinship = kinship;
        process = find_process(family, process->parent);
    }
}

static bool is_our_orphan(const struct family *family, const struct process *process)
{
    const struct process *root = find_process(family, family->root);
    return family->takes_orphans && process->parent == getpid() &&
           (!root || process->main.born >= root->main.born);
}

/* Orphans go to init or to a subreaper, which is an ancestor, and seldom in their group. */
static bool may_be_orphan(const struct process *process, const struct process *parent)
{
    return parent->main.pid == INIT_PID ||
           (parent->kinship == KIN_ANCESTOR && parent->main.group != process->main.group);
}

static void settle(struct family *family, struct process *process, bool is_first_scan)
{
    if (process->kinship)
        return;
    process->kinship = KIN_STRANGER;
    struct process *parent = find_process(family, process->parent);
    if (!parent || process->main.pid == getpid())
        return;
    settle(family, parent, is_first_scan);
    if (parent->kinship == KIN_FAMILY || is_our_orphan(family, process))
        process->kinship = KIN_FAMILY;
    else if (!is_first_scan && (parent->kinship == KIN_STRAY || may_be_orphan(process, parent)))
        process->kinship = KIN_STRAY;
}

static void claim_if_orphaned(const struct family *family, struct process *process)
{
    if (process->is_orphan || find_process(family, process->parent))
        return;
    process->is_orphan = true;
    claim_try(&process->claim, process->main.pid);
}

/* Threads */

static int rank_of(const struct process *process, const struct member *thread)
{
    if (thread->tid == thread->pid || process->thread_count > RANKED_THREADS)
        return RANK_UNKNOWN;
    int rank = 0;
    for (size_t i = 0; i < process->thread_count; i++)
        rank += process->threads[i].tid != thread->pid &&
                strcmp(process->threads[i].name, thread->name) == 0;
    return rank;
}

/* Only its own threads can start or name one, so a process that has not run has no news. */
static void list_threads(struct process *process)
{
    int pid = process->main.pid;
    clockid_t clock;
    uint64_t cpu_ns = clock_getcpuclockid(pid, &clock) == 0 ? clock_read_ns(clock) : 0;
    if (cpu_ns && cpu_ns == process->cpu_ns)
        return;
    free(process->threads);
    process->threads = NULL;
    process->thread_count = 0;
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *folder = opendir(path);
    process->cpu_ns = folder ? cpu_ns : 0;
    ino_t inode;
    for (int tid; folder && (tid = next_id(folder, &inode));) {
        struct member thread = {.pid = pid, .tid = tid};
        bool is_zombie = false;
        if (read_stat(&thread, &is_zombie) < 0 || is_zombie)
            continue;
        thread.rank = rank_of(process, &thread);
        APPEND(process->threads, process->thread_count) = thread;
    }
}

static void add_members(struct family *family, struct process *process)
{
    list_threads(process);
    for (size_t i = 0; i < process->thread_count; i++) {
        struct member member = process->threads[i];
        member.in_new_process = process->scans <= SCANS_OF_YOUTH;
        member.is_stray = process->kinship == KIN_STRAY;
        APPEND(family->members, family->member_count) = member;
    }
}

void family_scan(struct family *family)
{
    bool is_first_scan = family->process_count == 0;
    list_processes(family);
    if (is_first_scan)
        settle_root(family);
    free(family->members);
    family->members = NULL;
    family->member_count = 0;
    for (size_t i = 0; i < family->process_count; i++) {
        struct process *process = &family->processes[i];
        settle(family, process, is_first_scan);
        if (process->kinship == KIN_STRAY && process->scans > SCANS_OF_YOUTH)
            process->kinship = KIN_STRANGER;
        if (process->kinship == KIN_FAMILY)
            claim_if_orphaned(family, process);
        if (process->kinship >= KIN_STRAY)
            add_members(family, process);
    }
}

void family_free(struct family *family)
{
    free_processes(family);
    free(family->members);
}
