/* A JNI library with a heap of its own, whose cycles through Java's heap are freed.
 *
 * A thread is attached only while it uses our heap, so our collector never waits for Java. A
 * runtime would keep a mutator for each thread instead, and call Java through ramp_run_blocked. */
#include <rampgc/gc.h>
#include <rampgc/jni.h>

#include <stdlib.h>

struct node {
    struct node *next;
    struct ramp_jni_twin *twin;
};

static struct ramp_heap *heap;
static struct ramp_jni *adapter;
static ramp_layout nodes;

static void *need(JNIEnv *env, void *result)
{
    if (!result) {
        (*env)->FatalError(env, "node: out of memory, or of peers");
        abort();
    }
    return result;
}

static struct node *node_of(struct ramp_mutator *self, jlong peer)
{
    return ramp_peer_get(self, (struct ramp_peer *)(intptr_t)peer);
}

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved)
{
    (void)reserved;
    JNIEnv *env;
    if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_6) != JNI_OK)
        return JNI_ERR;
    jclass node_class = (*env)->FindClass(env, "Node");
    adapter = node_class ? ramp_jni_create(env, node_class, "mirror") : NULL;
    /* Precise roots, since a Java thread's stack is full of words that are not ours. */
    struct ramp_heap_config config = {sizeof config, .options = "roots=precise",
                                      .abilities = RAMP_HAS_BARRIERS | RAMP_HAS_PRECISE_ROOTS};
    heap = adapter ? ramp_heap_create(&config, NULL, 0) : NULL;
    struct ramp_layout_spec spec = {sizeof spec, .name = "node", .kind = RAMP_BITMAP,
                                    .references = RAMP_WORD(struct node, next)};
    if (!heap || ramp_layout_register(heap, &spec, sizeof(struct node), &nodes) != 0 ||
        ramp_heap_set_foreign(heap, ramp_jni_foreign(adapter), 20000) != 0)
        return JNI_ERR;
    return JNI_VERSION_1_6;
}

JNIEXPORT jlong JNICALL Java_Node_makePeer(JNIEnv *env, jobject object)
{
    struct ramp_jni_twin *twin =
        need(env, ramp_jni_twin_new(adapter, env, object, RAMP_JNI_TWO_WAY));
    struct ramp_mutator *self = need(env, ramp_attach(heap));
    struct node *node = need(env, ramp_alloc(self, nodes));
    node->twin = twin;
    struct ramp_peer *peer = need(env, ramp_peer_add(self, node, twin, 0));
    ramp_detach(self);
    return (jlong)(intptr_t)peer;
}

JNIEXPORT void JNICALL Java_Node_link(JNIEnv *env, jobject object, jlong peer, jobject next,
                                      jlong next_peer)
{
    (void)object, (void)next;
    struct ramp_mutator *self = need(env, ramp_attach(heap));
    void *from = node_of(self, peer);
    struct ramp_frame frame;
    ramp_frame_push(self, &frame, &from, 1); /* node_of is a safepoint */
    struct node *to = node_of(self, next_peer);
    ramp_store(self, &((struct node *)from)->next, to);
    ramp_frame_pop(self, &frame);
    ramp_detach(self);
}

/* The twin outlives this call: Java holds `object`, and its peer holds the next. */
JNIEXPORT jobject JNICALL Java_Node_next(JNIEnv *env, jobject object, jlong peer)
{
    (void)object;
    struct ramp_mutator *self = need(env, ramp_attach(heap));
    struct node *next = node_of(self, peer)->next;
    struct ramp_jni_twin *twin = next ? next->twin : NULL;
    ramp_detach(self);
    return twin ? ramp_jni_twin_get(twin, env) : NULL;
}

JNIEXPORT jlong JNICALL Java_Node_collect(JNIEnv *env, jclass node_class)
{
    (void)node_class;
    struct ramp_mutator *self = need(env, ramp_attach(heap));
    ramp_collect(self, RAMP_MAJOR);
    ramp_detach(self);
    struct ramp_stats stats = {.struct_size = sizeof stats};
    ramp_stats_read(heap, &stats);
    return (jlong)stats.peers;
}
