#include "gc/refs/address_index.h"
#include "tests/support/test.h"

#include <stdlib.h>

#define RECORDS 60000

static struct record {
    uintptr_t key; /* 0 unless it is in the index */
    uintptr_t chain;
} records[RECORDS];

/* Two records to a key, some close together and some far apart. */
static uintptr_t key_for(size_t number)
{
    return 16 + (number / 2 << (number / 2 % 3 ? 3 : 24));
}

static bool is_found(const struct address_index *index, size_t number)
{
    const struct record *found = NULL;
    while ((found = index_find(index, key_for(number), found)) && found != &records[number])
        REQUIRE(found->key == key_for(number));
    return found;
}

static void count_record(void *record, void *count)
{
    REQUIRE(((struct record *)record)->key);
    ++*(size_t *)count;
}

TEST(the_index_agrees_with_an_array_as_it_grows_and_shrinks)
{
    struct address_index index = {.chain_word = 1};
    for (int round = 0; round < 4; round++) {
        for (size_t step = 0; step < (size_t)6 * RECORDS; step++) {
            size_t number = (size_t)random() % RECORDS;
            struct record *record = &records[number];
            REQUIRE(is_found(&index, number) == (record->key != 0));
            if (record->key && round % 2) {
                REQUIRE((record->chain & INDEX_TAG) == number % 8);
                index_remove(&index, record, record->key);
                record->key = 0;
            } else if (!record->key && round % 2 == 0) {
                *record = (struct record){key_for(number), number % 8};
                REQUIRE(index_make_room(&index));
                index_insert(&index, record);
            }
            index_trim(&index);
        }
        size_t count = 0;
        index_for_each(&index, count_record, &count);
        ck_assert_uint_eq(count, index.count);
        ck_assert(round % 2 ? index.capacity <= 32768 : index.capacity >= count);
    }
    index_destroy(&index);
}
