#include "tools/rampgc/experiment/turns.h"

#include "sched/clock.h"
#include "tools/rampgc/common/text.h"

#include <unistd.h>

bool turns_next(struct turns *turn)
{
    if (turn->number == turn->arms * turn->passes)
        return false;
    if (turn->number == 0)
        turn->rng.state = turn->start_ns = clock_now_ns();
    size_t place = turn->number % turn->arms;
    for (size_t arm = 0; place == 0 && arm < turn->arms; arm++) {
        size_t other = rng_below(&turn->rng, arm + 1);
        turn->order[arm] = turn->order[other];
        turn->order[other] = arm;
    }
    turn->arm = turn->order[place];
    turn->pass = turn->number++ / turn->arms;
    return true;
}

/* A terminal gets one line, drawn before each run. Anything else gets a line after each run. */
void turns_show(const struct turns *turn, const char *name, const char *result)
{
    bool is_terminal = isatty(STDERR_FILENO);
    if (is_terminal)
        fputs("\033[K", stderr);
    if (is_terminal == (result != NULL))
        return;
    size_t total = turn->arms * turn->passes;
    size_t done = turn->number - is_terminal;
    fprintf(stderr, "run %zu of %zu: ", turn->number, total);
    text_to_terminal(stderr, name);
    if (result)
        fprintf(stderr, ", %s", result);
    if (done > 0 && done < total)
        fprintf(stderr, " (%.0f s left)",
                (double)(clock_now_ns() - turn->start_ns) / 1e9 / (double)done *
                    (double)(total - done));
    fputc(is_terminal ? '\r' : '\n', stderr);
}
