/*
 * DevTools reads the file as a stream, so its members come in a fixed order: "snapshot", "nodes",
 * "edges", and "strings" last. Nodes and edges are flat rows of numbers. A node's edges follow
 * those of the node before it, and an edge names its target by the position of that row's first
 * number.
 */
#include "gc/inspect/snapshot_file.h"

#include "gc/inspect/json_out.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define NODE_FIELDS 7

/* The types are V8's in V8's order, for readers that go by position. */
static const char meta[] =
    "{\"node_fields\":[\"type\",\"name\",\"id\",\"self_size\",\"edge_count\",\"trace_node_id\","
    "\"detachedness\"],\n"
    "\"node_types\":[[\"hidden\",\"array\",\"string\",\"object\",\"code\",\"closure\",\"regexp\","
    "\"number\",\"native\",\"synthetic\",\"concatenated string\",\"sliced string\"],"
    "\"string\",\"number\",\"number\",\"number\",\"number\",\"number\"],\n"
    "\"edge_fields\":[\"type\",\"name_or_index\",\"to_node\"],\n"
    "\"edge_types\":[[\"context\",\"element\",\"property\",\"internal\",\"hidden\",\"shortcut\","
    "\"weak\"],\"string_or_number\",\"node\"]}";

enum {
    V8_OBJECT = 3,
    V8_NATIVE = 8,
    V8_SYNTHETIC = 9
};

enum {
    V8_ELEMENT = 1,
    V8_INTERNAL = 3,
    V8_WEAK = 6
};

/* The string table has these, then every layout's name, then a label for each ephemeron's edge. */
enum {
    NAME_TWIN = FIRST_OBJECT_NODE,
    NAME_EXTERNAL,
    NAME_OUTSIDE_SLOT,
    NAME_AMBIGUOUS,
    NAME_TARGET,
    NAME_OWNS,
    FIRST_LAYOUT_NAME
};

static const char *const fixed_names[FIRST_LAYOUT_NAME] = {
    [TOP_NODE] = "",
    [ALL_ROOTS_NODE] = "(GC roots)",
    [RAMP_HELD_BY_STACK] = "(stacks)",
    [RAMP_HELD_BY_FRAME] = "(frames)",
    [RAMP_HELD_BY_HANDLE] = "(handles)",
    [RAMP_HELD_BY_PIN] = "(pins)",
    [RAMP_HELD_BY_CALLBACK] = "(root callbacks)",
    [RAMP_HELD_BY_FINALIZER] = "(due finalizers)",
    [RAMP_HELD_BY_PEER] = "(peers)",
    [NAME_TWIN] = "(foreign twin)",
    [NAME_EXTERNAL] = "(external memory)",
    [NAME_OUTSIDE_SLOT] = "outside slot",
    [NAME_AMBIGUOUS] = "conservative word",
    [NAME_TARGET] = "target",
    [NAME_OWNS] = "owns",
};

struct writer {
    const struct reach *reach;
    uint32_t label_count;
    /* DevTools groups by the name's number, and layouts may share a name. */
    uint32_t *name_of_layout;
    struct json_out out;
};

/* Ids have 32 bits, and V8's are odd for objects. One made of the address lets DevTools match the
 * objects that did not move between two snapshots. Block 0 leaves the low ones to the groups. */
static uint64_t id_of(const struct reach *reach, uint32_t number)
{
    const struct reach_node *node = reach_node(reach, number);
    if (node->kind == NODE_TWIN || node->kind == NODE_EXTERNAL)
        return 2 * (uint64_t)number;
    bool by_address = node->kind == NODE_OBJECT && reach->granules <= INT32_MAX;
    return 2 * (by_address ? node->offset / GRANULE : number) + 1;
}

static int compare_names(const void *first, const void *second)
{
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

static bool name_layouts(struct writer *writer)
{
    const struct reach *reach = writer->reach;
    const char **sorted = calloc(reach->name_count, sizeof *sorted);
    writer->name_of_layout = sorted ? calloc(reach->name_count, sizeof(uint32_t)) : NULL;
    if (writer->name_of_layout) {
        for (uint32_t number = 0; number < reach->name_count; number++)
            sorted[number] = reach->names[number];
        qsort(sorted, reach->name_count, sizeof *sorted, compare_names);
        for (uint32_t index = 0, name = 0; index < reach->name_count; index++) {
            uint32_t number =
                (uint32_t)((size_t)(sorted[index] - *reach->names) / sizeof *reach->names);
            if (!index || strcmp(sorted[index - 1], sorted[index]) != 0)
                name = FIRST_LAYOUT_NAME + number;
            writer->name_of_layout[number] = name;
        }
    }
    free(sorted);
    return writer->name_of_layout;
}

static void write_row(struct json_out *out, bool first, const uint64_t *numbers, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        if (index || !first)
            json_out_raw(out, index ? "," : ",\n");
        json_out_number(out, numbers[index]);
    }
}

