/* Whether a run infects: add up its notes, and compare the sums with the original's. */

enum { STATE_BUDGET = 32 << 20 }; /* bytes that one run's notes may read */

static long nesting; /* how many executions of the change have begun and not ended */
static struct sums {
    unsigned long outermost, all, recursion;
    char is_reached, is_blind;
} *sums, *original_sums; /* the latter for each test */

static void open_infection(void)
{
    sums = reserve_for_run(sizeof *sums);
    original_sums = reserve((test_count + 1) * sizeof *original_sums, MAP_SHARED);
}

static void reset_infection(void)
{
    nesting = 0;
    *sums = (struct sums){0};
}

static void add_note(struct testlab_variable *value)
{
    int has_state = testlab_site & HAS_STATE;
    nesting--;
    sums->is_blind |= has_state && bytes_seen > STATE_BUDGET;
    if (sums->is_blind)
        return;
    add_event(-1 - nesting, emit_note(value, has_state));
    sums->all = mixed(sums->all + 1, digest);
    sums->recursion = mixed(sums->recursion + 1, nesting);
    if (nesting == 0)
        sums->outermost = mixed(sums->outermost + 1, digest);
}

/* Executions nested in others are compared only if the two runs nest them alike. */
static char infection_letter(char verdict)
{
    struct sums *original = &original_sums[current_test];
    sums->is_blind |= verdict != '.'; /* the probes changed something that C leaves open */
    if (!testlab_mutant)
        *original = *sums;
    if (sums->is_blind || original->is_blind)
        return '.';
    if (sums->outermost != original->outermost
        || (sums->recursion == original->recursion && sums->all != original->all))
        return 'i';
    return sums->is_reached ? 'r' : '-';
}
