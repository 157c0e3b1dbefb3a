/* Arguments come in, and results go out, as the bytes that `wire.py` writes and reads.
   Reals travel apart from the rest, because they are compared with a tolerance. */

enum { NULL_POINTER = -1, UNREADABLE = -2 };
enum { SEEN_SLOTS = 1 << 16, LONG_ARRAY = 1 << 12, LAST_VALUES_LIMIT = 128 << 20 };

/* MARK and one of these tell of something unusual. ITSELF is a number that happens to be MARK. */
#define MARK 0x4D41524B9E3779B9l
enum mark { ITSELF, NOT_SET, GONE, STATIC, PARTLY_SET, ERRORS, CHANGED_FILE };
#define UNSET_REAL __builtin_nan("0x756E736574")

/* As in `values.py`. */
#define DEFAULT_TOLERANCE 1e-9
#define FLOAT_TOLERANCE 1e-6

static struct buffer reals;
static char *is_float; /* for each real */
static size_t value_limit = OUTPUT_LIMIT;

/* The structs already written by this test, so that a circular list has an end. */
static struct { const void *address; size_t size; unsigned long round, number; } *seen;
static unsigned long seen_round, seen_count;

/* A global is written out while it is small. Past that, only a digest of it is kept. */
enum { SHOWN_LIMIT = 16 << 10 };
enum global_form { NO_GLOBAL = -1, WHOLE, DIGESTED, MISSING };
static struct {
    enum global_form form;
    size_t start, first_real;
    unsigned long digest;
} global = {NO_GLOBAL};

static void open_values(void)
{
    values.data = reserve(LAST_VALUES_LIMIT, MAP_PRIVATE);
    reals.data = reserve(LAST_VALUES_LIMIT, MAP_PRIVATE);
    is_float = reserve(LAST_VALUES_LIMIT / sizeof(double), MAP_PRIVATE);
    seen = reserve(SEEN_SLOTS * sizeof *seen, MAP_PRIVATE);
    open_streams();
}

static inline void get(void *destination, size_t size)
{
    memcpy(destination, input, size);
    input += size;
}

BUSY long testlab_get_integer(void)
{
    long value;
    get(&value, sizeof value);
    return value;
}

double testlab_get_real(void)
{
    double value;
    get(&value, sizeof value);
    return value;
}

void testlab_get_text(const void *text)
{
    get((void *)text, testlab_get_integer());
}

/* `argv`, with its strings end to end as in a real process. */
char **testlab_get_words(long count)
{
    long size = testlab_get_integer();
    char **words = testlab_argument((count + 1) * sizeof *words), *text = testlab_argument(size);
    for (long i = 0; i < count; i++)
        words[i] = text + testlab_get_integer();
    get(text, size);
    return words;
}

/* Move what has been written of a global into its digest. Reals count as far as a `float` goes. */
static void digest_global(void)
{
    global.form = DIGESTED;
    global.digest =
        with_bytes(global.digest, values.data + global.start, values.size - global.start);
    for (size_t at = global.first_real; at < reals.size; at += sizeof(double)) {
        double real = *(double *)(reals.data + at);
        float rounded = isnan(real) ? NAN : real == 0 ? 0 : real;
        global.digest = with_bytes(global.digest, &rounded, sizeof rounded);
    }
    values.size = global.start;
    reals.size = global.first_real;
}

static inline void put(struct buffer *buffer, const void *data, size_t size)
{
    if (!append(buffer, data, size, global.form == NO_GLOBAL ? value_limit : LAST_VALUES_LIMIT))
        testlab_stop(TESTLAB_OUT_OF_OUTPUT, 0);
}

static void put_mark(enum mark mark)
{
    put(&values, (long[]){MARK, mark}, 2 * sizeof(long));
}

static inline void keep_global_small(void)
{
    if (global.form != NO_GLOBAL
        && values.size - global.start + reals.size - global.first_real > SHOWN_LIMIT)
        digest_global();
}

/* Numbers */

