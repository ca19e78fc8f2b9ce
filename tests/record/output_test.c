#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/record/traces.h"
#include "tools/rampgc/record/output.h"

enum {
    CHUNK = 100003,
    CHUNKS = 40,
};

static void write_chunks(struct output *output)
{
    for (size_t chunk = 0; chunk < CHUNKS; chunk++) {
        memset(output_append(output, CHUNK), (int)chunk, CHUNK);
        ck_assert_int_eq(output_flush(output), 0);
    }
}

/* Returns how many bytes were as write_chunks wrote them. */
static void *read_chunks(void *descriptor)
{
    size_t right = 0, total = 0;
    uint8_t bytes[65536];
    for (ssize_t got; (got = read(*(int *)descriptor, bytes, sizeof bytes)) > 0;)
        for (ssize_t i = 0; i < got; i++)
            right += bytes[i] == total++ / CHUNK;
    return (void *)(right == total ? right : 0);
}

static bool holds_a_ring(void)
{
    return run_command("ls -l /proc/%d/fd | grep -F '[io_uring]'", getpid()).status == 0;
}

TEST(flushing_does_not_wait_for_a_stalled_disk)
{
    /* A pipe that nobody reads yet stands for the disk. */
    ck_assert_int_eq(mkfifo(scratch_path("fifo"), 0600), 0);
    int reading = open(scratch_path("fifo"), O_RDONLY | O_NONBLOCK);
    struct output *output = output_open(scratch_path("fifo"));
    fcntl(reading, F_SETFL, 0);
    ck_assert_int_eq(output_begin(output), 0);
    uint64_t bytes;
    if (!holds_a_ring()) {
        output_close(output, &bytes);
        SKIP("io_uring is refused or left out");
    }
    write_chunks(output);

    pthread_t reader;
    void *right;
    pthread_create(&reader, NULL, read_chunks, &reading);
    ck_assert_int_eq(output_close(output, &bytes), 0);
    pthread_join(reader, &right);
    ck_assert_uint_eq(bytes, CHUNK * CHUNKS);
    ck_assert_uint_eq((size_t)right, CHUNK * CHUNKS);
}

/* As Docker's default profile does. Under qemu-user this fails, but there is no io_uring either. */
static void refuse_io_uring(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_io_uring_setup, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(rules), rules});
}

TEST_LOOP(a_longer_file_is_replaced_with_or_without_io_uring, 2)
{
    run_command("head -c 5000000 /dev/zero >file");
    if (_i)
        refuse_io_uring();
    struct output *output = output_open(scratch_path("file"));
    ck_assert_int_eq(output_begin(output), 0);
    ck_assert(!_i || !holds_a_ring());
    write_chunks(output);
    uint64_t bytes;
    ck_assert_int_eq(output_close(output, &bytes), 0);
    int descriptor = open(scratch_path("file"), O_RDONLY);
    ck_assert_uint_eq((size_t)read_chunks(&descriptor), CHUNK * CHUNKS);
}

TEST_LOOP(a_write_that_is_cut_short_fails_with_or_without_io_uring, 2)
{
    if (_i)
        refuse_io_uring();
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20}), 0);
    struct output *output = output_open(scratch_path("file"));
    ck_assert_int_eq(output_begin(output), 0);
    memset(output_append(output, 2 << 20), 1, 2 << 20);
    output_flush(output);
    uint64_t bytes;
    ck_assert_int_eq(output_close(output, &bytes), -EFBIG);
    ck_assert_uint_eq(bytes, 1 << 20);
}
