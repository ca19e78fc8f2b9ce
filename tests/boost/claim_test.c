#include "tests/boost/puppet.h"
#include "tests/support/test.h"
#include "tools/rampgc/boost/claim.h"
#include "tools/rampgc/boost/family.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

TEST(a_claim_keeps_others_off_its_process_and_its_kin_until_it_is_released)
{
    int top, other_top;
    int bottom = start_process("worker", 2, &top);
    int middle = parent_of_process(bottom);
    int stranger = start_process("stranger", 0, &other_top);
    struct claim held, second;
    ck_assert_int_eq(claim_try(&held, middle), 0);
    ck_assert_int_eq(claim_try(&second, middle), middle);
    ck_assert_int_eq(claim_try(&second, bottom), middle);
    ck_assert_int_eq(claim_try(&second, top), top);
    ck_assert_int_eq(claim_try(&second, stranger), 0);
    claim_release(&second);
    claim_release(&held);
    ck_assert_int_eq(claim_try(&second, top), 0);
    claim_release(&second);
    end_processes();
}

TEST(an_orphan_stays_claimed_by_the_family_that_it_has_left)
{
    int top;
    int orphan = start_process("daemon", 1, &top);
    struct family family = {.root = top};
    family_scan(&family);
    kill(top, SIGKILL);
    ck_assert_int_eq(waitpid(top, NULL, 0), top);
    family_scan(&family);
    family_scan(&family);
    struct claim second;
    ck_assert_int_eq(claim_try(&second, orphan), orphan);
    family_free(&family);
    ck_assert_int_eq(claim_try(&second, orphan), 0);
    claim_release(&second);
    end_processes();
}
