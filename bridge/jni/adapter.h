/* What the parts of the JNI adapter share.
 *
 * Invariants:
 *  - Between rounds a twin holds a global reference, or none if its object was collected.
 *  - A two-way twin's mirror field is never null. Between rounds it points at its own object.
 *  - A twin is weak only while everything that its peer reaches is mirrored or strong. */
#ifndef RAMPGC_BRIDGE_JNI_ADAPTER_H
#define RAMPGC_BRIDGE_JNI_ADAPTER_H

#include <rampgc/jni.h>

#include <pthread.h>

struct ramp_jni {
    struct ramp_foreign foreign;
    JavaVM *vm;
    jclass twin_class;
    jclass object_class;
    jobject runtime;
    jmethodID runtime_gc;
    jfieldID mirror_field;
    pthread_key_t detach_at_exit;
    bool is_art;

    pthread_mutex_t lock;
    size_t twin_count;
    size_t peer_limits;             /* of the heaps that it serves, added up; 0 before the first */
    struct ramp_jni_twin *released; /* waiting for a thread that can attach */
};

struct ramp_jni_twin {
    /* Only the round that holds the twin writes `reference`, so that round reads it unlocked. */
    pthread_mutex_t lock;
    jobject reference;
    bool is_weak;
    bool is_two_way;
    struct ramp_jni_twin *next_released;
};

/* ---- visit.c: using the JVM from whichever thread the collector calls on ---- */

struct visit {
    JavaVM *vm;
    JNIEnv *env;
    jthrowable set_aside; /* the exception that was pending */
    bool must_detach;
};

int visits_init(struct ramp_jni *jni);
void visits_finish(struct ramp_jni *jni);

/* Attaches if need be, and gives a local frame with no exception pending. False if it can't. */
bool visit_begin(struct ramp_jni *jni, struct visit *visit);
void visit_end(struct visit *visit);

static inline bool clear_exception(JNIEnv *env)
{
    if (!(*env)->ExceptionCheck(env))
        return false;
    (*env)->ExceptionClear(env);
    return true;
}

/* ---- quota.c ---- */

/* In a local frame. False if the JVM is out of memory. */
bool quota_init(struct ramp_jni *jni, JNIEnv *env);
size_t quota_agree(void *context, size_t peer_limit);

/* Counts one more twin, if there is room for it. */
bool quota_take(struct ramp_jni *jni);
void quota_give_back(struct ramp_jni *jni, size_t count);

/* ---- twin.c ---- */

/* False if the JVM had no room for a weak reference; the twin then stays strong. */
bool twin_weaken(struct ramp_jni_twin *twin, JNIEnv *env);
/* False if the object was collected. */
bool twin_strengthen(struct ramp_jni_twin *twin, JNIEnv *env);
void twins_release(void *context, void *const *twins, size_t count);
void twins_free_released(struct ramp_jni *jni, JNIEnv *env);

/* Whether it has a mirror field, through which Java keeps the peer alive. */
static inline bool twin_is_holder(const struct ramp_jni_twin *twin)
{
    return twin->is_two_way && twin->reference;
}

/* ---- mirror.c ---- */

/* Repeats the round's graph on the Java side. Sets `stays_strong` for each component that could not
 * be mirrored and for all that it reaches, and then returns -ENOMEM. */
int mirrors_add(struct ramp_jni *jni, JNIEnv *env, const struct ramp_foreign_round *round,
                bool *stays_strong);
void mirrors_remove(struct ramp_jni *jni, JNIEnv *env, const struct ramp_foreign_round *round);

/* ---- round.c ---- */

int round_collect(void *context, struct ramp_foreign_round *round);

#endif
