/* Warnings and fatal errors. Unlike librampgc, this library prints, as libgc does. */
#include "gc/libgc/layer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static void print_warning(char *format, GC_word argument)
{
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    dprintf(STDERR_FILENO, format, argument);
#pragma GCC diagnostic pop
}

/* Without stdio, whose lock a stopped thread may hold. */
static void print_failure(const char *message)
{
    static const char name[] = "rampgc libgc: ";
    if (!message)
        return;
    struct iovec parts[] = {
        {(char *)name, sizeof name - 1}, {(char *)message, strlen(message)}, {(char *)"\n", 1}};
    if (writev(STDERR_FILENO, parts, sizeof parts / sizeof *parts) < 0)
        return;
}

static warning_fn *on_warning = print_warning;
abort_fn *GC_on_abort = print_failure;

DEFINE_ACCESSORS(warning_fn *, warn_proc, on_warning)
DEFINE_ACCESSORS(abort_fn *, abort_func, GC_on_abort)

void GC_ignore_warn_proc(char *format, GC_word argument) /* NOLINT(readability-non-const-*) */
{
    (void)format, (void)argument;
}

void layer_warn(const char *format, GC_word argument)
{
    LOAD(on_warning)((char *)format, argument);
}

void layer_fail(const char *format, ...)
{
    char message[640];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    LOAD(GC_on_abort)(message);
    abort();
}

void GC_abort_on_oom(void)
{
    print_failure("out of memory");
    LOAD(GC_on_abort)(NULL);
    exit(EXIT_FAILURE);
}
