/* The probes on their own, tracing the test itself. */
#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <rampgc/sched.h>

#include "bpf/loaded.h"
#include "sched/span.h"
#include "tests/record/traces.h"
#include "tools/rampgc/record/code/binary.h"

enum {
    BUFFER_BYTES = 4 << 20
};

static struct probes *probes;
static struct probe_site *site;
static int epoll;
static bool attaches_singly;

static struct {
    unsigned counts[PROBE_NEW_CODE + 1];
    struct probe_event last[PROBE_NEW_CODE + 1];
    unsigned sleeps;
    unsigned strangers; /* events that tell of a thread that is not ours */
} seen;

static bool tells_of_stranger(const struct probe_thread *thread)
{
    static const struct probe_thread blank;
    return thread->pid != getpid() && memcmp(thread, &blank, sizeof blank) != 0;
}

static void collect(const struct probe_event *event, void *context)
{
    (void)context;
    seen.counts[event->kind]++;
    seen.last[event->kind] = *event;
    seen.strangers += tells_of_stranger(&event->thread);
    if (event->kind != PROBE_SWITCH)
        return;
    seen.strangers += tells_of_stranger(&event->switched.next);
    seen.strangers += !event->thread.tid && !event->switched.next.tid;
    seen.sleeps += event->thread.tid == gettid() && event->switched.state == PROBE_SLEEPING;
}

