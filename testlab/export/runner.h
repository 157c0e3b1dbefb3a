/* Run each test in a process of its own, and report each check that fails. */

enum { TESTLAB_PASSED = 100, TESTLAB_FAILED, TESTLAB_SHOWN = 60 };

struct testlab_test {
    const char *name;
    void (*run)(void);
};

static const char *testlab_name;
static int testlab_report = 1, testlab_verdict = TESTLAB_PASSED, testlab_call;
static int testlab_is_skipped; /* an earlier call has exited, so this one was not made */
static int testlab_is_missing; /* the value about to be checked was never set */

/* `text` is what the latest call wrote. */
static struct testlab_stream {
    int file;
    char *text;
    long size, start;
} testlab_output, testlab_errors;

static void testlab_forget(void);

static void testlab_need(int has_worked, const char *what)
{
    if (!has_worked) {
        testlab_c_perror(what);
        testlab_c_exit(1);
    }
}

static int testlab_fail(const char *name, long index, const char *expected, const char *actual)
{
    char element[32] = "";
    if (index >= 0)
        testlab_c_snprintf(element, sizeof element, "[%ld]", index);
    testlab_c_dprintf(testlab_report, "FAIL %s, call %d: %s%s: expected %s, but got %s\n",
                      testlab_name, testlab_call, name, element, expected, actual);
    testlab_verdict = TESTLAB_FAILED;
    return 0;
}

static int testlab_is_unset(void)
{
    int is_unset = testlab_is_missing || testlab_is_skipped;
    testlab_is_missing = 0;
    return is_unset;
}

/* Numbers */

static char *testlab_show_int(char *text, __int128_t value)
{
    testlab_c_snprintf(text, 32, value < 0 ? "%ld" : "%lu", (long)value);
    return text;
}

static char *testlab_show_real(char *text, double value)
{
    testlab_c_snprintf(text, 32, "%.17g", value);
    return text;
}

static int testlab_int(const char *name, long index, __int128_t actual, __int128_t expected)
{
    char wanted[32], found[32];
    int is_unset = testlab_is_unset();
    if (!is_unset && actual == expected)
        return 1;
    return testlab_fail(name, index, testlab_show_int(wanted, expected),
                        is_unset ? "<unset>" : testlab_show_int(found, actual));
}

static int testlab_is_near(double actual, double expected, double tolerance)
{
    if (!__builtin_isfinite(expected))
        return actual == expected || (actual != actual && expected != expected);
    double scale = expected ? __builtin_fabs(expected) : 1;
    return __builtin_fabs(actual - expected) <= tolerance * scale;
}

static int testlab_real(const char *name, long index, double actual, double expected, int size)
{
    char wanted[32], found[32];
    int is_unset = testlab_is_unset();
    double tolerance = size == sizeof(float) ? TESTLAB_FLOAT_TOLERANCE : TESTLAB_TOLERANCE;
    if (!is_unset && testlab_is_near(actual, expected, tolerance))
        return 1;
    return testlab_fail(name, index, testlab_show_real(wanted, expected),
                        is_unset ? "<unset>" : testlab_show_real(found, actual));
}

/* Pointers */

static int testlab_is_wild(const volatile void *pointer)
{
    return pointer == TESTLAB_BLANK(void *);
}

static int testlab_is_blank(const volatile void *object, long size)
{
    while (size && ((const unsigned char *)object)[size - 1] == 0xFE)
        size--;
    return size == 0;
}

/* A count of -1 stands for NULL. Outside the heap, the number of elements is not known. */
static int testlab_elements(const char *name, const volatile void *pointer, long size, long count)
{
    char wanted[48], found[48];
    long room = testlab_room(pointer, 0), actual = room < 0 || !size ? 1 : (room + size - 1) / size;
    if (count > actual && (room < 0 || count * size <= testlab_room(pointer, 1)))
        actual = count; /* the last ones may hold the byte 0xFE */
    const char *other = testlab_is_unset() ? "<unset>" : 0;
    if (testlab_is_wild(pointer))
        other = "<invalid pointer>";
    if (!other && count == (pointer ? actual : -1))
        return 1;
    testlab_c_snprintf(wanted, sizeof wanted, "a pointer to %ld element(s)", count);
    testlab_c_snprintf(found, sizeof found, "a pointer to %ld element(s)", actual);
    return testlab_fail(name, -1, count < 0 ? "NULL" : wanted,
                        other ? other : pointer ? found : "NULL");
}

/* Text */

enum testlab_end { TESTLAB_AT_NUL, TESTLAB_AT_UNSET, TESTLAB_AT_LAST };

