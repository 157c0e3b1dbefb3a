/* A block is leaked if no chain of pointers leads to it from a live variable or from what the
   caller holds. Any word that has an address in its room counts as a pointer to it. */

static struct block *unscanned;

static void reach(struct block *block)
{
    if (block && !block->is_dead && block->round != walk_round) {
        block->round = walk_round;
        block->next = unscanned;
        unscanned = block;
    }
}

static void reach_from_words(const char *start, size_t size)
{
    for (size_t at = -(uintptr_t)start % sizeof start; at + sizeof start <= size; at += sizeof start)
        reach(block_around(*(void **)(start + at)));
}

/* Reach all that the roots in an area lead to. The variables of support code count as statics. */
static void reach_from(struct area *area)
{
    for (int i = 0; area == &areas[STATICS] && i < 2; i++)
        reach_from_words(plain_data[i].data, plain_data[i].size);
    for (struct block *root = area->blocks; root < area->blocks + area->count; root++)
        if (area == &areas[HEAP] ? root->is_held : !root->is_constant)
            reach(root);
    while (unscanned) {
        struct block *block = unscanned;
        unscanned = block->next;
        reach_from_words(block->start, block->size);
    }
}

/* The first leak that counts against a mutant. A function can leak its arguments too. */
static struct block *find_leak(void)
{
    struct area *unsearched[] = {&areas[HEAP], &areas[LOCALS], &areas[STATICS], NULL};
    struct area **area = unsearched;
    walk_round++;
    for (size_t i = 0; i < areas[HEAP].count; i++) {
        struct block *block = &areas[HEAP].blocks[i];
        if (block->is_dead || block->round == walk_round)
            continue;
        if ((block->kind == TESTLAB_ARGUMENT && !has_caller) || is_known(LEAK, block->name))
            continue;
        while (*area && block->round != walk_round)
            reach_from(*area++);
        if (block->round != walk_round && counts(LEAK, block->name, words_for(block), block->line))
            return block;
    }
    return NULL;
}
