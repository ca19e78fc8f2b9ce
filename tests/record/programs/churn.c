/* Prints libgc's count of collections, and the milliseconds of its full ones. */
#include <stdio.h>
#include <stdlib.h>

#include <gc/gc.h>

enum {
    ENTRIES = 100000
};

int main(int argc, char **argv)
{
    GC_INIT();
    GC_start_performance_measurement();
    void **table = GC_MALLOC(ENTRIES * sizeof *table);
    long count = argc > 1 ? strtol(argv[1], NULL, 10) * ENTRIES : 0;
    for (long i = 0; i < count; i++)
        table[i * 7919 % ENTRIES] = GC_MALLOC(200);
    GC_gcollect();
    GC_disable();
    GC_gcollect(); /* returns at once, and is no collection */
    printf("%lu %lu\n", (unsigned long)GC_get_gc_no(), GC_get_full_gc_total_time());
    return 0;
}
