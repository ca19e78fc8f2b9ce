#include "tools/rampgc/record/code/binary.h"

#include <gelf.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define MOST_STEPS (UINT64_C(1) << 33)

enum {
    LEAST_STEPS = 1 << 26,
    STEPS_PER_BYTE = 256,
    STEPS_PER_ENTRY = 8,
    /* A real file has a dozen. */
    MOST_SEGMENTS = 256,
};

struct binary_progress {
    uint64_t steps_left;
    bool has_functions;
    ARRAY_OF(struct extent) functions; /* by address */
};

bool binary_spend(const struct binary *binary, uint64_t steps)
{
    binary->progress->steps_left -= MIN(steps, binary->progress->steps_left);
    return !binary_is_spent(binary);
}

bool binary_is_spent(const struct binary *binary)
{
    return binary->progress->steps_left == 0;
}

/* The loader reads only the segments, so a program runs whatever its section headers say. */
static bool is_mapped_as_code(const struct binary *binary, const GElf_Shdr *section)
{
    GElf_Phdr segment;
    for (int i = 0; i < MOST_SEGMENTS && gelf_getphdr(binary->elf, i, &segment); i++) {
        uint64_t offset = section->sh_addr - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && offset <= segment.p_filesz &&
            section->sh_size <= segment.p_filesz - offset &&
            section->sh_offset == segment.p_offset + offset)
            return true;
    }
    return false;
}

static bool list_sections(struct binary *binary)
{
    size_t file_size, names;
    const uint8_t *file = (const uint8_t *)elf_rawfile(binary->elf, &file_size);
    if (!file || elf_getshdrstrndx(binary->elf, &names) != 0)
        return false;
    binary->progress->steps_left = MIN(LEAST_STEPS + file_size * STEPS_PER_BYTE, MOST_STEPS);
    for (Elf_Scn *scn = NULL; (scn = elf_nextscn(binary->elf, scn));) {
        GElf_Shdr header;
        if (!gelf_getshdr(scn, &header) || header.sh_type == SHT_NOBITS ||
            header.sh_offset > file_size || header.sh_size > file_size - header.sh_offset)
            continue;
        bool is_loaded = header.sh_type == SHT_PROGBITS && header.sh_flags & SHF_ALLOC;
        struct section section = {
            .name = elf_strptr(binary->elf, names, header.sh_name),
            .extent = {header.sh_addr, header.sh_size},
            .bytes = file + header.sh_offset,
            .file_offset = header.sh_offset,
            .is_code =
                is_loaded && header.sh_flags & SHF_EXECINSTR && is_mapped_as_code(binary, &header),
            .is_data = is_loaded && !(header.sh_flags & SHF_EXECINSTR),
        };
        if (section.name && !ARRAY_PUSH(binary->sections, section))
            return false;
    }
    return true;
}

bool binary_open(struct binary *binary, int descriptor)
{
    elf_version(EV_CURRENT);
    /* This mapping is writable. The kernel would put every tracer's breakpoints in a read-only one,
     * and what follows a breakpoint decodes as other instructions. */
    *binary = (struct binary){.elf = elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, NULL)};
    GElf_Ehdr header;
    if (gelf_getehdr(binary->elf, &header) && header.e_ident[EI_CLASS] == ELFCLASS64 &&
        header.e_ident[EI_DATA] == ELFDATA2LSB &&
        (header.e_machine == EM_AARCH64 || header.e_machine == EM_X86_64) &&
        (binary->progress = calloc(1, sizeof *binary->progress)) && list_sections(binary)) {
        binary->is_arm64 = header.e_machine == EM_AARCH64;
        return true;
    }
    binary_close(binary);
    return false;
}

void binary_close(struct binary *binary)
{
    if (binary->progress)
        free(binary->progress->functions.items);
    free(binary->progress);
    free(binary->sections.items);
    elf_end(binary->elf);
    *binary = (struct binary){0};
}

const struct section *binary_section(const struct binary *binary, const char *name)
{
    for (size_t i = 0; i < binary->sections.count && binary_spend(binary, 1); i++)
        if (strcmp(binary->sections.items[i].name, name) == 0)
            return &binary->sections.items[i];
    return NULL;
}

const struct section *binary_section_at(const struct binary *binary, uint64_t address)
{
    for (size_t i = 0; i < binary->sections.count && binary_spend(binary, 1); i++) {
        const struct section *section = &binary->sections.items[i];
        if ((section->is_code || section->is_data) && extent_has(section->extent, address))
            return section;
    }
    return NULL;
}

static const uint8_t *bytes_of(const struct section *section, struct extent extent)
{
    uint64_t offset = extent.start - section->extent.start;
    return extent.size <= section->extent.size - offset ? section->bytes + offset : NULL;
}

const uint8_t *binary_code(const struct binary *binary, struct extent extent)
{
    const struct section *section = binary_section_at(binary, extent.start);
    return section && section->is_code && extent.size ? bytes_of(section, extent) : NULL;
}

/* The next section of a type after `*scn`, which starts as NULL. */
static Elf_Data *next_table(const struct binary *binary, Elf_Scn **scn, uint32_t type,
                            GElf_Shdr *header)
{
    while (binary_spend(binary, STEPS_PER_ENTRY) && (*scn = elf_nextscn(binary->elf, *scn)))
        if (gelf_getshdr(*scn, header) && header->sh_type == type)
            return elf_getdata(*scn, NULL);
    return NULL;
}

