#include <stdlib.h>
#include "counter.h"

struct Counter {
    int value, limit;
};

Counter *counter_new(int limit)
{
    Counter *counter = malloc(sizeof *counter);
    counter->value = 0;
    counter->limit = limit;
    return counter;
}

int counter_add(Counter *counter, int amount)
{
    counter->value = counter->value + amount;
    if (counter->value > counter->limit)
        counter->value = counter->limit;
    return counter->value;
}

int counter_room(const Counter *counter)
{
    return counter->limit - counter->value;
}

void counter_free(Counter *counter)
{
    free(counter);
}
