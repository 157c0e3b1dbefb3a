/* Which cell is next, and the letter that it gets. */

static const struct test **tests;

/* All that a child shares with the worker. */
static volatile struct {
    long job, next; /* the job and the test that are running */
    enum { UNTRIED, SLOW, ENDLESS } pace; /* what came of the mutant's first spare steps */
} *shared;
static char *row;        /* that job's */
static long jobs_to_run; /* in screening, just the first */

/* What a leader leaves in its followers' cells, each of which is then settled in its turn: one more
   than the index of a letter, and whether that took spare steps. `?` is for a run that had none. */
static const char results[] = ".KCTS?";
enum { TOOK_SPARE_STEPS = 8, LAST_RESULT = 15 };

static void load_tests(const char *path)
{
    struct stat status;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &status))
        fail(path);
    const char *data = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (data == MAP_FAILED)
        fail(path);
    test_count = *(const long *)data;
    tests = reserve((test_count + 1) * sizeof *tests, MAP_PRIVATE);
    data += sizeof(long);
    for (long i = 0; i < test_count; i++) {
        const struct test *test = tests[i] = (const struct test *)data;
        data += sizeof *test + padded(test->input_size + test->stdin_size);
        data += padded(test->expected_size);
    }
    close(file);
}

static inline int is_due(long index)
{
    unsigned char cell = row[index];
    return cell == '?' || cell >= FIRST_CLASS || cell <= LAST_RESULT;
}

static long next_test(long index)
{
    while (index < test_count && !is_due(index))
        index++;
    return shared->next = index;
}

static void take_job(void)
{
    struct job *job = job_at(shared->job);
    testlab_mutant = job->mutant, testlab_site = job->site, row = job->row;
}

static void next_job(void)
{
    if (mode == VARIABLES) {
        write_all(replies, row, test_count);
        write_differing();
    }
    shared->pace = UNTRIED;
    if (++shared->job < jobs_to_run)
        take_job();
}

/* A second kill shows that a C test is not the only one to kill this mutant. */
static int has_enough_kills(void)
{
    int kills = 0;
    for (long i = 0; testlab_has_c_tests && i < test_count; i++)
        kills += strchr("KCT", row[i]) != NULL;
    return !testlab_has_c_tests || kills > 1;
}

static void set_cell(long index, char letter)
{
    row[index] = letter;
    if (stops_at_kill && strchr("KCT", letter) && has_enough_kills())
        for (long later = index; later < test_count; later++)
            if (is_due(later))
                row[later] = '_';
}

/* For a score, it does not matter how a run ends once it has printed something wrong. */
static void stop_if_killed(void)
{
    if (!stops_at_kill || testlab_has_c_tests || isolated || tidies_files)
        return; /* output does not count, or could still be written over */
    const struct record *original = expected_record(tests[current_test]);
    const char *expected = (const char *)(original + 1) + original->real_size;
    int error = errno;
    fflush(own_out);
    errno = error;
    if (output.size > (size_t)original->output_size || memcmp(output.data, expected, output.size))
        testlab_stop(TESTLAB_EXITED, 0);
}

static int is_over_budget(void)
{
    return result.ending > TESTLAB_EXITED && result.ending <= TESTLAB_OUT_OF_TIME;
}

static void report(long index)
{
    if (recording)
        write_record();
    const struct test *test = tests[index];
    int may_abort = test->expected_size && is_abort(expected_record(test)->ending);
    int has_ended = result.ending <= TESTLAB_EXITED || (may_abort && is_abort(result.ending));
    if (shared->pace == UNTRIED && (is_over_budget() || is_past_budget))
        shared->pace = is_over_budget() ? ENDLESS : SLOW;
    char ending = has_ended ? '.' : 'C';
    char letter = mode < JUDGE || mode == STEER ? ending : verdict(test);
    current_test = index;
    if (mode == VARIABLES && ending == '.')
        compare_last_values(test);
    set_cell(index, mode >= INFECT ? noted_letter(letter) : letter);
}

/* Settle a cell by what its leader left there, if that is enough. */
static int take_result(long index)
{
    unsigned char cell = row[index];
    if (cell > LAST_RESULT)
        return 0;
    char letter = results[cell % TOOK_SPARE_STEPS - 1];
    if (cell & TOOK_SPARE_STEPS && shared->pace == ENDLESS)
        letter = 'T';
    if (letter == '?')
        return 0;
    if (cell & TOOK_SPARE_STEPS && shared->pace == UNTRIED)
        shared->pace = letter == 'T' ? ENDLESS : SLOW;
    set_cell(index, letter);
    return 1;
}

static void do_test(long index)
{
    int leads = mode == JUDGE && !regions, is_endless = shared->pace == ENDLESS;
    current_test = index;
    if (take_result(index))
        return;
    if (leads)
        lead_class(shared->job);
    run(tests[index], is_endless);
    report(index);
    if (leads && region->agreeing && !is_unchecked && !has_overflowed) {
        char letter = row[index] == 'T' && is_endless && !has_repeated ? '?' : row[index];
        int took_spare_steps = is_past_budget || is_over_budget();
        credit_followers(strchr(results, letter) - results + 1 + took_spare_steps * TOOK_SPARE_STEPS);
    }
}
