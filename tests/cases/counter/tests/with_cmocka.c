#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
#include "counter.h"

static int make(void **state) { *state = counter_new(10); return 0; }
static int drop(void **state) { counter_free(*state); return 0; }

static void test_adds(void **state) { assert_int_equal(counter_add(*state, 3), 3); }
static void test_stops(void **state) { assert_int_equal(counter_add(*state, 12), 10); }
static void test_room(void **state) { assert_int_equal(counter_room(*state), 10); }

int main(void)
{
    const struct CMUnitTest adding[] = {
        cmocka_unit_test_setup_teardown(test_adds, make, drop),
        cmocka_unit_test_setup_teardown(test_stops, make, drop),
    };
    const struct CMUnitTest asking[] = {cmocka_unit_test(test_room)};
    int failures = cmocka_run_group_tests(adding, NULL, NULL);
    failures += cmocka_run_group_tests(asking, make, drop);
    return failures;
}
