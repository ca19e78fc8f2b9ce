/* A cache: a chained hash table whose entries own buffers of very different sizes. When the buffers
 * exceed the budget, entries expire at random. */
#include "tools/workloads/random.h"
#include "tools/workloads/text.h"
#include "tools/workloads/workload.h"

enum {
    PUTS = 400000,
    GETS_PER_PUT = 2,
    PUTS_PER_OVERWRITE = 4,
    FIRST_BUCKETS = 16,
    SMALLEST_BUFFER = 16,
    BUFFER_DOUBLINGS = 13, /* up to 128 KiB */
    BYTES_PER_SAMPLE = 1024,
};

struct entry {
    struct entry *next;
    struct string *key;
    unsigned char *buffer;
    size_t size;
    uint64_t hash;
};

struct store {
    struct {
        struct entry **buckets;
        struct string *key; /* of the operation under way */
        unsigned char *buffer;
    } roots;
    struct ramp_mutator *mutator;
    size_t bucket_count; /* a power of two */
    size_t entries;
    size_t bytes;
    uint32_t random;
    uint64_t checksum;
};

static struct {
    ramp_layout entry;
    ramp_sized_layout buckets, buffer;
} layouts;

/* Log-uniform: every doubling is as likely, and within one a size is kept in inverse proportion. */
static size_t random_size(uint32_t *random)
{
    uint32_t least = (uint32_t)SMALLEST_BUFFER << random_below(random, BUFFER_DOUBLINGS);
    for (;;) {
        uint32_t size = least + random_below(random, least);
        if (random_below(random, size) < least)
            return size;
    }
}

static void read_entry(struct store *store, const struct entry *entry)
{
    uint64_t sum = entry->hash + entry->buffer[entry->size - 1];
    for (size_t at = 0; at < entry->size; at += BYTES_PER_SAMPLE)
        sum += entry->buffer[at];
    store->checksum = checksum_add(store->checksum, sum);
}

static struct entry **bucket_of(const struct store *store, uint64_t hash)
{
    return &store->roots.buckets[hash & (store->bucket_count - 1)];
}

static struct entry *find(const struct store *store, const struct string *key, uint64_t hash)
{
    struct entry *entry = *bucket_of(store, hash);
    while (entry && (entry->hash != hash || string_compare(entry->key, key) != 0))
        entry = entry->next;
    return entry;
}

static void link_entry(struct store *store, struct entry *entry)
{
    struct entry **bucket = bucket_of(store, entry->hash);
    ramp_store(store->mutator, &entry->next, *bucket);
    ramp_store(store->mutator, bucket, entry);
}

static void grow(struct store *store)
{
    size_t old_count = store->bucket_count;
    struct entry **doubled = new_slots(store->mutator, layouts.buckets, 2 * old_count);
    struct entry **old = store->roots.buckets;
    store->roots.buckets = doubled;
    store->bucket_count = 2 * old_count;
    for (size_t i = 0; i < old_count; i++) {
        for (struct entry *entry = old[i], *next; entry; entry = next) {
            next = entry->next;
            link_entry(store, entry);
        }
    }
    object_drop(old);
}

static void put(struct store *store, int64_t item, size_t size)
{
    struct ramp_mutator *mutator = store->mutator;
    if (store->entries == store->bucket_count)
        grow(store);
    store->roots.key = string_numbered(mutator, "item:", item);
    store->roots.buffer = new_sized(mutator, layouts.buffer, size);
    memset(store->roots.buffer, 1 + (int)random_below(&store->random, UINT8_MAX), size);
    store->bytes += size;

    uint64_t hash = string_hash(store->roots.key);
    struct entry *entry = find(store, store->roots.key, hash);
    if (entry) {
        store->bytes -= entry->size;
        object_drop(store->roots.key);
        object_drop(entry->buffer);
        ramp_store(mutator, &entry->buffer, store->roots.buffer);
        entry->size = size;
        return;
    }
    entry = new_object(mutator, layouts.entry);
    *entry = (struct entry){NULL, store->roots.key, store->roots.buffer, size, hash};
    link_entry(store, entry);
    store->entries++;
}

static void get(struct store *store, int64_t item)
{
    struct string *key = string_numbered(store->mutator, "item:", item);
    const struct entry *entry = find(store, key, string_hash(key));
    if (entry)
        read_entry(store, entry);
    object_drop(key);
}

/* Takes a random entry of a random bucket, unless that is empty. */
static void expire_one(struct store *store)
{
    struct entry **link = bucket_of(store, random_below(&store->random, store->bucket_count));
    if (!*link)
        return;
    size_t length = 0;
    for (const struct entry *entry = *link; entry; entry = entry->next)
        length++;
    for (uint32_t skip = random_below(&store->random, length); skip && (*link)->next; skip--)
        link = &(*link)->next;
    struct entry *entry = *link;
    ramp_store(store->mutator, link, entry->next);
    store->entries--;
    store->bytes -= entry->size;
    object_drop(entry->key);
    object_drop(entry->buffer);
    object_drop(entry);
}

/* Most such items are still there. */
static int64_t recent_item(struct store *store, int64_t newest)
{
    return newest - random_below(&store->random, store->entries);
}

static int64_t run_store(struct run *run)
{
    strings_register(run->heap);
    layouts.buckets = runtime_sized_layout(run->heap, "buckets", RAMP_ARRAY);
    layouts.buffer = runtime_sized_layout(run->heap, "buffer", RAMP_LEAF);
    layouts.entry = runtime_layout(run->heap, "entry", sizeof(struct entry),
                                   RAMP_WORD(struct entry, next) | RAMP_WORD(struct entry, key) |
                                       RAMP_WORD(struct entry, buffer));
    struct store store = {
        .roots.buckets = new_slots(run->mutator, layouts.buckets, FIRST_BUCKETS),
        .mutator = run->mutator,
        .bucket_count = FIRST_BUCKETS,
    };
    struct ramp_frame frame;
    PUSH_ROOTS(run->mutator, &frame, &store.roots);

    int64_t newest = 0;
    for (int64_t i = 1, puts = scaled_work(run, PUTS); i <= puts; i++) {
        size_t size = random_size(&store.random);
        put(&store, i % PUTS_PER_OVERWRITE ? ++newest : recent_item(&store, newest), size);
        for (int gets = 0; gets < GETS_PER_PUT; gets++)
            get(&store, recent_item(&store, newest));
        while (store.bytes > (size_t)run->n << 20)
            expire_one(&store);
        meter_advance(&run->meter, size);
    }
    for (size_t i = 0; i < store.bucket_count; i++) {
        for (const struct entry *entry = store.roots.buckets[i]; entry; entry = entry->next) {
            read_entry(&store, entry);
            meter_advance(&run->meter, entry->size);
        }
    }
    ramp_frame_pop(run->mutator, &frame);
    return checksum_result(store.checksum);
}

WORKLOAD(store, .name = "store", .summary = "a hash table of buffers that expire at random",
         .n_is = "MiB live", .default_n = 16, .largest_n = 1 << 16, .settings = 1 << SETTING_WORK,
         .run = run_store)
