/* Which tests of a test file run. This text is put in front of each file of its program. */

struct {
    const char *tests; /* their names, with a space on each side */
    int skips;         /* whether statements that serve only the other tests are skipped */
    int passing;       /* what another test returns, at once, if it is still called */
    int surveys;       /* whether to log what happens */
    int is_inside;     /* whether a test is running, so that those it calls are helpers */
    int line;          /* the last that the test itself has reached, for a message */
    int asserts;       /* whether that test has assertions, so that its words do not count */
    int has_failed;    /* whether a failure was seen that `main` may not report */
} testlab_choice;

#define TESTLAB_RUNS(name) __builtin_strstr(testlab_choice.tests, name)

static int testlab_is_left_out(const void *function);

/* The first word holds three digits, and then the names. */
static inline void testlab_choose(const char *word)
{
    testlab_choice = (__typeof__(testlab_choice)){word + 3, word[0] & 1, word[1] & 1, word[2] & 1};
}

static inline void testlab_conclude(int status)
{
    testlab_exit(status & 0xFF ? status : testlab_choice.has_failed);
}

/* `TESTLAB_FOR_f` stands for a call of `f`. Each notes a verdict that `main` might drop. */

#define TESTLAB_FOR_exit testlab_conclude
#define TESTLAB_FOR_UnityDefaultTestRun(...) \
    (UnityDefaultTestRun(__VA_ARGS__), (void)(testlab_choice.has_failed |= Unity.TestFailures > 0))
#define TESTLAB_FOR_UnityConcludeTest() \
    (UnityConcludeTest(), (void)(testlab_choice.has_failed |= Unity.TestFailures > 0))
#define TESTLAB_FOR_srunner_run_all(runner, mode)                             \
    ({                                                                        \
        SRunner *testlab_runner = runner;                                     \
        srunner_run_all(testlab_runner, mode);                                \
        testlab_choice.has_failed |= srunner_ntests_failed(testlab_runner) > 0; \
    })

/* cmocka gets a table of just the chosen tests, so that the fixtures of the others do not run. */
#define TESTLAB_FOR__cmocka_run_group_tests(name, table, count, set_up, tear_down)             \
    ({                                                                                         \
        const struct CMUnitTest *testlab_all = table;                                          \
        unsigned long testlab_count = count, testlab_kept = 0;                                 \
        struct CMUnitTest testlab_chosen[testlab_count + 1];                                   \
        for (unsigned long testlab_i = 0; testlab_i < testlab_count; testlab_i++)              \
            if (!testlab_is_left_out(testlab_all[testlab_i].test_func))                        \
                testlab_chosen[testlab_kept++] = testlab_all[testlab_i];                       \
        int testlab_failures = !testlab_kept ? 0                                               \
            : _cmocka_run_group_tests(name, testlab_chosen, testlab_kept, set_up, tear_down);  \
        testlab_choice.has_failed |= testlab_failures != 0;                                    \
        testlab_failures;                                                                      \
    })
