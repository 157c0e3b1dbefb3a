/* Checked stand-ins for the library's functions on strings and memory. */

BEGIN_OPTIMISED
/* Arrays that are part of a larger object, as the calls under way were given them. */
enum { PARTS = 8 };
static struct part_given {
    const void *start;
    size_t size;
    const char *name;
    int line;
} parts[PARTS];
static int part_count;

void *testlab_part(const volatile void *array, unsigned long size, const char *name)
{
    if (part_count < PARTS)
        parts[part_count++] = (struct part_given){(const void *)array, size, name, caller.line};
    return (void *)array;
}

static struct part_given *part_at(const void *start)
{
    for (int i = 0; i < part_count; i++)
        if (parts[i].start == start && parts[i].line == caller.line)
            return &parts[i];
    return NULL;
}

/* How many bytes may be written there. */
static size_t room_at(const void *start)
{
    long extent = testlab_extent(start);
    if (extent < 0 || block_around(start)->is_constant)
        return extent == TESTLAB_FOREIGN ? INT_MAX - 1 : 0;
    return part_at(start) && part_at(start)->size < (size_t)extent ? part_at(start)->size : extent;
}

/* C wants a real pointer even for no bytes. Only the scripts that may become tests are held to it. */
static void refuse_null(const void *pointer)
{
    if (!pointer && large_blocks_left >= 0 && mode == PATH)
        testlab_stop(TESTLAB_BAD_POINTER, caller.line);
    if (!pointer)
        only_note(TOLERATED, caller.line);
}

static void *to_write(void *start, size_t size)
{
    refuse_null(start);
    struct part_given *part = part_at(start);
    if (part && size > part->size)
        stop_because(TESTLAB_BAD_INDEX, caller.line,
                     "it wrote past the end of %s, which has %zu byte%s", part->name, part->size,
                     plural(part->size));
    return size ? testlab_write_at(TESTLAB_WRITE, start, start, size, caller.line) : start;
}

static struct block *to_read(const void *start, size_t size)
{
    refuse_null(start);
    return size ? readable(start, start, size, caller.line) : NULL;
}

static void require_all_set(const struct block *block, const char *text, size_t size, int kind)
{
    const char *remark = kind == UNSET_READ ? ", where a string lacks its '\\0'" : "";
    const char *byte = may_be_unset(block) ? memchr(text, (char)testlab_pattern, size) : NULL;
    for (; byte && byte < text + size; byte++)
        if (is_unset_byte(byte))
            return read_unset(block, kind, 1, remark, caller.line);
}

static void require_apart(const void *to, size_t to_size, const void *from, size_t from_size)
{
    struct block *block = block_around(to);
    if (block && (char *)to < (char *)from + from_size && (char *)from < (char *)to + to_size)
        stop_because(TESTLAB_MISUSE, caller.line, "it copied between overlapping parts of %s",
                     words_for(block));
}

BUSY unsigned long testlab_strnlen(const char *text, unsigned long most)
{
    struct block *block = to_read(text, most > 0);
    size_t room = block ? (size_t)(block->start + block->size - text) : most;
    size_t length = strnlen(text, most < room ? most : room);
    require_all_set(block, text, length + (length < most && length < room), UNSET_READ);
    if (length == room && length < most)
        stop_because(TESTLAB_BAD_INDEX, caller.line,
                     "it read past the end of %s, which has no '\\0' to end the string",
                     words_for(block));
    return length;
}

unsigned long testlab_strlen(const char *text)
{
    return testlab_strnlen(text, LONG_MAX);
}

/* The next two check an argument for a function that has no stand-in of its own. */

static struct { const char *start, *end; unsigned long deaths; } long_string;

/* A literal need not be measured, nor a long string through which a program works its way. */
BUSY char *testlab_string(const char *text)
{
    struct block *block = plainly_holding(text, text, 1);
    if (block && !may_be_unset(block) && !block->start[block->size - 1])
        return (char *)text;
    int is_inside = long_string.start <= text && text < long_string.end;
    if (is_inside && long_string.deaths == deaths && !*long_string.end)
        return (char *)text;
    size_t length = testlab_strlen(text);
    if (length > 256)
        long_string.start = text, long_string.end = text + length, long_string.deaths = deaths;
    return (char *)text;
}