static void write_node(struct writer *writer, uint32_t number)
{
    const struct reach *reach = writer->reach;
    const struct reach_node *node = reach_node(reach, number);
    uint64_t edges = 0;
    for (uint32_t edge = node->first_edge; edge; edge = reach_edge(reach, edge)->next)
        edges++;
    const struct {
        uint32_t type;
        uint32_t name;
    } kinds[] = {
        [NODE_GROUP] = {V8_SYNTHETIC, number},
        [NODE_OBJECT] = {V8_OBJECT, writer->name_of_layout[node->layout]},
        [NODE_TWIN] = {V8_NATIVE, NAME_TWIN},
        [NODE_EXTERNAL] = {V8_NATIVE, NAME_EXTERNAL},
    };
    uint64_t row[NODE_FIELDS] = {kinds[node->kind].type, kinds[node->kind].name,
                                 id_of(reach, number), node->size, edges};
    write_row(&writer->out, !number, row, NODE_FIELDS);
}

static void write_edges(struct writer *writer, uint32_t from)
{
    const struct reach *reach = writer->reach;
    uint32_t position = 0;
    for (uint32_t number = reach_node(reach, from)->first_edge; number; position++) {
        const struct reach_edge *edge = reach_edge(reach, number);
        uint64_t label =
            (uint64_t)FIRST_LAYOUT_NAME + writer->reach->name_count + writer->label_count;
        const uint64_t kinds[][2] = {
            [EDGE_ROOT] = {V8_ELEMENT, position + 1},
            [EDGE_WORD] = {V8_ELEMENT, edge->detail},
            [EDGE_OUTSIDE_SLOT] = {V8_INTERNAL, NAME_OUTSIDE_SLOT},
            [EDGE_AMBIGUOUS] = {V8_INTERNAL, NAME_AMBIGUOUS},
            [EDGE_WEAK] = {V8_WEAK, NAME_TARGET},
            [EDGE_EPHEMERON] = {V8_INTERNAL, label},
            [EDGE_OWNS] = {V8_INTERNAL, NAME_OWNS},
        };
        uint64_t row[] = {kinds[edge->kind][0], kinds[edge->kind][1],
                          (uint64_t)edge->to * NODE_FIELDS};
        write_row(&writer->out, from == TOP_NODE && !position, row, 3);
        writer->label_count += edge->kind == EDGE_EPHEMERON;
        number = edge->next;
    }
}

/* By this wording DevTools knows that the value needs both edges, and counts it toward the key. */
static void write_labels(struct writer *writer, uint32_t from)
{
    const struct reach *reach = writer->reach;
    struct json_out *out = &writer->out;
    for (uint32_t number = reach_node(reach, from)->first_edge; number;
         number = reach_edge(reach, number)->next) {
        const struct reach_edge *edge = reach_edge(reach, number);
        if (edge->kind != EDGE_EPHEMERON)
            continue;
        json_out_raw(out, ",\n\"1 / part of key (object @");
        json_out_number(out, id_of(reach, reach_node(reach, edge->detail)->key));
        json_out_raw(out, ") -> value (object @");
        json_out_number(out, id_of(reach, edge->to));
        json_out_raw(out, ") pair in WeakMap (table @");
        json_out_number(out, id_of(reach, edge->detail));
        json_out_raw(out, ")\"");
    }
}

static void write_names(struct writer *writer)
{
    for (uint32_t name = 0; name < FIRST_LAYOUT_NAME + writer->reach->name_count; name++) {
        json_out_raw(&writer->out, name ? ",\n" : "");
        json_out_string(&writer->out, name < FIRST_LAYOUT_NAME
                                          ? fixed_names[name]
                                          : writer->reach->names[name - FIRST_LAYOUT_NAME]);
    }
}

static void for_each_node(struct writer *writer, void (*write)(struct writer *, uint32_t node))
{
    for (uint32_t node = 0; node < writer->reach->nodes.count && !writer->out.error; node++)
        write(writer, node);
}

int snapshot_file_write(const struct reach *reach, int fd)
{
    struct writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return -ENOMEM;
    struct json_out *out = &writer->out;
    writer->reach = reach;
    out->fd = fd;
    if (!name_layouts(writer)) {
        free(writer);
        return -ENOMEM;
    }

    json_out_raw(out, "{\"snapshot\":{\"meta\":");
    json_out_raw(out, meta);
    json_out_raw(out, ",\n\"node_count\":");
    json_out_number(out, reach->nodes.count);
    json_out_raw(out, ",\"edge_count\":");
    json_out_number(out, reach->edges.count - 1);
    json_out_raw(out, ",\"trace_function_count\":0},\n\"nodes\":[");
    for_each_node(writer, write_node);
    json_out_raw(out, "],\n\"edges\":[");
    for_each_node(writer, write_edges);
    json_out_raw(out, "],\n\"strings\":[");
    write_names(writer);
    for_each_node(writer, write_labels);
    json_out_raw(out, "]}\n");

    int error = json_out_flush(out);
    free(writer->name_of_layout);
    free(writer);
    return error;
}
