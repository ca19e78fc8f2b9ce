#ifndef RAMPGC_TESTS_SUPPORT_TEXT_H
#define RAMPGC_TESTS_SUPPORT_TEXT_H

#include <check.h>
#include <string.h>

/* Check itself fails on a message of over 4 KiB. */
static inline void assert_text_has(const char *text, const char *part, const char *file, int line)
{
    ck_assert_msg(strstr(text, part), "%s:%d: no '%s' in: %.2000s", file, line, part, text);
}

#define assert_has(text, part) assert_text_has(text, part, __FILE__, __LINE__)
#define assert_lacks(text, part) \
    ck_assert_msg(!strstr(text, part), "'%s' is in: %.2000s", part, text)

#endif
