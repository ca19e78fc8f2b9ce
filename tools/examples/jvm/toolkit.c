/* Every use of the JVM is a function that runs through ramp_run_blocked, so that our collector
 * never waits for Java's. */
#include "toolkit.h"

#include <err.h>
#include <errno.h>
#include <stdatomic.h>

enum {
    KEEP_ONE_IN = 16,
    WIDGET_BYTES = 48,
    PEER_LIMIT = 20000, /* ART allows a process 51,200 global references */
};

/* The three views of one cycle. The handler is a plain object, without a twin. */
enum role {
    BUTTON,
    HANDLER,
    LABEL,
    ROLES
};

struct view {
    struct view *child;
    struct ramp_jni_twin *twin;
    uint64_t id;
};

static const unsigned char widget_class_file[] = {
#include "Widget.inc"
};

static struct {
    struct ramp_heap *heap;
    ramp_layout view_layout;
    struct ramp_jni *jni;
    jclass widget_class;
    jmethodID constructor;
    jmethodID keep;
    jmethodID check_label;
    jfieldID peer_field;
    atomic_uint_fast64_t cycles_made;
    atomic_uint_fast64_t twins_lost;
} toolkit;

/* Set on a ui_thread. Threads that Java made have none. */
static _Thread_local struct ramp_mutator *own_mutator;

static void check_java(JNIEnv *env)
{
    if ((*env)->ExceptionCheck(env)) {
        (*env)->ExceptionDescribe(env);
        errx(STATUS_REFUSED, "Java threw the exception above");
    }
}

static void *need(void *result, const char *what)
{
    if (!result)
        err(STATUS_REFUSED, "cannot make %s", what);
    return result;
}

/* ---- From Java into our heap ---- */

struct label_search {
    struct ramp_mutator *mutator;
    struct ramp_peer *button;
    uint64_t id;
    struct ramp_jni_twin *label;
};

/* The label's twin outlives this call, because Java holds the button and the button the label. */
static void *find_label_twin(void *data)
{
    struct label_search *search = data;
    struct view *view = ramp_peer_get(search->mutator, search->button);
    for (enum role role = BUTTON; view && view->id == search->id; role++) {
        if (role == LABEL)
            search->label = view->twin;
        view = view->child;
    }
    return NULL;
}

static jobject JNICALL find_label(JNIEnv *env, jobject button, jlong peer, jlong id)
{
    (void)button;
    struct label_search search = {own_mutator, (void *)(intptr_t)peer, (uint64_t)id, NULL};
    if (own_mutator) {
        ramp_run_in(own_mutator, find_label_twin, &search);
    } else {
        search.mutator = need(ramp_attach(toolkit.heap), "a mutator");
        find_label_twin(&search);
        ramp_detach(search.mutator);
    }
    return search.label ? ramp_jni_twin_get(search.label, env) : NULL;
}

/* ---- From our heap into Java ---- */

struct new_cycle {
    JNIEnv *env;
    uint64_t id;
    bool java_keeps_it;
    jobject widgets[ROLES];
    struct ramp_jni_twin *twins[ROLES];
    struct ramp_peer *peers[ROLES];
};

static void make_widget(struct new_cycle *cycle, enum role role, jobject listener)
{
    JNIEnv *env = cycle->env;
    jobject widget = (*env)->NewObject(env, toolkit.widget_class, toolkit.constructor,
                                       (jlong)cycle->id, listener);
    check_java(env);
    cycle->widgets[role] = widget;
    cycle->twins[role] =
        need(ramp_jni_twin_new(toolkit.jni, env, widget, RAMP_JNI_TWO_WAY), "a twin");
}

static void *make_widgets(void *data)
{
    struct new_cycle *cycle = data;
    make_widget(cycle, BUTTON, NULL);
    make_widget(cycle, LABEL, cycle->widgets[BUTTON]);
    return NULL;
}

static void *publish_widgets(void *data)
{
    struct new_cycle *cycle = data;
    JNIEnv *env = cycle->env;
    jobject button = cycle->widgets[BUTTON];
    jobject label = cycle->widgets[LABEL];
    (*env)->SetLongField(env, button, toolkit.peer_field, (jlong)(intptr_t)cycle->peers[BUTTON]);
    (*env)->SetLongField(env, label, toolkit.peer_field, (jlong)(intptr_t)cycle->peers[LABEL]);
    if (cycle->java_keeps_it) {
        (*env)->CallVoidMethod(env, button, toolkit.keep);
        check_java(env);
    }
    (*env)->DeleteLocalRef(env, button);
    (*env)->DeleteLocalRef(env, label);
    return NULL;
}

