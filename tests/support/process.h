/* What the test's process holds, by the kernel's word, and what it may do. */
#ifndef RAMPGC_TESTS_SUPPORT_PROCESS_H
#define RAMPGC_TESTS_SUPPORT_PROCESS_H

#include "sched/platform.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <sys/types.h>

/* A sanitizer or an emulator has memory and threads of its own. */
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__) || TEST_EMULATED
#define PROCESS_IS_OURS 0
#else
#define PROCESS_IS_OURS 1
#endif

#define NEEDS_OWN_PROCESS() \
    if (!PROCESS_IS_OURS)   \
    SKIP("a sanitizer or an emulator has threads, memory and system calls of its own")

#define NEEDS_CANCELLATION() \
    if (ON_ANDROID)          \
    SKIP("Bionic can't cancel a thread")

/* A line of /proc/self/status, such as "VmRSS:". Sizes are in KiB. */
size_t process_figure(const char *name);
size_t process_descriptors(void);
size_t process_mappings(void);

/* The first thread of that name, or 0. */
pid_t process_thread_named(const char *name);

/* Context switches of all the other threads. */
size_t process_wakeups(void);
/* Whether no other thread runs now, or has in the short while that this takes. */
bool process_others_sleep(void);

/* An upper bound on a core file: every mapping that is or was writable. */
size_t process_dumped_bytes(void);

int process_lowest_free_descriptor(void);

/* From malloc, or past Bionic's, which never gives addresses back. It must succeed. */
void *process_take(size_t size);
void process_give_back(void *memory, size_t size);

/* For good, as a soft and a hard limit. */
void process_limit(int resource, size_t most);

/* Adds a seccomp filter that meets that call with `action`, and allows the rest. */
void process_forbid_call(long number, unsigned action);

/* Those that the libraries make and a single-threaded program on libgc does not. */
#define OPTIONAL_CALLS                                                                           \
    SYS_userfaultfd, SYS_ioctl, SYS_io_uring_setup, SYS_io_uring_enter, SYS_close_range,         \
        SYS_sched_setattr, SYS_sched_getattr, SYS_sched_setaffinity, SYS_sched_getscheduler,     \
        SYS_sched_getparam, SYS_sched_setscheduler, SYS_getpriority, SYS_setpriority, SYS_prctl, \
        SYS_unshare, SYS_get_mempolicy, SYS_mbind, SYS_msync, SYS_sigaltstack, SYS_sysinfo

#define NEEDS_LIBC_WITHOUT(call)                                                                  \
    if (ON_ANDROID && ((call) == SYS_prctl || (call) == SYS_sigaltstack || (call) == SYS_clone || \
                       (call) == SYS_madvise))                                                    \
    SKIP("Bionic makes the forbidden call itself, for a thread or in malloc")

/* With an exit handler that exits with `code`. Bionic runs none as the last thread ends. */
#define STATUS_AT_LAST_THREAD(code) (ON_ANDROID ? 0 : (code) << 8)

/* Runs `act` in a child, and returns its wait status. */
int process_status_of(void (*act)(int argument), int argument);

#endif
