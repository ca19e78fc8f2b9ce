#include "gc/os/cores.h"

#include "gc/include/basics.h"

#include <sched.h>

size_t cores_usable(size_t quota)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
    return max_size(min_size((size_t)CPU_COUNT(&allowed), quota), 1);
}
