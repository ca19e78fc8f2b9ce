#include "tools/rampgc/boost/claim.h"

#include "sched/sysfile.h"
#include "tools/rampgc/boost/family.h"
#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

int claim_try(struct claim *claim, int pid)
{
    *claim = (struct claim){0};
    for (int kind = LOCK_EX; pid > 0; kind = LOCK_SH, pid = parent_of_process(pid)) {
        int folder = sysfile_open(O_RDONLY, "", "/proc/%d", pid);
        if (folder < 0) /* it has ended, or is hidden from us */
            break;
        APPEND(claim->locks, claim->count) = folder;
        if (flock(folder, kind | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
            claim_release(claim);
            return pid;
        }
    }
    return 0;
}

int claim_take(struct claim *claim, int pid)
{
    int met = claim_try(claim, pid);
    if (!met)
        return CLI_DONE;
    return cli_fail(CLI_REFUSED,
                    "another rampgc boost or ab already tends process %d or its descendants; stop "
                    "it, and give one boost all the threads",
                    met);
}

void claim_release(struct claim *claim)
{
    for (size_t i = 0; i < claim->count; i++)
        close(claim->locks[i]);
    free(claim->locks);
    *claim = (struct claim){0};
}
