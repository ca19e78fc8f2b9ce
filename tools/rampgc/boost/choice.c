#include "tools/rampgc/boost/choice.h"

#include "tools/rampgc/boost/shell.h"
#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/select.h"

#include <stdlib.h>
#include <string.h>

int choice_add_glob(struct choice *choice, const char *glob)
{
    if (!*glob)
        return cli_fail(CLI_BAD_INPUT, "--thread takes a pattern for a thread's name, as ps -T "
                                       "shows it, which can't be empty");
    APPEND(choice->globs, choice->glob_count) = glob;
    return CLI_DONE;
}

int choice_set_preset(struct choice *choice, const char *name)
{
    if (choice->preset)
        return cli_fail(CLI_BAD_INPUT, "--preset is given twice; add threads with --thread");
    choice->preset = preset_find(name);
    return choice->preset
               ? CLI_DONE
               : cli_fail(CLI_BAD_INPUT, "--preset takes " PRESET_NAMES ", not '%s'", name);
}

void choice_free(struct choice *choice)
{
    free(choice->globs);
}

bool choice_is_made(const struct choice *choice)
{
    return choice->preset || choice->glob_count > 0;
}

/* Users know a thread by its whole name, of which the kernel has only the start. */
static bool matches(const char *glob, const char *name)
{
    return glob_matches(glob, name) ||
           (strlen(name) == THREAD_NAME_BYTES && strncmp(glob, name, THREAD_NAME_BYTES) == 0);
}

static bool is_listed(const char *const *globs, const char *name)
{
    while (globs && *globs)
        if (matches(*globs++, name))
            return true;
    return false;
}

static bool is_named(const struct choice *choice, const char *name)
{
    for (size_t i = 0; i < choice->glob_count; i++)
        if (matches(choice->globs[i], name))
            return true;
    return false;
}

bool choice_has(const struct choice *choice, const char *name, int rank)
{
    const struct preset *preset = choice->preset;
    if (is_named(choice, name) || (preset && is_listed(preset->threads, name)))
        return true;
    return preset && rank >= preset->pool.first_rank && rank <= preset->pool.last_rank &&
           is_listed(preset->pool.programs, name);
}

bool choice_times(const struct choice *choice, const char *name)
{
    if (choice->preset && choice->preset->pause_threads)
        return is_named(choice, name) || is_listed(choice->preset->pause_threads, name);
    return choice_has(choice, name, RANK_UNKNOWN);
}

char *choice_as_options(const struct choice *choice)
{
    struct text_stream text;
    FILE *out = text_start(&text);
    if (choice->preset)
        fprintf(out, "--preset %s", choice->preset->name);
    for (size_t i = 0; i < choice->glob_count; i++) {
        fputs(i || choice->preset ? " --thread " : "--thread ", out);
        shell_write_word(out, choice->globs[i]);
    }
    return text_finish(&text);
}

char *choice_as_command(const struct choice *choice, int clamp, char *const *command)
{
    char *options = choice_as_options(choice);
    char *words = shell_join(command);
    char *line = text_format("rampgc boost --clamp %d %s -- %s", clamp, options, words);
    free(words);
    free(options);
    return line;
}
