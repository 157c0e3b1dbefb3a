#include "search_tree.h"

#include <stdlib.h>

/* Smaller keys are on the left, and larger ones on the right. */
struct Tree {
    int key;
    Tree *left;
    Tree *right;
};

Tree *tree_insert(Tree *tree, int key)
{
    if (tree == NULL) {
        tree = calloc(1, sizeof *tree);
        if (tree == NULL)
            abort();
        tree->key = key;
    } else if (key < tree->key) {
        tree->left = tree_insert(tree->left, key);
    } else if (key > tree->key) {
        tree->right = tree_insert(tree->right, key);
    }
    return tree;
}

static int smallest(const Tree *tree)
{
    while (tree->left != NULL)
        tree = tree->left;
    return tree->key;
}

Tree *tree_remove(Tree *tree, int key)
{
    if (tree == NULL)
        return NULL;
    if (key < tree->key) {
        tree->left = tree_remove(tree->left, key);
    } else if (key > tree->key) {
        tree->right = tree_remove(tree->right, key);
    } else if (tree->left != NULL && tree->right != NULL) {
        /* The next larger key takes this one's place. */
        tree->key = smallest(tree->right);
        tree->right = tree_remove(tree->right, tree->key);
    } else {
        Tree *child = tree->left != NULL ? tree->left : tree->right;

        free(tree);
        return child;
    }
    return tree;
}

bool tree_contains(const Tree *tree, int key)
{
    while (tree != NULL && tree->key != key)
        tree = key < tree->key ? tree->left : tree->right;
    return tree != NULL;
}

int tree_height(const Tree *tree)
{
    if (tree == NULL)
        return 0;

    int left = tree_height(tree->left);
    int right = tree_height(tree->right);

    return 1 + (left > right ? left : right);
}

int tree_keys(const Tree *tree, int keys[])
{
    if (tree == NULL)
        return 0;

    int before = tree_keys(tree->left, keys);

    keys[before] = tree->key;
    return before + 1 + tree_keys(tree->right, &keys[before + 1]);
}

void tree_free(Tree *tree)
{
    if (tree == NULL)
        return;
    tree_free(tree->left);
    tree_free(tree->right);
    free(tree);
}
