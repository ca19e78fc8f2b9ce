/* Probes a file for the collector's own spans, and for those of --usdt and --function. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tools/rampgc/record/discovery_state.h"
#include "tools/rampgc/record/places.h"

static const struct span_source *source_at(const struct discovery *discovery, unsigned source)
{
    static const struct span_source own = {.name = "rampgc", .provider = "rampgc"};
    return source == PROBE_OWN_SOURCE ? &own : &discovery->config.sources[source - 1];
}

static bool source_is_function(const struct discovery *discovery, unsigned source)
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
        if (found & BIT(source) && !source_is_function(discovery, source))
            return true;
    return false;
}

bool source_needs_attaching(const struct scan *scan, const struct file *file, unsigned source)
{
    if (!(file->examined & BIT(source)))
        return !source_is_function(scan->discovery, source) ||
               !has_probes_in_place_of(scan->discovery, file, source);
    if (!(file->found & ~file->in_go & BIT(source)) || !source_is_function(scan->discovery, source))
        return false;
    for (const struct attachment *at = scan->discovery->attachments; at; at = at->next)
        if (at->file == file && at->source == source && at->pid == scan->pid)
            return false;
    return true;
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
        error = probes_attach_points(discovery->config.probes, path_of_descriptor(descriptor, path),
                                     file_number(discovery, attachment->file), points.items,
                                     points.count, &attachment->site);
    free(points.items);
    places_close(&places);
    return error;
}

static int attach_site(const struct scan *scan, int descriptor, struct attachment *attachment)
{
    if (!is_native_code(descriptor))
        return -ENOENT;

    struct probes *probes = scan->discovery->config.probes;
    unsigned index = attachment->source;
    const struct span_source *source = source_at(scan->discovery, index);
    char path[PATH_SIZE];
    path_of_descriptor(descriptor, path);
    uint8_t number = file_number(scan->discovery, attachment->file);
    if (index == PROBE_OWN_SOURCE)
        return probes_attach_own(probes, path, number, &attachment->site);
    if (!source_is_function(scan->discovery, index))
        return probes_attach_usdt(probes, path, number, source->provider, source->begin,
                                  source->end, index, &attachment->site);
    int error = attach_go_function(scan->discovery, descriptor, attachment);
    if (error != -ENOENT)
        return error;
    attachment->pid = scan->pid;
    return probes_attach_function(probes, path, source->begin, scan->pid, index, &attachment->site);
}

static void note_attached(struct scan *scan, struct attachment *attachment,
                          const struct code_file *code)
{
    struct discovery *discovery = scan->discovery;
    if (!scan_is_late(scan, code) || (discovery->warned_late & BIT(attachment->source)))
        return;
    discovery->warned_late |= BIT(attachment->source) | namesakes_of(discovery, attachment->source);
    discovery_warn(
        discovery,
        "%s was already running when it was probed, so its first %s spans may be missing",
        code->name, source_at(discovery, attachment->source)->name);
}

void attach_source(struct scan *scan, struct file *file, const struct code_file *code,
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
        if (source_is_function(discovery, source) && !attachment->pid)
            file->in_go |= BIT(source);
        keep_attachment(discovery, file, attachment);
        note_attached(scan, attachment, code);
        return;
    }
    if (error != -ENOENT && (error != -ESRCH || !attachment->pid)) {
        char cause[CAUSE_SIZE];
        probes_describe_error(error, cause, sizeof cause);
        file->found &= ~BIT(source);
        discovery_warn(discovery, "cannot probe %s for %s spans: %s", code->name,
                       source_at(discovery, source)->name, cause);
    }
    free(attachment);
}

void warn_of_missing_sources(const struct discovery *discovery)
{
    for (unsigned index = 1; index <= discovery->config.source_count; index++) {
        const struct span_source *source = source_at(discovery, index);
        unsigned namesakes = namesakes_of(discovery, index);
        if (namesakes & (discovery->found | (BIT(index) - 1)))
            continue;
        if (source_is_function(discovery, index))
            discovery_warn(discovery,
                           "no traced program or library has the function %s; see nm and nm -D",
                           source->begin);
        else
            discovery_warn(discovery,
                           "no traced program or library has the probes %s:%s,%s; see readelf -n",
                           source->provider, source->begin, source->end);
    }
}
