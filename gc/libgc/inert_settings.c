/* The settings of libgc's policy that have no counterpart here. They change no result, so they are
 * only kept, to be read back. */
#include "gc/libgc/layer.h"

#define DEFINE_HIDDEN_SETTING(type, name, initial) \
    static type name = (initial);                  \
    DEFINE_ACCESSORS(type, name, name)

DEFINE_SETTING(GC_word, max_retries, 0)
DEFINE_SETTING(int, dont_expand, 0)
DEFINE_SETTING(int, dont_precollect, 0)
DEFINE_SETTING(int, full_freq, 19)
DEFINE_SETTING(unsigned long, time_limit, GC_TIME_UNLIMITED)
DEFINE_HIDDEN_SETTING(GC_word, allocd_bytes_per_finalizer, 10000)
DEFINE_HIDDEN_SETTING(int, rate, 10)
DEFINE_HIDDEN_SETTING(int, max_prior_attempts, 1)
DEFINE_HIDDEN_SETTING(int, force_unmap_on_gcollect, 0)
DEFINE_HIDDEN_SETTING(int, manual_vdb_allowed, 0)

int GC_use_entire_heap;
static unsigned long time_limit_ns;

void GC_set_time_limit_tv(struct GC_timeval_s value)
{
    GC_time_limit = value.tv_ms;
    time_limit_ns = value.tv_nsec;
}

struct GC_timeval_s GC_get_time_limit_tv(void)
{
    return (struct GC_timeval_s){GC_time_limit, time_limit_ns};
}

int GC_find_leak;

void GC_set_find_leak(int value)
{
    if (value)
        layer_fail("finding leaks is not supported; run this program on libgc");
}

int GC_get_find_leak(void)
{
    return GC_find_leak;
}
