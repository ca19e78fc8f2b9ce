#include "tests/support/process.h"

#include "tests/support/test.h"

#include <fcntl.h>
#include <glob.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* The rest of the line that starts with `name`, or "" if the thread has gone. */
static const char *status_line(const char *path, const char *name)
{
    static char line[256];
    FILE *file = fopen(path, "r");
    bool found = false;
    while (file && !found && fgets(line, sizeof line, file))
        found = strncmp(line, name, strlen(name)) == 0;
    if (file)
        fclose(file);
    line[strcspn(line, "\n")] = '\0';
    return found ? line + strlen(name) + 1 : "";
}

size_t process_figure(const char *name)
{
    return strtoul(status_line("/proc/self/status", name), NULL, 10);
}

size_t process_descriptors(void)
{
    glob_t all;
    REQUIRE(glob("/proc/self/fd/*", 0, NULL, &all) == 0);
    size_t count = all.gl_pathc;
    globfree(&all);
    return count;
}

size_t process_mappings(void)
{
    size_t lines = 0;
    FILE *file = fopen("/proc/self/maps", "r");
    for (int letter; (letter = getc(file)) != EOF;)
        lines += letter == '\n';
    fclose(file);
    return lines;
}

pid_t process_thread_named(const char *name)
{
    glob_t all;
    pid_t thread = 0;
    REQUIRE(glob("/proc/self/task/*/status", 0, NULL, &all) == 0);
    for (char **path = all.gl_pathv; *path && !thread; path++)
        if (strcmp(status_line(*path, "Name:"), name) == 0)
            thread = (pid_t)strtol(status_line(*path, "Pid:"), NULL, 10);
    globfree(&all);
    return thread;
}

size_t process_wakeups(void)
{
    glob_t all;
    size_t count = 0;
    REQUIRE(glob("/proc/self/task/*/status", 0, NULL, &all) == 0);
    for (char **path = all.gl_pathv; *path; path++)
        if (strtol(status_line(*path, "Pid:"), NULL, 10) != gettid())
            count += strtoul(status_line(*path, "voluntary_ctxt_switches:"), NULL, 10);
    globfree(&all);
    return count;
}

bool process_others_sleep(void)
{
    size_t wakeups = process_wakeups();
    usleep(20000);
    glob_t all;
    size_t awake = 0;
    REQUIRE(glob("/proc/self/task/*/status", 0, NULL, &all) == 0);
    for (char **path = all.gl_pathv; *path; path++)
        awake += *status_line(*path, "State:") != 'S';
    globfree(&all);
    return awake == 1 && process_wakeups() == wakeups;
}

size_t process_dumped_bytes(void)
{
    FILE *file = fopen("/proc/self/smaps", "r");
    size_t dumped = 0;
    size_t size = 0;
    bool is_used = false;
    for (char line[512]; fgets(line, sizeof line, file);) {
        if (strncmp(line, "Size:", 5) == 0)
            size = strtoul(line + 5, NULL, 10);
        if (strncmp(line, "Anonymous:", 10) == 0)
            is_used = strtoul(line + 10, NULL, 10);
        if (strncmp(line, "VmFlags:", 8) == 0 && (is_used || strstr(line, " wr")))
            dumped += size;
    }
    fclose(file);
    return dumped << 10;
}

int process_lowest_free_descriptor(void)
{
    int descriptor = open("/dev/null", O_RDONLY);
    close(descriptor);
    return descriptor;
}

void *process_take(size_t size)
{
    void *memory =
        ON_ANDROID ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                   : malloc(size);
    REQUIRE(memory && memory != MAP_FAILED);
    return memory;
}

void process_give_back(void *memory, size_t size)
{
    if (ON_ANDROID)
        munmap(memory, size);
    else
        free(memory);
}

void process_limit(int resource, size_t most)
{
    REQUIRE(setrlimit(resource, &(struct rlimit){most, most}) == 0);
}

void process_forbid_call(long number, unsigned action)
{
    struct sock_filter program[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER,
                  &(struct sock_fprog){COUNT_OF(program), program}) == 0);
}

int process_status_of(void (*act)(int argument), int argument)
{
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (!child) {
        process_limit(RLIMIT_CORE, 0);
        act(argument);
        _exit(0);
    }
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);
    return status;
}