END_OPTIMISED

/* The function may write anywhere from there to the end of the object. A canary just after the
   object shows whether it went further. */
static const unsigned long canary[] = {0xCACACACACACACACA};
static struct block *lent[PARTS];
static int lent_count;

/* Support code may also write through the pointers in a struct that it is given. */
static void lend_fields(const struct block *block, char *const *fields, size_t size)
{
    for (size_t i = 0; block->is_structured && i < size / sizeof *fields && i < 64; i++) {
        struct block *target = block_around(fields[i]);
        if (target && !target->is_dead)
            mark_set(target, target->start, target->size);
    }
}

void *testlab_lend(const volatile void *pointer, unsigned long size)
{
    struct block *block = block_around(pointer);
    if (block && (block->is_dead || !holds(block, pointer, size)))
        refuse(block, pointer, pointer, size, "used", caller.line);
    if (block && lent_count < PARTS) {
        size_t rest = block->start + block->size - (char *)pointer;
        may_read_unset(block, pointer, rest, caller.line);
        mark_set(block, pointer, rest);
        if (testlab_has_support && (uintptr_t)pointer % sizeof pointer == 0)
            lend_fields(block, (char *const *)pointer, rest);
        memcpy(block->start + block->size, canary, sizeof canary);
        lent[lent_count++] = block;
    }
    return (void *)pointer;
}

/* These two stand around a call that is given parts or is lent objects. */

struct testlab_loan testlab_begin_loan(int line)
{
    return (struct testlab_loan){line, part_count, lent_count};
}

void testlab_end_loan(const struct testlab_loan *loan)
{
    part_count = loan->parts;
    while (lent_count > loan->objects) {
        struct block *block = lent[--lent_count];
        if (!block->is_dead && memcmp(block->start + block->size, canary, sizeof canary)) {
            is_unchecked = 1;
            stop_because(TESTLAB_BAD_INDEX, loan->line, "it wrote past the end of %s",
                         words_for(block));
        }
    }
}

/* Copy the characters to an offset of the target, with NULs after them up to `size` bytes. */
static char *copy_text(char *to, size_t offset, const char *from, size_t length, size_t size)
{
    to_write(to, offset + size);
    require_apart(to + offset, size, from, length);
    memcpy(to + offset, from, length);
    memset(to + offset + length, 0, size - length);
    return to;
}

char *testlab_strcpy(char *to, const char *from)
{
    size_t length = testlab_strlen(from);
    return to == from ? to : copy_text(to, 0, from, length, length + 1);
}

char *testlab_stpcpy(char *to, const char *from)
{
    return strchr(testlab_strcpy(to, from), 0);
}

char *testlab_strncpy(char *to, const char *from, unsigned long size)
{
    return copy_text(to, 0, from, testlab_strnlen(from, size), size);
}

char *testlab_strncat(char *to, const char *from, unsigned long most)
{
    size_t length = testlab_strnlen(from, most);
    return copy_text(to, testlab_strlen(to), from, length, length + 1);
}

char *testlab_strcat(char *to, const char *from)
{
    return testlab_strncat(to, from, LONG_MAX);
}

