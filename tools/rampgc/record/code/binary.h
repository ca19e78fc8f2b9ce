/* A program or library for arm64 or x86-64, read from its file. Addresses are the linker's. */
#ifndef RAMPGC_TOOLS_RECORD_CODE_BINARY_H
#define RAMPGC_TOOLS_RECORD_CODE_BINARY_H

#include <stdbool.h>
#include <stdint.h>

#include "tools/rampgc/common/array.h"

struct extent {
    uint64_t start;
    uint64_t size;
};

static inline bool extent_has(struct extent extent, uint64_t address)
{
    return address - extent.start < extent.size;
}

struct section {
    const char *name;
    struct extent extent; /* it starts at 0 if it is not loaded */
    const uint8_t *bytes;
    uint64_t file_offset;
    bool is_code;
    bool is_data;
};

struct binary {
    struct Elf *elf;
    bool is_arm64;
    ARRAY_OF(struct section) sections;
    struct binary_progress *progress;
};

/* False for any other kind of file. The descriptor must stay open until binary_close. */
bool binary_open(struct binary *binary, int descriptor);
void binary_close(struct binary *binary);

/* A file can be made so that searching it takes hours, while its process is held. So each search
 * spends steps, of about a nanosecond, from an allowance in proportion to the file. Once that is
 * spent, searches end early, and nothing that they found can be trusted to be complete. */
bool binary_spend(const struct binary *binary, uint64_t steps);
bool binary_is_spent(const struct binary *binary);

/* Each is NULL when there is none. */
const struct section *binary_section(const struct binary *binary, const char *name);
const struct section *binary_section_at(const struct binary *binary, uint64_t address);
const uint8_t *binary_code(const struct binary *binary, struct extent extent);

/* The pointer that is stored at an address, as the loader would fill it in; or 0. */
uint64_t binary_pointer(const struct binary *binary, uint64_t address);

struct symbol {
    const char *name;
    struct extent extent;
    bool is_function;
};

typedef ARRAY_OF(struct symbol) symbol_list;

/* Adds each symbol that is defined under this name, or as a compiler's copy of it, such as
 * NAME.isra.0. A final '*' stands for any ending. No address is listed twice. */
void binary_find_symbols(const struct binary *binary, const char *pattern, symbol_list *found);

/* The function around an address, by the unwinding tables, which stripping leaves. Empty if none.
 */
struct extent binary_function_at(const struct binary *binary, uint64_t address);

/* Where a constant string that contains `text` may be said to start. Empty if there is none. */
struct extent binary_find_text(const struct binary *binary, const char *text);

bool binary_has_usdt(const struct binary *binary, const char *provider, const char *name);

#endif
