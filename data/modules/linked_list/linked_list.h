/* A singly linked list of ints. Start with an empty one: List list = {0}; */

#ifndef LINKED_LIST_H
#define LINKED_LIST_H

#include <stdbool.h>

typedef struct Node {
    int value;
    struct Node *next;
} Node;

typedef struct {
    Node *first;
    Node *last;
    int length;
} List;

/* Add a value at the front, or at the back. Both return false if there is no memory. */
bool list_prepend(List *list, int value);
bool list_append(List *list, int value);

/* The position of the first node with this value, from 0, or -1 if there is none. */
int list_find(const List *list, int value);

/* Remove the first node with this value. Returns whether there was one. */
bool list_remove(List *list, int value);

void list_reverse(List *list);

/* Free every node. The list is then empty, and can be used again. */
void list_clear(List *list);

#endif
