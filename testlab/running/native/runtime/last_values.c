/* Each call's last values go out among the results, as `last_values/reading.py` reads them. A
   mutant's are compared with the original's here, so that only a bit for each variable leaves. */

enum { PRINTED = -1, MOST_VARIABLES = 1 << 14 };

/* A call starts with two numbers that are not negative. A variable that is unset has no part. */
struct part {
    int minus_number, size, real_count; /* the size is -1 until the part is whole */
};
static size_t part_start, reals_before;

void testlab_begin_variable(int number)
{
    value_limit = LAST_VALUES_LIMIT;
    part_start = values.size, reals_before = reals.size;
    put(&values, &(struct part){-1 - number, -1}, sizeof(struct part));
}

void testlab_end_variable(int is_printed)
{
    int sizes[] = {values.size - part_start - sizeof(struct part),
                   is_printed ? PRINTED : (reals.size - reals_before) / sizeof(double)};
    memcpy(values.data + part_start + sizeof(int), sizes, sizeof sizes);
}

void testlab_put_status(int number)
{
    if (result.ending != TESTLAB_EXITED)
        return;
    testlab_begin_variable(number);
    testlab_put_integer(result.status);
    testlab_end_variable(0);
}

/* An array of characters counts as far as its end, a NUL, or a byte that was never set. */
void testlab_put_chars(const volatile void *array, long length)
{
    const unsigned char *text = (const unsigned char *)array;
    long size = 0;
    while (size < length && text[size] && testlab_is_set(text + size, 1))
        size++;
    testlab_put_integer(size);
    put(&values, text, size);
}

/* The comparison */

struct value {
    const char *bytes, *reals; /* no bytes, if it is unset */
    long size, real_count;
};
struct stream {
    const char *next, *end, *reals, *output;
    long printed;
};

static struct value *ours, *theirs;
static unsigned char *differing; /* for each test, a bit for each variable */

static void open_last_values(void)
{
    ours = reserve(MOST_VARIABLES * sizeof *ours, MAP_PRIVATE);
    theirs = reserve(MOST_VARIABLES * sizeof *theirs, MAP_PRIVATE);
    differing = reserve(test_count * (MOST_VARIABLES / 8), MAP_SHARED);
}

static void read_call(struct stream *stream, struct value *found, int count)
{
    memset(found, 0, count * sizeof *found);
    if (stream->next >= stream->end)
        return;
    long start = stream->printed;
    memcpy(&stream->printed, stream->next + sizeof(long), sizeof(long));
    stream->next += 2 * sizeof(long);
    while (stream->next < stream->end) {
        struct part part;
        memcpy(&part, stream->next, sizeof part);
        if (part.minus_number >= 0)
            return;
        stream->next += sizeof part;
        struct value value = {stream->next, stream->reals, part.size, part.real_count};
        if (part.real_count == PRINTED)
            value = (struct value){stream->output + start, NULL, stream->printed - start, 0};
        found[-1 - part.minus_number] = value;
        stream->next += part.size;
        stream->reals += value.real_count * sizeof(double);
    }
}

/* As `matches` in `values.py` compares a result with the expected one. */
static int is_expected(const struct value *actual, const struct value *expected)
{
    if (!actual->bytes || !expected->bytes)
        return actual->bytes == expected->bytes;
    if (actual->size != expected->size || actual->real_count != expected->real_count)
        return 0;
    for (long i = 0; i < actual->real_count; i++) {
        const double *real = (const double *)actual->reals + i;
        double a = *real, e = ((const double *)expected->reals)[i];
        if (isfinite(e) ? !(fabs(a - e) <= tolerance_of(real) * (e ? fabs(e) : 1))
                        : !is_close(a, e))
            return 0;
    }
    return memcmp(actual->bytes, expected->bytes, actual->size) == 0;
}

/* A job's site is the number of variables. The original's record may end with a flag for each
   variable in each call, and then only those that are flagged count. */
static void compare_last_values(const struct test *test)
{
    int count = testlab_site;
    unsigned char *bits = differing + current_test * ((count + 7) / 8);
    const struct record *original = expected_record(test);
    const char *wanted = (const char *)(original + 1), *text = wanted + original->real_size;
    const char *start = text + original->output_size, *flags = start + original->value_size;
    struct stream mutant = {values.data, values.data + values.size, reals.data, output.data};
    struct stream expected = {start, flags, wanted, text};
    for (long at = 0; mutant.next < mutant.end || expected.next < expected.end; at += count) {
        read_call(&mutant, ours, count);
        read_call(&expected, theirs, count);
        for (int i = 0; i < count; i++)
            if ((!original->probe_count || flags[at + i]) && !is_expected(ours + i, theirs + i))
                bits[i / 8] |= 1 << i % 8;
    }
}

static void write_differing(void)
{
    size_t size = test_count * ((testlab_site + 7) / 8);
    write_all(replies, differing, size);
    memset(differing, 0, size);
}
