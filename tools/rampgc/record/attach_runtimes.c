/* Recognises the runtimes in a file, and probes their collectors. */
#include <errno.h>
#include <stdlib.h>

#include "tools/rampgc/record/discovery_state.h"
#include "tools/rampgc/record/places.h"

static void attach_runtime(struct scan *scan, struct file *file, const struct code_file *code,
                           int descriptor, const struct runtime *runtime, const point_list *points)
{
    struct discovery *discovery = scan->discovery;
    char path[PATH_SIZE], cause[CAUSE_SIZE];
    struct attachment *attachment = calloc(1, sizeof *attachment);
    int error = attachment ? probes_attach_points(discovery->config.probes,
                                                  path_of_descriptor(descriptor, path),
                                                  file_number(discovery, file), points->items,
                                                  points->count, &attachment->site)
                           : -ENOMEM;
    if (error) {
        probes_describe_error(error, cause, sizeof cause);
        discovery_warn(discovery, "cannot probe %s for gc.%s spans: %s", code->name, runtime->name,
                       cause);
        free(attachment);
        return;
    }
    attachment->file = file;
    keep_attachment(discovery, file, attachment);
    if (scan_is_late(scan, code))
        discovery_warn(
            discovery,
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

void search_for_runtimes(struct scan *scan, struct file *file, const struct code_file *code,
                         int descriptor)
{
    file->is_searched_for_runtimes = true;
    struct places places;
    if (is_native_code(descriptor) && places_open(&places, descriptor)) {
        for (size_t i = 0; i < RUNTIME_COUNT; i++)
            try_runtime(scan, file, code, descriptor, &places, &runtimes[i]);
        if (binary_is_spent(&places.binary))
            discovery_warn(scan->discovery,
                           "%s takes too long to search, so a runtime in it may be missed",
                           code->name);
        places_close(&places);
    }
}