void testlab_put_integer(long value)
{
    keep_global_small();
    if (value == MARK)
        put_mark(ITSELF);
    else
        put(&values, &value, sizeof value);
}

/* If the object was never set, write that in place of its value. */
int testlab_put_unset(const volatile void *object, unsigned long size)
{
    if (testlab_is_set(object, size))
        return 0;
    put_mark(NOT_SET);
    return 1;
}

void testlab_put_integer_at(const volatile void *object, unsigned long size, long value)
{
    if (!testlab_put_unset(object, size))
        testlab_put_integer(value);
}

void testlab_put_real_at(const volatile void *object, unsigned long size, double value)
{
    keep_global_small();
    if (!testlab_is_set(object, size))
        value = UNSET_REAL;
    put(&reals, &value, sizeof value);
    is_float[reals.size / sizeof value - 1] = size == sizeof(float);
}

static int is_unset_real(double value)
{
    return memcmp(&value, &(double){UNSET_REAL}, sizeof value) == 0;
}

/* For one of this run's reals. */
static double tolerance_of(const double *real)
{
    int is_loose = tolerance == DEFAULT_TOLERANCE && is_float[real - (double *)reals.data];
    return is_loose ? FLOAT_TOLERANCE : tolerance;
}

static int is_within(double a, double b, double share)
{
    if (isnan(a) && isnan(b))
        return is_unset_real(a) == is_unset_real(b);
    if (!isfinite(a) || !isfinite(b))
        return a == b;
    return fabs(a - b) <= share * fmax(fabs(a), fabs(b));
}

static int is_close(double a, double b)
{
    return is_within(a, b, tolerance);
}

/* Whether this run's reals match the original's, of which there are as many. */
static int are_close(const double *expected)
{
    const double *actual = (double *)reals.data;
    for (size_t i = 0; i < reals.size / sizeof(double); i++)
        if (!is_within(expected[i], actual[i], tolerance_of(actual + i)))
            return 0;
    return 1;
}

#include "pointers.c"

/* Globals. Each starts with its form. */

void testlab_begin_global(int is_shown)
{
    testlab_forget_pointers();
    testlab_put_integer(WHOLE);
    global = (__typeof__(global)){is_shown ? WHOLE : DIGESTED, values.size, reals.size, MARK};
}

/* A quicker way for integers that are not shown. */
void testlab_put_bytes(const volatile void *object, unsigned long size)
{
    global.digest = with_bytes(global.digest, (const void *)object, size);
}

void testlab_end_global(void)
{
    keep_global_small();
    if (global.form == DIGESTED) {
        digest_global();
        memcpy(values.data + global.start - sizeof(long), &(long){DIGESTED}, sizeof(long));
        put(&values, &global.digest, sizeof global.digest);
    }
    global.form = NO_GLOBAL;
}

void testlab_put_missing_global(void)
{
    testlab_put_integer(MISSING);
}

/* The end of a call */

/* What has gone to standard error since the last call, if anything. */
void testlab_put_errors(void)
{
    collect_errors();
    if (errors.size == errors_reported)
        return;
    put_mark(ERRORS);
    testlab_put_integer(errors.size - errors_reported);
    put(&values, errors.data + errors_reported, errors.size - errors_reported);
    errors_reported = errors.size;
}

static void put_change(const char *name, const char *contents, long size)
{
    put_mark(CHANGED_FILE);
    testlab_put_integer(strlen(name));
    put(&values, name, strlen(name));
    testlab_put_integer(size);
    put(&values, contents, size > 0 ? size : 0);
}

void testlab_put_files(void)
{
    if (root_size)
        report_changes(put_change);
}

void testlab_end_call(int returned)
{
    global.form = NO_GLOBAL;
    testlab_put_integer(returned);
    testlab_put_integer(output_so_far());
    testlab_put_outputs();
}

/* For a call through a pointer, which has no line. */
void testlab_abort(void)
{
    testlab_stop(TESTLAB_ABORTED, 0);
}
