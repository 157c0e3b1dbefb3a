/* Weak mutation: at each comparison the original leaves a digest of its state, and a mutant's run
   stops as soon as its own digest settles the cell. */

enum { MOST_DIGESTS = 32 << 20, MOST_GIVEN = 128, COMPARED_BYTES = 256 << 20 };

/* What the original left at the current site: for each test, a run of digests. */
static struct {
    long site, used;
    struct left { long start, count, is_blind; } tests[];
} *left;
static unsigned long *digests;

static struct comparing {
    long count, printed;
    unsigned long text; /* a digest of what has been printed */
    char letter, is_blind;
} *comparing;

/* The entry's parameters as they were passed. The caller sees what they point to, even after the
   entry has moved on from it. */
static struct { struct testlab_variable copy; const char *parameter; } given[MOST_GIVEN];
static int given_count;
static struct buffer given_bytes;

static void open_weak(void)
{
    comparing = reserve_for_run(sizeof *comparing);
    given_bytes.data = reserve(OUTPUT_LIMIT, MAP_PRIVATE);
    if (mode != WEAK)
        return;
    left = reserve(sizeof *left + test_count * sizeof *left->tests, MAP_SHARED);
    digests = reserve(MOST_DIGESTS * sizeof *digests, MAP_SHARED);
}

static void reset_weak(void)
{
    *comparing = (struct comparing){0};
    if (mode != WEAK || testlab_mutant)
        return;
    if (left->site != testlab_site)
        left->site = testlab_site, left->used = 0;
    left->tests[current_test] = (struct left){left->used};
}

static void keep_given(struct testlab_frame *entry)
{
    given_bytes.size = given_count = 0;
    for (int i = 0; i < entry->count && given_count < MOST_GIVEN; i++) {
        struct testlab_variable copy = entry->variables[i];
        const char *parameter = (const char *)copy.address;
        copy.address = given_bytes.data + given_bytes.size;
        if (parameter && copy.shapes[0] != BYTES
            && append(&given_bytes, parameter, copy.size, OUTPUT_LIMIT))
            given[given_count].copy = copy, given[given_count++].parameter = parameter;
    }
}

/* The parts of the state that no variable leads to. */
static void digest_the_rest(void)
{
    hidden++;
    for (int i = 0; i < given_count; i++)
        if (memcmp((char *)given[i].copy.address, given[i].parameter, given[i].copy.size))
            emit_variable(&given[i].copy);
    hidden--;
    int error = errno;
    long size = output_so_far(), done = comparing->printed;
    if (isolated && size > done) {
        int file = openat(home, ".stdout", O_RDONLY);
        size = size < OUTPUT_LIMIT ? size : OUTPUT_LIMIT;
        size = done + pread(file, output.data + done, size - done, done);
        close(file);
    }
    errno = error;
    while (comparing->printed < size)
        comparing->text = mixed(comparing->text + 1, output.data[comparing->printed++]);
    digest = mixed(mixed(digest, comparing->text), other_output_digest());
}

static void settle(char letter)
{
    comparing->letter = letter;
    testlab_stop(TESTLAB_RETURNED, 0);
}

static void compare_note(struct testlab_variable *value)
{
    int has_state = testlab_site & HAS_STATE, repeats = testlab_site & REPEATS;
    if (comparing->letter) /* a process that the test forked has settled it */
        settle(comparing->letter);
    long turn = comparing->count++;
    struct left *own = mode == WEAK ? &left->tests[current_test] : NULL;
    if (own && testlab_mutant && turn >= own->count) {
        if (!own->is_blind)
            settle('K'); /* the original ended without coming here again */
        comparing->is_blind = 1;
    } else if (!own || !testlab_mutant) {
        comparing->is_blind |= bytes_seen > COMPARED_BYTES || (own && left->used == MOST_DIGESTS);
    }
    if (comparing->is_blind || (turn && !repeats))
        return;
    skips_untouched = 1;
    int state = emit_note(value, has_state);
    if (has_state)
        digest_the_rest();
    skips_untouched = 0;
    add_event(-1, state);
    if (!own) /* a traced run goes on, to show where the difference leads */
        return;
    if (!testlab_mutant)
        digests[left->used++] = digest, own->count++;
    else if (digests[own->start + turn] != digest)
        settle('K');
    if (!repeats)
        settle('.');
}

/* A run that no comparison has settled is judged by its end. `U` is unknown. */
static char weak_letter(char verdict)
{
    struct left *own = &left->tests[current_test];
    if (!testlab_mutant)
        own->is_blind = comparing->is_blind || (!comparing->letter && verdict != '.');
    if (comparing->letter)
        return comparing->letter;
    if (comparing->is_blind) /* had every execution left the same state, the ends would agree */
        return verdict != '.' && testlab_site & REPEATS ? verdict : 'U';
    return verdict == '.' && comparing->count < own->count ? 'K' : verdict;
}