/* In quotes, from a little before the first difference. */
static char *testlab_show_text(char *shown, const char *text, long size, long difference)
{
    long at = difference > TESTLAB_SHOWN / 2 ? difference - TESTLAB_SHOWN / 2 : 0;
    char *next = shown + testlab_c_snprintf(shown, 5, "%s\"", at ? "..." : "");
    for (long end = at + TESTLAB_SHOWN; at < size && at < end; at++) {
        unsigned char c = text[at];
        const char *form = c == '"' || c == '\\' ? "\\%c" : c < 32 || c > 126 ? "\\%03o" : "%c";
        next += testlab_c_snprintf(next, 5, c == '\n' ? "\\n" : form, c);
    }
    testlab_c_snprintf(next, 5, "\"%s", at < size ? "..." : "");
    return shown;
}

static int testlab_bytes(const char *name, const char *actual, long size, const char *expected,
                         long expected_size)
{
    char wanted[5 * TESTLAB_SHOWN], found[5 * TESTLAB_SHOWN];
    const char *other = testlab_is_unset() ? "<unset>" : actual ? 0 : "NULL";
    long same = 0;
    while (!other && same < size && same < expected_size && actual[same] == expected[same])
        same++;
    if (!other && same == size && same == expected_size)
        return 1;
    return testlab_fail(name, -1, testlab_show_text(wanted, expected, expected_size, same),
                        other ? other : testlab_show_text(found, actual, size, same));
}

/* `room` is the length of an array, or -1 for a pointer. */
static int testlab_text(const char *name, const volatile void *object, long room,
                        enum testlab_end end, const char *expected, long expected_size)
{
    const char *text = testlab_is_wild(object) ? "<invalid pointer>" : (const char *)object;
    long size = 0;
    room = room < 0 ? testlab_room(text, 0) : room;
    while (text && size != room && text[size] && (end != TESTLAB_AT_UNSET || text[size] != '\xFE'))
        size++;
    for (long at = size; end == TESTLAB_AT_LAST && at < room; at++)
        if (text[at] && text[at] != '\xFE')
            size = at + 1;
    return testlab_bytes(name, text, size, expected, expected_size);
}

/* Drop the white space at the end of each line and of the text, and give the size that is left. */
static long testlab_trim(char *text, long size)
{
    long kept = 0, line = 0, visible = 0;
    for (long at = 0; at < size; at++) {
        char c = text[at];
        if (c == '\n')
            kept = visible > line ? visible : line, line = kept + 1;
        text[kept++] = c;
        if (c != ' ' && (c < '\t' || c > '\r'))
            visible = kept;
    }
    return visible;
}

