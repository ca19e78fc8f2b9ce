/* A twin too many is refused before it takes a global reference. */
#include "tests/jni/in_process/jvm.h"

#include <rampgc/gc.h>

#include <errno.h>

enum {
    IN_HAND = 1024,
    ON_ART = 25600
};

/* HotSpot takes the place of ART, under its name. */
static void call_the_jvm_dalvik(void)
{
    jclass system = (*env)->FindClass(env, "java/lang/System");
    jmethodID set = (*env)->GetStaticMethodID(
        env, system, "setProperty", "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;");
    (*env)->CallStaticObjectMethod(env, system, set, (*env)->NewStringUTF(env, "java.vm.name"),
                                   (*env)->NewStringUTF(env, "Dalvik"));
    ck_assert(!(*env)->ExceptionCheck(env));
}

static const struct {
    bool on_art;
    size_t asked;
    size_t peers;
    size_t twins;
} limits[] = {
    {false, 100, 100, 100 + IN_HAND},
    {false, 50000, 50000, 50000 + IN_HAND},
    {true, 50000, ON_ART - IN_HAND, ON_ART},
    {true, 0, ON_ART - IN_HAND, ON_ART},
};

static int keep_all(void *context, struct ramp_foreign_round *round)
{
    (void)context, (void)round;
    return 0;
}

TEST_LOOP(twins_stop_a_little_past_the_peer_limit_which_is_lower_on_art, COUNT_OF(limits))
{
    static struct ramp_jni_twin *twins[60000];
    START_JVM("-Xint");
    if (limits[_i].on_art)
        call_the_jvm_dalvik();
    struct ramp_jni *jni = ramp_jni_create(env, twin_class, "mirror");
    struct ramp_foreign foreign = *ramp_jni_foreign(jni);
    foreign.collect = keep_all;
    struct ramp_heap_config config = {sizeof config, RAMP_HAS_BARRIERS,
                                      .options = "heap_limit=64m"};
    struct ramp_heap *heap = ramp_heap_create(&config, NULL, 0);
    ck_assert_int_eq(ramp_heap_set_foreign(heap, &foreign, limits[_i].asked), 0);

    jvm_count_references();
    long before = jvm_count_references().global;
    size_t count = 0;
    while ((twins[count] = ramp_jni_twin_new(jni, env, twin_class, RAMP_JNI_ONE_WAY)))
        REQUIRE(++count < (size_t)COUNT_OF(twins));
    ck_assert_int_eq(errno, EMFILE);
    ck_assert_uint_eq(count, limits[_i].twins);
    ck_assert_int_eq(jvm_count_references().global - before, count);

    struct ramp_mutator *self = ramp_attach(heap);
    ramp_layout layout;
    struct ramp_layout_spec spec = {sizeof spec, .kind = RAMP_LEAF};
    ck_assert_int_eq(ramp_layout_register(heap, &spec, 16, &layout), 0);
    size_t peers = 0;
    while (ramp_peer_add(self, ramp_alloc(self, layout), twins[peers], 0))
        peers++;
    ck_assert_uint_eq(peers, limits[_i].peers);
    ramp_detach(self);

    ramp_jni_twin_free(jni, twins[--count]);
    ck_assert_ptr_nonnull(twins[count++] =
                              ramp_jni_twin_new(jni, env, twin_class, RAMP_JNI_ONE_WAY));
    while (count > peers)
        ramp_jni_twin_free(jni, twins[--count]);
    ck_assert_int_eq(ramp_heap_destroy(heap), 0);
    ck_assert_int_eq(ramp_jni_destroy(jni), 0);
    jvm_stop();
}