struct twin_use {
    JNIEnv *env;
    struct ramp_jni_twin *twin;
};

static void *check_label_in_java(void *data)
{
    struct twin_use *use = data;
    JNIEnv *env = use->env;
    jobject label = ramp_jni_twin_get(use->twin, env);
    if (!label) {
        toolkit.twins_lost++;
        return NULL;
    }
    (*env)->CallVoidMethod(env, label, toolkit.check_label);
    check_java(env);
    (*env)->DeleteLocalRef(env, label);
    return NULL;
}

/* The handle keeps the label, and so its twin, for as long as Java uses it. */
static void let_go(struct ui_thread *thread, struct ramp_handle *kept)
{
    if (!kept)
        return;
    struct view *label = ramp_handle_get(thread->mutator, kept);
    struct twin_use use = {.env = thread->env, .twin = label->twin};
    ramp_run_blocked(thread->mutator, check_label_in_java, &use);
    ramp_handle_free(thread->mutator, kept);
}

/* Only the Java heap then leads to the label's button. */
static void keep_label(struct ui_thread *thread, struct view *label)
{
    struct ramp_handle **place =
        &thread->kept_labels[thread->cycles_made / KEEP_ONE_IN % KEPT_LABELS];
    struct ramp_handle *oldest = *place;
    *place = need(ramp_handle_new(thread->mutator, label), "a handle");
    let_go(thread, oldest);
}

void toolkit_make_cycle(struct ui_thread *thread)
{
    struct ramp_mutator *mutator = thread->mutator;
    uint64_t turn = thread->cycles_made++ % KEEP_ONE_IN;
    struct new_cycle cycle = {thread->env, ++toolkit.cycles_made, .java_keeps_it = turn == 0};
    ramp_run_blocked(mutator, make_widgets, &cycle);

    void *views[ROLES] = {NULL};
    struct ramp_frame frame;
    ramp_frame_push(mutator, &frame, views, ROLES);
    for (int role = LABEL; role >= BUTTON; role--) {
        struct view *view = need(ramp_alloc(mutator, toolkit.view_layout), "a view");
        *view = (struct view){role == LABEL ? NULL : views[role + 1], cycle.twins[role], cycle.id};
        views[role] = view;
        if (view->twin)
            cycle.peers[role] =
                need(ramp_peer_add(mutator, view, view->twin, WIDGET_BYTES), "a peer");
    }
    ramp_run_blocked(mutator, publish_widgets, &cycle);
    if (turn == 1)
        keep_label(thread, views[LABEL]);
    ramp_frame_pop(mutator, &frame);
}

struct static_call {
    JNIEnv *env;
    const char *name;
    jlong result;
};

static jmethodID find_static(const struct static_call *call, const char *signature)
{
    JNIEnv *env = call->env;
    jmethodID method = (*env)->GetStaticMethodID(env, toolkit.widget_class, call->name, signature);
    check_java(env);
    return method;
}

static void *call_void(void *data)
{
    struct static_call *call = data;
    (*call->env)->CallStaticVoidMethod(call->env, toolkit.widget_class, find_static(call, "()V"));
    check_java(call->env);
    return NULL;
}

static void *call_long(void *data)
{
    struct static_call *call = data;
    JNIEnv *env = call->env;
    call->result =
        (*env)->CallStaticLongMethod(env, toolkit.widget_class, find_static(call, "()J"));
    check_java(env);
    return NULL;
}

void toolkit_call_java(struct ui_thread *thread, const char *method)
{
    ramp_run_blocked(thread->mutator, call_void, &(struct static_call){thread->env, method, 0});
}

static uint64_t ask_java(struct ui_thread *thread, const char *method)
{
    struct static_call call = {thread->env, method, 0};
    ramp_run_blocked(thread->mutator, call_long, &call);
    return (uint64_t)call.result;
}

