#include "tools/record/discovery.h"

#include <elf.h>
#include <errno.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/record/lease.h"
#include "tools/record/places.h"
#include "tools/record/procfs.h"

/* Source 0 is the collector's own, as in the events; a set of sources is a mask. */
#define BIT(source) (1u << (source))

#ifdef __aarch64__
#define OWN_MACHINE EM_AARCH64
#else
#define OWN_MACHINE EM_X86_64
#endif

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

__attribute__((format(printf, 2, 3))) static void warn(const struct discovery *discovery,
                                                       const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    discovery->config.warn(text, discovery->config.context);
}

static const struct span_source *source_at(const struct discovery *discovery, unsigned source)
{
    static const struct span_source own = {.name = "rampgc", .provider = "rampgc"};
    return source == PROBE_OWN_SOURCE ? &own : &discovery->config.sources[source - 1];
}

static bool is_function(const struct discovery *discovery, unsigned source)
{
    return !source_at(discovery, source)->provider[0];
}

/* Sources of one name are alternatives, such as a function's symbol in two versions. */
static unsigned namesakes_of(const struct discovery *discovery, unsigned source)
{
    unsigned namesakes = 0;
    for (unsigned other = 1; other <= discovery->config.source_count; other++)
        if (strcmp(source_at(discovery, other)->name, source_at(discovery, source)->name) == 0)
            namesakes |= BIT(other);
    return namesakes;
}

