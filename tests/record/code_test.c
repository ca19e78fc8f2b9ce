/* Reads the test's own machine code, so each architecture's build checks its own. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/record/traces.h"
#include "tools/record/code/instructions.h"
#include "tools/record/places.h"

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
