/* One run stands for many mutants (see `screening.py`).

   A run has a *leader*: the original, or a mutant. Each time that it evaluates a region, the region
   is evaluated again under each *follower*. One that gives the leader's value every time would run
   just as the leader does. Those that part from it at the same time and with the same value get one
   *class*, and the first of them later leads the others. A class is only a guess at who will
   agree, so two that share a number cost time and change no verdict.

   One pass through a region goes like this (see `TESTLAB_SCREEN`):

       testlab_enter_region    are there followers left to try?
       the expression          first under the leader, whose value is kept in `led`
       testlab_try_again       compare that value with `led`, and switch on the next follower
       the expression          and so on. A follower that crashes comes back by `leave_follower`
       the expression          under the leader again, for the value that the run goes on with */

enum { FIRST_CLASS = 128, CLASSES = 128 }; /* in a row, a class stands in place of a `?` */
static const long CRASHED = LONG_MIN;      /* in place of an outcome's error; no `errno` is that */
enum { MANY_PASSES = 1 << 16, STEPS_A_FOLLOWER = 3, MOST_REGIONS = 1 << 20 };

struct region {
    struct job **followers; /* the first `agreeing` of them are still worth trying */
    int count, agreeing;
    long passes, test; /* the latter is one more than the test that both counts are for */
};

static struct region *regions, *region; /* a mutant leads in just one, and has no `regions` */
static int leader, is_in_region;
static char leading_cell;
static int trying; /* an index among the region's followers; past the last for the leader */
static int *error_number, errno_before; /* `errno` itself is a call */
static volatile long *pulse; /* followers take time, which the clock must not hold against a run */
static struct outcome { unsigned long words[2]; long error; } led; /* a scalar, and `errno` */
static jmp_buf resume;
void *const testlab_resume = resume;
int testlab_screening;

static void open_screening(void)
{
    error_number = &errno;
    pulse = reserve(sizeof *pulse, MAP_SHARED);
}

/* The original leads all the other jobs, in their regions. Those come sorted by region, which each
   has in place of a site. */
static void lead_every_region(void)
{
    struct job **next = reserve(job_count * sizeof *next, MAP_PRIVATE);
    regions = reserve(MOST_REGIONS * sizeof *regions, MAP_PRIVATE);
    for (long number = 1; number < job_count; number++, next++) {
        *next = job_at(number);
        if (!regions[(*next)->site].count++)
            regions[(*next)->site].followers = next;
    }
    leading_cell = '?';
    testlab_screening = 1;
}

/* A mutant leads the later jobs that have its region, and its class on the current test. */
static void lead_class(long number)
{
    static struct region own;
    struct job *job = job_at(number);
    if (!own.followers)
        own.followers = reserve(job_count * sizeof *own.followers, MAP_PRIVATE);
    region = &own;
    own.agreeing = own.passes = is_in_region = 0;
    leader = job->mutant;
    leading_cell = job->row[current_test];
    while ((unsigned char)leading_cell >= FIRST_CLASS && ++number < job_count
           && job_at(number)->site == job->site)
        if (job_at(number)->row[current_test] == leading_cell)
            own.followers[own.agreeing++] = job_at(number);
    testlab_screening = own.agreeing > 0;
}

/* Write in the cells of those that have agreed to the end, in forked processes too. */
static void credit_followers(char cell)
{
    for (int i = 0; !is_in_region && i < region->agreeing; i++)
        if (region->followers[i]->row[current_test] == leading_cell)
            region->followers[i]->row[current_test] = cell;
}

static void drop_follower(int index)
{
    struct job *dropped = region->followers[index];
    region->followers[index] = region->followers[--region->agreeing];
    region->followers[region->agreeing] = dropped;
}

/* Where a long run does little but pass through the region, a follower is faster by itself. */
RARE static void dismiss_followers(void)
{
    if (regions || isolated || region->passes * STEPS_A_FOLLOWER < steps_given - testlab_steps)
        return;
    while (region->agreeing)
        region->followers[--region->agreeing]->row[current_test] = '?';
}

int testlab_enter_region(int number)
{
    if (regions && (region = &regions[number])->test != current_test + 1) {
        region->test = current_test + 1;
        region->passes = 0;
        for (int i = region->agreeing = region->count; i--;)
            if (region->followers[i]->row[current_test] == '-')
                drop_follower(i);
    }
    if (++region->passes == MANY_PASSES)
        dismiss_followers();
    *pulse += region->agreeing;
    errno_before = *error_number;
    is_in_region = (trying = region->agreeing) > 0;
    testlab_screening = regions || trying;
    return trying;
}

static char class_of(unsigned long value)
{
    unsigned class = mixed(mixed(1, region->passes), value) >> 32;
    class += (char)(FIRST_CLASS + class % CLASSES) == leading_cell;
    return (char)(FIRST_CLASS + class % CLASSES);
}

/* Note what the follower that was tried did, if it disagreed, and move on to the next. After the
   last, the leader's expression is evaluated once more, and the run goes on from there. */
static void try_next(char disagreement)
{
    if (disagreement) {
        region->followers[trying]->row[current_test] = disagreement;
        drop_follower(trying);
    }
    is_in_region = trying > 0;
    testlab_mutant = trying ? region->followers[--trying]->mutant : leader;
    *error_number = errno_before;
}

RARE static struct outcome outcome_of(const volatile void *value, size_t size)
{
    struct outcome found = {.error = *error_number};
    memcpy(found.words, (const void *)value, size);
    return found;
}

BUSY int testlab_try_again(const volatile void *value, unsigned long size)
{
    if (!is_in_region)
        return 0;
    struct outcome now = {.error = *error_number};
    if (size == sizeof(int)) /* the usual case, with no call */
        now.words[0] = *(const unsigned *)value;
    else
        now = outcome_of(value, size);
    if (testlab_mutant == leader)
        led = now;
    int agrees = now.error == led.error && now.words[0] == led.words[0]
                 && now.words[1] == led.words[1];
    try_next(agrees ? 0 : class_of(now.words[0]));
    return 1;
}

/* A region changes nothing, so an expression that stops in it can simply be left behind. `is_sure`
   says that one of our checks stopped it, as it would in a run of its own. */
static void leave_follower(int is_sure)
{
    if (!is_in_region || (testlab_mutant == leader && (regions || !is_sure)))
        return;
    if (testlab_mutant == leader)
        led.error = CRASHED;
    if (is_sure && regions)
        try_next('C');
    else
        try_next(is_sure && led.error == CRASHED ? 0 : class_of(-1));
    _longjmp(resume, 1);
}
