/* Small files in /sys and /proc. Throughout sched/, `root` goes before every absolute path: it is
 * "" except in tests, which give a folder with a made-up machine. Nothing here allocates. */
#ifndef RAMPGC_SCHED_SYSFILE_H
#define RAMPGC_SCHED_SYSFILE_H

#include <stddef.h>

/* A descriptor to keep, high and close-on-exec, or a negative errno. */
__attribute__((format(printf, 3, 4))) int sysfile_open(int flags, const char *root,
                                                       const char *format, ...);

/* As much of the file as fits, less its last newline. Returns 0, or a negative errno and "". */
__attribute__((format(printf, 4, 5))) int sysfile_text(char *text, size_t size, const char *root,
                                                       const char *format, ...);

/* The number that the file starts with, or `fallback`. */
__attribute__((format(printf, 3, 4))) long sysfile_number(long fallback, const char *root,
                                                          const char *format, ...);

#endif
