/* A caller cannot see a local. So each has a guard, which keeps a copy of its value as its scope
   ends. */

/* Whether a variable has been given a value. TESTLAB_ASK looks for the fill pattern, 0xFE. */
enum { TESTLAB_UNSET, TESTLAB_SET, TESTLAB_ASK };

struct testlab_guard {
    const volatile void *object;
    void *copy;
    unsigned long size;
    char *has_copy;
    int state;
    struct testlab_guard *outer;
};
struct testlab_guard *testlab_innermost;

static inline void testlab_note(struct testlab_guard *guard)
{
    const unsigned char *bytes = (const unsigned char *)guard->object;
    for (unsigned long i = 0; guard->state == TESTLAB_ASK && i < guard->size; i++)
        if (bytes[i] != 0xFE)
            guard->state = TESTLAB_SET;
    if (guard->state == TESTLAB_SET) {
        __builtin_memcpy(guard->copy, bytes, guard->size);
        *guard->has_copy = 1;
    }
    testlab_innermost = guard->outer;
}

/* `exit` ends every scope at once. */
static inline void testlab_note_all(void)
{
    while (testlab_innermost)
        testlab_note(testlab_innermost);
}

#define TESTLAB_WATCH(object, last, state) \
    struct testlab_guard last##_guard __attribute__((__cleanup__(testlab_note))) = { \
        &object, &last.testlab_value, \
        sizeof object < sizeof last.testlab_value ? sizeof object : sizeof last.testlab_value, \
        &last.testlab_is_set, state, testlab_innermost}; \
    testlab_innermost = &last##_guard

static inline void testlab_raise(struct testlab_guard *guard)
{
    guard->state = TESTLAB_SET;
}

/* The object, for an assignment that its guard must hear of. */
#define TESTLAB_ASSIGNED(object, last) (*(testlab_raise(&last##_guard), &object))
