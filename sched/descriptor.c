#include "sched/descriptor.h"

#include "sched/cancellation.h"
#include "sched/linux.h"
#include "sched/sandbox.h"

#include <errno.h>
#include <limits.h>
#include <sys/resource.h>
#include <unistd.h>

#define PAST_SELECT 1024
#define ROOM_UNDER_LIMIT 16

int descriptor_raise(int descriptor)
{
    struct rlimit limit;
    if (descriptor < 0 || !sandbox_permits(CALL_MOVE_DESCRIPTOR) ||
        getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return descriptor;
    int saved_errno = errno;
    int top = (int)(limit.rlim_cur < 2 * PAST_SELECT ? limit.rlim_cur : 2 * PAST_SELECT);
    int raised = -1;
    for (int room = ROOM_UNDER_LIMIT; raised < 0 && top - room > descriptor; room *= 2)
        raised =
            fcntl(descriptor, F_DUPFD_CLOEXEC, top - room < PAST_SELECT ? top - room : PAST_SELECT);
    if (raised >= 0) {
        int state = cancellation_hold();
        close(descriptor);
        cancellation_resume(state);
    }
    errno = saved_errno;
    return raised < 0 ? descriptor : raised;
}

bool descriptors_unshare(void)
{
    return sandbox_permits(CALL_UNSHARE_DESCRIPTORS) &&
           syscall(SYSCALL_CLOSE_RANGE, 0, UINT_MAX, CLOSE_UNSHARING) == 0;
}
