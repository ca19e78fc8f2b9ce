/* Names from a trace stay text, wherever they are written. */
#include "tests/report/fixture.h"
#include "tools/rampgc/common/text.h"

#include <stdlib.h>

#define SPAN "=cmd(\"x\",1)</title><script>alert(1)</script>\033[2J%s%n\u202e\xc2\x9b 回收"
#define THREAD "@<img src=x>\033c"

static void write_odd_names(void)
{
    const struct actor thread = {THREAD, 11, 11, 0};
    trace_open("t\033<b>");
    burst(&thread, SPAN, 2, 1000);
    burst(&thread, SPAN, 3, 1000);
    trace_close();
}

static const char *const commands[] = {"report t*", "compare t* t*"};

TEST_LOOP(names_stay_text_in_the_terminal, 2)
{
    write_odd_names();
    const char *out =
        run_command("rampgc %s --span '*' 2>&1; rampgc %s 2>&1", commands[_i], commands[_i]).out;
    assert_has(out, "</script>\\x1b[2J%s%n\\u202e\\u009b 回收");
    assert_has(out, "@<img src=x>\\x1bc");
    assert_lacks(out, "\033");
    assert_lacks(out, "\xc2\x9b");
}

TEST_LOOP(names_stay_text_in_html, 2)
{
    write_odd_names();
    const char *page = run_command("rampgc %s --span '*' --html -", commands[_i]).out;
    assert_has(page, "=cmd(&quot;x&quot;,1)&lt;/title&gt;&lt;script&gt;");
    assert_lacks(page, "<script");
    assert_lacks(page, "<img");
    assert_lacks(page, "\033");
    assert_has(page, "t\\x1b&lt;b&gt;");
}

TEST_LOOP(names_stay_text_in_csv, 2)
{
    write_odd_names();
    const char *csv = run_command("rampgc %s --span '*' --csv", commands[_i]).out;
    assert_has(csv, "\n\"'=cmd(\"\"x\"\",1)</title>");
    assert_lacks(csv, "\"@");
    assert_lacks(csv, "\033");
}

TEST(names_come_back_whole_from_json)
{
    write_odd_names();
    json_t *report = parse_output(run_command("rampgc report t* --span '*' --json"));
    ck_assert_str_eq(string_at(report, "spans/0/name"), SPAN);
    ck_assert_str_eq(string_at(report, "spans/0/thread"), THREAD);
    json_t *comparison = parse_output(run_command("rampgc compare t* t* --span '*' --json"));
    ck_assert_ptr_nonnull(json_object_get(at(comparison, "by_name"), SPAN));
}

TEST(names_are_readable_on_a_machine_without_locales)
{
    static const char hidden[] = "unshare -rm sh -c 'mount -t tmpfs none /usr/lib/locale && %s'";
    if (run_command(hidden, "true").status != 0)
        SKIP("hiding the locales needs a mount namespace");
    write_odd_names();
    assert_has(run_command(hidden, "rampgc report t* --span \"*\"").out, "\\u009b 回收");
}

TEST(bytes_that_are_not_utf8_are_shown_or_replaced)
{
    char *visible = text_visible("a\xff\xc3z\xed\xa0\x80");
    ck_assert_str_eq(visible, "a\\xff\\xc3z\\xed\\xa0\\x80");
    free(visible);
    json_t *string = text_to_json("a\xffé");
    ck_assert_str_eq(json_string_value(string), "a\ufffdé");
    json_decref(string);
}

TEST(widths_count_columns)
{
    ck_assert_uint_eq(text_width("é回\033"), 1 + 2 + 4);
    char *shortened = text_shortened("回收回收", 6);
    ck_assert_str_eq(shortened, "回收…");
    free(shortened);
}

TEST(figures_keep_three_digits)
{
    ck_assert_str_eq(figure_time(999499).text, "999 µs");
    ck_assert_str_eq(figure_time(999500).text, "1.00 ms");
    ck_assert_str_eq(figure_time(-36.94e6).text, "-36.9 ms");
    ck_assert_str_eq(figure_ms(-100).text, "0.000");
    ck_assert_str_eq(figure_percent(0.996).text, "99.6%");
    ck_assert_str_eq(figure_percent(0.004).text, "0.4%");
    ck_assert_str_eq(figure_percent(0.0001).text, "<0.1%");
    ck_assert_str_eq(figure_percent(1).text, "100%");
}
