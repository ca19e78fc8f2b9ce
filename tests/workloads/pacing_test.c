/* The pacer on whole programs. With a fixed nursery and carrier=caller, where allocation runs the
 * slices, the counts don't depend on the machine's load. */
#include "tests/workloads/workload.h"

#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#define MIB (1LL << 20)
#define NURSERY_MIB 4
#define ONLY_IN_THE_PLAIN_BUILD \
    if (!TEST_PLAIN_BUILD)      \
    SKIP("full sizes run in the plain build")

struct census {
    long long result;
    long long majors;
    long long marked_bytes;
    long long peak_after_second_major; /* old and young bytes */
};

static void add_cycle(struct census *census, json_t *cycle)
{
    const char *kind;
    json_int_t old_before, young_before, old_after, dropped, marked = 0;
    ck_assert_int_eq(json_unpack(cycle, "{ss s{sI sI} sI sI s?I}", "kind", &kind, "pacer",
                                 "old_bytes", &old_before, "young_bytes", &young_before,
                                 "old_bytes", &old_after, "dropped", &dropped, "marked_bytes",
                                 &marked),
                     0);
    ck_assert_int_eq(dropped, 0);
    ck_assert_str_ne(kind, "stw_full");
    long long size = old_before + young_before > old_after ? old_before + young_before : old_after;
    if (census->majors >= 2 && size > census->peak_after_second_major)
        census->peak_after_second_major = size;
    census->majors += strcmp(kind, "major") == 0;
    census->marked_bytes += marked;
}

static struct census take_census(const char *arguments, int nursery_mib, const char *more_options)
{
    struct workload_line line = run_workload(
        text("carrier=caller,census=census,nursery=%dm%s", nursery_mib, more_options), arguments);
    struct census census = {.result = line.result};
    FILE *file = fopen(scratch_path("census"), "re");
    ck_assert_ptr_nonnull(file);
    long long cycles = 0;
    for (json_t *cycle; (cycle = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL)); cycles++) {
        add_cycle(&census, cycle);
        json_decref(cycle);
    }
    fclose(file);
    ck_assert_int_eq(census.majors, line.major);
    ck_assert_int_eq(cycles, line.minor + line.major);
    return census;
}

static const struct all_live {
    const char *name;
    long long count;
    long long bytes_each; /* with its slot in the array, but not the array's spare room */
} all_live[] = {
    {"retain1", 1000000, 16 + 8},
    {"retain", 3000000, 16 + 8},
    {"retain-wide", 1000000, 64 + 8},
    {"deeplist", 1000000, 32},
};

TEST_LOOP(within_an_allowance_data_that_all_stays_live_needs_no_major, COUNT_OF(all_live))
{
    ONLY_IN_THE_PLAIN_BUILD;
    struct census census = take_census(all_live[_i].name, NURSERY_MIB, ",allowance=256m");
    ck_assert_int_eq(census.result, sum_below(all_live[_i].count));
    ck_assert_int_eq(census.majors, 0);
    ck_assert_int_eq(run_workload("allowance=256m", all_live[_i].name).major, 0);
}

TEST_LOOP(majors_mark_at_most_one_and_a_half_times_a_list_that_all_stays_live, 8)
{
    ONLY_IN_THE_PLAIN_BUILD;
    long long nodes = 700000LL * (_i + 1);
    struct census census = take_census(text("deeplist %lld", nodes), 1, "");
    ck_assert_int_ge(census.majors, 2);
    ck_assert_int_le(census.marked_bytes, nodes * 32 / 2 * 3);
}

TEST_LOOP(without_the_allowance_the_nursery_size_hardly_changes_the_majors, COUNT_OF(all_live))
{
    ONLY_IN_THE_PLAIN_BUILD;
    long long fewest = LLONG_MAX, most = 0;
    char counts[128] = "";
    for (int mib = 1; mib <= 64; mib *= 2) {
        long long majors = take_census(all_live[_i].name, mib, "").majors;
        fewest = majors < fewest ? majors : fewest;
        most = majors > most ? majors : most;
        sprintf(strchr(counts, '\0'), " %lld", majors);
    }
    ck_assert_msg(most - fewest <= 1, "%s, majors from 1 to 64 MiB:%s", all_live[_i].name, counts);
}

TEST_LOOP(ten_times_the_data_adds_few_majors_and_little_marking, 2 * COUNT_OF(all_live))
{
    ONLY_IN_THE_PLAIN_BUILD;
    const struct all_live *workload = &all_live[_i / 2];
    const char *allowance = _i % 2 ? "" : ",allowance=256m";
    struct census once = take_census(workload->name, NURSERY_MIB, allowance);
    struct census tenfold =
        take_census(text("%s %lld", workload->name, 10 * workload->count), NURSERY_MIB, allowance);
    ck_assert_int_eq(tenfold.result, sum_below(10 * workload->count));
    /* A threshold that grows by half or more each time is passed at most six more times. */
    ck_assert_int_le(tenfold.majors, once.majors + 6);
    ck_assert_int_lt(tenfold.marked_bytes, 3 * 10 * workload->count * workload->bytes_each);
    if (_i % 2)
        ck_assert_int_gt(tenfold.majors, once.majors);
}

static const struct {
    const char *name;
    long long live_mib;
    long long result;
} dying_old[] = {
    {"queue", 64, 62914560LL * 62914559 / 2},
    {"phases", 128, 20 * 128 * 32768},
};

TEST_LOOP(data_that_dies_old_stays_within_two_and_a_half_times_live, COUNT_OF(dying_old))
{
    ONLY_IN_THE_PLAIN_BUILD;
    struct census census = take_census(dying_old[_i].name, NURSERY_MIB, "");
    ck_assert_int_eq(census.result, dying_old[_i].result);
    ck_assert_int_gt(census.majors, 2);
    ck_assert_int_le(census.peak_after_second_major,
                     dying_old[_i].live_mib * MIB * 5 / 2 + NURSERY_MIB * MIB);
}

TEST_LOOP(declared_external_memory_stays_under_256_mib, 2)
{
    ONLY_IN_THE_PLAIN_BUILD;
    ck_assert_int_eq(run_workload(_i ? "carrier=caller,nursery=4m" : "", "external").result, 20000);
    struct rusage usage;
    ck_assert_int_eq(getrusage(RUSAGE_CHILDREN, &usage), 0);
    ck_assert_int_lt(usage.ru_maxrss * 1024, 256 * MIB);
}
