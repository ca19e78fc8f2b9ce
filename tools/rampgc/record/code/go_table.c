#include "tools/rampgc/record/code/go_table.h"

#include <string.h>

/* Each layout is named for the release that brought it. */
#define MAGIC_1_2 0xfffffffbu
#define MAGIC_1_16 0xfffffffau
#define MAGIC_1_18 0xfffffff0u
#define MAGIC_1_20 0xfffffff1u

enum {
    WORD = 8,
    MODULE_TEXT_WORD = 22, /* moduledata.text */
};

/* 0 beyond the table's end. */
static uint64_t number_at(const struct go_table *table, uint64_t offset, size_t size)
{
    uint64_t number = 0;
    if (offset <= table->size && size <= table->size - offset)
        memcpy(&number, table->bytes + offset, size);
    return number;
}

static uint64_t header_word(const struct go_table *table, uint64_t word)
{
    return number_at(table, word * WORD, WORD);
}

static size_t field_size(const struct go_table *table)
{
    return table->is_compact ? sizeof(uint32_t) : WORD;
}

/* The index is pairs of a function's entry and its record's offset, and then the last one's end. */
static uint64_t index_field(const struct go_table *table, uint64_t field)
{
    return number_at(table, table->index + field * field_size(table), field_size(table));
}

static uint64_t entry_of(const struct go_table *table, uint64_t function)
{
    return table->text_start + index_field(table, 2 * function);
}

/* From Go 1.26 only the module has it. */
static uint64_t find_text_start(const struct binary *binary, uint64_t header_address)
{
    const struct section *module = binary_section(binary, ".go.module");
    return binary_pointer(binary, module ? module->extent.start + (uint64_t)MODULE_TEXT_WORD * WORD
                                         : header_address + (uint64_t)3 * WORD);
}

static bool read_header(struct go_table *table, const struct binary *binary,
                        const struct section *section, uint64_t offset)
{
    *table = (struct go_table){section->bytes + offset, section->extent.size - offset,
                               .function_count = 0};
    uint64_t magic = number_at(table, 0, sizeof(uint32_t));
    if (number_at(table, 4, 2) != 0 || number_at(table, 7, 1) != WORD)
        return false;
    table->function_count = header_word(table, 1);
    if (magic == MAGIC_1_2) {
        table->index = (uint64_t)2 * WORD;
    } else if (magic == MAGIC_1_16) {
        table->names = header_word(table, 3);
        table->index = table->records = header_word(table, 7);
    } else if (magic == MAGIC_1_18 || magic == MAGIC_1_20) {
        table->is_compact = true;
        table->text_start = find_text_start(binary, section->extent.start + offset);
        table->names = header_word(table, 4);
        table->index = table->records = header_word(table, 8);
    } else {
        return false;
    }
    return table->function_count < table->size / WORD &&
           binary_code(binary, go_table_extent(table));
}

bool go_table_is_expected(const struct binary *binary)
{
    return binary_section(binary, ".go.buildinfo") || binary_section(binary, ".noptrdata");
}

void go_table_read(struct go_table *table, const struct binary *binary)
{
    const struct section *own = binary_section(binary, ".gopclntab");
    if (!own)
        own = binary_section(binary, ".data.rel.ro.gopclntab");
    if (own && read_header(table, binary, own, 0))
        return;
    /* A C linker merges it into the other relocated constants. */
    const struct section *merged = binary_section(binary, ".data.rel.ro");
    if (merged && go_table_is_expected(binary))
        for (uint64_t offset = 0; offset < merged->extent.size; offset += WORD)
            if (read_header(table, binary, merged, offset))
                return;
    *table = (struct go_table){0};
}

void go_table_find(const struct go_table *table, const char *name, symbol_list *found)
{
    size_t size = strlen(name) + 1;
    for (uint64_t function = 0; function < table->function_count; function++) {
        uint64_t record = table->records + index_field(table, 2 * function + 1);
        uint64_t offset =
            table->names + number_at(table, record + field_size(table), sizeof(uint32_t));
        if (offset > table->size || size > table->size - offset ||
            memcmp(table->bytes + offset, name, size) != 0)
            continue;
        uint64_t entry = entry_of(table, function);
        ARRAY_PUSH(*found, (struct symbol){(const char *)table->bytes + offset,
                                           {entry, entry_of(table, function + 1) - entry},
                                           true});
    }
}

struct extent go_table_extent(const struct go_table *table)
{
    uint64_t start = entry_of(table, 0);
    return (struct extent){start, entry_of(table, table->function_count) - start};
}
