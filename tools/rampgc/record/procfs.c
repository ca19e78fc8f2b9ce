#include "tools/rampgc/record/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sched/sysfile.h"

enum {
    STATUS_SIZE = 4096
};

int procfs_open_process(int pid)
{
    long result = syscall(SYS_pidfd_open, pid, 0);
    return result < 0 ? -errno : (int)result;
}

/* The number at `index` on the line that starts with `key`, or 0. */
static int field(const char *text, const char *key, int index)
{
    char *at = strstr(text, key);
    if (!at)
        return 0;
    at += strlen(key);
    long value = 0;
    for (int i = 0; i <= index; i++)
        value = *at == '\t' ? strtol(at, &at, 10) : 0;
    return (int)value;
}

/* The number under which /proc lists one of our PIDs; not positive once the process is gone. */
static int listed_pid(int pid)
{
    int descriptor = procfs_open_process(pid);
    if (descriptor < 0)
        return 0;
    char text[512];
    sysfile_text(text, sizeof text, "", "/proc/self/fdinfo/%d", descriptor);
    close(descriptor);
    return field(text, "\nPid:", 0);
}

/* Processes */

bool procfs_is_running(int pid)
{
    char status[STATUS_SIZE];
    sysfile_text(status, sizeof status, "", "/proc/%d/status", listed_pid(pid));
    return strstr(status, "\nState:\tR") != NULL;
}

struct process {
    int listed_pid;
    int listed_parent;
    int pid;
};

struct process_list {
    struct process *items;
    size_t count;
};

/* How many namespaces below /proc's ours is. */
static int own_depth(void)
{
    char status[STATUS_SIZE];
    sysfile_text(status, sizeof status, "", "/proc/self/status");
    int depth = 0;
    while (field(status, "\nNSpid:", depth + 1))
        depth++;
    return depth;
}

static struct process_list list_processes(void)
{
    struct dirent **entries = NULL;
    int entry_count = scandir("/proc", &entries, NULL, NULL);
    struct process_list list = {0};
    if (entry_count > 0)
        list.items = calloc((size_t)entry_count, sizeof *list.items);
    int depth = own_depth();
    for (int i = 0; i < entry_count; i++) {
        int listed = (int)strtol(entries[i]->d_name, NULL, 10);
        free(entries[i]);
        char status[STATUS_SIZE];
        if (!list.items || listed <= 0 ||
            sysfile_text(status, sizeof status, "", "/proc/%d/status", listed) != 0)
            continue;
        list.items[list.count++] = (struct process){
            listed, field(status, "\nPPid:", 0), depth ? field(status, "\nNSpid:", depth) : listed};
    }
    free(entries);
    return list;
}

static void visit_branch(struct process_list *list, struct process process, int parent,
                         procfs_process_visitor *visit, void *context)
{
    char name[32];
    sysfile_text(name, sizeof name, "", "/proc/%d/comm", process.listed_pid);
    visit(process.pid, parent, name, context);
    for (size_t i = 0; i < list->count; i++) {
        struct process *child = &list->items[i];
        if (child->listed_parent != process.listed_pid || !child->pid || child->pid == getpid())
            continue;
        /* Reused PIDs could make a cycle of a list that was not read in one moment. */
        child->listed_parent = -1;
        visit_branch(list, *child, process.pid, visit, context);
    }
}

void procfs_visit_family(int pid, procfs_process_visitor *visit, void *context)
{
    struct process root = {.listed_pid = listed_pid(pid), .pid = pid};
    struct process_list list = root.listed_pid > 0 ? list_processes() : (struct process_list){0};
    visit_branch(&list, root, 0, visit, context);
    free(list.items);
}

/* Code */

/* A line is "ADDRESSES PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". */
static bool parse_mapping(char *line, struct code_file *file)
{
    char *fields[5];
    for (int i = 0; i < 5; i++)
        fields[i] = strsep(&line, " ");
    if (!line || !strchr(fields[1], 'x'))
        return false;
    char *minor;
    file->device = strtoull(fields[3], &minor, 16) << 32;
    file->device |= strtoull(minor + 1, NULL, 16);
    file->inode = strtoull(fields[4], NULL, 10);
    file->addresses = fields[0];
    line += strspn(line, " ");
    file->name = strsep(&line, "\n");
    return file->inode != 0;
}

void procfs_visit_code(int pid, procfs_code_visitor *visit, void *context)
{
    struct code_file file = {.listed_pid = listed_pid(pid)};
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/maps", file.listed_pid);
    FILE *maps = fopen(path, "re");
    if (!maps)
        return;
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, maps) > 0)
        if (parse_mapping(line, &file))
            visit(&file, context);
    free(line);
    fclose(maps);
}

int procfs_open_code(const struct code_file *file)
{
    /* map_files spells the addresses without their leading zeros. */
    char *dash;
    unsigned long long start = strtoull(file->addresses, &dash, 16);
    unsigned long long end = strtoull(dash + 1, NULL, 16);
    int flags = O_RDONLY | O_NONBLOCK;
    int descriptor =
        sysfile_open(flags, "", "/proc/%d/map_files/%llx-%llx", file->listed_pid, start, end);
    /* map_files needs CAP_SYS_ADMIN, which a recorder with CAP_PERFMON alone lacks. */
    if (descriptor == -EPERM)
        descriptor = sysfile_open(flags, "", "/proc/%d/root%s", file->listed_pid, file->name);
    return descriptor;
}

static bool links_to(const char *link, const struct code_file *file)
{
    char program[PATH_MAX] = "";
    return readlink(link, program, sizeof program - 1) > 0 && strcmp(program, file->name) == 0;
}

bool procfs_is_program(const struct code_file *file)
{
    char link[32];
    snprintf(link, sizeof link, "/proc/%d/exe", file->listed_pid);
    return links_to(link, file);
}

bool procfs_is_own_program(const struct code_file *file)
{
    return links_to("/proc/self/exe", file);
}