static void start(void)
{
    struct probes_refusal refusal;
    struct probes_config config = {
        .buffer_bytes = BUFFER_BYTES, .wakes_on_fork = true, .attaches_singly = attaches_singly};
    probes = probes_open(&config, &refusal);
    ck_assert_msg(probes, "%s", refusal.cause);
    ck_assert_int_eq(probes_follow(probes, getpid()), 0);
    ck_assert_int_eq(probes_attach_own(probes, "/proc/self/exe", 1, &site), 0);
    epoll = epoll_create1(EPOLL_CLOEXEC);
    epoll_ctl(epoll, EPOLL_CTL_ADD, probes_descriptor(probes),
              &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    probes_enable(probes, true);
}

static void stop(void)
{
    probes_enable(probes, false);
    while (probes_drain(probes, collect, NULL))
        continue;
    probe_site_detach(site);
    probes_close(probes);
}

static bool is_woken(int timeout_ms)
{
    struct epoll_event event;
    return epoll_wait(epoll, &event, 1, timeout_ms) == 1;
}

static void make_spans(size_t bytes)
{
    for (size_t i = 0; i < bytes / (2 * sizeof(struct probe_event)); i++) {
        ramp_span_begin("inner", 0, 0);
        ramp_span_end("inner", 0, 0);
    }
}

TEST(a_skipped_switch_lends_no_thread_the_ids_of_another)
{
    NEED_BPF();
    start();
    const struct bpf_map *occupants = probes->skeleton->maps.occupants;
    size_t size = (size_t)libbpf_num_possible_cpus() * bpf_map__value_size(occupants);
    char *stale = malloc(size);
    memset(stale, 1, size);
    ck_assert_int_eq(
        bpf_map__update_elem(occupants, &(uint32_t){0}, sizeof(uint32_t), stale, size, BPF_ANY), 0);
    free(stale);
    usleep(2000);
    stop();
    ck_assert_uint_gt(seen.counts[PROBE_SWITCH], 0);
    ck_assert_uint_eq(seen.strangers, 0);
}

TEST(events_carry_their_arguments_and_nothing_of_other_threads)
{
    NEED_BPF();
    start();
    ramp_span_begin("a name of forty-seven bytes, which is the limit", UINT64_MAX, 42);
    span_boost(RAMP_BOOST_CAPPED, 1024, -1);
    for (int i = 0; i < 10; i++)
        usleep(2000);
    ramp_span_end("", 0, 0);
    stop();

    const struct probe_event *begin = &seen.last[PROBE_SPAN_BEGIN];
    ck_assert_str_eq(begin->span.name, "a name of forty-seven bytes, which is the limit");
    ck_assert_uint_eq(begin->span.heap, UINT64_MAX);
    ck_assert_uint_eq(begin->span.cycle, 42);
    ck_assert_int_eq(begin->thread.tid, gettid());
    ck_assert_uint_eq(seen.counts[PROBE_SPAN_END], 1);
    ck_assert_int_eq(seen.last[PROBE_BOOST].boost.status, RAMP_BOOST_CAPPED);
    ck_assert_int_eq(seen.last[PROBE_BOOST].boost.granted, -1);
    ck_assert_uint_gt(seen.sleeps, 0);
    ck_assert_int_eq(seen.last[PROBE_WAKING].waking.woken.pid, getpid());
    ck_assert_uint_eq(seen.strangers, 0);
}

TEST(the_reader_is_not_woken_inside_a_span_until_the_buffer_is_filling)
{
    NEED_BPF();
    start();
    ramp_span_begin("outer", 0, 0);
    make_spans(BUFFER_BYTES / 8);
    ck_assert(!is_woken(20));
    ramp_span_end("outer", 0, 0);
    ck_assert(is_woken(10000));
    ck_assert(probes_can_wait(probes));

    ramp_span_begin("outer", 0, 0);
    probes_drain(probes, collect, NULL);
    make_spans(BUFFER_BYTES / 3);
    ck_assert(is_woken(10000));
    ck_assert(!probes_can_wait(probes));
    ck_assert_uint_eq(probes_lost(probes), 0);
    stop();
}

static bool forks_while_draining;

struct ring_buffer;
int __real_ring_buffer__consume(struct ring_buffer *ring);
int __wrap_ring_buffer__consume(struct ring_buffer *ring);

/* The probes are on just for the fork, so that no later event is left in the buffer. */
int __wrap_ring_buffer__consume(struct ring_buffer *ring)
{
    if (forks_while_draining) {
        probes_enable(probes, true);
        int child = fork();
        if (child == 0)
            _exit(0);
        probes_enable(probes, false);
        waitpid(child, NULL, 0);
    }
    return __real_ring_buffer__consume(ring);
}

TEST(an_urgent_event_in_the_middle_of_a_drain_does_not_use_up_later_wakes)
{
    NEED_BPF();
    start();
    forks_while_draining = true;
    probes_drain(probes, collect, NULL);
    forks_while_draining = false;
    ck_assert_uint_gt(seen.counts[PROBE_FORK], 0);
    while (is_woken(20))
        probes_drain(probes, collect, NULL);

    probes_enable(probes, true);
    make_spans(BUFFER_BYTES / 3);
    ck_assert(is_woken(2000));
    stop();
}

TEST(every_event_is_delivered_or_counted_as_lost)
{
    NEED_BPF();
    start();
    make_spans(2 * BUFFER_BYTES);
    probes_enable(probes, false);
    uint64_t lost = probes_lost(probes);
    ck_assert_uint_gt(lost, 0);
    while (probes_drain(probes, collect, NULL))
        continue;
    ck_assert_uint_ge(seen.counts[PROBE_SPAN_BEGIN] + seen.counts[PROBE_SPAN_END] + lost,
                      2 * (BUFFER_BYTES / sizeof(struct probe_event)));

    probes_enable(probes, true);
    ramp_span_begin("after", 0, 0);
    stop();
    ck_assert_str_eq(seen.last[PROBE_SPAN_BEGIN].span.name, "after");
    ck_assert_uint_eq(seen.last[PROBE_SPAN_BEGIN].lost_so_far, lost);
}

TEST(a_file_without_the_probe_is_told_from_an_error)
{
    NEED_BPF();
    start();
    struct probe_site *none = NULL;
    ck_assert_int_eq(probes_attach_own(probes, "/bin/sh", 2, &none), -ENOENT);
    ck_assert_int_eq(
        probes_attach_usdt(probes, "/proc/self/exe", 1, "rampgc", "absent", "span_end", 1, &none),
        -ENOENT);
    /* Imported, but not defined. */
    ck_assert_int_eq(probes_attach_function(probes, "/bin/sh", "fork", getpid(), 1, &none),
                     -ENOENT);
    ck_assert_ptr_null(none);
    stop();
}

static volatile uint32_t probed_variable = 77;

void probed_function(int first, int second);

__attribute__((noinline)) void probed_function(int first, int second)
{
    probed_variable += (uint32_t)(first - second);
}

static uint64_t file_offset_of(const char *name)
{
    int descriptor = open("/proc/self/exe", O_RDONLY);
    struct binary binary;
    symbol_list symbols = {0};
    ck_assert(binary_open(&binary, descriptor));
    binary_find_symbols(&binary, name, &symbols);
    ck_assert_uint_eq(symbols.count, 1);
    const struct section *code = binary_section_at(&binary, symbols.items[0].extent.start);
    uint64_t offset = code->file_offset + symbols.items[0].extent.start - code->extent.start;
    free(symbols.items);
    binary_close(&binary);
    close(descriptor);
    return offset;
}

TEST_LOOP(a_point_reads_its_value_whether_attached_singly_or_in_a_batch, 4)
{
    NEED_BPF();
    attaches_singly = _i / 2;
    start();
    struct probe_point point = {.file_offset = file_offset_of("probed_function")};
    point.tag.index = 9;
    point.tag.reading = _i % 2 ? PROBE_READS_VARIABLE : PROBE_READS_SECOND_ARGUMENT;
    point.tag.distance = (int32_t)((uintptr_t)&probed_variable - (uintptr_t)probed_function);
    struct probe_site *points;
    ck_assert_int_eq(probes_attach_points(probes, "/proc/self/exe", 1, &point, 1, &points), 0);
    probed_function(50, 42);
    probe_site_detach(points);
    probed_function(1, 1);
    stop();
    ck_assert_uint_eq(seen.counts[PROBE_POINT], 1);
    ck_assert_uint_eq(seen.last[PROBE_POINT].point.tag.index, 9);
    ck_assert_uint_eq((uint32_t)seen.last[PROBE_POINT].point.value, _i % 2 ? 77 : 42);
    ck_assert_uint_eq(probed_variable, 85);
}
