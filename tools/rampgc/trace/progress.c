#include "tools/rampgc/trace/progress.h"

#include "sched/clock.h"

#include <inttypes.h>
#include <unistd.h>

#define QUIET_MS 1000
#define TERMINAL_PERIOD_MS 200
#define LOG_PERIOD_MS 5000
#define ERASE_LINE "\r\033[K"

static int64_t now_ms(void)
{
    return (int64_t)(clock_now_ns() / 1000000);
}

struct progress progress_start(FILE *out)
{
    return (struct progress){out, out && isatty(fileno(out)), false, now_ms() + QUIET_MS};
}

void progress_update(struct progress *progress, const char *stage, uint64_t done, uint64_t total)
{
    if (!progress->out || now_ms() < progress->due_ms)
        return;
    progress->due_ms = now_ms() + (progress->terminal ? TERMINAL_PERIOD_MS : LOG_PERIOD_MS);
    progress->shown = true;

    bool has_share = total && done <= total;
    fprintf(progress->out, "%srampgc: %s: %" PRIu64 "%s%s", progress->terminal ? ERASE_LINE : "",
            stage, has_share ? done * 100 / total : done / 1000000, has_share ? "%" : " MB",
            progress->terminal ? "" : "\n");
    fflush(progress->out);
}

void progress_end(struct progress *progress)
{
    if (progress->shown && progress->terminal) {
        fputs(ERASE_LINE, progress->out);
        fflush(progress->out);
    }
}
