#include "gc/policy/options.h"
#include "tests/gc/fixture.h"

#include <errno.h>
#include <stdlib.h>

static const struct {
    unsigned abilities;
    const char *text;
    const char *message;
} refusals[] = {
    {ALL_ABILITIES, "nursury=1m", "options: unknown option 'nursury'"},
    {ALL_ABILITIES, "verify", "options: 'verify' is not key=value"},
    {ALL_ABILITIES, "verify=yes", "options: verify must be 0 or 1, not 'yes'"},
    {ALL_ABILITIES, "markers=4",
     "options: markers must be 0 or 1 (for trace markers; mark_threads sets the number of marking "
     "threads), not '4'"},
    {ALL_ABILITIES, "nursery=1k", "options: nursery must be a size from 64k to 1g, not '1k'"},
    {ALL_ABILITIES, "nursery=-1m", "options: nursery must be a size from 64k to 1g, not '-1m'"},
    {ALL_ABILITIES, "nursery=4mb", "options: nursery must be a size from 64k to 1g, not '4mb'"},
    {ALL_ABILITIES, "allowance=17179869184g",
     "options: allowance must be a size such as 256m, or 0, not '17179869184g'"},
    {ALL_ABILITIES, "idle=0", "options: idle must be off, or 1 to 86400000 milliseconds, not '0'"},
    {ALL_ABILITIES, "boost=1025",
     "options: boost must be off, 0 to 1024, or deadline:MS, not '1025'"},
    {ALL_ABILITIES, "census=/nonexistent/x",
     "census: cannot write /nonexistent/x: No such file or directory"},
    {RAMP_HAS_BARRIERS, "moving=1", "moving=1 needs a program that declares RAMP_TOLERATES_MOVING"},
    {RAMP_HAS_BARRIERS, "roots=precise",
     "roots=precise needs a program that declares RAMP_HAS_PRECISE_ROOTS"},
    {0, "dirty=barrier", "dirty=barrier needs a program that declares RAMP_HAS_BARRIERS"},
    {0, "dirty=mprotect", "options: dirty must be barrier, kernel or off, not 'mprotect'"},
};

TEST_LOOP(a_bad_option_is_named, COUNT_OF(refusals))
{
    char error[256];
    setenv("RAMPGC_OPTIONS", "heap_limit=8m", 1);
    struct ramp_heap_config config = fixture_config(refusals[_i].text);
    config.abilities = refusals[_i].abilities;
    ck_assert_ptr_null(ramp_heap_create(&config, error, sizeof error));
    ck_assert_str_eq(error, refusals[_i].message);
}

TEST(the_environment_overrides_the_embedder_and_the_last_key_wins)
{
    struct options options;
    ck_assert(options_read(&options, ALL_ABILITIES, "nursery=1m,verify=1,moving=0",
                           " nursery = 2M ,, nursery=3m,carrier=caller,\n",
                           (struct error_text){0}));
    ck_assert_uint_eq(options.nursery, 3 * MEGABYTE);
    ck_assert(options.verify && options.caller_carries && !options.moving);
}

TEST(moving_is_the_default_only_where_it_was_declared)
{
    struct options options;
    ck_assert(options_read(&options, ALL_ABILITIES, NULL, NULL, (struct error_text){0}));
    ck_assert(options.moving && !options.precise_roots);
    ck_assert(options_read(&options, RAMP_HAS_BARRIERS, NULL, NULL, (struct error_text){0}));
    ck_assert(!options.moving);
}

TEST(an_older_config_is_accepted_and_a_newer_one_only_if_its_additions_are_unset)
{
    struct {
        struct ramp_heap_config config;
        uint64_t addition;
    } newer = {fixture_config("heap_limit=8m"), 1};
    newer.config.struct_size = sizeof newer;
    ck_assert_ptr_null(ramp_heap_create(&newer.config, NULL, 0));
    ck_assert_int_eq(errno, EINVAL);
    newer.addition = 0;
    size_t sizes[] = {sizeof newer, offsetof(struct ramp_heap_config, value_tag_mask)};
    for (int index = 0; index < COUNT_OF(sizes); index++) {
        newer.config.struct_size = sizes[index];
        heap = ramp_heap_create(&newer.config, NULL, 0);
        ck_assert_ptr_nonnull(heap);
        ck_assert_int_eq(ramp_heap_destroy(heap), 0);
    }
}