uint64_t binary_pointer(const struct binary *binary, uint64_t address)
{
    const struct section *section = binary_section_at(binary, address);
    uint64_t pointer = 0;
    const uint8_t *stored =
        section ? bytes_of(section, (struct extent){address, sizeof pointer}) : NULL;
    if (stored)
        memcpy(&pointer, stored, sizeof pointer);
    Elf_Scn *scn = NULL;
    GElf_Shdr header;
    GElf_Rela relocation;
    for (Elf_Data *table; !pointer && (table = next_table(binary, &scn, SHT_RELA, &header));)
        for (int i = 0;
             binary_spend(binary, STEPS_PER_ENTRY) && gelf_getrela(table, i, &relocation); i++)
            if (relocation.r_offset == address)
                return (uint64_t)relocation.r_addend;
    return pointer;
}

/* Symbols */

static bool is_copys_suffix(const char *suffix)
{
    static const char *const kinds[] = {".isra.",     ".constprop.", ".part.",
                                        ".lto_priv.", ".llvm.",      ".__uniq."};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (strncmp(suffix, kinds[i], strlen(kinds[i])) == 0)
            return true;
    return false;
}

static bool ending_matches(const char *rest, bool may_be_any)
{
    /* A cold part is jumped to, and is no function. */
    return !*rest || (!strstr(rest, ".cold") && (may_be_any || is_copys_suffix(rest)));
}

static bool is_listed(const symbol_list *symbols, uint64_t address)
{
    for (size_t i = 0; i < symbols->count; i++)
        if (symbols->items[i].extent.start == address)
            return true;
    return false;
}

static void search_table(const struct binary *binary, uint32_t type, const char *pattern,
                         symbol_list *found)
{
    size_t stem = strlen(pattern);
    stem -= stem > 0 && pattern[stem - 1] == '*';
    Elf_Scn *scn = NULL;
    GElf_Shdr header;
    Elf_Data *table = next_table(binary, &scn, type, &header);
    Elf_Data *names = table ? elf_getdata(elf_getscn(binary->elf, header.sh_link), NULL) : NULL;
    /* Most files have no such name, which this tells far sooner than the symbols would. */
    if (!names || !names->d_buf || !memmem(names->d_buf, names->d_size, pattern, stem))
        return;
    GElf_Sym entry;
    for (int i = 0; !binary_is_spent(binary) && gelf_getsym(table, i, &entry); i++) {
        struct symbol symbol = {elf_strptr(binary->elf, header.sh_link, entry.st_name),
                                {entry.st_value, entry.st_size},
                                GELF_ST_TYPE(entry.st_info) == STT_FUNC};
        if (entry.st_shndx != SHN_UNDEF && symbol.name &&
            strncmp(symbol.name, pattern, stem) == 0 &&
            binary_spend(binary, strlen(symbol.name) + found->count) &&
            ending_matches(symbol.name + stem, pattern[stem]) && !is_listed(found, entry.st_value))
            ARRAY_PUSH(*found, symbol);
    }
}

void binary_find_symbols(const struct binary *binary, const char *pattern, symbol_list *found)
{
    search_table(binary, binary_section(binary, ".symtab") ? SHT_SYMTAB : SHT_DYNSYM, pattern,
                 found);
}

/* What stripping leaves */

static int compare_starts(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static int compare_address(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct extent *function = item;
    return address < function->start ? -1 : !extent_has(*function, address);
}

static void list_functions(const struct binary *binary)
{
    struct binary_progress *progress = binary->progress;
    /* Compilers for both architectures give the start relative to its own field, in 32 bits. */
    struct entry {
        uint32_t length;
        uint32_t common; /* 0 in an entry that describes no function */
        int32_t start;
        uint32_t size;
    } entry;
    const struct section *table = binary_section(binary, ".eh_frame");
    for (uint64_t offset = 0; table && offset + sizeof entry <= table->extent.size;
         offset += sizeof entry.length + entry.length) {
        memcpy(&entry, table->bytes + offset, sizeof entry);
        uint64_t field = table->extent.start + offset + offsetof(struct entry, start);
        struct extent function = {field + (uint64_t)(int64_t)entry.start, entry.size};
        if (entry.length && entry.common && binary_code(binary, function) &&
            !ARRAY_PUSH(progress->functions, function))
            progress->steps_left = 0;
    }
    if (progress->functions.count)
        qsort(progress->functions.items, progress->functions.count, sizeof(struct extent),
              compare_starts);
    progress->has_functions = true;
}

struct extent binary_function_at(const struct binary *binary, uint64_t address)
{
    const struct binary_progress *progress = binary->progress;
    if (!progress->has_functions)
        list_functions(binary);
    const struct extent *function =
        progress->functions.count && binary_spend(binary, STEPS_PER_ENTRY)
            ? bsearch(&address, progress->functions.items, progress->functions.count,
                      sizeof *function, compare_address)
            : NULL;
    return function ? *function : (struct extent){0};
}

struct extent binary_find_text(const struct binary *binary, const char *text)
{
    const struct section *constants = binary_section(binary, ".rodata");
    const uint8_t *match =
        constants ? memmem(constants->bytes, constants->extent.size, text, strlen(text)) : NULL;
    if (!match)
        return (struct extent){0};
    /* The linker may have made it the tail of a longer string. */
    const uint8_t *start = match;
    while (start > constants->bytes && start[-1])
        start--;
    return (struct extent){constants->extent.start + (uint64_t)(start - constants->bytes),
                           (uint64_t)(match - start) + 1};
}

bool binary_has_usdt(const struct binary *binary, const char *provider, const char *name)
{
    const struct section *notes = binary_section(binary, ".note.stapsdt");
    char both[128];
    size_t size = (size_t)snprintf(both, sizeof both, "%s%c%s", provider, 0, name) + 1;
    return notes && size <= sizeof both && memmem(notes->bytes, notes->extent.size, both, size);
}
