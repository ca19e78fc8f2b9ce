#include "gc/collect/collector.h"
#include "tests/guest/calls.h"
#include "tests/guest/process.h"

#include <errno.h>
#include <unistd.h>

#define V1 "/sys/fs/cgroup/memory"
#define V2 "/sys/fs/cgroup"
#define V1_UNLIMITED "9223372036854771712"

static const struct {
    const char *membership;
    const char *files[3][2];
    size_t megabytes; /* 0: the machine's memory */
} groups[] = {
    {"0::/a/b", {{V2 "/a/b/memory.max", "67108864"}, {V2 "/a/memory.max", "max"}}, 46},
    {"0::/a/b", {{V2 "/a/b/memory.max", "134217728"}, {V2 "/a/memory.max", "67108864"}}, 46},
    {"0::/", {{V2 "/memory.max", "67108864"}}, 46},
    {"0::/a",
     {{V2 "/a/memory.max", "67108864"},
      {V2 "/a/memory.stat", "inactive_anon 1\nanon 12582912\nfile 50000000\nshmem 4194304"}},
     34},
    {"0::/a", {{V2 "/a/memory.max", "67108864"}, {V2 "/a/memory.stat", "anon 99999999"}}, 10},
    {"0::/a", {{V2 "/a/memory.max", "1048576"}}, 1},
    {"0::/a", {{V2 "/a/memory.max", "max"}}, 0},
    {"4:cpu,memory:/a\n0::/a",
     {{V1 "/a/memory.limit_in_bytes", "67108864"},
      {V1 "/a/memory.stat", "rss 1\ntotal_rss 16777216"},
      {V2 "/a/memory.max", "1048576"}},
     34},
    {"4:memory:/docker/not-mounted",
     {{V1 "/memory.limit_in_bytes", V1_UNLIMITED},
      {V1 "/memory.stat", "hierarchical_memory_limit 67108864"}},
     46},
    {"4:memory:/a", {{V1 "/a/memory.limit_in_bytes", V1_UNLIMITED}}, 0},
    {"nonsense", {{0}}, 0},
};

TEST_LOOP(the_default_limit_comes_from_the_cgroup, COUNT_OF(groups))
{
    if (!groups[_i].megabytes && !PROCESS_IS_OURS)
        SKIP("a reservation of the machine's size is slow or refused here");
    machine_file("/proc/thread-self/cgroup", groups[_i].membership);
    for (int file = 0; file < 3 && groups[_i].files[file][0]; file++)
        machine_file(groups[_i].files[file][0], groups[_i].files[file][1]);
    open_heap_with(fixture_config(NULL));
    size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * getpagesize() / BLOCK_SIZE * BLOCK_SIZE;
    ck_assert_uint_eq(stat_of("limit_bytes"),
                      groups[_i].megabytes ? groups[_i].megabytes * MEGABYTE : machine);
    check_list(new_list(self, 1000), 1000);
    close_heap();
}

TEST(a_given_limit_overrides_the_cgroup)
{
    machine_file("/proc/thread-self/cgroup", "0::/");
    machine_file(V2 "/memory.max", "67108864");
    open_heap("heap_limit=100m");
    ck_assert_uint_eq(stat_of("limit_bytes"), 100 * MEGABYTE);
    close_heap();
}

/* Small objects with pinned survivors leave the first addresses free, backed, and useless to large
 * objects, which then take as many again. */
TEST(the_heaps_pages_stay_within_the_limit_however_its_addresses_are_split)
{
    open_heap("heap_limit=32m,roots=precise,idle=off");
    for (int round = 0; round < 3; round++) {
        struct ramp_handle *list = ramp_handle_new(self, NULL);
        struct ramp_handle *pins[64] = {0};
        size_t count = 0;
        for (struct node *node; (node = ramp_alloc(self, node_layout)); count++) {
            node->left = ramp_handle_get(self, list);
            ramp_handle_set(self, list, node);
        }
        ck_assert_uint_le(heap_resident_bytes(), 32 * MEGABYTE + 128 * KIB);
        size_t spacing = count / 60;
        REQUIRE(spacing);
        struct node *node = ramp_handle_get(self, list);
        for (size_t index = 0; node; index++) {
            struct node *next = node->left;
            if (index % spacing == 0) {
                pins[index / spacing] = ramp_pin(self, node);
                ramp_store(self, &node->left, NULL);
            }
            node = next;
        }
        ramp_handle_set(self, list, NULL);
        /* A page that is larger than a block stays whole for the sake of one pin. */
        size_t stranded = 61 * (max_size(getpagesize(), BLOCK_SIZE) - BLOCK_SIZE);
        size_t large = 0;
        for (void **array; (array = ramp_alloc_sized(self, array_layout, 2 * MEGABYTE)); large++) {
            for (size_t word = 1; word < 2 * MEGABYTE / sizeof *array; word += 512)
                array[word] = &heap;
            array[0] = ramp_handle_get(self, list);
            ramp_handle_set(self, list, array);
            ck_assert_uint_le(heap_resident_bytes(), 32 * MEGABYTE + 128 * KIB + stranded);
        }
        ck_assert_uint_ge(large, 12);
        ramp_handle_free(self, list);
        for (int index = 0; index < COUNT_OF(pins); index++)
            ramp_handle_free(self, pins[index]);
    }
    close_heap();
}

