#include "tools/rampgc/record/discovery_state.h"

#include <elf.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/rampgc/record/lease.h"

#ifdef __aarch64__
#define OWN_MACHINE EM_AARCH64
#else
#define OWN_MACHINE EM_X86_64
#endif

void discovery_warn(const struct discovery *discovery, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    discovery->config.warn(text, discovery->config.context);
}

static int compare_files(const void *left, const void *right)
{
    const struct file *a = left, *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

static struct file *meet_file(struct discovery *discovery, const struct code_file *code)
{
    struct file key = {.device = code->device, .inode = code->inode, .lease = -1};
    struct file **known = tfind(&key, &discovery->files, compare_files);
    if (known)
        return *known;
    struct file *file = malloc(sizeof *file);
    if (!file)
        return NULL;
    *file = key;
    if (tsearch(file, &discovery->files, compare_files))
        return file;
    free(file);
    return NULL;
}

uint8_t file_number(const struct discovery *discovery, const struct file *file)
{
    return file->number ? file->number : (uint8_t)(discovery->numbered_files % UINT8_MAX + 1);
}

void keep_attachment(struct discovery *discovery, struct file *file, struct attachment *attachment)
{
    bool is_first = !file->number;
    file->number = file_number(discovery, file);
    discovery->numbered_files += is_first;
    attachment->next = discovery->attachments;
    discovery->attachments = attachment;
}

static void detach(struct attachment **link)
{
    struct attachment *attachment = *link;
    *link = attachment->next;
    probe_site_detach(attachment->site);
    free(attachment);
}

/* Leaves it as if it had never been seen. */
static void forget_file(struct discovery *discovery, struct file *file)
{
    for (struct attachment **link = &discovery->attachments; *link;)
        if ((*link)->file == file)
            detach(link);
        else
            link = &(*link)->next;
    if (file->lease >= 0)
        close(file->lease);
    free(file->library);
    *file = (struct file){.device = file->device, .inode = file->inode, .lease = -1};
}

const char *path_of_descriptor(int descriptor, char path[static PATH_SIZE])
{
    snprintf(path, PATH_SIZE, "/proc/self/fd/%d", descriptor);
    return path;
}

/* A JIT's code cache is a mapped file too, and an emulator would read breakpoints as its guest's
 * instructions. */
bool is_native_code(int descriptor)
{
    Elf64_Ehdr header;
    return pread(descriptor, &header, sizeof header, 0) == sizeof header &&
           memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == OWN_MACHINE;
}

bool scan_is_late(const struct scan *scan, const struct code_file *code)
{
    return scan->lateness == LATE_FOR_ALL ||
           (scan->lateness == LATE_FOR_LIBRARIES && !procfs_is_program(code));
}

static bool needs_searching(const struct discovery *discovery, const struct file *file)
{
    return !file->is_searched_for_runtimes &&
           (discovery->config.recognises || discovery->config.presets);
}

static bool needs_examining(const struct scan *scan, const struct file *file)
{
    for (unsigned source = 0; source <= scan->discovery->config.source_count; source++)
        if (source_needs_attaching(scan, file, source))
            return true;
    return needs_searching(scan->discovery, file);
}

/* A file without probes may have been rewritten, or deleted and its inode given to another. */
static void forget_if_changed(struct scan *scan, struct file *file, int descriptor)
{
    struct stat status;
    if (file->number || fstat(descriptor, &status) != 0)
        return;
    if (status.st_ctim.tv_sec != file->changed.tv_sec ||
        status.st_ctim.tv_nsec != file->changed.tv_nsec)
        forget_file(scan->discovery, file);
    file->changed = status.st_ctim;
    file->last_pid = scan->pid;
}

/* Takes the descriptor. */
static void examine(struct scan *scan, struct file *file, const struct code_file *code,
                    int descriptor)
{
    struct discovery *discovery = scan->discovery;
    bool is_leased = file->lease < 0 && needs_examining(scan, file) && lease_take(descriptor);
    for (unsigned source = 0; source <= discovery->config.source_count; source++)
        if (source_needs_attaching(scan, file, source))
            attach_source(scan, file, code, descriptor, source);
    if (needs_searching(discovery, file))
        search_for_runtimes(scan, file, code, descriptor);
    if (!is_leased || !file->number) {
        close(descriptor);
        return;
    }
    file->lease = descriptor;
    file->library = procfs_is_program(code) ? NULL : strdup(code->name);
    file->next_leased = discovery->leased;
    discovery->leased = file;
}

static void scan_file(const struct code_file *code, void *context)
{
    struct scan *scan = context;
    struct file *file = meet_file(scan->discovery, code);
    if (!file)
        return;
    bool may_have_changed = !file->number && file->last_pid != scan->pid;
    int descriptor = may_have_changed || needs_examining(scan, file) ? procfs_open_code(code) : -1;
    if (descriptor >= 0) {
        forget_if_changed(scan, file, descriptor);
        examine(scan, file, code, descriptor);
    }
    scan->found |= file->found;
    scan->runtimes |= file->runtimes;
    scan->is_rampgc |= file->found && procfs_is_own_program(code);
}

static enum finding finding_of(const struct scan *scan)
{
    const struct discovery_config *config = &scan->discovery->config;
    if (config->source_count && scan->found <= BIT(PROBE_OWN_SOURCE))
        return FOUND_NOTHING;
    if (config->presets)
        return scan->runtimes ? FOUND_PROBES : FOUND_NOTHING;
    if (config->source_count)
        return !config->recognises || scan->runtimes || scan->found & BIT(PROBE_OWN_SOURCE)
                   ? FOUND_PROBES
                   : FOUND_SOURCE;
    if (scan->found)
        return scan->is_rampgc ? FOUND_HOST : FOUND_PROBES;
    for (const struct runtime *runtime = runtimes; runtime < runtimes + RUNTIME_COUNT; runtime++)
        if (scan->runtimes & runtime_bit(runtime) && !runtime->is_host)
            return FOUND_PROBES;
    return scan->runtimes ? FOUND_HOST : FOUND_NOTHING;
}

enum finding discovery_scan(struct discovery *discovery, int pid, enum lateness lateness)
{
    struct scan scan = {.discovery = discovery, .pid = pid, .lateness = lateness};
    procfs_visit_code(pid, scan_file, &scan);
    discovery->found |= scan.found;
    discovery->runtimes |= scan.runtimes;
    return finding_of(&scan);
}

void discovery_yield_to_writers(struct discovery *discovery)
{
    for (struct file **link = &discovery->leased, *file; (file = *link);) {
        if (!lease_is_broken(file->lease)) {
            link = &file->next_leased;
            continue;
        }
        /* The kernel lets nobody write to a program that is running. */
        if (file->library)
            discovery_warn(
                discovery,
                "%s was opened for writing and lost its probes, so the spans of a process that "
                "had loaded it may be missing from then on",
                file->library);
        *link = file->next_leased;
        forget_file(discovery, file);
    }
}

void discovery_forget(struct discovery *discovery, int pid)
{
    for (struct attachment **link = &discovery->attachments; *link;)
        if ((*link)->pid == pid)
            detach(link);
        else
            link = &(*link)->next;
}

bool discovery_found_source(const struct discovery *discovery)
{
    return discovery->found > BIT(PROBE_OWN_SOURCE);
}

void discovery_warn_of_missing(const struct discovery *discovery)
{
    const struct discovery_config *config = &discovery->config;
    if (!config->source_count && !config->presets && !discovery->found && !discovery->runtimes)
        discovery_warn(
            discovery,
            "no traced program has rampgc's probes%s; for another runtime, record with --usdt, "
            "--function or --thread",
            config->recognises ? " or is a runtime that it knows (" RUNTIME_NAMES ")" : "");
    for (const struct runtime *runtime = runtimes; runtime < runtimes + RUNTIME_COUNT; runtime++)
        if (config->presets & ~discovery->runtimes & runtime_bit(runtime))
            discovery_warn(discovery,
                           "no traced program or library is %s, which --preset %s looks for",
                           runtime->title, runtime->name);
    warn_of_missing_sources(discovery);
}

struct discovery *discovery_new(const struct discovery_config *config)
{
    struct discovery *discovery = calloc(1, sizeof *discovery);
    if (discovery)
        discovery->config = *config;
    return discovery;
}

void discovery_free(struct discovery *discovery)
{
    if (!discovery)
        return;
    while (discovery->attachments)
        detach(&discovery->attachments);
    for (struct file *file; (file = discovery->leased);) {
        discovery->leased = file->next_leased;
        forget_file(discovery, file);
    }
    tdestroy(discovery->files, free);
    free(discovery);
}
