/* The parts of the kernel's interface that older headers, or musl's, lack. */
#ifndef RAMPGC_SCHED_LINUX_H
#define RAMPGC_SCHED_LINUX_H

#include <fcntl.h>
#include <stdint.h>
#include <sys/ioctl.h>

/* close_range, in Linux 5.9. Its number is the same on every architecture. */
#define SYSCALL_CLOSE_RANGE 436
#define CLOSE_UNSHARING 2

/* MADV_WIPEONFORK, in Linux 4.14. */
#define ADVICE_WIPE_ON_FORK 18
/* MADV_COLD, in Linux 5.4. */
#define ADVICE_COLD 20
/* MADV_POPULATE_WRITE, in Linux 5.14. */
#define ADVICE_POPULATE 23

/* Asynchronous write protection and PAGEMAP_SCAN: Linux 6.7 on x86-64, and 6.10 on arm64. */
struct faults_handshake {
    uint64_t api, features, ioctls;
};

struct faults_registration {
    uint64_t start, length, mode, ioctls;
};

struct faults_protection {
    uint64_t start, length, mode;
};

struct pagemap_region {
    uint64_t from, to, categories;
};

struct pagemap_scan {
    uint64_t size, flags, from, to, reached, regions, room, most_pages;
    uint64_t inverted, required, any_of, returned;
};

#define FAULTS_API 0xaa
#define FAULTS_USER_MODE_ONLY 1
#define FAULTS_FLAGS (O_CLOEXEC | O_NONBLOCK | FAULTS_USER_MODE_ONLY)
#define FAULTS_PROTECT_UNPOPULATED (1 << 13)
#define FAULTS_PROTECT_ASYNC (1 << 15)
#define FAULTS_REGISTER_TO_PROTECT 2
#define FAULTS_SHAKE_HANDS (unsigned)_IOWR(FAULTS_API, 0x3f, struct faults_handshake)
#define FAULTS_REGISTER (unsigned)_IOWR(FAULTS_API, 0, struct faults_registration)
#define FAULTS_PROTECT (unsigned)_IOWR(FAULTS_API, 6, struct faults_protection)
#define SCAN_PAGEMAP (unsigned)_IOWR('f', 16, struct pagemap_scan)
#define SCAN_FAILS_IF_UNTRACKED 2
#define SCAN_PAGE_WRITTEN 2

#endif
