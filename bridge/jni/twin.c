#include "bridge/jni/adapter.h"
#include "sched/clock.h"

#include <errno.h>
#include <stdlib.h>

/* One for the process, because two adapters may be given the same class. */
static pthread_mutex_t claim_lock = PTHREAD_MUTEX_INITIALIZER;

/* Two peers that shared a mirror field would overwrite each other's mirrors. */
static bool claim_mirror_field(struct ramp_jni *jni, JNIEnv *env, jobject object)
{
    pthread_mutex_lock(&claim_lock);
    jobject taken = (*env)->GetObjectField(env, object, jni->mirror_field);
    if (taken)
        (*env)->DeleteLocalRef(env, taken);
    else
        (*env)->SetObjectField(env, object, jni->mirror_field, object);
    pthread_mutex_unlock(&claim_lock);
    return !taken;
}

static int take_reference(struct ramp_jni *jni, JNIEnv *env, jobject object,
                          struct ramp_jni_twin *twin)
{
    jobject reference = (*env)->NewGlobalRef(env, object);
    if (!reference) {
        clear_exception(env);
        return (*env)->IsSameObject(env, object, NULL) ? EINVAL : ENOMEM;
    }
    int error = 0;
    if (twin->is_two_way && !(*env)->IsInstanceOf(env, reference, jni->twin_class))
        error = EINVAL;
    else if (twin->is_two_way && !claim_mirror_field(jni, env, reference))
        error = EEXIST;
    if (error)
        (*env)->DeleteGlobalRef(env, reference);
    else
        twin->reference = reference;
    return error;
}

static bool take_place(struct ramp_jni *jni, JNIEnv *env)
{
    if (quota_take(jni))
        return true;
    twins_free_released(jni, env);
    return quota_take(jni);
}

struct ramp_jni_twin *ramp_jni_twin_new(struct ramp_jni *jni, JNIEnv *env, jobject object,
                                        enum ramp_jni_link link)
{
    if (link != RAMP_JNI_TWO_WAY && link != RAMP_JNI_ONE_WAY) {
        errno = EINVAL;
        return NULL;
    }
    struct ramp_jni_twin *twin = malloc(sizeof *twin);
    if (!twin)
        return NULL;
    *twin = (struct ramp_jni_twin){.lock = PTHREAD_MUTEX_INITIALIZER,
                                   .is_two_way = link == RAMP_JNI_TWO_WAY};
    bool counted = take_place(jni, env);
    int error = counted ? take_reference(jni, env, object, twin) : EMFILE;
    if (error) {
        quota_give_back(jni, counted);
        free(twin);
        errno = error;
        return NULL;
    }
    return twin;
}

/* If the twin is weak, the local reference is a Java root like any other: the object and all that
 * its mirrors reach then survive the round. */
jobject ramp_jni_twin_get(struct ramp_jni_twin *twin, JNIEnv *env)
{
    pthread_mutex_lock(&twin->lock);
    jobject local = (*env)->NewLocalRef(env, twin->reference);
    pthread_mutex_unlock(&twin->lock);
    return local;
}

/* Once this returns, no other thread is using the old reference. */
static jobject exchange_reference(struct ramp_jni_twin *twin, jobject reference)
{
    pthread_mutex_lock(&twin->lock);
    jobject old = twin->reference;
    twin->reference = reference;
    pthread_mutex_unlock(&twin->lock);
    return old;
}

bool twin_weaken(struct ramp_jni_twin *twin, JNIEnv *env)
{
    jweak weak = (*env)->NewWeakGlobalRef(env, twin->reference);
    if (!weak) {
        clear_exception(env);
        return false;
    }
    (*env)->DeleteGlobalRef(env, exchange_reference(twin, weak));
    twin->is_weak = true;
    return true;
}

/* Giving up would lose a live object, so this waits for the JVM to have native memory again. */
static jobject insist_on_global_reference(JNIEnv *env, jobject local)
{
    for (;;) {
        jobject global = (*env)->NewGlobalRef(env, local);
        if (global)
            return global;
        clear_exception(env);
        struct timespec pause = clock_timespec(NS_PER_MS);
        nanosleep(&pause, NULL);
    }
}

bool twin_strengthen(struct ramp_jni_twin *twin, JNIEnv *env)
{
    /* Through a local reference, since NewGlobalRef gives NULL both for death and for failure. */
    jobject local = (*env)->NewLocalRef(env, twin->reference);
    jobject global = NULL;
    if (local) {
        global = insist_on_global_reference(env, local);
        (*env)->DeleteLocalRef(env, local);
    }
    (*env)->DeleteWeakGlobalRef(env, exchange_reference(twin, global));
    twin->is_weak = false;
    return global != NULL;
}

void twins_free_released(struct ramp_jni *jni, JNIEnv *env)
{
    pthread_mutex_lock(&jni->lock);
    struct ramp_jni_twin *next = jni->released;
    jni->released = NULL;
    pthread_mutex_unlock(&jni->lock);

    size_t freed = 0;
    for (; next; freed++) {
        struct ramp_jni_twin *twin = next;
        next = twin->next_released;
        if (twin_is_holder(twin))
            (*env)->SetObjectField(env, twin->reference, jni->mirror_field, NULL);
        if (twin->reference)
            (*env)->DeleteGlobalRef(env, twin->reference);
        pthread_mutex_destroy(&twin->lock);
        free(twin);
    }
    quota_give_back(jni, freed);
}

void twins_release(void *context, void *const *twins, size_t count)
{
    struct ramp_jni *jni = context;
    struct visit visit;
    bool in_jvm = visit_begin(jni, &visit);
    pthread_mutex_lock(&jni->lock);
    for (size_t i = 0; i < count; i++) {
        struct ramp_jni_twin *twin = twins[i];
        twin->next_released = jni->released;
        jni->released = twin;
    }
    pthread_mutex_unlock(&jni->lock);
    if (in_jvm) {
        twins_free_released(jni, visit.env);
        visit_end(&visit);
    }
}

void ramp_jni_twin_free(struct ramp_jni *jni, struct ramp_jni_twin *twin)
{
    if (twin)
        twins_release(jni, (void *[]){twin}, 1);
}
