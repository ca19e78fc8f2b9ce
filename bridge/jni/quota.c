/* How many twins there may be. ART aborts the process for one global reference too many, so the
 * count is checked before a reference is made. */
#include "bridge/jni/adapter.h"

#include <string.h>

/* Half of ART's 51,200, for all adapters together. The app and its framework need the rest. */
#define TWINS_ON_ART 25600
/* Twins that have no peer yet. At its limit ramp_peer_add waits for a round, and a thread can only
 * get that far with a twin in hand. */
#define TWINS_IN_HAND 1024

static size_t twins_on_art; /* atomic */

static jstring vm_name(JNIEnv *env)
{
    jclass system = (*env)->FindClass(env, "java/lang/System");
    jmethodID get = system ? (*env)->GetStaticMethodID(env, system, "getProperty",
                                                       "(Ljava/lang/String;)Ljava/lang/String;")
                           : NULL;
    jstring key = get ? (*env)->NewStringUTF(env, "java.vm.name") : NULL;
    jstring name = key ? (*env)->CallStaticObjectMethod(env, system, get, key) : NULL;
    return (*env)->ExceptionCheck(env) ? NULL : name;
}

bool quota_init(struct ramp_jni *jni, JNIEnv *env)
{
    jstring name = vm_name(env);
    const char *text = name ? (*env)->GetStringUTFChars(env, name, NULL) : NULL;
    if (!text)
        return false;
    jni->is_art = strcmp(text, "Dalvik") == 0;
    (*env)->ReleaseStringUTFChars(env, name, text);
    return true;
}

size_t quota_agree(void *context, size_t peer_limit)
{
    struct ramp_jni *jni = context;
    if (jni->is_art && peer_limit - 1 >= TWINS_ON_ART - TWINS_IN_HAND)
        peer_limit = TWINS_ON_ART - TWINS_IN_HAND;
    pthread_mutex_lock(&jni->lock);
    if (!peer_limit || __builtin_add_overflow(jni->peer_limits, peer_limit, &jni->peer_limits))
        jni->peer_limits = SIZE_MAX;
    pthread_mutex_unlock(&jni->lock);
    return peer_limit;
}

bool quota_take(struct ramp_jni *jni)
{
    pthread_mutex_lock(&jni->lock);
    size_t count = ++jni->twin_count;
    bool fits =
        !jni->peer_limits || count <= TWINS_IN_HAND || count - TWINS_IN_HAND <= jni->peer_limits;
    pthread_mutex_unlock(&jni->lock);
    if (jni->is_art && __atomic_add_fetch(&twins_on_art, 1, __ATOMIC_RELAXED) > TWINS_ON_ART)
        fits = false;
    if (!fits)
        quota_give_back(jni, 1);
    return fits;
}

void quota_give_back(struct ramp_jni *jni, size_t count)
{
    if (jni->is_art)
        __atomic_fetch_sub(&twins_on_art, count, __ATOMIC_RELAXED);
    pthread_mutex_lock(&jni->lock);
    jni->twin_count -= count;
    pthread_mutex_unlock(&jni->lock);
}
