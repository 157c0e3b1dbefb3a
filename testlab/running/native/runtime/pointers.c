/* The part of `values.c` that writes text, and what a pointer leads to. */

/* Text */

/* The length of the string in this room, or all of it. An unset byte does not end a string. */
static long string_length(const char *text, long room, int *has_gaps)
{
    long length = 0;
    for (; length < room; length++)
        if (!testlab_is_set(text + length, 1))
            *has_gaps = 1;
        else if (!text[length])
            break;
    return length;
}

/* Its length and its bytes, with 0 for any that is unset. */
static void put_characters(const char *text, long length)
{
    testlab_put_integer(length);
    put(&values, text, length);
    char *copy = values.data + values.size - length;
    for (long i = 0; i < length; i++)
        if (copy[i] && !testlab_is_set(text + i, 1))
            copy[i] = 0;
}

/* A string with unset bytes goes as far as its last set one. Flags tell which are set. */
static void put_with_gaps(const char *text, long length)
{
    while (length && !testlab_is_set(text + length - 1, 1))
        length--;
    put_mark(length ? PARTLY_SET : NOT_SET);
    if (length)
        put_characters(text, length);
    for (long i = 0; i < length; i++)
        put(&values, &(char){testlab_is_set(text + i, 1) != 0}, 1);
}

static void put_text(const char *text, long room, int is_whole)
{
    int has_gaps = 0;
    long length = string_length(text, room, &has_gaps);
    if (has_gaps)
        put_with_gaps(text, length);
    else
        put_characters(text, is_whole ? room : length);
}

/* An array counts in full, past its first NUL too. */
void testlab_put_text(const void *text, long length)
{
    put_text(text, length, 1);
}

/* Pointers */

/* The number that a struct got when it was written, or 0 if it is new. */
static long seen_as(const void *address, size_t size)
{
    size_t slot = (uintptr_t)address / 8 % SEEN_SLOTS;
    for (; seen[slot].round == seen_round; slot = (slot + 1) % SEEN_SLOTS)
        if (seen[slot].address == address && seen[slot].size == size)
            return seen[slot].number;
    if (++seen_count > SEEN_SLOTS / 2) {
        if (global.form != DIGESTED)
            testlab_stop(TESTLAB_OUT_OF_OUTPUT, 0);
        return seen_count; /* the digest covers the structs so far */
    }
    seen[slot].address = address;
    seen[slot].size = size;
    seen[slot].round = seen_round;
    seen[slot].number = seen_count;
    return 0;
}

void testlab_forget_pointers(void)
{
    seen_round++;
    seen_count = 0;
}

/* If a pointer with this extent leads to nothing that can be read, write why. */
static int put_dead_end(const void *pointer, long extent)
{
    if (pointer == NULL)
        testlab_put_integer(NULL_POINTER);
    else if (extent == TESTLAB_INVALID)
        testlab_put_integer(UNREADABLE);
    else if (extent == TESTLAB_GONE)
        put_mark(GONE);
    else
        return 0;
    return 1;
}

static int is_zero(const char *object, size_t size)
{
    return !object[0] && memcmp(object, object + 1, size - 1) == 0;
}

/* Write how many elements follow, and return that number. They go as far as the last one of the
   object that was ever set. In static storage there are at most `most`, if that is positive, and
   a very long array loses its last zeros. In the C library's own memory there is one. */
long testlab_put_elements(const void *pointer, unsigned long size, int may_recur, long most)
{
    long extent = size ? testlab_extent(pointer) : TESTLAB_INVALID;
    if (put_dead_end(pointer, extent))
        return 0;
    long count = extent == TESTLAB_FOREIGN ? 1 : extent / (long)size;
    int is_static = count > 1 && testlab_is_static(pointer);
    if (is_static && most > 0 && count > most)
        count = most;
    const char *elements = pointer;
    while (is_static && count > LONG_ARRAY && is_zero(elements + (count - 1) * size, size))
        count--;
    while (count && !testlab_is_set(elements + (count - 1) * size, size))
        count--;
    long number = count && may_recur ? seen_as(pointer, size) : 0;
    if (is_static && count > 1 && !number)
        put_mark(STATIC);
    testlab_put_integer(number ? UNREADABLE - number : count);
    return number ? 0 : count;
}

static void put_text_at(const char *text, int is_whole)
{
    long extent = testlab_extent(text);
    if (!put_dead_end(text, extent))
        put_text(text, extent == TESTLAB_FOREIGN ? (long)strlen(text) : extent, is_whole);
}

void testlab_put_string(const void *text)
{
    put_text_at(text, 0);
}

/* A buffer that the program was given counts in full, as an array does. */
void testlab_put_block(const void *text)
{
    put_text_at(text, 1);
}
