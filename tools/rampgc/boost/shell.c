#include "tools/rampgc/boost/shell.h"

#include "tools/rampgc/common/text.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool needs_no_quotes(const char *word)
{
    for (const char *at = word; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("_-+.,/:@%=", *at))
            return false;
    return *word && *word != '='; /* zsh expands =NAME */
}

static bool is_printable(const char *word)
{
    char *visible = text_visible(word);
    bool same = strcmp(visible, word) == 0;
    free(visible);
    return same;
}

static void write_quoted(FILE *out, const char *word)
{
    bool escapes = !is_printable(word);
    fputs(escapes ? "$'" : "'", out);
    for (const unsigned char *at = (const unsigned char *)word; *at; at++) {
        if (escapes && (!isprint(*at) || strchr("'\\!", *at)))
            fprintf(out, "\\%03o", *at);
        else if (*at == '\'')
            fputs("'\\''", out);
        else
            fputc(*at, out);
    }
    fputc('\'', out);
}

void shell_write_word(FILE *out, const char *word)
{
    if (needs_no_quotes(word))
        fputs(word, out);
    else
        write_quoted(out, word);
}

char *shell_quote(const char *word)
{
    struct text_stream text;
    shell_write_word(text_start(&text), word);
    return text_finish(&text);
}

char *shell_join(char *const *words)
{
    struct text_stream text;
    FILE *out = text_start(&text);
    for (char *const *word = words; *word; word++) {
        fputs(word == words ? "" : " ", out);
        if (word == words && strchr(*word, '=')) /* or it would be an assignment */
            write_quoted(out, *word);
        else
            shell_write_word(out, *word);
    }
    return text_finish(&text);
}
