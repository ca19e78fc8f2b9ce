/* Short-lived records and strings around a small live set, as in a shell or a small daemon. */
#include "tools/workloads/random.h"
#include "tools/workloads/text.h"
#include "tools/workloads/workload.h"

enum {
    QUERIES = 2000000,
    MATCHES_PER_QUERY = 4,
    QUERIES_PER_UPDATE = 32,
    /* A slot, a record and its name. */
    BYTES_PER_RECORD = 64,
};

struct record {
    struct record *next;
    struct string *name;
    int64_t id;
    int64_t score;
};

struct roots {
    struct record **table;
    struct record *matches;
    struct string *name;
};

static ramp_layout record_layout;

/* Takes its name from the roots. */
static struct record *record_new(struct ramp_mutator *mutator, const struct roots *roots,
                                 int64_t id, int64_t score)
{
    struct record *record = new_object(mutator, record_layout);
    *record = (struct record){.name = roots->name, .id = id, .score = score};
    return record;
}

static void records_drop(struct record *list)
{
    while (FREES_BY_HAND && list) {
        struct record *next = list->next;
        free(list->name);
        free(list);
        list = next;
    }
}

static uint64_t records_checksum(uint64_t checksum, const struct record *list)
{
    for (; list; list = list->next)
        checksum =
            checksum_add(checksum, string_hash(list->name) + (uint64_t)(list->id + list->score));
    return checksum;
}

static void update(struct ramp_mutator *mutator, struct roots *roots, uint32_t slot, int64_t id)
{
    roots->name = string_numbered(mutator, "record-", scramble((uint32_t)id));
    struct record *record = record_new(mutator, roots, id, id % 1000);
    records_drop(roots->table[slot]);
    ramp_store(mutator, &roots->table[slot], record);
}

static void add_match(struct ramp_mutator *mutator, struct roots *roots, uint32_t slot, int rank)
{
    char text[64];
    char *end = put_number(stpcpy(put_string(text, roots->table[slot]->name), "#"), rank);
    roots->name = string_new(mutator, text, end);
    struct record *match =
        record_new(mutator, roots, roots->table[slot]->id, roots->table[slot]->score * rank);
    match->next = roots->matches;
    roots->matches = match;
}

static int64_t run_tiny(struct run *run)
{
    struct ramp_mutator *mutator = run->mutator;
    strings_register(run->heap);
    record_layout = runtime_layout(run->heap, "record", sizeof(struct record),
                                   RAMP_WORD(struct record, next) | RAMP_WORD(struct record, name));
    uint32_t slots = (uint32_t)(run->n * 1024 / BYTES_PER_RECORD);
    struct roots roots = {
        .table = new_slots(mutator, runtime_sized_layout(run->heap, "table", RAMP_ARRAY), slots)};
    struct ramp_frame frame;
    PUSH_ROOTS(mutator, &frame, &roots);
    for (uint32_t slot = 0; slot < slots; slot++) {
        update(mutator, &roots, slot, slot);
        meter_advance(&run->meter, BYTES_PER_RECORD);
    }

    uint64_t checksum = 0;
    uint32_t random = 0;
    for (int64_t query = 0, queries = scaled_work(run, QUERIES); query < queries; query++) {
        for (int rank = 1; rank <= MATCHES_PER_QUERY; rank++)
            add_match(mutator, &roots, random_below(&random, slots), rank);
        checksum = records_checksum(checksum, roots.matches);
        records_drop(roots.matches);
        roots.matches = NULL;
        if (query % QUERIES_PER_UPDATE == 0)
            update(mutator, &roots, random_below(&random, slots), slots + query);
        meter_advance(&run->meter, MATCHES_PER_QUERY * BYTES_PER_RECORD);
    }
    for (uint32_t slot = 0; slot < slots; slot++) {
        checksum = records_checksum(checksum, roots.table[slot]);
        meter_advance(&run->meter, BYTES_PER_RECORD);
    }
    ramp_frame_pop(mutator, &frame);
    return checksum_result(checksum);
}

WORKLOAD(tiny, .name = "tiny", .summary = "short-lived records around a small live set",
         .n_is = "KiB live", .default_n = 100, .largest_n = 1 << 20, .settings = 1 << SETTING_WORK,
         .run = run_tiny)
