#include <check.h>
#include "counter.h"

static Counter *counter;

static void make(void) { counter = counter_new(10); }
static void drop(void) { counter_free(counter); }

START_TEST(test_adds) { ck_assert_int_eq(counter_add(counter, 3), 3); } END_TEST
START_TEST(test_stops) { ck_assert_int_eq(counter_add(counter, 12), 10); } END_TEST
START_TEST(test_room) { ck_assert_int_eq(counter_room(counter), 10); } END_TEST

static Suite *counter_suite(void)
{
    Suite *suite = suite_create("counter");
    TCase *core = tcase_create("core");
    tcase_add_checked_fixture(core, make, drop);
    tcase_add_test(core, test_adds);
    tcase_add_test(core, test_stops);
    tcase_add_loop_test(core, test_room, 0, 2);
    suite_add_tcase(suite, core);
    return suite;
}

int main(void)
{
    SRunner *runner = srunner_create(counter_suite());
    srunner_run_all(runner, CK_NORMAL);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures != 0;
}
