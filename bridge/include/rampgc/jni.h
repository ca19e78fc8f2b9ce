/* librampgc-jni: the foreign side of cross-heap rounds, for a Java virtual machine.
 *
 * Any of these calls may wait for the JVM, so a mutator makes them in a blocking region. As with
 * most of JNI, no exception may be pending on `env`; they leave none. */
#ifndef RAMPGC_JNI_H
#define RAMPGC_JNI_H

#include <rampgc/graph.h>

#include <jni.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct ramp_jni;
struct ramp_jni_twin;

/* `mirror_field` names an instance field of type Object in `twin_class`. It belongs to the adapter:
 * Java code must not read, write or clone it. Returns NULL with errno EINVAL if there is no such
 * field, or ENOMEM. */
struct ramp_jni *ramp_jni_create(JNIEnv *env, jclass twin_class, const char *mirror_field);

/* After the heap and before the JVM. Returns 0, -EBUSY while a twin is left, or -EAGAIN if the
 * calling thread could not attach to the JVM. */
int ramp_jni_destroy(struct ramp_jni *jni);

/* For ramp_heap_set_foreign or ramp_graph_decide. Its twins are struct ramp_jni_twin pointers. */
const struct ramp_foreign *ramp_jni_foreign(struct ramp_jni *jni);

enum ramp_jni_link {
    /* The Java object and the peer keep each other alive. It is an instance of twin_class, and Java
     * reaches the peer only through native methods that receive it, as `this` or as an argument. */
    RAMP_JNI_TWO_WAY = 0,
    /* The peer keeps the Java object alive, but not the reverse. It can be of any class, and Java
     * never calls into the peer. */
    RAMP_JNI_ONE_WAY = 1
};

/* Takes one global reference. Returns NULL with errno ENOMEM, EINVAL for a null object or one of
 * the wrong class, EEXIST for an object that is a two-way twin already, or EMFILE, before any
 * reference is made, when there are 1,024 more twins than the heap's peer limit, or 25,600 on ART.
 */
struct ramp_jni_twin *ramp_jni_twin_new(struct ramp_jni *jni, JNIEnv *env, jobject object,
                                        enum ramp_jni_link link);

/* A new local reference, from any thread, also during a round. Keep the peer reachable until this
 * returns: the twin is freed when the peer dies. NULL if the peer was found dead and then brought
 * back by a finalizer, while its Java object was collected. */
jobject ramp_jni_twin_get(struct ramp_jni_twin *twin, JNIEnv *env);

/* Only for a twin that never got a peer. The collector releases the others. */
void ramp_jni_twin_free(struct ramp_jni *jni, struct ramp_jni_twin *twin);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
