#include "tests/libgc/fixture.h"

#include "tests/support/command.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

bool is_real_libgc(void)
{
    return dlsym(RTLD_DEFAULT, "GC_arrays") != NULL;
}

const char *choose_options(int run)
{
    static const char *const sets[] = {
        "nursery=1m",
        "stress=5003,verify=1,poison=1",
        "dirty=off,nursery=1m",
        "carrier=caller,nursery=256k,verify=1",
    };
#ifdef __SANITIZE_THREAD__
    return "ThreadSanitizer holds signals back, and a libgc program's stores race with the marker";
#endif
    setenv("RAMPGC_OPTIONS", sets[run], true);
    return NULL;
}

static uintptr_t sample_word(size_t number, size_t word)
{
    return 0x5a000000 + number * 8 + word;
}

NOINLINE void *sample_new(size_t number)
{
    uintptr_t *sample = GC_malloc(SAMPLE_SIZE);
    for (size_t word = 0; word < SAMPLE_SIZE / sizeof *sample; word++)
        sample[word] = sample_word(number, word);
    return sample;
}

bool sample_is_intact(const void *sample, size_t number)
{
    for (size_t word = 0; word < SAMPLE_SIZE / sizeof(uintptr_t); word++)
        if (((const uintptr_t *)sample)[word] != sample_word(number, word))
            return false;
    return true;
}

void samples_fill(void **slots)
{
    for (size_t number = 0; number < SAMPLES; number++)
        slots[number] = sample_new(number);
}

void samples_check(void *const *slots)
{
    for (size_t number = 0; number < SAMPLES; number++)
        REQUIRE(sample_is_intact(slots[number], number));
}

bool is_all(const void *object, size_t size, int byte)
{
    const unsigned char *bytes = object;
    return !size || (*bytes == byte && memcmp(bytes, bytes + 1, size - 1) == 0);
}

void make_garbage(void)
{
    for (size_t bytes = 0; bytes < 2 * MIB; bytes += SAMPLE_SIZE)
        memset(GC_malloc(SAMPLE_SIZE), 0xee, SAMPLE_SIZE);
}

void collect_and_reuse(void)
{
    make_garbage();
    GC_gcollect();
    make_garbage();
}

void **watch_all(void *const *slots)
{
    __attribute__((used)) static void *kept_from_the_leak_checker[16];
    static size_t count;
    void **links = calloc(SAMPLES, sizeof *links);
    kept_from_the_leak_checker[count++] = links;
    for (size_t number = 0; number < SAMPLES; number++) {
        links[number] = (void *)1;
        REQUIRE(GC_general_register_disappearing_link(&links[number], GC_base(slots[number])) ==
                GC_SUCCESS);
    }
    return links;
}

size_t count_dead(void *const *links)
{
    size_t dead = 0;
    for (size_t number = 0; number < SAMPLES; number++)
        dead += !links[number];
    return dead;
}

/* What it allocates lives a while, so that the old generation grows. */
void allocate_until_collection(void)
{
    void **recent = GC_malloc(1024 * sizeof *recent);
    GC_word before = GC_get_gc_no();
    for (size_t step = 0; GC_get_gc_no() == before; step++)
        recent[step % 1024] = GC_malloc_atomic(4000);
}

void check_aborts(void (*act)(void), const char *words)
{
    const char *log = scratch_path("abort.log");
    pid_t child = fork();
    if (!child) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        if (freopen(log, "w", stderr))
            act();
        _exit(0);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_msg(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT, "status %#x", status);
    ck_assert_msg(strstr(read_whole_file(log), words), "it said: %s", read_whole_file(log));
}