struct toolkit_counts toolkit_count(struct ui_thread *thread)
{
    struct ramp_stats stats = {.struct_size = sizeof stats};
    ramp_stats_read(toolkit.heap, &stats);
    uint64_t made = toolkit.cycles_made;
    uint64_t views_freed = 2 * made - stats.peers;
    uint64_t widgets_freed = ask_java(thread, "countCollected");
    return (struct toolkit_counts){
        .cycles_made = made,
        .cycles_freed = (views_freed < widgets_freed ? views_freed : widgets_freed) / 2,
        .live_lost = toolkit.twins_lost + ask_java(thread, "countLost"),
    };
}

/* ---- Setting up ---- */

void ui_thread_attach(struct ui_thread *thread, JNIEnv *env)
{
    own_mutator = need(ramp_attach(toolkit.heap), "a mutator");
    *thread = (struct ui_thread){.mutator = own_mutator, .env = env};
}

void ui_thread_drop_labels(struct ui_thread *thread)
{
    for (size_t i = 0; i < KEPT_LABELS; i++) {
        let_go(thread, thread->kept_labels[i]);
        thread->kept_labels[i] = NULL;
    }
}

void ui_thread_detach(struct ui_thread *thread)
{
    ui_thread_drop_labels(thread);
    ramp_detach(thread->mutator);
    own_mutator = NULL;
}

static jmethodID find_method(JNIEnv *env, const char *name, const char *signature)
{
    jmethodID method = (*env)->GetMethodID(env, toolkit.widget_class, name, signature);
    check_java(env);
    return method;
}

static void load_widget_class(JNIEnv *env)
{
    jclass class = (*env)->DefineClass(env, "Widget", NULL, (const jbyte *)widget_class_file,
                                       sizeof widget_class_file);
    check_java(env);
    toolkit.widget_class = need((*env)->NewGlobalRef(env, class), "a global reference");
    JNINativeMethod native = {(char *)"findLabel", (char *)"(JJ)LWidget;", (void *)find_label};
    (*env)->RegisterNatives(env, class, &native, 1);
    check_java(env);
    toolkit.peer_field = (*env)->GetFieldID(env, class, "peer", "J");
    check_java(env);
    toolkit.constructor = find_method(env, "<init>", "(JLWidget;)V");
    toolkit.keep = find_method(env, "keep", "()V");
    toolkit.check_label = find_method(env, "checkLabel", "()V");
    (*env)->DeleteLocalRef(env, class);
}

static void print_fault(const char *message, void *data)
{
    (void)data;
    warnx("%s", message);
}

struct ramp_heap *toolkit_start(JNIEnv *env, const char *options)
{
    struct ramp_heap_config config = {
        .struct_size = sizeof config,
        .abilities = RAMP_HAS_BARRIERS | RAMP_TOLERATES_MOVING | RAMP_HAS_PRECISE_ROOTS,
        .options = options,
        .on_fault = print_fault,
    };
    char error[256];
    toolkit.heap = ramp_heap_create(&config, error, sizeof error);
    if (!toolkit.heap)
        errx(errno == EINVAL ? STATUS_BAD_INPUT : STATUS_REFUSED, "%s", error);

    load_widget_class(env);
    toolkit.jni = need(ramp_jni_create(env, toolkit.widget_class, "mirror"), "the JNI adapter");
    struct ramp_layout_spec spec = {sizeof spec, "view", RAMP_BITMAP,
                                    .references = RAMP_WORD(struct view, child)};
    errno = -ramp_layout_register(toolkit.heap, &spec, sizeof(struct view), &toolkit.view_layout);
    if (!errno)
        errno = -ramp_heap_set_foreign(toolkit.heap, ramp_jni_foreign(toolkit.jni), PEER_LIMIT);
    if (errno)
        err(STATUS_REFUSED, "cannot set up the heap");
    return toolkit.heap;
}

/* The heap goes first: it releases the twins that are left, and its bridge thread leaves the JVM.
 */
void toolkit_stop(JNIEnv *env)
{
    errno = -ramp_heap_destroy(toolkit.heap);
    if (!errno)
        errno = -ramp_jni_destroy(toolkit.jni);
    if (errno)
        err(STATUS_REFUSED, "cannot shut down");
    (*env)->DeleteGlobalRef(env, toolkit.widget_class);
}
