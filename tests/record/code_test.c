/* Reads the test's own machine code, so each architecture's build checks its own. */
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/record/traces.h"
#include "tools/rampgc/record/code/instructions.h"
#include "tools/rampgc/record/places.h"

int sought_function(int number);

/* The test must not have the whole message a second time. */
__attribute__((noinline)) int sought_function(int number)
{
    if (number > 0)
        printf("%d is in a message that only one function has\n", number);
    return number + 1;
}

static struct extent extent_of(const struct binary *binary, const char *name)
{
    symbol_list symbols = {0};
    binary_find_symbols(binary, name, &symbols);
    ck_assert_uint_eq(symbols.count, 1);
    struct extent extent = symbols.items[0].extent;
    free(symbols.items);
    return extent;
}

TEST(a_function_is_found_by_its_message_and_its_returns_are_listed)
{
    struct binary binary;
    ck_assert(binary_open(&binary, open("/proc/self/exe", O_RDONLY)));
    struct extent function = extent_of(&binary, "sought_funct*");
    char text[64];
    snprintf(text, sizeof text, "a message that only %x", 0);
    memcpy(strchr(text, '0'), "one", sizeof "one");

    instruction_list found = {0};
    instructions_referring_to(&binary, binary_find_text(&binary, text), &found);
    ck_assert_uint_eq(found.count, 1);
    struct extent around = binary_function_at(&binary, found.items[0].address);
    ck_assert_uint_eq(around.start, function.start);
    ck_assert_uint_eq(around.size, function.size);

    ck_assert(instructions_of(&binary, function, &found));
    unsigned returns = 0;
    for (size_t i = 0; i < found.count; i++)
        if (found.items[i].kind == INSTRUCTION_RETURN) {
            const uint8_t *bytes = binary_code(&binary, (struct extent){found.items[i].address, 1});
            ck_assert_uint_eq(*bytes, binary.is_arm64 ? 0xc0 : 0xc3);
            returns++;
        }
    ck_assert_uint_gt(returns, 0);
    free(found.items);
    binary_close(&binary);
}

TEST(a_damaged_file_is_refused_or_searched_without_harm)
{
    if (run_command("cp \"$(readlink -f \"$(cc -print-file-name=libgc.so)\")\" whole").status != 0)
        SKIP("no libgc");
    const struct runtime *libgc = runtime_find("libgc");
    unsigned placed = 0;
    for (unsigned seed = 0; seed < 40; seed++) {
        run_command("cp whole damaged");
        int descriptor = open(scratch_path("damaged"), O_RDWR);
        off_t size = lseek(descriptor, 0, SEEK_END);
        /* Half of it falls on the section headers, at the end. */
        for (unsigned state = seed, i = 0; i < seed * 4; i++) {
            uint32_t noise = (uint32_t)rand_r(&state);
            off_t offset = size - 4 - rand_r(&state) % (i % 2 ? size - 4 : 2000);
            ck_assert_int_eq(pwrite(descriptor, &noise, sizeof noise, offset), sizeof noise);
        }
        struct places places;
        if (places_open(&places, descriptor)) {
            point_list points = {0};
            placed += places_of_runtime(&places, libgc, &points);
            free(points.items);
            places_close(&places);
        }
        close(descriptor);
        ck_assert_uint_gt(placed, 0);
    }
}

/* A copy of this program, open for editing. */
static int copy_self(Elf64_Ehdr *header)
{
    ck_assert_int_eq(run_command("cp /proc/%d/exe copy", getpid()).status, 0);
    int descriptor = open(scratch_path("copy"), O_RDWR);
    ck_assert_int_eq(pread(descriptor, header, sizeof *header, 0), sizeof *header);
    return descriptor;
}

TEST(a_section_that_is_not_where_the_loader_puts_it_is_not_code)
{
    if (TEST_EMULATED)
        SKIP("/proc names the emulator");
    Elf64_Ehdr header;
    int descriptor = copy_self(&header);
    for (unsigned i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section;
        off_t at = (off_t)(header.e_shoff + i * sizeof section);
        ck_assert_int_eq(pread(descriptor, &section, sizeof section, at), sizeof section);
        section.sh_offset += section.sh_flags & SHF_EXECINSTR ? 4 : 0;
        ck_assert_int_eq(pwrite(descriptor, &section, sizeof section, at), sizeof section);
    }
    struct binary binary;
    ck_assert(binary_open(&binary, descriptor));
    ck_assert_ptr_null(binary_code(&binary, extent_of(&binary, "sought_function")));
    binary_close(&binary);
}

/* Each of its functions prints libgc's message, and so asks for a search of all the others. */
TEST(a_search_that_grows_with_the_square_of_the_file_is_given_up)
{
    if (TEST_EMULATED ||
        run_command("(echo 'int puts(const char *); int main(void) {}'; seq -f 'void f%%g(void) { "
                    "puts(\"World-stopped marking took\"); }' 5000) | cc -s -x c -o many -")
                .status != 0)
        SKIP("no C compiler for this architecture");
    struct places places;
    ck_assert(places_open(&places, open(scratch_path("many"), O_RDONLY)));
    point_list points = {0};
    ck_assert(!places_of_runtime(&places, runtime_find("libgc"), &points));
    ck_assert(binary_is_spent(&places.binary));
    free(points.items);
    places_close(&places);
}
