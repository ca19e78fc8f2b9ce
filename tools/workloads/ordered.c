/* An ordered map of customers. Each round deletes a random one and inserts a new one, so lifetimes
 * are spread around N rounds, and rebalancing rewires old entries. */
#include "tools/workloads/map.h"
#include "tools/workloads/random.h"
#include "tools/workloads/workload.h"

enum {
    ROUNDS = 600000,
    MOST_ORDERS = 3,
    BYTES_PER_ENTRY = 200, /* on average, with its key and value */
};

struct address {
    struct string *street;
    int64_t postcode;
};

struct order {
    struct order *earlier;
    int64_t article;
    int64_t quantity;
    int64_t price;
};

struct customer {
    struct address *address;
    struct order *orders;
    int64_t serial;
};

struct roots {
    struct map_entry *map;
    uint32_t *serials; /* of the customers in the map, to choose from */
    /* The parts of the entry being made. */
    struct string *text;
    struct address *address;
    struct order *orders;
    struct customer *customer;
};

static struct {
    ramp_layout entry, customer, address, order;
    ramp_sized_layout serials;
} layouts;

static struct string *key_new(struct ramp_mutator *mutator, uint32_t serial)
{
    return string_numbered(mutator, "customer:", scramble(serial));
}

static struct customer *customer_new(struct ramp_mutator *mutator, struct roots *roots,
                                     uint32_t serial)
{
    roots->text = string_numbered(mutator, "High Street ", serial % 1000);
    struct address *address = new_object(mutator, layouts.address);
    *address = (struct address){roots->text, serial % 100000};
    roots->address = address;
    roots->orders = NULL;
    for (uint32_t i = 0; i <= serial % MOST_ORDERS; i++) {
        struct order *order = new_object(mutator, layouts.order);
        *order = (struct order){roots->orders, serial + i, 1 + i, serial % 997};
        roots->orders = order;
    }
    struct customer *customer = new_object(mutator, layouts.customer);
    *customer = (struct customer){roots->address, roots->orders, serial};
    return customer;
}

static void add_customer(struct ramp_mutator *mutator, struct roots *roots, uint32_t place,
                         uint32_t serial)
{
    roots->customer = customer_new(mutator, roots, serial);
    roots->text = key_new(mutator, serial);
    struct map_entry *entry = new_object(mutator, layouts.entry);
    *entry = (struct map_entry){.key = roots->text, .value = roots->customer, .height = 1};
    map_insert(mutator, &roots->map, entry);
    roots->serials[place] = serial;
}

static uint64_t entry_checksum(const struct map_entry *entry)
{
    const struct customer *customer = entry->value;
    uint64_t sum = string_hash(entry->key) + string_hash(customer->address->street) +
                   (uint64_t)(customer->serial + customer->address->postcode);
    for (const struct order *order = customer->orders; order; order = order->earlier)
        sum += (uint64_t)(order->article + order->quantity * order->price);
    return sum;
}

static void entry_free(struct map_entry *entry)
{
    struct customer *customer = entry->value;
    for (struct order *order = customer->orders, *earlier; order; order = earlier) {
        earlier = order->earlier;
        free(order);
    }
    free(customer->address->street);
    free(customer->address);
    free(customer);
    free(entry->key);
    free(entry);
}

/* Returns the checksum of its entry. */
static uint64_t remove_customer(struct ramp_mutator *mutator, struct roots *roots, uint32_t place)
{
    struct string *key = key_new(mutator, roots->serials[place]);
    struct map_entry *entry = map_remove(mutator, &roots->map, key);
    if (!entry)
        wrong_data("the map, under a customer's key,", 0, 1);
    uint64_t checksum = entry_checksum(entry);
    object_drop(key);
    if (FREES_BY_HAND)
        entry_free(entry);
    return checksum;
}

static uint64_t map_checksum(struct meter *meter, uint64_t checksum, const struct map_entry *entry)
{
    for (; entry; entry = entry->children[1]) {
        checksum = map_checksum(meter, checksum, entry->children[0]);
        checksum = checksum_add(checksum, entry_checksum(entry));
        meter_advance(meter, BYTES_PER_ENTRY);
    }
    return checksum;
}

static void register_layouts(struct ramp_heap *heap)
{
    strings_register(heap);
    layouts.entry = map_entry_layout(heap);
    layouts.customer =
        runtime_layout(heap, "customer", sizeof(struct customer),
                       RAMP_WORD(struct customer, address) | RAMP_WORD(struct customer, orders));
    layouts.address =
        runtime_layout(heap, "address", sizeof(struct address), RAMP_WORD(struct address, street));
    layouts.order =
        runtime_layout(heap, "order", sizeof(struct order), RAMP_WORD(struct order, earlier));
    layouts.serials = runtime_sized_layout(heap, "serials", RAMP_LEAF);
}

static int64_t run_ordered(struct run *run)
{
    struct ramp_mutator *mutator = run->mutator;
    uint32_t entries = (uint32_t)run->n, serial = 0, random = 0;
    register_layouts(run->heap);
    struct roots roots = {.serials =
                              new_sized(mutator, layouts.serials, entries * sizeof(uint32_t))};
    struct ramp_frame frame;
    PUSH_ROOTS(mutator, &frame, &roots);
    for (; serial < entries; serial++) {
        add_customer(mutator, &roots, serial, serial);
        meter_advance(&run->meter, BYTES_PER_ENTRY);
    }

    uint64_t checksum = 0;
    for (int64_t rounds = scaled_work(run, ROUNDS); rounds > 0; rounds--) {
        uint32_t place = random_below(&random, entries);
        checksum = checksum_add(checksum, remove_customer(mutator, &roots, place));
        add_customer(mutator, &roots, place, serial++);
        meter_advance(&run->meter, 2 * BYTES_PER_ENTRY);
    }
    checksum = map_checksum(&run->meter, checksum, roots.map);
    ramp_frame_pop(mutator, &frame);
    return checksum_result(checksum);
}

WORKLOAD(ordered, .name = "ordered", .summary = "a balanced map under inserts and deletes",
         .n_is = "entries", .default_n = 10000, .largest_n = 1 << 30, .settings = 1 << SETTING_WORK,
         .run = run_ordered)
