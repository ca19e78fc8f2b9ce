/* Our interface, our tests and our manual, against the real libgc. */
#include "tests/libgc/fixture.h"
#include "tests/support/command.h"

#define OURS TEST_BUILD_DIR "/lib/rampgc/libgc.so.1"
#define THEIRS "$(cc -print-file-name=libgc.so.1)"
#define EXPORTS(library) "nm -D --defined-only " library " | awk '/ GC_/ {print $3}' | sort"

static void check_is_silent(struct command_result result)
{
    ck_assert_msg(!result.status && !*result.out && !*result.err, "status %d: %.2000s%.1000s",
                  result.status, result.out, result.err);
}

TEST(our_declarations_agree_with_libgcs_headers)
{
    if (!TEST_PLAIN_BUILD)
        SKIP("it is the same in every build");
    check_is_silent(run_command(
        "cc -fsyntax-only -w -DGC_THREADS -DGC_NO_THREAD_REDIRECTS -include gc/gc.h "
        "-include gc/gc_mark.h -include gc/gc_typed.h -include gc/gc_inline.h "
        "-include gc/gc_disclaim.h -include gc/javaxfc.h -xc " TEST_SOURCE_DIR "/gc/libgc/api.h"));
}

TEST(we_export_only_libgcs_names_and_the_manual_has_each_of_them)
{
    if (!TEST_PLAIN_BUILD)
        SKIP("it is the same in every build");
    check_is_silent(run_command("nm -D --defined-only " OURS " | awk '!/ GC_/' && " EXPORTS(
        OURS) " >ours && " EXPORTS(THEIRS) " >theirs && "
                                           "test $(wc -l <ours) -gt 200 && comm -23 ours theirs"));
    /* Under each heading, names may have a * or a {choice,of,parts}. */
    static const char listed[] =
        "listed() { sed -n \"/^### $1/,/^##/p\" " TEST_SOURCE_DIR "/docs/swap/libgc.md | "
        "cut -d'|' -f2 | grep -o 'GC_[a-z0-9_{},*]*' | while read -r name; do "
        "eval \"printf '%s\\n' $name\"; done; }; set -f; ";
    check_is_silent(run_command(
        "bash -c 'eval \"$0\"; listed Present | sort | diff ours -; "
        "comm -13 ours theirs | grep -vxf <(listed Absent | sed s/[*]/.*/g); "
        "grep -xf <(listed Absent | sed s/[*]/.*/g) ours; true' \"$(cat <<'END'\n%s\nEND\n)\"",
        listed));
}

static const char *const files[] = {"allocation", "freeing", "roots",   "kinds",      "finalizers",
                                    "threads",    "cycles",  "process", "promptness", "tuning"};

TEST_LOOP(the_tests_of_the_features_pass_on_libgc_too, COUNT_OF(files))
{
    if (!TEST_PLAIN_BUILD)
        SKIP("the system's libgc is built without a sanitizer, for this machine");
    struct command_result result = run_command(
        "export LD_LIBRARY_PATH=$(dirname " THEIRS ") && ! ldd " TEST_BUILD_DIR "/tests/libgc | "
        "grep rampgc/libgc && CK_RUN_CASE=%s_test " TEST_BUILD_DIR "/tests/libgc",
        files[_i]);
    ck_assert_msg(!result.status, "%.3000s", result.out);
}
