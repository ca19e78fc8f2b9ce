/* Words that point into the heap, but not at an object's start. */
#include "tests/gc/fixture.h"

#include <stdlib.h>

/* With cells of 24 or 40 bytes, the last word of one shares its granule with the next's start. */
TEST_LOOP(a_conservative_word_keeps_a_neighbour_by_any_of_its_words, 4)
{
    const size_t words = 2 + (size_t)_i;
    open_heap("roots=precise,moving=0");
    struct ramp_layout_spec spec = {sizeof spec, .kind = RAMP_CONSERVATIVE};
    ramp_layout layout;
    ck_assert_int_eq(ramp_layout_register(heap, &spec, words * sizeof(void *), &layout), 0);
    for (size_t word = 0; word < words; word++) {
        void **kept = ramp_alloc(self, layout);
        void **holder = ramp_alloc(self, layout);
        REQUIRE(holder == kept + words);
        holder[0] = kept + word;
        ramp_handle_new(self, holder);
    }
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_uint_eq(stat_of("old_bytes"), 2 * words * words * sizeof(void *));
    close_heap();
}

#define GRAPH_WORDS ((size_t)1 << 17)

struct graph {
    size_t width;
    size_t count;
    uintptr_t **objects;
    size_t *targets; /* for each word, the object that it points into, or `count` */
};

/* Small numbers, and pointers to the next objects, to any object, and to the last one again. */
static void connect(struct graph *graph, size_t spread)
{
    REQUIRE(graph->count && spread && graph->count * graph->width == GRAPH_WORDS);
    unsigned seed = 1;
    size_t target = 0;
    for (size_t word = 0, owner = 0; owner < graph->count; owner = ++word / graph->width) {
        size_t choice = (size_t)rand_r(&seed) % 8;
        if (choice < 5)
            target = (owner + 1 + (size_t)rand_r(&seed) % spread) % graph->count;
        graph->targets[word] = choice < 7 && target % 5 != 4 ? target : graph->count;
        uintptr_t *slot = graph->objects[owner] + word % graph->width;
        *slot = graph->targets[word] == graph->count
                    ? choice
                    : (uintptr_t)(graph->objects[target] + (size_t)rand_r(&seed) % graph->width);
        ramp_dirty(self, slot);
    }
}

static size_t count_reachable(const struct graph *graph, size_t roots)
{
    size_t *queue = calloc(graph->count, sizeof *queue);
    bool *seen = calloc(graph->count + 1, sizeof *seen);
    size_t found = 0;
    seen[graph->count] = true;
    for (; found < roots; found++)
        seen[queue[found] = found] = true;
    for (size_t done = 0; done < found; done++) {
        for (size_t word = 0; word < graph->width; word++) {
            size_t target = graph->targets[queue[done] * graph->width + word];
            if (!seen[target])
                seen[queue[found++] = target] = true;
        }
    }
    free(queue);
    free(seen);
    return found;
}

/* The widths lie on both sides of a batch of ambiguous words. */
TEST_LOOP(conservative_words_keep_what_they_reach_and_no_more, 5 * 2 * 2)
{
    enum {
        ROOTS = 16
    };
    const size_t width = (size_t[]){4, 16, 64, 128, 512}[_i % 5];
    struct graph graph = {width, GRAPH_WORDS / width, calloc(GRAPH_WORDS, sizeof(void *)),
                          calloc(GRAPH_WORDS, sizeof(size_t))};
    open_heap("roots=precise,moving=0,nursery=16m");
    ramp_sized_layout layout = sized_layout((struct ramp_layout_spec){.kind = RAMP_CONSERVATIVE});
    for (size_t index = 0; index < graph.count; index++) {
        graph.objects[index] = ramp_alloc_sized(self, layout, width * sizeof(void *));
        if (index < ROOTS)
            ramp_handle_new(self, graph.objects[index]);
    }
    REQUIRE(!stat_of("old_bytes"));
    struct ramp_handle *all = ramp_handle_new(self, ramp_alloc_sized(self, array_layout, MEGABYTE));
    for (size_t index = 0; index < graph.count; index++)
        ramp_store(self, (void **)ramp_handle_get(self, all) + index, graph.objects[index]);
    ramp_collect(self, RAMP_MAJOR);
    ramp_handle_free(self, all);
    connect(&graph, _i / 5 % 2 ? graph.count : 24);
    size_t reachable = count_reachable(&graph, ROOTS);
    REQUIRE(reachable > graph.count / 2 && reachable < graph.count);
    ramp_collect(self, _i / 10 ? RAMP_MAJOR : RAMP_STW_FULL);
    ck_assert_uint_eq(stat_of("old_bytes"), reachable * width * sizeof(void *));
    close_heap();
    free(graph.objects);
    free(graph.targets);
}
