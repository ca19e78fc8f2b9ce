/* A toy user interface toolkit whose views live in our heap and have Java widgets as twins.
 * Any failure ends the process with a message. */
#ifndef TOOLKIT_H
#define TOOLKIT_H

#include <rampgc/gc.h>
#include <rampgc/jni.h>

/* Exit statuses, as the rampgc command has them. */
enum {
    STATUS_BAD_INPUT = 2,
    STATUS_REFUSED = 3,
};

enum {
    KEPT_LABELS = 32
};

/* A thread that is attached to both heaps. */
struct ui_thread {
    struct ramp_mutator *mutator;
    JNIEnv *env;
    uint64_t cycles_made;
    struct ramp_handle *kept_labels[KEPT_LABELS];
};

struct toolkit_counts {
    uint64_t cycles_made;
    uint64_t cycles_freed; /* in both heaps */
    uint64_t live_lost;
};

/* Once in a process. `options` are the heap's. */
struct ramp_heap *toolkit_start(JNIEnv *env, const char *options);
/* After every ui_thread has detached. */
void toolkit_stop(JNIEnv *env);

void ui_thread_attach(struct ui_thread *thread, JNIEnv *env);
/* Checks the labels that it still keeps, and lets go of them. */
void ui_thread_drop_labels(struct ui_thread *thread);
void ui_thread_detach(struct ui_thread *thread);

/* Makes a button and a label that form a cycle through both heaps. Most are garbage at once. Some
 * are kept for a while, by Java's roots or by ours, and are checked when they are let go. */
void toolkit_make_cycle(struct ui_thread *thread);

/* Calls a static void method of Widget, such as startChecker. */
void toolkit_call_java(struct ui_thread *thread, const char *method);

struct toolkit_counts toolkit_count(struct ui_thread *thread);

#endif
