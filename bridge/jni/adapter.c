#include "bridge/jni/adapter.h"

#include <errno.h>
#include <stdlib.h>

enum {
    LOCAL_REFERENCES = 12
};

static bool find_runtime(struct ramp_jni *jni, JNIEnv *env)
{
    jclass class = (*env)->FindClass(env, "java/lang/Runtime");
    if (!class)
        return false;
    jni->runtime_gc = (*env)->GetMethodID(env, class, "gc", "()V");
    if (!jni->runtime_gc)
        return false;
    jmethodID get = (*env)->GetStaticMethodID(env, class, "getRuntime", "()Ljava/lang/Runtime;");
    if (!get)
        return false;
    jobject runtime = (*env)->CallStaticObjectMethod(env, class, get);
    if ((*env)->ExceptionCheck(env))
        return false;
    jni->runtime = (*env)->NewGlobalRef(env, runtime);
    return jni->runtime != NULL;
}

static int look_up(struct ramp_jni *jni, JNIEnv *env, jclass twin_class, const char *mirror_field)
{
    jni->mirror_field = (*env)->GetFieldID(env, twin_class, mirror_field, "Ljava/lang/Object;");
    if (!jni->mirror_field || (*env)->GetJavaVM(env, &jni->vm) != JNI_OK)
        return -EINVAL;
    jni->twin_class = (*env)->NewGlobalRef(env, twin_class);
    if (!jni->twin_class)
        return -ENOMEM;
    jclass object_class = (*env)->FindClass(env, "java/lang/Object");
    if (!object_class)
        return -ENOMEM;
    jni->object_class = (*env)->NewGlobalRef(env, object_class);
    return jni->object_class && find_runtime(jni, env) && quota_init(jni, env) ? 0 : -ENOMEM;
}

static void free_adapter(struct ramp_jni *jni, JNIEnv *env)
{
    jobject references[] = {jni->twin_class, jni->object_class, jni->runtime};
    for (size_t i = 0; i < sizeof references / sizeof *references; i++) {
        if (references[i])
            (*env)->DeleteGlobalRef(env, references[i]);
    }
    pthread_mutex_destroy(&jni->lock);
    free(jni);
}

struct ramp_jni *ramp_jni_create(JNIEnv *env, jclass twin_class, const char *mirror_field)
{
    if (!twin_class || !mirror_field) {
        errno = EINVAL;
        return NULL;
    }
    struct ramp_jni *jni = malloc(sizeof *jni);
    if (!jni)
        return NULL;
    *jni = (struct ramp_jni){
        .foreign = {sizeof jni->foreign, jni, round_collect, twins_release, quota_agree},
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    int error = -ENOMEM;
    if ((*env)->PushLocalFrame(env, LOCAL_REFERENCES) == JNI_OK) {
        error = look_up(jni, env, twin_class, mirror_field);
        (*env)->PopLocalFrame(env, NULL);
    }
    clear_exception(env);
    if (!error && visits_init(jni) != 0)
        error = -ENOMEM;
    if (!error)
        return jni;
    free_adapter(jni, env);
    errno = -error;
    return NULL;
}

int ramp_jni_destroy(struct ramp_jni *jni)
{
    if (!jni)
        return 0;
    struct visit visit;
    if (!visit_begin(jni, &visit))
        return -EAGAIN;
    twins_free_released(jni, visit.env);
    pthread_mutex_lock(&jni->lock);
    bool busy = jni->twin_count > 0;
    pthread_mutex_unlock(&jni->lock);
    if (!busy) {
        visits_finish(jni);
        free_adapter(jni, visit.env);
    }
    visit_end(&visit);
    return busy ? -EBUSY : 0;
}

const struct ramp_foreign *ramp_jni_foreign(struct ramp_jni *jni)
{
    return &jni->foreign;
}
