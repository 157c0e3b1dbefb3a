/* Build and run: cc stack.c test_stack.c && ./a.out */

#include <assert.h>
#include <stdio.h>

#include "stack.h"

static void test_new_is_empty(void)
{
    Stack *stack = stack_new();

    assert(stack_size(stack) == 0);
    stack_free(stack);
}

static void test_push_adds_one(void)
{
    Stack *stack = stack_new();

    assert(stack_push(stack, 7));
    assert(stack_size(stack) == 1);
    stack_free(stack);
}

static void test_peek_gives_top(void)
{
    Stack *stack = stack_new();
    int item = 0;

    stack_push(stack, 7);
    stack_push(stack, 9);
    stack_peek(stack, &item);
    assert(item == 9);
    stack_free(stack);
}

static void test_pop_gives_top(void)
{
    Stack *stack = stack_new();
    int item = 0;

    stack_push(stack, 7);
    stack_pop(stack, &item);
    assert(item == 7);
    stack_free(stack);
}

static void test_pop_when_empty(void)
{
    Stack *stack = stack_new();
    int item = 0;

    stack_pop(stack, &item);
    stack_free(stack);
}

int main(void)
{
    test_new_is_empty();
    test_push_adds_one();
    test_peek_gives_top();
    test_pop_gives_top();
    test_pop_when_empty();
    puts("All tests passed.");
    return 0;
}
