/* Probes in programs and libraries. Ends are attached first, so that no span is left open. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bpf/loaded.h"

enum {
    EVERY_PROCESS = -1
};

struct probe_site {
    struct bpf_link **links;
    size_t count;
    int batch; /* a link's descriptor, if `has_batch` */
    bool has_batch;
    int error; /* the first; nothing more is attached after it */
};

static void add_link(struct probe_site *site, struct bpf_link *link)
{
    struct bpf_link **links =
        link ? reallocarray(site->links, site->count + 1, sizeof(struct bpf_link *)) : NULL;
    if (links) {
        site->links = links;
        links[site->count++] = link;
    } else {
        site->error = -errno;
        bpf_link__destroy(link);
    }
}

static uint64_t cookie_of(uint32_t source, uint8_t file)
{
    return (union probe_tag){.index = (uint8_t)source, .file = file}.cookie;
}

static void add_usdt(struct probe_site *site, struct bpf_program *program, const char *path,
                     const char *provider, const char *name, uint64_t cookie)
{
    struct bpf_usdt_opts options = {.sz = sizeof options, .usdt_cookie = cookie};
    if (!site->error)
        add_link(site,
                 bpf_program__attach_usdt(program, EVERY_PROCESS, path, provider, name, &options));
}

static void detach_links(struct probe_site *site)
{
    while (site->count > 0)
        bpf_link__destroy(site->links[--site->count]);
    free(site->links);
    if (site->has_batch)
        close(site->batch);
}

static int keep_if_whole(struct probe_site *site, struct probe_site **kept)
{
    if (!site->error && (*kept = malloc(sizeof *site))) {
        **kept = *site;
        return 0;
    }
    detach_links(site);
    return site->error ? site->error : -ENOMEM;
}

int probes_attach_own(struct probes *probes, const char *path, uint8_t file,
                      struct probe_site **site)
{
    struct probes_bpf *skeleton = probes->skeleton;
    struct probe_site own = {0};
    uint64_t cookie = cookie_of(PROBE_OWN_SOURCE, file);
    add_usdt(&own, skeleton->progs.on_usdt_end, path, "rampgc", "span_end", cookie);
    if (!own.error) {
        add_usdt(&own, skeleton->progs.on_own_boost, path, "rampgc", "boost", cookie);
        /* The linker drops this probe from a program that only marks spans. */
        if (own.error == -ENOENT)
            own.error = 0;
    }
    add_usdt(&own, skeleton->progs.on_own_begin, path, "rampgc", "span_begin", cookie);
    return keep_if_whole(&own, site);
}

int probes_attach_usdt(struct probes *probes, const char *path, uint8_t file, const char *provider,
                       const char *begin, const char *end, uint32_t source,
                       struct probe_site **site)
{
    struct probe_site pair = {0};
    add_usdt(&pair, probes->skeleton->progs.on_usdt_end, path, provider, end,
             cookie_of(source, file));
    add_usdt(&pair, probes->skeleton->progs.on_usdt_begin, path, provider, begin,
             cookie_of(source, file));
    return keep_if_whole(&pair, site);
}

int probes_attach_function(struct probes *probes, const char *path, const char *symbol, int pid,
                           uint32_t source, struct probe_site **site)
{
    struct probes_bpf *skeleton = probes->skeleton;
    struct probe_site function = {0};
    LIBBPF_OPTS(bpf_uprobe_opts, options, .func_name = symbol, .bpf_cookie = cookie_of(source, 0));
    options.retprobe = true;
    add_link(&function,
             bpf_program__attach_uprobe_opts(skeleton->progs.on_return, pid, path, 0, &options));
    options.retprobe = false;
    if (!function.error)
        add_link(&function,
                 bpf_program__attach_uprobe_opts(skeleton->progs.on_entry, pid, path, 0, &options));
    return keep_if_whole(&function, site);
}

/* The kernel waits out a grace period for each link that it removes, so one link for all the points
 * saves seconds. libbpf can make it only from version 1.3. Returns a descriptor, or -1. */
static int link_batch(const struct bpf_program *program, const char *path,
                      const struct probe_point *points, size_t count)
{
    uint64_t *offsets = calloc(2 * count, sizeof *offsets);
    if (!offsets)
        return -1;
    uint64_t *cookies = offsets + count;
    struct {
        uint32_t program, target, attach_type, flags;
        uint64_t path, offsets, semaphores, cookies;
        uint32_t count, uprobe_flags;
    } request = {
        .program = (uint32_t)bpf_program__fd(program),
        .attach_type = ATTACH_IN_BATCH,
        .path = (uintptr_t)path,
        .offsets = (uintptr_t)offsets,
        .cookies = (uintptr_t)cookies,
    };
    for (size_t i = 0; i < count; i++)
        if (!points[i].provider) {
            offsets[request.count] = points[i].file_offset;
            cookies[request.count++] = points[i].tag.cookie;
        }
    long link = syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof request);
    free(offsets);
    return (int)link;
}

static int attach_in_order(struct probes *probes, const char *path,
                           const struct probe_point *points, size_t count, struct probe_site **site)
{
    struct probes_bpf *skeleton = probes->skeleton;
    struct probe_site all = {.batch = -1};
    if (!probes->attaches_singly)
        all.batch = link_batch(skeleton->progs.on_batched_point, path, points, count);
    all.has_batch = all.batch >= 0;
    for (const struct probe_point *point = points; point < points + count && !all.error; point++) {
        LIBBPF_OPTS(bpf_uprobe_opts, options, .bpf_cookie = point->tag.cookie);
        if (point->provider)
            add_usdt(&all, skeleton->progs.on_usdt_point, path, point->provider, point->name,
                     point->tag.cookie);
        else if (!all.has_batch)
            add_link(&all, bpf_program__attach_uprobe_opts(skeleton->progs.on_point, EVERY_PROCESS,
                                                           path, point->file_offset, &options));
    }
    return keep_if_whole(&all, site);
}

/* Of two probes on one instruction the kernel runs the later first, so this order also lets a
 * function that is a single jump be entered before it is left. */
int probes_attach_points(struct probes *probes, const char *path, uint8_t file,
                         const struct probe_point *points, size_t count, struct probe_site **site)
{
    static const enum probe_edge order[] = {PROBE_LEAVES, PROBE_NO_EDGE, PROBE_ENTERS};
    struct probe_point *ordered = calloc(count, sizeof *ordered);
    if (!ordered)
        return -ENOMEM;
    size_t placed = 0;
    for (size_t turn = 0; turn < sizeof order / sizeof *order; turn++)
        for (size_t i = 0; i < count; i++)
            if (points[i].tag.edge == order[turn]) {
                ordered[placed] = points[i];
                ordered[placed++].tag.file = file;
            }
    int error = attach_in_order(probes, path, ordered, placed, site);
    free(ordered);
    return error;
}

void probe_site_detach(struct probe_site *site)
{
    if (site)
        detach_links(site);
    free(site);
}

void probes_describe_error(int error, char *text, size_t size)
{
    if (error == -LIBBPF_ERRNO__FORMAT)
        snprintf(text, size, "the file is damaged, or has several functions of that name");
    else if (error == -ENOEXEC)
        snprintf(text, size, "its instructions can't be decoded");
    else
        libbpf_strerror(error, text, size);
}