TEST(memory_high_paces_the_heap_and_is_no_limit)
{
    machine_file("/proc/thread-self/cgroup", "0::/a/b");
    machine_file(V2 "/a/memory.high", "16777216");
    machine_file(V2 "/a/b/memory.high", "max");
    open_heap("heap_limit=256m,roots=precise,carrier=caller,idle=off");
    struct ramp_handle *lists[16];
    for (int step = 0; step < 400; step++) {
        if (step >= COUNT_OF(lists))
            ramp_handle_free(self, lists[step % COUNT_OF(lists)]);
        lists[step % COUNT_OF(lists)] = ramp_handle_new(self, new_list(self, 10000));
        ck_assert_uint_lt(stat_of("held_bytes"), 16 * MEGABYTE);
    }
    uint64_t majors = stat_of("kind.major");
    check_list(new_list(self, 2000000), 2000000);
    ck_assert_uint_lt(stat_of("kind.major") - majors, 30);
    close_heap();
}

TEST(no_page_is_faulted_in_ahead_past_the_soft_limit)
{
    NEEDS_OWN_PROCESS();
    machine_file("/proc/thread-self/cgroup", "0::/");
    machine_file(V2 "/memory.high", "25165824");
    open_heap("heap_limit=256m,roots=precise,idle=off");
    while (stat_of("held_bytes") < 16 * MEGABYTE)
        ramp_handle_new(self, new_list(self, 10000));
    REST_UNTIL(process_others_sleep());
    ck_assert_uint_le(heap_resident_bytes(), 20 * MEGABYTE);
    close_heap();
}

static const struct {
    const char *membership;
    const char *files[2][2];
    size_t cores;
} quotas[] = {
    {"0::/a/b", {{V2 "/a/b/cpu.max", "max 100000"}, {V2 "/a/cpu.max", "150000 100000"}}, 1},
    {"0::/a", {{V2 "/a/cpu.max", "50000 100000"}}, 0},
    {"0::/a", {{V2 "/a/cpu.max", "max 100000"}}, SIZE_MAX},
    {"2:cpu:/a",
     {{V2 "/cpu/a/cpu.cfs_quota_us", "50000"}, {V2 "/cpu/a/cpu.cfs_period_us", "50000"}},
     1},
    {"2:cpu:/a",
     {{V2 "/cpu/a/cpu.cfs_quota_us", "-1"}, {V2 "/cpu/a/cpu.cfs_period_us", "50000"}},
     SIZE_MAX},
};

TEST_LOOP(a_cpu_quota_bounds_the_marking_threads, COUNT_OF(quotas))
{
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0 || CPU_COUNT(&cpus) < 2)
        SKIP("with one core there is never a second marking thread");
    machine_file("/proc/thread-self/cgroup", quotas[_i].membership);
    for (int file = 0; file < 2 && quotas[_i].files[file][0]; file++)
        machine_file(quotas[_i].files[file][0], quotas[_i].files[file][1]);
    open_heap("heap_limit=128m,idle=off");
    ck_assert_uint_eq(collector_of(heap)->cgroup_cores, quotas[_i].cores);
    ramp_handle_new(self, ramp_alloc_sized(self, array_layout, 40 * MEGABYTE));
    /* With no mutator, both cores are spare. */
    ramp_detach(self);
    uint64_t majors = stat_of("kind.major");
    for (int cycle = 1; cycle <= 3; cycle++) {
        ramp_collect_request(heap);
        while (stat_of("kind.major") < majors + cycle)
            usleep(1000);
    }
    self = ramp_attach(heap);
    ck_assert_int_eq(collector_of(heap)->major.cycle.mark_threads > 0, quotas[_i].cores > 1);
    close_heap();
}

TEST(sizes_that_overflow_are_errors)
{
    open_heap("heap_limit=16m");
    const size_t sizes[] = {SIZE_MAX,         SIZE_MAX - 7,    SIZE_MAX - BLOCK_SIZE + 2,
                            SIZE_MAX / 2 + 1, (size_t)1 << 46, ((size_t)1 << 32) + 16};
    for (int index = 0; index < COUNT_OF(sizes); index++) {
        ramp_layout layout;
        ramp_sized_layout sized;
        struct ramp_layout_spec spec = {sizeof spec, .kind = RAMP_ARRAY};
        ck_assert_int_eq(ramp_layout_register(heap, &spec, sizes[index], &layout), -EINVAL);
        spec.header_words = sizes[index];
        ck_assert_int_eq(ramp_sized_layout_register(heap, &spec, &sized), -EINVAL);
        spec = (struct ramp_layout_spec){.struct_size = sizes[index]};
        ck_assert_int_eq(ramp_sized_layout_register(heap, &spec, &sized), -EINVAL);
        ck_assert_ptr_null(ramp_alloc_sized(self, array_layout, sizes[index]));
        ck_assert_int_eq(errno, ENOMEM);
    }
    check_list(new_list(self, 1000), 1000);
    close_heap();
}
