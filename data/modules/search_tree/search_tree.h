/* A set of ints, as a binary search tree. The empty tree is NULL. */

#ifndef SEARCH_TREE_H
#define SEARCH_TREE_H

#include <stdbool.h>

typedef struct Tree Tree;

/* Both return the new root. A key is held at most once. */
Tree *tree_insert(Tree *tree, int key);
Tree *tree_remove(Tree *tree, int key);

bool tree_contains(const Tree *tree, int key);

/* The number of nodes on the longest way down from the root. */
int tree_height(const Tree *tree);

/* Write the keys in ascending order, and return how many there are. `keys` must have room. */
int tree_keys(const Tree *tree, int keys[]);

void tree_free(Tree *tree);

#endif
