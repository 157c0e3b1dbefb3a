/* Screening: one run of the original shows which mutants a test cannot kill (see `screening.py`).

   Each time a region is evaluated, it is evaluated again under each of its mutants. One that gives
   the original's value every time would run just as the original does. Those that give one other
   value the first time form a *class*: they run alike, unless they come to the region again. */

enum { FIRST_CLASS = 128, CLASSES = 128 }; /* in a row, a class stands in place of a `?` */

/* A job. Its row keeps `?` for as long as the mutant agrees with the original on that test. */
struct follower {
    int mutant;
    char *row;
};
struct region {
    struct follower *followers; /* the first `agreeing` of them are still worth trying */
    int count, agreeing;
    long passes, test; /* the latter is one more than the test that both counts are for */
};

static struct buffer screened; /* all the rows */
static struct region *regions, *region;
static int trying; /* an index among the region's followers; past the last for the original */
static int errno_before;
static struct { char value[32]; int error; } unmutated;
static unsigned long class_values[CLASSES];
static int class_count;
static jmp_buf resume;
void *const testlab_resume = resume;
int testlab_screening;
long testlab_passes;

/* The first job is the original's run, and counts the regions and the other jobs. Those come
   sorted by region, which each has in place of a site. */
static void open_screen(int region_count, int job_count)
{
    struct follower *next = reserve(job_count * sizeof *next, MAP_PRIVATE);
    screened.size = job_count * test_count;
    char *row = screened.data = reserve(screened.size, MAP_SHARED);
    regions = reserve(region_count * sizeof *regions, MAP_PRIVATE);
    for (int job[2]; read_all(jobs, job, sizeof job) && read_all(jobs, row, test_count); next++) {
        if (!regions[job[1]].count++)
            regions[job[1]].followers = next;
        *next = (struct follower){job[0], row};
        row += test_count;
    }
    testlab_mutant = testlab_site = 0;
    testlab_screening = 1;
}

static void drop_follower(int index)
{
    struct follower dropped = region->followers[index];
    region->followers[index] = region->followers[--region->agreeing];
    region->followers[region->agreeing] = dropped;
}

int testlab_enter_region(int number)
{
    region = &regions[number];
    if (region->test != current_test + 1) {
        region->test = current_test + 1;
        region->passes = class_count = 0;
        for (int i = region->agreeing = region->count; i--;)
            if (region->followers[i].row[current_test] == '-')
                drop_follower(i);
    }
    region->passes++;
    trying = region->agreeing;
    errno_before = errno;
    return trying;
}

/* Note what the follower that was tried did, if it disagreed, and move on to the next. After the
   last, the original is evaluated once more, and the run goes on from its value. */
static void try_next(char disagreement)
{
    if (disagreement) {
        region->followers[trying].row[current_test] = disagreement;
        drop_follower(trying);
    }
    testlab_mutant = trying ? region->followers[--trying].mutant : 0;
    errno = errno_before;
}

static char class_of(const void *value, size_t size)
{
    unsigned long bits = 0;
    if (region->passes > 1 || size > sizeof bits || errno != unmutated.error)
        return 'i';
    memcpy(&bits, value, size);
    int class = 0;
    while (class < class_count && class_values[class] != bits)
        class++;
    if (class == CLASSES)
        return 'i';
    class_values[class] = bits;
    class_count += class == class_count;
    return (char)(FIRST_CLASS + class);
}

int testlab_try_again(const volatile void *value, unsigned long size)
{
    if (!testlab_mutant) {
        if (!trying)
            return 0;
        memcpy(unmutated.value, (const void *)value, size);
        unmutated.error = errno;
    }
    int differs = errno != unmutated.error || memcmp(unmutated.value, (const void *)value, size);
    try_next(differs ? class_of((const void *)value, size) : 0);
    return 1;
}

/* A region changes nothing, so a follower that stops in it can simply be left behind. */
static void leave_follower(char letter)
{
    if (testlab_screening && testlab_mutant) {
        try_next(letter);
        _longjmp(resume, 1);
    }
}

/* Where the letter of a cell's class is kept, while this process judges the mutants of one region.
   It is 0 until one of the class has been run. */
static char *class_letter(unsigned char cell)
{
    static char *letters;
    static int site, used;
    if (cell < FIRST_CLASS)
        return NULL;
    if (!letters)
        letters = reserve(CLASSES * test_count, MAP_PRIVATE);
    if (site != testlab_site) {
        memset(letters, 0, used * test_count);
        site = testlab_site;
        used = 0;
    }
    if (cell - FIRST_CLASS >= used)
        used = cell - FIRST_CLASS + 1;
    return &letters[(cell - FIRST_CLASS) * test_count + current_test];
}