static int testlab_is_word(const char *text, long size, long at)
{
    char c = at < 0 || at >= size ? ' ' : text[at];
    return c == '_' || (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z');
}

/* Drop the sign of each NaN and the spaces around it, and give the size that is left. */
static long testlab_plain_nans(char *text, long size)
{
    long kept = 0;
    for (long at = 0, is_after_word = 0; at < size;) {
        int is_nan = !is_after_word && at + 3 <= size && !testlab_is_word(text, size, at + 3)
            && !(__builtin_memcmp(text + at, "nan", 3) && __builtin_memcmp(text + at, "NAN", 3));
        if (is_nan && kept && (text[kept - 1] == '-' || text[kept - 1] == '+'))
            kept--;
        while (is_nan && kept && text[kept - 1] == ' ')
            kept--;
        is_after_word = !is_nan && testlab_is_word(text, size, at);
        for (long end = at + (is_nan ? 3 : 1); at < end;)
            text[kept++] = text[at++];
        while (is_nan && at < size && text[at] == ' ')
            at++;
    }
    return kept;
}

static int testlab_printed(const char *name, const struct testlab_stream *stream,
                           const char *expected, long size, int is_exact)
{
    char *wanted = testlab_argument(expected, size, size);
    char *found = testlab_argument(stream->text, stream->size, stream->size);
    long found_size = testlab_plain_nans(found, stream->size);
    size = testlab_plain_nans(wanted, size);
    if (is_exact)
        return testlab_bytes(name, found, found_size, wanted, size);
    return testlab_bytes(name, found, testlab_trim(found, found_size), wanted,
                         testlab_trim(wanted, size));
}

static void testlab_read_new(struct testlab_stream *stream)
{
    long size = testlab_c_lseek(stream->file, 0, 2) - stream->start;
    stream->text = testlab_c_realloc(stream->text, size + 1);
    size = testlab_c_pread(stream->file, stream->text, size, stream->start);
    stream->start += stream->size = size < 0 ? 0 : size;
}

/* Calls */

static int testlab_begin_call(void)
{
    testlab_call++;
    testlab_forget();
    testlab_is_skipped = testlab_has_exited;
    return !testlab_is_skipped;
}

static void testlab_end_call(void)
{
    testlab_c_fflush(0);
    testlab_read_new(&testlab_output);
    testlab_read_new(&testlab_errors);
}

/* `argv`, from words that each end with a NUL. */
static char **testlab_words(int count, const char *words, long size)
{
    char **argv = testlab_calloc(count + 1, sizeof *argv);
    char *next = testlab_argument(words, size, size);
    for (int i = 0; i < count; i++)
        for (argv[i] = next; *next++;)
            continue;
    return argv;
}

/* Tests */

static int testlab_redirect(int descriptor)
{
    void *file = testlab_c_tmpfile();
    testlab_need(file != 0, "tmpfile");
    testlab_c_dup2(testlab_c_fileno(file), descriptor);
    return testlab_c_fileno(file);
}

static void testlab_limit(int resource, unsigned long most)
{
    unsigned long limits[2];
    testlab_c_getrlimit(resource, limits);
    limits[0] = most < limits[1] ? most : limits[1];
    testlab_c_setrlimit(resource, limits);
}

static void testlab_child(const struct testlab_test *test)
{
    enum { TESTLAB_FILE_SIZE = 1, TESTLAB_STACK = 3, TESTLAB_CORE = 4 };
    testlab_name = test->name;
    testlab_report = testlab_c_dup(1);
    testlab_redirect(0);
    testlab_output.file = testlab_redirect(1);
    testlab_errors.file = testlab_redirect(2);
    if (testlab_c_lseek(testlab_report, 0, 1) < 32 << 20) /* the limit holds for the report too */
        testlab_limit(TESTLAB_FILE_SIZE, 64 << 20);
    testlab_limit(TESTLAB_STACK, 60 << 20);
    testlab_limit(TESTLAB_CORE, 0);
    testlab_c_alarm(TESTLAB_SECONDS);
    test->run();
    testlab_c_exit(testlab_verdict);
}

static int testlab_remove_entry(const char *path, const void *status, int kind, void *walk)
{
    (void)status, (void)kind, (void)walk;
    return testlab_c_remove(path);
}

/* The test runs in an empty folder, in case the program writes files. */
static int testlab_passes(const struct testlab_test *test)
{
#ifdef __APPLE__
    enum { TESTLAB_ALARM = 14, TESTLAB_CONTENTS_FIRST = 4, TESTLAB_NO_LINKS = 1 };
#else
    enum { TESTLAB_ALARM = 14, TESTLAB_CONTENTS_FIRST = 8, TESTLAB_NO_LINKS = 1 };
#endif
    char folder[4096], *parent = testlab_c_getenv("TMPDIR");
    testlab_c_snprintf(folder, sizeof folder, "%s/tests-XXXXXX", parent ? parent : "/tmp");
    testlab_need(testlab_c_mkdtemp(folder) != 0, folder);
    int status = 0, child = testlab_c_fork();
    if (child == 0) {
        testlab_need(testlab_c_chdir(folder) == 0, folder);
        testlab_child(test);
    }
    testlab_need(child > 0 && testlab_c_waitpid(child, &status, 0) == child, "fork");
    testlab_c_nftw(folder, testlab_remove_entry, 16, TESTLAB_CONTENTS_FIRST | TESTLAB_NO_LINKS);
    int signal = status & 0x7F, verdict = signal ? 0 : status >> 8;
    if (signal == TESTLAB_ALARM)
        testlab_c_dprintf(1, "FAIL %s: did not end in %d s\n", test->name, TESTLAB_SECONDS);
    else if (signal)
        testlab_c_dprintf(1, "FAIL %s: crashed: %s\n", test->name, testlab_c_strsignal(signal));
    else if (verdict != TESTLAB_PASSED && verdict != TESTLAB_FAILED)
        testlab_c_dprintf(1, "FAIL %s: ended early with status %d\n", test->name, verdict);
    return verdict == TESTLAB_PASSED;
}

static int testlab_run(const struct testlab_test *tests, int count)
{
    int passed = 0;
    for (int i = 0; i < count; i++)
        passed += testlab_passes(tests + i);
    testlab_c_dprintf(1, "%d passed, %d failed\n", passed, count - passed);
    return passed < count;
}
