#include "tests/support/command.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

static struct command_result check_with(const char *file, const char *included)
{
    return run_command("mkdir -p sched bridge $(dirname %s) && echo '#include \"%s\"' >%s && "
                       "%s/tools/make/layers.sh .; status=$?; rm %s; exit $status",
                       file, included, file, TEST_SOURCE_DIR, file);
}

TEST(a_layer_includes_only_itself_and_earlier_ones)
{
    ck_assert_int_eq(check_with("gc/trace/a.c", "gc/space/b.h").status, 0);
    ck_assert_int_eq(check_with("gc/heap.c", "gc/inspect/b.h").status, 0);
    ck_assert_int_eq(check_with("gc/libgc/a.c", "gc/include/host.h").status, 0);
    static const char *const wrong[][3] = {
        {"gc/space/a.c", "gc/trace/b.h", "gc/space may not include gc/trace/b.h"},
        {"gc/collect/a.h", "gc/fork.h", "gc/collect may not include gc/fork.h"},
        {"gc/os/a.c", "gc/os/../space/b.h", "may not include"},
        {"bridge/a.c", "gc/os/b.h", "bridge may not include"},
        {"gc/heap.c", "tools/b.h", "gc may not include"},
        {"gc/libgc/a.c", "gc/space/b.h", "gc/libgc may not include gc/space/b.h"},
        {"gc/ruby/a.c", "gc/include/host.h", "gc/ruby may not include gc/include/host.h"},
        {"gc/ruby/a.c", "gc/collect/runtime.h", "gc/ruby may not include gc/collect/runtime.h"},
        {"gc/libgc/a.c", "gc/fork.h", "gc/libgc may not include gc/fork.h"},
        {"gc/new/a.c", "gc/os/b.h", "gc/new is not among the layers"},
    };
    for (int index = 0; index < COUNT_OF(wrong); index++) {
        struct command_result result = check_with(wrong[index][0], wrong[index][1]);
        ck_assert_int_ne(result.status, 0);
        assert_has(result.err, wrong[index][2]);
    }
}
