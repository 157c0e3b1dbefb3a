/* For a search: each outcome that a run takes, and how near it came to another. */

enum { MOST_TURNS = 1000 }; /* that are kept of one run */

/* Laid out as `steering.py` reads it. */
struct turn {
    int test, call, mark, unused;
    double distance;
};

double testlab_distance;
static struct turns {
    long count, calls;
    struct turn list[];
} *turns; /* of all the tests, so shared with the parent process */

static void open_steering(void)
{
    if (mode == STEER)
        turns = reserve(sizeof *turns + (2 * test_count + 1) * MOST_TURNS * sizeof *turns->list,
                        MAP_SHARED); /* a test that kills its process may run twice */
}

static void add_turn(int mark)
{
    if (++marks <= MOST_TURNS)
        turns->list[turns->count++] = (struct turn){
            current_test, current_frame ? current_frame->call : 0, mark, 0, testlab_distance};
}

/* Korel's branch distance, from 0 to 1 as Arcuri (2010) scales it. `comparison` has a bit for
   each of less, equal and greater that makes it true. */
int testlab_compared(int comparison, long double left, long double right)
{
    enum { LESS = 1, EQUAL = 2, GREATER = 4 };
    int found = left < right ? LESS : left == right ? EQUAL : left > right ? GREATER : 0;
    int truth = found ? (comparison & found) != 0 : comparison == (LESS | GREATER);
    int is_strict = ((comparison & EQUAL) != 0) == truth; /* to make them equal is not enough */
    double gap = fabsl(left - right) + is_strict * 1e-9;
    testlab_distance = isfinite(gap) ? gap / (gap + 1) : 1;
    return truth;
}
