/* A server whose threads share a fixed number of requests. Each parses a request into a tree, and
 * answers it after it has read 15 more, so some trees are always alive at a minor cycle. */
#include "tools/workloads/document.h"
#include "tools/workloads/lock.h"
#include "tools/workloads/random.h"
#include "tools/workloads/team.h"

enum {
    REQUESTS = 250000,
    IN_FLIGHT = 16,
    REQUESTS_PER_SHARED = 100,
    TABLE_SLOTS = 512,
    TEXTS = 128,
    BYTES_PER_REQUEST = 3300, /* of its tree, on average */
};

struct request {
    struct member *body;
    int64_t id;
};

struct server {
    int64_t requests;
    int64_t threads;
    int64_t threads_started;
    char *texts[TEXTS]; /* what the network would deliver */
    ramp_layout request_layout;
    pthread_mutex_t table_lock;
    struct ramp_handle *table;
};

static struct request *receive(struct ramp_mutator *mutator, const struct server *server,
                               int64_t id)
{
    struct member *body = document_parse(mutator, server->texts[scramble((uint32_t)id) % TEXTS]);
    struct ramp_frame frame;
    PUSH_ROOTS(mutator, &frame, &body);
    struct request *request = new_object(mutator, server->request_layout);
    *request = (struct request){body, id};
    ramp_frame_pop(mutator, &frame);
    return request;
}

static void request_drop(struct request *request)
{
    if (FREES_BY_HAND && request) {
        document_free(request->body);
        free(request);
    }
}

/* Returns the checksum of the response. */
static uint64_t answer(struct ramp_mutator *mutator, const struct request *request)
{
    char text[DOCUMENT_MOST_BYTES + 32];
    char *end = document_print(put_number(text, request->id), request->body);
    struct string *response = string_new(mutator, text, end);
    uint64_t checksum = string_hash(response);
    object_drop(response);
    return checksum;
}

/* The later request wins a slot, so that the table ends the same however the threads interleave.
 * Returns the other. */
static struct request *share(struct ramp_mutator *mutator, struct server *server,
                             struct request *const *rooted)
{
    lock_acquire(mutator, &server->table_lock);
    struct request **table = ramp_handle_get(mutator, server->table);
    struct request **slot = &table[(*rooted)->id / REQUESTS_PER_SHARED % TABLE_SLOTS];
    struct request *loser = *rooted;
    if (!*slot || (*slot)->id < (*rooted)->id) {
        loser = *slot;
        ramp_store(mutator, slot, *rooted);
    }
    pthread_mutex_unlock(&server->table_lock);
    return loser;
}

static uint64_t finish(struct ramp_mutator *mutator, struct server *server, struct request **rooted)
{
    uint64_t checksum = answer(mutator, *rooted);
    request_drop((*rooted)->id % REQUESTS_PER_SHARED ? *rooted : share(mutator, server, rooted));
    *rooted = NULL;
    return checksum;
}

/* Returns a sum, to which it does not matter which thread took which request. */
static int64_t serve_share(struct ramp_mutator *mutator, struct meter *meter, void *data)
{
    struct server *server = data;
    int64_t thread = __atomic_fetch_add(&server->threads_started, 1, __ATOMIC_RELAXED);
    int64_t first = server->requests * thread / server->threads;
    int64_t end = server->requests * (thread + 1) / server->threads;
    struct request *in_flight[IN_FLIGHT] = {0};
    struct ramp_frame frame;
    PUSH_ROOTS(mutator, &frame, &in_flight);
    int64_t sum = 0;
    for (int64_t id = first; id < end + IN_FLIGHT; id++) {
        struct request **place = &in_flight[id % IN_FLIGHT];
        if (*place)
            sum += (uint32_t)finish(mutator, server, place);
        if (id < end)
            *place = receive(mutator, server, id);
        meter_advance(meter, BYTES_PER_REQUEST);
    }
    ramp_frame_pop(mutator, &frame);
    return sum;
}

static int64_t run_serve(struct run *run)
{
    struct ramp_mutator *mutator = run->mutator;
    documents_register(run->heap);
    void *slots =
        new_slots(mutator, runtime_sized_layout(run->heap, "table", RAMP_ARRAY), TABLE_SLOTS);
    struct server server = {
        .requests = scaled_work(run, REQUESTS),
        .threads = run->n,
        .table_lock = PTHREAD_MUTEX_INITIALIZER,
        .table = allocated(ramp_handle_new(mutator, slots)),
    };
    server.request_layout = runtime_layout(run->heap, "request", sizeof(struct request),
                                           RAMP_WORD(struct request, body));
    uint32_t random = 0;
    for (int i = 0; i < TEXTS; i++) {
        char text[DOCUMENT_MOST_BYTES];
        server.texts[i] = allocated(strndup(text, (size_t)(document_invent(text, &random) - text)));
    }

    uint64_t checksum = (uint64_t)team_run(run, server.threads, serve_share, &server);
    for (int i = 0; i < TABLE_SLOTS; i++) {
        struct request **table = ramp_handle_get(mutator, server.table);
        if (table[i])
            checksum = checksum_add(checksum, answer(mutator, table[i]));
        meter_advance(&run->meter, BYTES_PER_REQUEST);
    }
    for (int i = 0; i < TEXTS; i++)
        free(server.texts[i]);
    ramp_handle_free(mutator, server.table);
    return checksum_result(checksum);
}

WORKLOAD(serve, .name = "serve", .summary = "threads that parse requests and answer them",
         .n_is = "threads", .default_n = 1, .largest_n = 1024, .settings = 1 << SETTING_WORK,
         .run = run_serve)
