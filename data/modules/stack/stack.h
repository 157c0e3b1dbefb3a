/* A stack of ints that grows as it needs to. */

#ifndef STACK_H
#define STACK_H

#include <stdbool.h>

typedef struct Stack Stack;

/* An empty stack, or NULL if there is no memory. Give it back with stack_free. */
Stack *stack_new(void);
void stack_free(Stack *stack);

/* Put an item on top. Returns false if there is no memory. */
bool stack_push(Stack *stack, int item);

/* Copy the top item to *item. Pop also removes it. Both return false if the stack is empty. */
bool stack_peek(const Stack *stack, int *item);
bool stack_pop(Stack *stack, int *item);

int stack_size(const Stack *stack);

#endif
