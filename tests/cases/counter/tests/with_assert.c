#include <assert.h>
#include "counter.h"

static Counter *counter;

void setup(void) { counter = counter_new(10); }
void teardown(void) { counter_free(counter); }

void test_adds(void) { assert(counter_add(counter, 3) == 3); }
void test_stops(void) { assert(counter_add(counter, 12) == 10); }
void test_room(void) { assert(counter_room(counter) == 10); }

int main(void)
{
    setup(); test_adds(); teardown();
    setup(); test_stops(); teardown();
    setup(); test_room(); teardown();
    return 0;
}