/* A function stands in for USDT probes that a build lacks. Both would give each span twice. */
static bool has_probes_in_place_of(const struct discovery *discovery, const struct file *file,
                                   unsigned function)
{
    unsigned found = file->found & namesakes_of(discovery, function);
    for (unsigned source = 1; source < function; source++)
        if (found & BIT(source) && !is_function(discovery, source))
            return true;
    return false;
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

static uint8_t number_for(const struct discovery *discovery, const struct file *file)
{
    return file->number ? file->number : (uint8_t)(discovery->numbered_files % UINT8_MAX + 1);
}

static void keep(struct discovery *discovery, struct file *file, struct attachment *attachment)
{
    bool is_first = !file->number;
    file->number = number_for(discovery, file);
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

static bool needs_attaching(const struct scan *scan, const struct file *file, unsigned source)
{
    if (!(file->examined & BIT(source)))
        return !is_function(scan->discovery, source) ||
               !has_probes_in_place_of(scan->discovery, file, source);
    if (!(file->found & ~file->in_go & BIT(source)) || !is_function(scan->discovery, source))
        return false;
    for (const struct attachment *at = scan->discovery->attachments; at; at = at->next)
        if (at->file == file && at->source == source && at->pid == scan->pid)
            return false;
    return true;
}

static const char *path_of(int descriptor, char path[static PATH_SIZE])
{
    snprintf(path, PATH_SIZE, "/proc/self/fd/%d", descriptor);
    return path;
}

/* A return probe would replace an address on a stack that Go walks and moves. */
static int attach_go_function(const struct discovery *discovery, int descriptor,
                              struct attachment *attachment)
{
    struct places places;
    if (!places_open(&places, descriptor))
        return -ENOENT;
    char path[PATH_SIZE];
    point_list points = {0};
    int error = places_of_go_function(&places, source_at(discovery, attachment->source)->begin,
                                      attachment->source, &points);
    if (!error)
        error = probes_attach_points(discovery->config.probes, path_of(descriptor, path),
                                     number_for(discovery, attachment->file), points.items,
                                     points.count, &attachment->site);
    free(points.items);
    places_close(&places);
    return error;
}

/* A JIT's code cache is a mapped file too, and an emulator would read breakpoints as its guest's
 * instructions. */
static bool is_native_code(int descriptor)
{
    Elf64_Ehdr header;
    return pread(descriptor, &header, sizeof header, 0) == sizeof header &&
           memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == OWN_MACHINE;
}

static int attach_site(const struct scan *scan, int descriptor, struct attachment *attachment)
{
    if (!is_native_code(descriptor))
        return -ENOENT;

    struct probes *probes = scan->discovery->config.probes;
    unsigned index = attachment->source;
    const struct span_source *source = source_at(scan->discovery, index);
    char path[PATH_SIZE];
    path_of(descriptor, path);
    uint8_t number = number_for(scan->discovery, attachment->file);
    if (index == PROBE_OWN_SOURCE)
        return probes_attach_own(probes, path, number, &attachment->site);
    if (!is_function(scan->discovery, index))
        return probes_attach_usdt(probes, path, number, source->provider, source->begin,
                                  source->end, index, &attachment->site);
    int error = attach_go_function(scan->discovery, descriptor, attachment);
    if (error != -ENOENT)
        return error;
    attachment->pid = scan->pid;
    return probes_attach_function(probes, path, source->begin, scan->pid, index, &attachment->site);
}

static bool is_late(const struct scan *scan, const struct code_file *code)
{
    return scan->lateness == LATE_FOR_ALL ||
           (scan->lateness == LATE_FOR_LIBRARIES && !procfs_is_program(code));
}

static void note_attached(struct scan *scan, struct attachment *attachment,
                          const struct code_file *code)
{
    struct discovery *discovery = scan->discovery;
    if (!is_late(scan, code) || (discovery->warned_late & BIT(attachment->source)))
        return;
    discovery->warned_late |= BIT(attachment->source) | namesakes_of(discovery, attachment->source);
    warn(discovery,
         "%s was already running when it was probed, so its first %s spans may be missing",
         code->name, source_at(discovery, attachment->source)->name);
}

static void attach(struct scan *scan, struct file *file, const struct code_file *code,
                   int descriptor, unsigned source)
{
    struct discovery *discovery = scan->discovery;
    struct attachment *attachment = malloc(sizeof *attachment);
    if (!attachment)
        return;
    *attachment = (struct attachment){.file = file, .source = source};
    int error = attach_site(scan, descriptor, attachment);
    /* A process that has just ended says nothing about the file. */
    if (error != -ESRCH || !attachment->pid)
        file->examined |= BIT(source);
    if (!error) {
        file->found |= BIT(source);
        if (is_function(discovery, source) && !attachment->pid)
            file->in_go |= BIT(source);
        keep(discovery, file, attachment);
        note_attached(scan, attachment, code);
        return;
    }
    if (error != -ENOENT && (error != -ESRCH || !attachment->pid)) {
        char cause[CAUSE_SIZE];
        probes_describe_error(error, cause, sizeof cause);
        file->found &= ~BIT(source);
        warn(discovery, "cannot probe %s for %s spans: %s", code->name,
             source_at(discovery, source)->name, cause);
    }
    free(attachment);
}

/* Runtimes */

static void attach_runtime(struct scan *scan, struct file *file, const struct code_file *code,
                           int descriptor, const struct runtime *runtime, const point_list *points)
{
    struct discovery *discovery = scan->discovery;
    char path[PATH_SIZE], cause[CAUSE_SIZE];
    struct attachment *attachment = calloc(1, sizeof *attachment);
    int error = attachment
                    ? probes_attach_points(discovery->config.probes, path_of(descriptor, path),
                                           number_for(discovery, file), points->items,
                                           points->count, &attachment->site)
                    : -ENOMEM;
    if (error) {
        probes_describe_error(error, cause, sizeof cause);
        warn(discovery, "cannot probe %s for gc.%s spans: %s", code->name, runtime->name, cause);
        free(attachment);
        return;
    }
    attachment->file = file;
    keep(discovery, file, attachment);
    if (is_late(scan, code))
        warn(discovery,
             "%s was already running when it was probed, so its first gc.%s spans may be missing",
             code->name, runtime->name);
}

static void try_runtime(struct scan *scan, struct file *file, const struct code_file *code,
                        int descriptor, const struct places *places, const struct runtime *runtime)
{
    const struct discovery_config *config = &scan->discovery->config;
    if (!config->recognises && !(config->presets & runtime_bit(runtime)))
        return;
    bool is_named = places_name_runtime(places, runtime);
    if (!is_named &&
        !(runtime->text && procfs_is_program(code) && places_quote_runtime(places, runtime)))
        return;
    bool may_be_ours = runtime->is_replaceable && file->found & BIT(PROBE_OWN_SOURCE);
    point_list points = {0};
    bool is_placed = places_of_runtime(places, runtime, &points);
    if (is_placed || (is_named && !may_be_ours)) {
        file->runtimes |= runtime_bit(runtime);
        config->on_runtime(runtime, code->name, is_placed, config->context);
    }
    if (is_placed)
        attach_runtime(scan, file, code, descriptor, runtime, &points);
    free(points.items);
}

static void search_for_runtimes(struct scan *scan, struct file *file, const struct code_file *code,
                                int descriptor)
{
    file->is_searched_for_runtimes = true;
    struct places places;
    if (is_native_code(descriptor) && places_open(&places, descriptor)) {
        for (size_t i = 0; i < RUNTIME_COUNT; i++)
            try_runtime(scan, file, code, descriptor, &places, &runtimes[i]);
        if (binary_is_spent(&places.binary))
            warn(scan->discovery, "%s takes too long to search, so a runtime in it may be missed",
                 code->name);
        places_close(&places);
    }
}

/* Scanning */

static bool needs_searching(const struct discovery *discovery, const struct file *file)
{
    return !file->is_searched_for_runtimes &&
           (discovery->config.recognises || discovery->config.presets);
}

static bool needs_examining(const struct scan *scan, const struct file *file)
{
    for (unsigned source = 0; source <= scan->discovery->config.source_count; source++)
        if (needs_attaching(scan, file, source))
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
        if (needs_attaching(scan, file, source))
            attach(scan, file, code, descriptor, source);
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
    if (config->source_count || config->presets)
        return scan->found > BIT(PROBE_OWN_SOURCE) || scan->runtimes ? FOUND_PROBES : FOUND_NOTHING;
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
            warn(discovery,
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
        warn(discovery,
             "no traced program has rampgc's probes%s; for another runtime, record with --usdt, "
             "--function or --thread",
             config->recognises ? " or is a runtime that it knows (" RUNTIME_NAMES ")" : "");
    for (const struct runtime *runtime = runtimes; runtime < runtimes + RUNTIME_COUNT; runtime++)
        if (config->presets & ~discovery->runtimes & runtime_bit(runtime))
            warn(discovery, "no traced program or library is %s, which --preset %s looks for",
                 runtime->title, runtime->name);
    for (unsigned index = 1; index <= discovery->config.source_count; index++) {
        const struct span_source *source = source_at(discovery, index);
        unsigned namesakes = namesakes_of(discovery, index);
        if (namesakes & (discovery->found | (BIT(index) - 1)))
            continue;
        if (is_function(discovery, index))
            warn(discovery, "no traced program or library has the function %s; see nm and nm -D",
                 source->begin);
        else
            warn(discovery, "no traced program or library has the probes %s:%s,%s; see readelf -n",
                 source->provider, source->begin, source->end);
    }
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
