/* The words in which the tests are written. */

#ifndef NULL
#define NULL ((void *)0)
#endif

/* Arguments lie in the heap. `count` and `room` include any zeros that follow the values. */
#define ARRAY(type, count, ...) \
    testlab_argument((type[]){__VA_ARGS__}, sizeof (type[]){__VA_ARGS__}, count * sizeof(type))
#define TEXT(text, room) testlab_argument(text, sizeof text, room)
#define WORDS(count, words) testlab_words(count, words, sizeof words)
#define STDIN(text) testlab_c_pwrite(0, text, sizeof text - 1, 0)

#define CALL(...) \
    do { \
        if (testlab_begin_call()) \
            if (!testlab_c_setjmp(testlab_escape)) { __VA_ARGS__; } \
        testlab_end_call(); \
    } while (0)
#define CALL_INTO(result, ...) \
    CALL(__auto_type testlab_value = __VA_ARGS__; \
         testlab_c_memcpy((void *)&result, &testlab_value, sizeof result))

#define MAY_ABORT() testlab_may_abort = 1
#define EXPECT_ABORT() \
    (void)(testlab_has_aborted || testlab_fail("ending", -1, "an abort", "a normal end"))

/* Values that may be unset: a local's last value, what a call that returned left, and the status
   of a call that exited. A FIELD is unset if it holds the fill pattern. UNSET(type) is an element
   that was never set. */
#define TESTLAB_IF(is_set, object) (*(testlab_is_missing = !(is_set), &(object)))
#define LAST(local) TESTLAB_IF(local.testlab_is_set, local.testlab_value)
#define RETURNED(object) TESTLAB_IF(!testlab_has_exited, object)
#define STATUS() TESTLAB_IF(testlab_has_exited && !testlab_has_aborted, testlab_status)
#define FIELD(object) (*__extension__({ \
    __typeof__(&(object)) testlab_field = &(object); \
    testlab_is_missing |= testlab_is_blank(testlab_field, sizeof *testlab_field); \
    testlab_field; }))
#define UNSET(type) TESTLAB_BLANK_BYTES(type)

#define EXPECT_INT(name, actual, expected) testlab_int(name, -1, actual, expected)
#define TESTLAB_REAL(name, index, actual, expected) \
    testlab_real(name, index, actual, expected, sizeof(actual))
#define EXPECT_REAL(name, actual, expected) TESTLAB_REAL(name, -1, actual, expected)
#define EXPECT_UNSET(name, actual) \
    (void)((void)(actual), testlab_is_unset() || testlab_fail(name, -1, "<unset>", "a value"))
#define TESTLAB_UNSET_NUMBER(show, name, actual) \
    ((void)(actual), \
     testlab_is_unset() || testlab_fail(name, -1, "<unset>", show((char[32]){0}, actual)))
#define EXPECT_UNSET_INT(name, actual) (void)TESTLAB_UNSET_NUMBER(testlab_show_int, name, actual)
#define EXPECT_UNSET_REAL(name, actual) (void)TESTLAB_UNSET_NUMBER(testlab_show_real, name, actual)
#define MISSING(name, expected) testlab_fail(name, -1, expected, "no such variable")

/* Of an array, the first element that differs is reported. */
#define TESTLAB_EACH(check, type, name, actual, ...) \
    do { \
        type testlab_all[] = {__VA_ARGS__}; \
        long testlab_n = sizeof testlab_all / sizeof(type); \
        for (long testlab_i = 0; testlab_i < testlab_n; testlab_i++) \
            if (!check(name, testlab_i, (actual)[testlab_i], testlab_all[testlab_i])) \
                break; \
    } while (0)
#define EXPECT_INTS(...) TESTLAB_EACH(testlab_int, __int128_t, __VA_ARGS__)
#define EXPECT_REALS(...) TESTLAB_EACH(TESTLAB_REAL, double, __VA_ARGS__)

/* The elements that a test leaves out are zero, or were never set. */
#define IS_SET(object) !testlab_is_blank(&(object), sizeof(object))
#define EXPECT_ZEROS(name, actual, first, end) \
    for (long testlab_i = first; testlab_i < end; testlab_i++) \
        if (IS_SET((actual)[testlab_i]) && !TESTLAB_REAL(name, testlab_i, (actual)[testlab_i], 0)) \
            break

/* A failed REQUIRE ends the test, since the checks after it would follow the pointer. */
#define EXPECT_NULL(name, actual) testlab_elements(name, actual, 1, -1)
#define REQUIRE_ELEMENTS(name, actual, count) \
    if (!testlab_elements(name, actual, sizeof *(actual), count)) return

/* TEXT ends at a NUL, CHARS also at a character that is unset, and BYTES go on past a NUL. */
#define TESTLAB_ROOM(text) \
    (__builtin_types_compatible_p(__typeof__(text), __typeof__(&*(text))) ? -1 : (long)sizeof(text))
#define TESTLAB_TEXT(end, name, actual, expected) \
    testlab_text(name, actual, TESTLAB_ROOM(actual), end, expected, sizeof expected - 1)
#define EXPECT_TEXT(...) TESTLAB_TEXT(TESTLAB_AT_NUL, __VA_ARGS__)
#define EXPECT_CHARS(...) TESTLAB_TEXT(TESTLAB_AT_UNSET, __VA_ARGS__)
#define EXPECT_BYTES(...) TESTLAB_TEXT(TESTLAB_AT_LAST, __VA_ARGS__)

/* What the call printed: exactly, or but for white space at the ends of lines. */
#define TESTLAB_PRINTED(stream, is_exact, name, expected) \
    testlab_printed(name, &stream, expected, sizeof expected - 1, is_exact)
#define EXPECT_PRINTED(...) TESTLAB_PRINTED(testlab_output, 1, __VA_ARGS__)
#define EXPECT_PRINTED_ERRORS(...) TESTLAB_PRINTED(testlab_errors, 1, __VA_ARGS__)
#define EXPECT_LINES(...) TESTLAB_PRINTED(testlab_output, 0, __VA_ARGS__)
#define EXPECT_ERRORS(...) TESTLAB_PRINTED(testlab_errors, 0, __VA_ARGS__)
