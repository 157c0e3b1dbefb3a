#include "linked_list.h"

#include <stdlib.h>

/* Put a new node after `before`, or at the front if that is NULL. */
static bool insert_after(List *list, Node *before, int value)
{
    Node **link = before == NULL ? &list->first : &before->next;
    Node *node = malloc(sizeof *node);

    if (node == NULL)
        return false;
    node->value = value;
    node->next = *link;
    *link = node;
    if (before == list->last)
        list->last = node;
    list->length++;
    return true;
}

bool list_prepend(List *list, int value)
{
    return insert_after(list, NULL, value);
}

bool list_append(List *list, int value)
{
    return insert_after(list, list->last, value);
}

int list_find(const List *list, int value)
{
    int position = 0;

    for (const Node *node = list->first; node != NULL; node = node->next) {
        if (node->value == value)
            return position;
        position++;
    }
    return -1;
}

bool list_remove(List *list, int value)
{
    Node *before = NULL;
    Node *node = list->first;

    while (node != NULL && node->value != value) {
        before = node;
        node = node->next;
    }
    if (node == NULL)
        return false;
    if (before == NULL)
        list->first = node->next;
    else
        before->next = node->next;
    if (node == list->last)
        list->last = before;
    list->length--;
    free(node);
    return true;
}

void list_reverse(List *list)
{
    Node *rest = list->first;

    list->last = rest;
    list->first = NULL;
    while (rest != NULL) {
        Node *node = rest;

        rest = node->next;
        node->next = list->first;
        list->first = node;
    }
}

void list_clear(List *list)
{
    while (list->first != NULL)
        list_remove(list, list->first->value);
}
