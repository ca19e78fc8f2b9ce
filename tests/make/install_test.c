/* What `make install` left in the staging folder, used as a user would. */
#include "tests/make/stage.h"
#include "tests/support/command.h"
#include "tests/support/text.h"

static const struct {
    const char *compiler;
    const char *linking;
} users[] = {
    {"gcc -std=c11", ""},
    {"gcc -std=c11 -static", "--static"},
    {"g++ -std=c++17 -x c++", ""},
    {"clang -std=c11", ""},
};

TEST_LOOP(a_program_builds_with_pkg_config_and_collects, COUNT_OF(users))
{
    ONLY_IN_THE_PLAIN_BUILD;
    struct command_result run = run_command(
        "%s -Wall -Wextra -Wpedantic -Werror '" TEST_SOURCE_DIR "/tests/make/examples/embedder.c' "
        "$(" PKG_CONFIG " --cflags --libs %s rampgc) && LD_LIBRARY_PATH='" PREFIX "/lib' ./a.out",
        users[_i].compiler, users[_i].linking);
    ck_assert_msg(run.status == 0, "%.2000s", run.err);
    ck_assert_str_eq(run.out, "1 major\n");
}

TEST(the_programs_and_the_bridge_library_are_installed)
{
    ONLY_IN_THE_PLAIN_BUILD;
    ck_assert_int_eq(run_command("'" PREFIX "/bin/rampgc' --help").status, 0);
    ck_assert_int_eq(run_command("'" PREFIX "/bin/rampgc-workload' pump 1").status, 0);
    ck_assert_str_eq(run_command(PKG_CONFIG " --libs rampgc-bridge | xargs").out,
                     "-L" PREFIX "/lib -lrampgc-bridge\n");
}

TEST(every_page_and_example_is_installed_in_its_folder)
{
    ONLY_IN_THE_PLAIN_BUILD;
    struct command_result differences = run_command(
        "cd '" PREFIX "/share/doc/rampgc' && diff -r docs '" TEST_SOURCE_DIR "/docs' && "
        "diff -r -x build.mk examples '" TEST_SOURCE_DIR "/tools/examples'");
    ck_assert_msg(differences.status == 0, "%.1000s%.1000s", differences.out, differences.err);
}

TEST(the_installed_jvm_example_builds_and_runs_as_its_comment_says)
{
    ONLY_IN_THE_PLAIN_BUILD;
    if (run_command("command -v javac && " PKG_CONFIG " rampgc-jni").status != 0)
        SKIP("there is no JDK");
    struct command_result run =
        run_command("cp '" PREFIX
                    "'/share/doc/rampgc/examples/jvm/* . && sed -n 's/^ [*]     //p' main.c >steps"
                    " && LD_LIBRARY_PATH='" PREFIX "/lib' " PKG_CONFIG_SETTINGS "sh -e steps");
    ck_assert_msg(run.status == 0, "%.2000s", run.err);
    assert_has(run.out, "\"live_lost\":0}");
}

static const char *const libraries[] = {"librampgc.a", "librampgc-bridge.a", "librampgc.so",
                                        "librampgc-bridge.so"};

TEST_LOOP(a_library_exposes_only_public_names, COUNT_OF(libraries))
{
    ONLY_IN_THE_PLAIN_BUILD;
    struct command_result names =
        run_command("nm --extern-only --defined-only --just-symbols '" PREFIX "/lib/%s' >names && "
                    "grep -q ^ramp_ names",
                    libraries[_i]);
    ck_assert_int_eq(names.status, 0);
    ck_assert_str_eq(run_command("grep -v -e ^ramp_ -e ^RAMPGC_1$ -e ^_.stapsdt.base$ names").out,
                     "");
}

TEST(without_uring_and_numa_the_libraries_need_only_libc)
{
    ONLY_IN_THE_PLAIN_BUILD;
    struct command_result needed = run_command(
        "for library in '" TEST_BUILD_DIR "'/O0/lib/librampgc.so '" TEST_BUILD_DIR
        "'/O0/lib/librampgc-bridge.so; do "
        "echo 'int main(void) { return 0; }' | gcc -x c - -x none -Wl,--no-as-needed \"$library\" "
        "&&"
        "objdump -p \"$library\" | awk '$1 == \"NEEDED\" && $2 !~ /^ld-/ { print $2 }'; done");
    ck_assert_str_eq(needed.err, "");
    ck_assert_str_eq(needed.out, "libc.so.6\nlibc.so.6\n");
}

static const char *const languages[] = {"gcc -std=c11 -x c", "g++ -std=c++17 -x c++",
                                        "clang -std=c11 -x c", "clang++ -std=c++17 -x c++"};

TEST_LOOP(each_header_compiles_alone_and_twice, COUNT_OF(languages))
{
    ONLY_IN_THE_PLAIN_BUILD;
    struct command_result run = run_command(
        "jdk=$(realpath \"$(command -v javac)\"); jdk=${jdk%%/bin/*}/include; cd '" PREFIX
        "/include' && for header in rampgc/*.h; do echo $header; "
        "printf '#include <%%s>\\n' $header $header | %s -Wall -Wextra -Wpedantic -Wshadow "
        "-Wconversion -Wundef -Werror -fsyntax-only -I. -isystem \"$jdk\" -isystem \"$jdk/linux\" "
        "- || exit; done",
        languages[_i]);
    ck_assert_msg(run.status == 0, "%.2000s", run.err);
    assert_has(run.out, "rampgc/gc.h\n");
}

TEST_LOOP(a_shared_library_has_a_soname_and_is_never_unloaded, 2)
{
    ONLY_IN_THE_PLAIN_BUILD;
    const char *dynamic = run_command("readelf -d '" PREFIX "/lib/%s'", libraries[2 + _i]).out;
    assert_has(dynamic, _i ? "soname: [librampgc-bridge.so.1]" : "soname: [librampgc.so.1]");
    assert_has(dynamic, "NOW NODELETE");
}

TEST(an_installation_can_be_moved)
{
    ONLY_IN_THE_PLAIN_BUILD;
    ck_assert_str_eq(run_command("PKG_CONFIG_PATH='" PREFIX "/lib/pkgconfig' pkg-config "
                                 "--define-prefix --cflags --libs rampgc | xargs")
                         .out,
                     "-I" PREFIX "/include -L" PREFIX "/lib -lrampgc\n");
}

TEST(uninstall_removes_our_files_and_no_others)
{
    ONLY_IN_THE_PLAIN_BUILD;
    struct command_result run = run_command(
        "cp -a '" STAGE "' copy && cd copy/opt/rampgc && "
        "touch lib/libgc.so.1 include/rampgc/mine.h share/man/man1/rampgc-mine.1 && "
        "MAKEFLAGS= make -C '" TEST_SOURCE_DIR "' uninstall DESTDIR=\"$OLDPWD/copy\" "
        "PREFIX=/opt/rampgc >&2 && find . ! -type d -o -name '*rampgc*' | LC_ALL=C sort");
    ck_assert_msg(run.status == 0, "%.2000s", run.err);
    ck_assert_str_eq(run.out, "./include/rampgc\n./include/rampgc/mine.h\n./lib/libgc.so.1\n"
                              "./share/man/man1/rampgc-mine.1\n");
}
