#include "stack.h"

#include <stdlib.h>

#define FIRST_CAPACITY 4

struct Stack {
    int *items;
    int size;
    int capacity;
};

Stack *stack_new(void)
{
    return calloc(1, sizeof(Stack));
}

void stack_free(Stack *stack)
{
    free(stack->items);
    free(stack);
}

static bool grow(Stack *stack)
{
    int capacity = stack->capacity == 0 ? FIRST_CAPACITY : 2 * stack->capacity;
    int *items = realloc(stack->items, capacity * sizeof(int));

    if (items == NULL)
        return false;
    stack->items = items;
    stack->capacity = capacity;
    return true;
}

bool stack_push(Stack *stack, int item)
{
    if (stack->size == stack->capacity && !grow(stack))
        return false;
    stack->items[stack->size] = item;
    stack->size++;
    return true;
}

bool stack_peek(const Stack *stack, int *item)
{
    if (stack->size == 0)
        return false;
    *item = stack->items[stack->size - 1];
    return true;
}

bool stack_pop(Stack *stack, int *item)
{
    if (!stack_peek(stack, item))
        return false;
    stack->size--;
    return true;
}

int stack_size(const Stack *stack)
{
    return stack->size;
}
