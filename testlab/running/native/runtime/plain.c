/* Support code, which is plain C with no checks of ours. `support.py` compiles it. */

enum { BLOCKS_A_STEP = 32, MOST_HOOKS = 64 };

static struct buffer plain_data[2]; /* where its variables lie, if we can tell */
static long plain_blocks;
static struct { void (*function)(void); int is_destructor; } hooks[MOST_HOOKS];
static int hook_count;

/* The runtime is linked first, and the first unit starts with two labels. All data after those is
   the program's. Where that is not so, each test is isolated, and nothing needs to be put back. */
static void find_plain_data(void)
{
#ifdef __GLIBC__
    extern char testlab_data[], testlab_bss[], _edata[], _end[];
    struct buffer found[] = {{testlab_data, _edata - testlab_data},
                             {testlab_bss, _end - testlab_bss}};
    const void *ours[] = {areas, &arena, &testlab_steps, &caller, stdout};
    int is_apart = testlab_has_support;
    for (size_t i = 0; i < 2 * sizeof ours / sizeof *ours; i++)
        is_apart &= (size_t)((const char *)ours[i / 2] - found[i % 2].data) >= found[i % 2].size;
    if (is_apart)
        memcpy(plain_data, found, sizeof found);
#endif
    isolated |= testlab_has_support && !plain_data[0].data;
}

/* The compiler calls this at each basic block, so a loop in support code ends by the budget too. */
void __sanitizer_cov_trace_pc(void)
{
    if (arena && ++plain_blocks % BLOCKS_A_STEP == 0)
        TESTLAB_STEP(caller.line);
}

/* We do not see its writes, so no byte that it allocates is ever taken for unset. */
void *testlab_plain_realloc(void *old, unsigned long size)
{
    void *new = testlab_realloc(old, size);
    struct block *block = block_around(new);
    if (block)
        mark_set(block, new, size);
    return new;
}

void *testlab_plain_malloc(unsigned long size)
{
    return testlab_plain_realloc(NULL, size);
}

void testlab_uncontained(void)
{
    stop_because(TESTLAB_MISUSE, caller.line,
                 "support code used other programs, threads or the network, which testlab cannot run");
}

/* What is called in place of a function that nothing defines. See `linking.py`. */
void testlab_missing(const char *name)
{
    stop_because(TESTLAB_MISUSE, caller.line, "nothing defines `%s`", name);
}

/* Constructors and destructors run in each test, and not as the worker starts. */
void testlab_hook(void (*function)(void), int is_destructor)
{
    if (hook_count < MOST_HOOKS)
        hooks[hook_count++] = (__typeof__(*hooks)){function, is_destructor};
}

static void start_plain_code(void)
{
    plain_blocks = 0;
    for (int i = 0; i < hook_count; i++)
        hooks[i].is_destructor ? (void)atexit(hooks[i].function) : hooks[i].function();
}
