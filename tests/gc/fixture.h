/* A heap with a few layouts, and the calling thread attached to it. */
#ifndef RAMPGC_TESTS_GC_FIXTURE_H
#define RAMPGC_TESTS_GC_FIXTURE_H

#include "tests/support/test.h"

#include <rampgc/gc.h>

#define ALL_ABILITIES (RAMP_HAS_BARRIERS | RAMP_TOLERATES_MOVING | RAMP_HAS_PRECISE_ROOTS)
#define MEGABYTE ((size_t)1 << 20)

struct node {
    struct node *left;
    struct node *right;
    uint64_t number;
};

extern struct ramp_heap *heap;
extern struct ramp_mutator *self;
extern ramp_layout node_layout;
extern ramp_sized_layout array_layout;
extern ramp_sized_layout bytes_layout;

/* References in value slots have bit 0 set. A fault fails the test. */
struct ramp_heap_config fixture_config(const char *options);
void open_heap_with(struct ramp_heap_config config);
__attribute__((format(printf, 1, 2))) void open_heap(const char *format, ...);
/* The same for a program that declares no barriers. False, with no heap, if the kernel refuses. */
__attribute__((format(printf, 1, 2))) bool open_kernel_heap(const char *format, ...);
#define KERNEL_REFUSES "the kernel does not track writes here (userfaultfd WP_ASYNC, PAGEMAP_SCAN)"
void close_heap(void);

ramp_sized_layout sized_layout(struct ramp_layout_spec spec);

/* These are safe in both root modes. */
struct node *new_node(struct ramp_mutator *mutator, uint64_t number);
struct node *new_list(struct ramp_mutator *mutator, size_t length);
void make_garbage(struct ramp_mutator *mutator, size_t bytes);

/* Checks that it counts down from length - 1 to 0. */
void check_list(const struct node *list, size_t length);

/* Asks for the major of an idle heap, which compacts wherever that frees blocks. */
uint64_t request_compaction(void);

/* Drops nine of every ten nodes of a list, with the barrier. */
void thin_list(struct ramp_mutator *mutator, struct node *list);

uint64_t stat_of(const char *name);

/* Runs `body` on `count` attached threads, and waits for them in a blocking region. */
void run_threads(int count, void (*body)(struct ramp_mutator *mutator, int index));

/* Both sanitizers break in the child of a process that has threads. */
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
#define SKIP_UNLESS_FORK_WORKS() SKIP("this sanitizer's runtime does not survive fork with threads")
#else
#define SKIP_UNLESS_FORK_WORKS()                                                            \
    do {                                                                                    \
        if (test_is_under_qemu_user)                                                        \
            SKIP("qemu-user can't start a thread in the child of a process that has some"); \
    } while (0)
#endif

/* In a blocking region if this is set, as it must be on musl for threads that fork at once. */
extern bool forks_blocked;
pid_t fork_test(void);

/* Waits in a blocking region, and fails the test unless the child exits with 0. */
void await_child(struct ramp_mutator *mutator, pid_t child);

#endif
