#include "sched/nodes.h"

#include "sched/cpus.h"
#include "sched/platform.h"
#include "sched/sandbox.h"
#include "sched/sysfile.h"

#include <errno.h>

#define NODES "/sys/devices/system/node"

#if RAMP_NUMA
/* By number: libnuma sets a policy as it is loaded, which a sandbox may kill the process for. */
#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A mask must have room for every node that the kernel could have. */
enum {
    MASK_BITS = 1024
};

/* A bit for each node that we may choose. Where the calls are refused, no policy was set either. */
static uint64_t open_to_us(void)
{
    int policy = MPOL_DEFAULT;
    unsigned long allowed[MASK_BITS / 64] = {0};
    if (!sandbox_permits(CALL_NUMA) ||
        syscall(SYS_get_mempolicy, &policy, NULL, 0L, NULL, 0L) != 0 ||
        syscall(SYS_get_mempolicy, NULL, allowed, (long)MASK_BITS, NULL,
                (long)MPOL_F_MEMS_ALLOWED) != 0)
        allowed[0] = UINT64_MAX;
    return policy == MPOL_DEFAULT || policy == MPOL_LOCAL ? allowed[0] : 0;
}

void nodes_prefer(const struct nodes *nodes, unsigned node, void *start, size_t size)
{
    int saved_errno = errno;
    unsigned long mask[MASK_BITS / 64] = {1UL << nodes->kernel_number[node]};
    if (sandbox_permits(CALL_NUMA))
        syscall(SYS_mbind, start, size, (long)MPOL_PREFERRED, mask, (long)MASK_BITS, 0L);
    errno = saved_errno;
}
#else
static uint64_t open_to_us(void)
{
    return 0;
}

void nodes_prefer(const struct nodes *nodes, unsigned node, void *start, size_t size)
{
    (void)nodes, (void)node, (void)start, (void)size;
}
#endif

static void add_node(const char *root, struct nodes *nodes, unsigned number)
{
    char list[1024];
    cpu_set_t cpus;
    sysfile_text(list, sizeof list, root, NODES "/node%u/cpulist", number);
    cpus_parse_list(list, &cpus);
    if (CPU_COUNT(&cpus) == 0)
        return;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus))
            nodes->of_cpu[cpu] = (uint8_t)nodes->count;
    nodes->kernel_number[nodes->count++] = (uint8_t)number;
}

bool nodes_read(const char *root, struct nodes *nodes)
{
    char list[256] = "";
    cpu_set_t with_memory;
    if (RAMP_NUMA)
        sysfile_text(list, sizeof list, root, NODES "/has_memory");
    cpus_parse_list(list, &with_memory);
    if (CPU_COUNT(&with_memory) < 2)
        return false;
    *nodes = (struct nodes){0};
    uint64_t open = open_to_us();
    for (unsigned number = 0; number < MAX_NODES; number++)
        if (CPU_ISSET(number, &with_memory) && (open >> number & 1))
            add_node(root, nodes, number);
    return nodes->count > 1;
}

unsigned nodes_current(const struct nodes *nodes)
{
    int cpu = sched_getcpu();
    return cpu >= 0 && cpu < CPU_SETSIZE ? nodes->of_cpu[cpu] : 0;
}

void nodes_cpus(const struct nodes *nodes, unsigned node, cpu_set_t *cpus)
{
    CPU_ZERO(cpus);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (nodes->of_cpu[cpu] == node)
            CPU_SET(cpu, cpus);
}
