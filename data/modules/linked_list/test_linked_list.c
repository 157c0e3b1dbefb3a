/* Build and run: cc linked_list.c test_linked_list.c && ./a.out */

#include <assert.h>
#include <stdio.h>

#include "linked_list.h"

static List ten_twenty_thirty(void)
{
    List list = {0};

    list_append(&list, 10);
    list_append(&list, 20);
    list_append(&list, 30);
    return list;
}

static void test_append(void)
{
    List list = ten_twenty_thirty();

    assert(list_append(&list, 40));
    assert(list.length == 4);
    assert(list.first->value == 10);
    assert(list.last->value == 40);
    list_clear(&list);
}

static void test_prepend(void)
{
    List list = ten_twenty_thirty();

    assert(list_prepend(&list, 5));
    assert(list.first->value == 5);
    assert(list.first->next->value == 10);
    list_clear(&list);
}

static void test_find(void)
{
    List list = ten_twenty_thirty();

    assert(list_find(&list, 10) == 0);
    assert(list_find(&list, 30) == 2);
    assert(list_find(&list, 25) == -1);
    list_clear(&list);
}

static void test_remove_middle(void)
{
    List list = ten_twenty_thirty();

    assert(list_remove(&list, 20));
    assert(list_find(&list, 20) == -1);
    assert(list.length == 2);
    list_clear(&list);
}

static void test_remove_missing(void)
{
    List list = ten_twenty_thirty();

    assert(!list_remove(&list, 25));
    assert(list.length == 3);
    list_clear(&list);
}

static void test_reverse(void)
{
    List list = ten_twenty_thirty();

    list_reverse(&list);
    assert(list_find(&list, 30) == 0);
    assert(list_find(&list, 10) == 2);
    list_clear(&list);
}

int main(void)
{
    test_append();
    test_prepend();
    test_find();
    test_remove_middle();
    test_remove_missing();
    test_reverse();
    puts("All tests passed.");
    return 0;
}