char *testlab_strndup(const char *text, unsigned long most)
{
    size_t length = testlab_strnlen(text, most);
    char *copy = testlab_calloc(length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

char *testlab_strdup(const char *text)
{
    return testlab_strndup(text, LONG_MAX);
}

/* It reads only as far as the first difference. */
int testlab_strncmp(const char *left, const char *right, unsigned long most)
{
    size_t same = 0, limit = most;
    for (int side = 0; side < 2; side++) {
        long extent = testlab_extent(side ? right : left);
        if (extent != TESTLAB_FOREIGN && (extent < 0 || (size_t)extent < limit))
            limit = extent < 0 ? 0 : extent;
    }
    while (same < limit && left[same] && left[same] == right[same])
        same++;
    testlab_strnlen(left, same + (same < most));
    testlab_strnlen(right, same + (same < most));
    return same == most ? 0 : (unsigned char)left[same] - (unsigned char)right[same];
}

int testlab_strcmp(const char *left, const char *right)
{
    return testlab_strncmp(left, right, LONG_MAX);
}

int testlab_strncasecmp(const char *left, const char *right, unsigned long most)
{
    testlab_strnlen(left, most);
    testlab_strnlen(right, most);
    return strncasecmp(left, right, most);
}

/* End the token that starts at `*rest`, and move on to what follows it. */
static char *split(char **rest, const char *separators)
{
    char *token = *rest;
    char *end = token ? strpbrk(testlab_string(token), testlab_string(separators)) : NULL;
    if (end)
        *(char *)to_write(end, 1) = 0;
    *rest = end ? end + 1 : NULL;
    return token;
}

static char *next_token(char *text, const char *separators, char **rest)
{
    if (!text && !(text = *rest))
        return NULL;
    text += strspn(testlab_string(text), testlab_string(separators));
    *rest = *text ? text : NULL;
    return split(rest, separators);
}

char *testlab_strsep(char **rest, const char *separators)
{
    int how = TESTLAB_READ | TESTLAB_WRITE;
    return split(testlab_use(how, rest, rest, sizeof *rest, caller.line), separators);
}

char *testlab_strtok_r(char *text, const char *separators, char **rest)
{
    int how = text ? TESTLAB_WRITE : TESTLAB_READ | TESTLAB_WRITE;
    return next_token(text, separators, testlab_use(how, rest, rest, sizeof *rest, caller.line));
}

char *testlab_strtok(char *text, const char *separators)
{
    return next_token(text, separators, &token_rest);
}

void *testlab_memmove(void *to, const void *from, unsigned long size)
{
    struct block *source = to_read(from, size);
    refuse_null(to);
    if (size)
        copy_marks(writable(to, to, size, caller.line), to, source, from, size);
    return memmove(to, from, size);
}

void *testlab_memcpy(void *to, const void *from, unsigned long size)
{
    testlab_memmove(to, from, size);
    if (to != from)
        require_apart(to, size, from, size);
    return to;
}

void *testlab_memset(void *to, int byte, unsigned long size)
{
    return memset(to_write(to, size), byte, size);
}

void testlab_bzero(void *to, unsigned long size)
{
    testlab_memset(to, 0, size);
}

int testlab_memcmp(const void *left, const void *right, unsigned long size)
{
    const unsigned char *a = left, *b = right;
    struct block *first = to_read(left, size), *second = to_read(right, size);
    size_t same = 0;
    while (same < size && a[same] == b[same])
        same++;
    require_all_set(first, left, same + (same < size), HARMLESS_READ); /* it may be padding */
    require_all_set(second, right, same + (same < size), HARMLESS_READ);
    return same == size ? 0 : a[same] - b[same];
}

void *testlab_memchr(const void *start, int byte, unsigned long size)
{
    long extent = testlab_extent(start);
    size_t limit = extent == TESTLAB_FOREIGN ? size : extent < 0 ? 0 : (size_t)extent;
    char *found = limit ? memchr(start, byte, size < limit ? size : limit) : NULL;
    size_t seen = found ? (size_t)(found - (char *)start) + 1 : size;
    require_all_set(to_read(start, seen), start, seen, HARMLESS_READ);
    return found;
}

/* The marks cannot move with the items. But unless a set byte holds the pattern, that tells. */
void testlab_qsort(void *items, unsigned long count, unsigned long size, void *compare)
{
    refuse_null(items);
    if (!count || !size)
        return;
    size_t total = product(count, size);
    if (may_be_unset(writable(items, items, total, caller.line))) {
        int is_plain = 1;
        for (const char *byte = items; byte < (char *)items + total; byte++)
            is_plain &= *byte != (char)testlab_pattern || is_unset_byte(byte);
        memset(unset + offset_of(items), is_plain, total);
    }
    qsort(items, count, size, (int (*)(const void *, const void *))compare);
}

void *testlab_bsearch(const void *key, const void *items, unsigned long count, unsigned long size,
                      void *compare)
{
    to_read(items, product(count, size));
    return bsearch(key, items, count, size, (int (*)(const void *, const void *))compare);
}
