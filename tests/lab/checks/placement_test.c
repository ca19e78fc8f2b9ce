/* Where objects lie and cycles run, on two NUMA nodes. */
#include "tests/lab/checks/findings.h"

#include "tools/rampgc/common/text.h"

static void expect_local(const char *what, double least_share, const char *label)
{
    for (int node = 0; node < 2; node++) {
        json_t *tally =
            field(finding("placement", "placement.json"), text_format("%s.node%d", what, node));
        EXPECT_WITHIN(number(tally, "local") / number(tally, "all"), least_share, 1,
                      "node %d: share of %s", node, label);
    }
}

LAB_TEST(new_objects_lie_on_their_threads_node)
{
    expect_local("new_objects", 0.99, "its thread's new objects there");
}

LAB_TEST(the_bridge_thread_runs_on_the_heaps_node)
{
    expect_local("rounds", 1, "its heap's rounds run there");
}
