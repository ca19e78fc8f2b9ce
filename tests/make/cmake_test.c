/* CMake projects that find the installed package, or build the libraries from their sources. */
#include "tests/make/stage.h"
#include "tests/support/command.h"
#include "tests/support/text.h"

#define CMAKE "MAKEFLAGS= cmake"
#define FROM_PACKAGE "-DCMAKE_PREFIX_PATH='" PREFIX "'"
#define FROM_SOURCES "-DRAMPGC_SOURCES='" TEST_SOURCE_DIR "'"

static const char *output_of(const char *command)
{
    struct command_result run = run_command("%s", command);
    ck_assert_msg(run.status == 0, "%s: %.2000s", command, run.err);
    return run.out;
}

TEST_LOOP(each_target_links_and_the_jni_example_frees_its_cycles, 2)
{
    ONLY_IN_THE_PLAIN_BUILD;
    struct command_result build =
        run_command(CMAKE " -S '" TEST_SOURCE_DIR "/tests/make/examples/cmake' -B . %s && " CMAKE
                          " --build . -j2",
                    _i ? FROM_SOURCES : FROM_PACKAGE);
    ck_assert_msg(build.status == 0 && !*build.err, "%.2000s", build.err);

    ck_assert_str_eq(output_of("./with-rampgc && ./with-shared"), "1 major\n1 major\n");
    assert_has(output_of("./with-bridge"), "boost: ");
    assert_has(output_of("./with-bridge-shared"), "boost: ");
    ck_assert_str_eq(output_of("readelf -d with-* | grep -o 'librampgc[^]]*'"),
                     "librampgc-bridge.so.1\nlibrampgc.so.1\n");
    /* The system's libgc would write no census. */
    assert_has(output_of("RAMPGC_OPTIONS=census=census ./with-libgc && cat census"),
               "\"explicit\"");

    assert_has(output_of("readelf -d jni/libnode.so"), "NOW NODELETE");
    ck_assert_str_eq(output_of("javac -Xlint:all -Werror -d jni '" TEST_SOURCE_DIR
                               "/tools/examples/jni/Node.java' && RAMPGC_OPTIONS=verify=1 "
                               "java -Xcheck:jni -Djava.library.path=jni -cp jni Node"),
                     "peers left of 2002: 2\nthe kept cycle is whole: true\n");
}

static const struct {
    const char *request;
    const char *refusal;
} requests[] = {
    {"", NULL},
    {"0.0.1 COMPONENTS bridge", NULL},
    {"0.0.1...99 OPTIONAL_COMPONENTS absent", NULL},
    {"99", "requested version"},
    {"0.99", "requested version"},
    {"0.0.1 EXACT", "requested version"},
    {"0.0.1...<0.1.0", "requested version"},
    {"COMPONENTS absent", "rampgc::absent is not installed"},
};

TEST_LOOP(the_package_refuses_a_version_or_a_component_that_it_lacks, COUNT_OF(requests))
{
    ONLY_IN_THE_PLAIN_BUILD;
    struct command_result run =
        run_command("printf '%%s\\n' 'cmake_minimum_required(VERSION 3.20)' 'project(user NONE)' "
                    "'find_package(rampgc %s REQUIRED)' >CMakeLists.txt && " CMAKE
                    " . " FROM_PACKAGE " 2>said; status=$?; tr -s ' \\n' ' ' <said; exit $status",
                    requests[_i].request);
    ck_assert_msg(!run.status == !requests[_i].refusal, "%.2000s", run.out);
    if (requests[_i].refusal)
        assert_has(run.out, requests[_i].refusal);
}
