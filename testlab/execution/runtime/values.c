/* Arguments come in, and results go out, as the bytes that `wire.py` writes and reads.
   Reals travel apart from the rest, because they are compared with a tolerance. */

enum { NULL_POINTER = -1, UNREADABLE = -2, SEEN_SLOTS = 1 << 16, LAST_VALUES_LIMIT = 128 << 20 };

static const char *input;
static struct buffer values, reals;
static size_t value_limit = OUTPUT_LIMIT;

/* The structs already written by this test, so that a circular list has an end. */
static struct { const void *address; size_t size; unsigned long round, number; } *seen;
static unsigned long seen_round, seen_count;

static void open_values(void)
{
    values.data = reserve(LAST_VALUES_LIMIT, MAP_PRIVATE);
    reals.data = reserve(LAST_VALUES_LIMIT, MAP_PRIVATE);
    seen = reserve(SEEN_SLOTS * sizeof *seen, MAP_PRIVATE);
}

static inline void get(void *destination, size_t size)
{
    memcpy(destination, input, size);
    input += size;
}

long testlab_get_integer(void)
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

static void put(struct buffer *buffer, const void *data, size_t size)
{
    if (!append(buffer, data, size, value_limit))
        testlab_stop(TESTLAB_OUT_OF_OUTPUT, 0);
}

void testlab_put_integer(long value)
{
    put(&values, &value, sizeof value);
}

void testlab_put_real(double value)
{
    put(&reals, &value, sizeof value);
}

static int is_close(double a, double b)
{
    if (!isfinite(a) || !isfinite(b))
        return a == b || (isnan(a) && isnan(b));
    return fabs(a - b) <= tolerance * fmax(fabs(a), fabs(b));
}

/* Whether this run's reals match the original's, of which there are as many. */
static int are_close(const double *expected)
{
    for (size_t i = 0; i < reals.size / sizeof(double); i++)
        if (!is_close(expected[i], ((double *)reals.data)[i]))
            return 0;
    return 1;
}

void testlab_put_text(const void *text, long length)
{
    put(&values, text, length);
}

/* The number that a struct got when it was written, or 0 if it is new. */
static long seen_as(const void *address, size_t size)
{
    size_t slot = (uintptr_t)address / 8 % SEEN_SLOTS;
    for (; seen[slot].round == seen_round; slot = (slot + 1) % SEEN_SLOTS)
        if (seen[slot].address == address && seen[slot].size == size)
            return seen[slot].number;
    if (++seen_count > SEEN_SLOTS / 2)
        testlab_stop(TESTLAB_OUT_OF_OUTPUT, 0);
    seen[slot].address = address;
    seen[slot].size = size;
    seen[slot].round = seen_round;
    seen[slot].number = seen_count;
    return 0;
}

/* How many elements can be read at a pointer: in the heap, up to the last one of its block that
   was ever set; elsewhere, one. */
static long elements_at(const void *pointer, size_t size)
{
    if (pointer == NULL)
        return NULL_POINTER;
    if (size == 0 || (uintptr_t)pointer == TESTLAB_PATTERN)
        return UNREADABLE;
    if (!in_heap(pointer))
        return 1;
    struct block *block = block_around(pointer);
    if (!holds(block, (uintptr_t)pointer, 0))
        return UNREADABLE;
    const unsigned char *bytes = pointer;
    size_t length = (block->start + block->size - (char *)pointer) / size * size;
    while (!block->is_argument && length && bytes[length - 1] == (unsigned char)TESTLAB_PATTERN)
        length--;
    return (length + size - 1) / size;
}

/* Write how many elements follow, and return that number. */
long testlab_put_pointer(const void *pointer, unsigned long size, int may_recur)
{
    long count = elements_at(pointer, size);
    long number = count > 0 && may_recur ? seen_as(pointer, size) : 0;
    if (number)
        count = UNREADABLE - number;
    testlab_put_integer(count);
    return count;
}

void testlab_forget_pointers(void)
{
    seen_round++;
    seen_count = 0;
}

void testlab_put_string(const void *text)
{
    long length = elements_at(text, 1);
    if (length > 0)
        length = strnlen(text, in_heap(text) ? (size_t)length : OUTPUT_LIMIT);
    testlab_put_integer(length);
    testlab_put_text(text, length > 0 ? length : 0);
}

/* A buffer that the program was given counts in full, past its first NUL too. */
void testlab_put_block(const void *text)
{
    long length = testlab_put_pointer(text, 1, 0);
    testlab_put_text(text, length > 0 ? length : 0);
}

void testlab_end_call(int returned)
{
    testlab_put_integer(returned);
    testlab_put_integer(output_so_far());
    testlab_put_outputs();
}
