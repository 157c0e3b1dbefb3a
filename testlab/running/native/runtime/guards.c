/* A guard copies a watched local as its scope ends, if it is set. See `probes/guards.py`. */

struct testlab_guard *testlab_innermost;

void testlab_note(struct testlab_guard *guard)
{
    testlab_innermost = guard->outer;
    struct block *source = block_around(guard->object);
    if (guard->flag ? !*guard->flag : is_unset(source, guard->object, guard->size))
        return;
    if (!*guard->copy)
        *guard->copy = testlab_home(NULL, TESTLAB_LOCAL, NULL, guard->size, 0, "a last value", 0);
    block_around(*guard->copy)->frame = stack_top; /* it outlasts every call */
    memcpy(*guard->copy, (const void *)guard->object, guard->size);
    copy_marks(block_around(*guard->copy), *guard->copy, source, (void *)guard->object,
               guard->size);
}

/* `exit` and `abort` end every scope at once. */
static void note_all(void)
{
    while (testlab_innermost)
        testlab_note(testlab_innermost);
}
