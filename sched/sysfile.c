#include "sched/sysfile.h"

#include "sched/cancellation.h"
#include "sched/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((format(printf, 3, 0))) static int open_path(int flags, const char *root,
                                                           const char *format, va_list arguments)
{
    char path[PATH_MAX];
    size_t used = strlen(root);
    if (used >= sizeof path)
        return -ENAMETOOLONG;
    memcpy(path, root, used + 1);
    if ((size_t)vsnprintf(path + used, sizeof path - used, format, arguments) >= sizeof path - used)
        return -ENAMETOOLONG;
    int state = cancellation_hold();
    int fd = open(path, flags | O_CLOEXEC);
    cancellation_resume(state);
    return fd < 0 ? -errno : fd;
}

/* Takes what open_path returned. The kernel gives such a file whole in one read. */
static int read_and_close(int fd, char *text, size_t size)
{
    text[0] = '\0';
    if (fd < 0)
        return fd;
    int state = cancellation_hold();
    ssize_t length = read(fd, text, size - 1);
    int error = length < 0 ? -errno : 0;
    close(fd);
    cancellation_resume(state);
    if (length > 0)
        text[length - (text[length - 1] == '\n')] = '\0';
    return error;
}

int sysfile_open(int flags, const char *root, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int fd = open_path(flags, root, format, arguments);
    va_end(arguments);
    return descriptor_raise(fd);
}

int sysfile_text(char *text, size_t size, const char *root, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int fd = open_path(O_RDONLY, root, format, arguments);
    va_end(arguments);
    return read_and_close(fd, text, size);
}

long sysfile_number(long fallback, const char *root, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int fd = open_path(O_RDONLY, root, format, arguments);
    va_end(arguments);

    char text[32];
    char *end;
    read_and_close(fd, text, sizeof text);
    long number = strtol(text, &end, 10);
    return end == text ? fallback : number;
}
