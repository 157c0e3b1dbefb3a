/* A counter that stops at a limit. */
typedef struct Counter Counter;

Counter *counter_new(int limit);
int counter_add(Counter *counter, int amount);
int counter_room(const Counter *counter);
void counter_free(Counter *counter);
