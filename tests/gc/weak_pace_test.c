/* When a host's finalizers and links call for a cycle. */
#include "gc/policy/weak_pace.h"
#include "tests/support/test.h"

static const struct weak_terms terms = {
    .interval = 10 * MIB, .major_cost = 16 * MIB, .minors_judge = true};

static void add_finalizers(struct weak_pace *pace, size_t count)
{
    pace->now.added += count;
    pace->now.finalizers += count;
}

TEST(young_finalizers_bring_a_minor_before_descriptors_run_out_and_old_ones_a_major)
{
    struct weak_pace pace = {0};
    add_finalizers(&pace, 511);
    ck_assert(!weak_pace_wants_minor(&pace, terms));
    add_finalizers(&pace, 1);
    ck_assert(weak_pace_wants_minor(&pace, terms));
    add_finalizers(&pace, 2000);
    ck_assert(weak_pace_urgency(&pace, terms) < 1);
    weak_pace_note_minor(&pace, MIB);
    ck_assert(weak_pace_urgency(&pace, terms) >= 1);
}

TEST(majors_come_every_interval_unless_the_finalizers_have_stood_still)
{
    struct weak_pace pace = {0};
    add_finalizers(&pace, 3);
    for (size_t major = 0; major < 6; major++) {
        weak_pace_note_major(&pace, 0);
        ck_assert_uint_eq(weak_pace_period(&pace, terms), terms.interval << min_size(major, 3));
    }
    add_finalizers(&pace, 1);
    ck_assert_uint_eq(weak_pace_period(&pace, terms), terms.interval);
}
