#include "tests/support/bionic/missing.h"

#ifdef __BIONIC__
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/system_properties.h>

const char *test_android_api = "35";

int __system_property_get(const char *name, char *value)
{
    const char *text = strcmp(name, "ro.build.version.sdk") == 0 ? test_android_api : "";
    return (int)strlcpy(value, text, PROP_VALUE_MAX);
}

/* qemu-user's own thread would be taken for the program's, and then no test could start ours. */
int stat(const char *path, struct stat *status)
{
    int result = fstatat(AT_FDCWD, path, status, 0);
    if (TEST_EMULATED && result == 0 && strcmp(path, "/proc/self/task") == 0)
        status->st_nlink--;
    return result;
}

const char *test_program_name(void)
{
    const char *path = getprogname();
    return path ? basename(path) : "";
}

pid_t test_fork_without_handlers(void)
{
    return clone(NULL, NULL, SIGCHLD, NULL);
}

int test_random(unsigned *seed)
{
    *seed = *seed * 1664525 + 1013904223;
    return (int)((*seed ^ *seed >> 15) * 0x9e3779b97f4a7c15 >> 33);
}

int GC_pthread_cancel(pthread_t thread)
{
    pthread_cancel(thread);
}

void explicit_bzero(void *start, size_t size)
{
    for (volatile char *byte = start; size--; byte++)
        *byte = 0;
}

int sigisemptyset(const sigset_t *signals)
{
    return memcmp(signals, &(sigset_t){0}, sizeof *signals) == 0;
}
#endif
