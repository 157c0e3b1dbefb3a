/* Build and run: cc search_tree.c test_search_tree.c && ./a.out */

#include <assert.h>
#include <stdio.h>

#include "search_tree.h"

/*      50
 *     /  \
 *   30    70
 *   /    /  \
 *  20   60   80
 */
static Tree *sample(void)
{
    const int keys[] = {50, 30, 70, 20, 60, 80};
    Tree *tree = NULL;

    for (int i = 0; i < 6; i++)
        tree = tree_insert(tree, keys[i]);
    return tree;
}

static void test_contains(void)
{
    Tree *tree = sample();

    assert(tree_contains(tree, 20));
    assert(tree_contains(tree, 60));
    assert(!tree_contains(tree, 65));
    tree_free(tree);
}

static void test_keys_ascend(void)
{
    Tree *tree = sample();
    int keys[6];
    int count = tree_keys(tree, keys);

    assert(count == 6);
    for (int i = 1; i < count; i++)
        assert(keys[i - 1] < keys[i]);
    tree_free(tree);
}

static void test_height(void)
{
    Tree *tree = sample();

    assert(tree_height(NULL) == 0);
    assert(tree_height(tree) == 3);
    tree_free(tree);
}

static void test_remove_leaf(void)
{
    Tree *tree = tree_remove(sample(), 20);

    assert(!tree_contains(tree, 20));
    assert(tree_contains(tree, 30));
    tree_free(tree);
}

static void test_remove_root(void)
{
    Tree *tree = tree_remove(sample(), 50);

    assert(!tree_contains(tree, 50));
    assert(tree_contains(tree, 60));
    tree_free(tree);
}

int main(void)
{
    test_contains();
    test_keys_ascend();
    test_height();
    test_remove_leaf();
    test_remove_root();
    puts("All tests passed.");
    return 0;
}
