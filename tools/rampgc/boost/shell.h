/* Words as a shell would read them back, and safe to print on a terminal. */
#ifndef RAMPGC_TOOLS_BOOST_SHELL_H
#define RAMPGC_TOOLS_BOOST_SHELL_H

#include <stdio.h>

void shell_write_word(FILE *out, const char *word);

/* These return a string for free(). `words` ends in NULL. */
char *shell_quote(const char *word);
char *shell_join(char *const *words);

#endif
