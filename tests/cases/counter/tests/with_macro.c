#include <stdio.h>
#include "counter.h"

#define EXPECT(got, wanted) \
    do { \
        int value = (got); \
        if (value != (wanted)) { \
            printf("%s is %d\n", #got, value); \
            failures++; \
        } \
    } while (0)
#define RUN(test) do { counter = counter_new(10); test(); counter_free(counter); } while (0)

static Counter *counter;
static int failures;

void test_adds(void) { EXPECT(counter_add(counter, 3), 3); }
void test_stops(void) { EXPECT(counter_add(counter, 12), 10); }
void test_room(void) { EXPECT(counter_room(counter), 10); }

int main(void)
{
    RUN(test_adds);
    RUN(test_stops);
    RUN(test_room);
    return failures;
}
