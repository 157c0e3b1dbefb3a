/* Reads and writes of the arena. An access must lie inside the object that its pointer came from.

   A byte is unset if it is marked so and still holds the pattern. The C library may then write
   without our knowledge, and most reads need not look at the marks. */

/* A student's words for an object. They last until the next call. */
RARE static const char *words_for(const struct block *block)
{
    static char words[112];
    if (block->kind == TESTLAB_ALLOCATED)
        snprintf(words, sizeof words, "the block allocated at @%d", block->line);
    else
        snprintf(words, sizeof words, "%s", block->name);
    return words;
}

static const char *plural(long count)
{
    return count == 1 ? "" : "s";
}

static int is_invalid(const volatile void *pointer)
{
    return (uintptr_t)pointer < 1 << 16 || (uintptr_t)pointer >> 56
           || offset_of(pointer) < ARENA_SIZE;
}

/* An access is not inside a live object. It may go on only in the C library's own memory. */
RARE static void refuse(const struct block *block, const volatile void *base,
                        const volatile void *address, size_t size, const char *verb, int line)
{
    if (!block && is_invalid(base))
        testlab_stop(TESTLAB_BAD_POINTER, line);
    if (!block)
        return;
    const char *object = words_for(block);
    if (block->is_dead && block->kind == TESTLAB_LOCAL)
        stop_because(TESTLAB_DEAD_OBJECT, line, "it %s %s after its block had ended", verb, object);
    if (block->is_dead)
        stop_because(TESTLAB_DEAD_OBJECT, line, "it %s %s after it was freed", verb, object);
    long at = (uintptr_t)address - (uintptr_t)block->start, unit = block->unit;
    if (!size)
        stop_because(TESTLAB_BAD_INDEX, line, "that row is outside %s", object);
    if (unit && size == (size_t)unit && at % unit == 0)
        stop_because(TESTLAB_BAD_INDEX, line, "it %s element %ld of %s, which has %ld element%s",
                     verb, at / unit, object, block->size / unit, plural(block->size / unit));
    stop_because(TESTLAB_BAD_INDEX, line,
                 "it %s %zu byte%s at offset %ld of %s, which has %zu byte%s", verb, size,
                 plural(size), at, object, block->size, plural(block->size));
}

static inline struct block *readable(const volatile void *base, const volatile void *address,
                                     size_t size, int line)
{
    struct block *block = block_around(base);
    if (!block || block->is_dead || !holds(block, address, size))
        refuse(block, base, address, size, "read", line);
    return block;
}

static inline struct block *writable(const volatile void *base, const volatile void *address,
                                     size_t size, int line)
{
    struct block *block = block_around(base);
    if (!block || block->is_dead || !holds(block, address, size))
        refuse(block, base, address, size, "wrote", line);
    if (!block)
        is_unchecked |= address != &errno;
    else if (block->is_constant)
        stop_because(TESTLAB_CONSTANT_WRITTEN, line, "%s cannot be changed", words_for(block));
    return block;
}

static inline int is_unset_byte(const volatile char *byte)
{
    return *byte == (char)testlab_pattern && unset[offset_of(byte)];
}

RARE static int is_unset(const struct block *block, const volatile void *address, size_t size)
{
    for (size_t i = 0; may_be_unset(block) && i < size; i++)
        if (!is_unset_byte((const volatile char *)address + i))
            return 0;
    return may_be_unset(block) && size;
}

static void note_read(int kind, const char *name, const char *words, int line)
{
    if (counts(kind, name, words, line))
        stop_because(TESTLAB_UNSET_READ, line, "%s", words);
}

void testlab_read_unset(const char *name, int line)
{
    if (!is_known(UNSET_READ, name))
        note_read(UNSET_READ, name, name, line);
}

/* A function ends with no result. That is harmless unless its caller uses one. */
void testlab_no_result(const char *name, int line)
{
    if (!excuses && !is_known(HARMLESS_READ, name))
        note_read(HARMLESS_READ, name, name, line);
}

struct testlab_withheld testlab_withheld;

RARE static void read_unset(const struct block *block, int kind, size_t size, const char *remark,
                            int line)
{
    if (is_known(kind, block->name))
        return;
    char words[112];
    const char *part = size < block->size ? "a part of " : "";
    snprintf(words, sizeof words, "%s%.60s%s", part, words_for(block), remark);
    note_read(kind, block->name, words, line);
}

/* Some of these bytes may be read, which matters only if the behaviour depends on them. */
RARE static void may_read_unset(const struct block *block, const volatile void *start, size_t size,
                                int line)
{
    if (!excuses && may_be_unset(block) && memchr(unset + offset_of(start), 1, size))
        read_unset(block, HARMLESS_READ, 0, "", line);
}

/* A view of a struct may be reading its padding. A number may be set only in part. */
static inline void require_set(const struct block *block, const volatile char *address, size_t size,
                               int is_view, int line)
{
    if (address[size - 1] != (char)testlab_pattern || !may_be_unset(block))
        return;
    if (is_unset(block, address, size) && !(is_view && block->is_structured))
        read_unset(block, UNSET_READ, size, "", line);
    else if (is_unset_byte(address + size - 1))
        may_read_unset(block, address, size, line);
}

static inline void mark_set(const struct block *block, const volatile void *address, size_t size)
{
    if (may_be_unset(block))
        memset(unset + offset_of(address), 0, size);
}

RARE void *testlab_use(int how, const volatile void *base, const volatile void *address,
                       unsigned long size, int line)
{
    struct block *block = how & TESTLAB_WRITE ? writable(base, address, size, line)
                                              : readable(base, address, size, line);
    if (how & TESTLAB_READ)
        require_set(block, address, size, how & TESTLAB_VIEW, line);
    if (how & TESTLAB_BITS)
        may_read_unset(block, address, size, line);
    if (how & TESTLAB_WRITE)
        mark_set(block, address, size);
    if (how & TESTLAB_WRITE && block && block->kind == TESTLAB_ALLOCATED && !(how & TESTLAB_VIEW))
        block->is_structured = 1;
    return (void *)address;
}

/* The usual cases of that, which call nothing. Most of a run's time is spent here. */

static inline struct block *plainly_holding(const volatile void *base, const volatile void *address,
                                            size_t size)
{
    size_t offset = offset_of(base);
    struct block *block = *recent_slot(offset);
    int is_own = block && offset - block->offset < block->room;
    return is_own && !block->is_dead && holds(block, address, size) ? block : NULL;
}

BUSY void *testlab_read_at(int how, const volatile void *base, const volatile void *address,
                           unsigned long size, int line)
{
    if (plainly_holding(base, address, size) && !is_unset_byte((char *)address + size - 1))
        return (void *)address;
    return testlab_use(how, base, address, size, line);
}

static inline void *write_at(int how, const volatile void *base, const volatile void *address,
                             size_t size, int line)
{
    struct block *block = plainly_holding(base, address, size);
    if (!block || block->is_constant
        || (how & TESTLAB_READ && is_unset_byte((char *)address + size - 1)))
        return testlab_use(how, base, address, size, line);
    if (may_be_unset(block))
        __builtin_memset(unset + offset_of(address), 0, size);
    if (block->kind == TESTLAB_ALLOCATED && !(how & TESTLAB_VIEW))
        block->is_structured = 1;
    return (void *)address;
}

/* The compiler makes a copy of that for each of these sizes. */
BUSY void *testlab_write_at(int how, const volatile void *base, const volatile void *address,
                            unsigned long size, int line)
{
    return size == 8   ? write_at(how, base, address, 8, line)
           : size == 4 ? write_at(how, base, address, 4, line)
           : size == 1 ? write_at(how, base, address, 1, line)
           : size == 2 ? write_at(how, base, address, 2, line)
                       : testlab_use(how, base, address, size, line);
}

/* A pointer that left its object's room could pass for a pointer to another. C defines it only as
   far as one element past the end, but programs often step one before the start as well. */
RARE static void *moved(const volatile void *from, const volatile void *to, int line)
{
    struct block *block = block_around(from);
    if (block && offset_of(to) - block->offset >= block->room)
        stop_because(TESTLAB_BAD_INDEX, line, "it moved a pointer far outside %s",
                     words_for(block));
    return (void *)to;
}

BUSY void *testlab_moved(const volatile void *from, const volatile void *to, int line)
{
    size_t offset = offset_of(from);
    struct block *block = *recent_slot(offset);
    int stays = block && offset - block->offset < block->room
                && offset_of(to) - block->offset < block->room;
    return stays ? (void *)to : moved(from, to, line);
}

/* An initialiser may leave anything in a struct's padding, though as a rule it leaves zeros. */
void testlab_pad(const volatile void *start, const volatile void *end)
{
    memset((void *)start, 0, (const char *)end - (const char *)start);
}

/* Copies keep their unset parts */

/* Whether an object can keep marks. A static one has none until it is first given some. */
static int takes_marks(struct block *block)
{
    if (block && !may_be_unset(block) && block->is_structured) {
        make_zero(unset + offset_of(block->start), block->size);
        block->marked = test_round;
    }
    return may_be_unset(block);
}

static void copy_marks(struct block *target, void *to, const struct block *source, const void *from,
                       size_t size)
{
    if (!may_be_unset(source) || !takes_marks(target))
        return mark_set(target, to, size);
    memmove(unset + offset_of(to), unset + offset_of(from), size);
    target->is_structured |= source->is_structured;
}

/* A struct travels by value where we cannot follow it. So the latest ones that may be partly unset
   are kept with their marks, and are recognised by their bytes when they are stored. */
enum { TRAVELLERS = 8, MOST_TRAVELLING = 4096 };
static struct traveller {
    size_t size;
    char bytes[MOST_TRAVELLING], marks[MOST_TRAVELLING];
} travellers[TRAVELLERS];
static unsigned long traveller_count;

void *testlab_load(const volatile void *object, unsigned long size)
{
    if (size <= MOST_TRAVELLING && memchr((const void *)object, (char)testlab_pattern, size)) {
        struct traveller *new = &travellers[traveller_count++ % TRAVELLERS];
        new->size = size;
        memcpy(new->bytes, (const void *)object, size);
        if (may_be_unset(block_around(object)))
            memcpy(new->marks, unset + offset_of(object), size);
        else
            memset(new->marks, 0, size);
    }
    return (void *)object;
}

void *testlab_stored(const volatile void *object, unsigned long size)
{
    int is_first = 1;
    size_t count = traveller_count && takes_marks(block_around(object)) ? traveller_count : 0;
    for (size_t i = 0; i < count && i < TRAVELLERS; i++) {
        if (travellers[i].size != size || memcmp(travellers[i].bytes, (const void *)object, size))
            continue;
        char *marks = unset + offset_of(object);
        for (size_t byte = 0; byte < size; byte++) /* in doubt, a byte is set */
            marks[byte] = travellers[i].marks[byte] && (is_first || marks[byte]);
        is_first = 0;
    }
    return (void *)object;
}

/* What the harness asks */

long testlab_extent(const volatile void *pointer)
{
    struct block *block = block_around(pointer);
    if (!block)
        return is_invalid(pointer) ? TESTLAB_INVALID : TESTLAB_FOREIGN;
    if (block->is_dead)
        return TESTLAB_GONE;
    return holds(block, pointer, 0) ? block->start + block->size - (char *)pointer
                                    : TESTLAB_INVALID;
}

int testlab_is_static(const volatile void *pointer)
{
    struct block *block = block_around(pointer);
    return block && block->kind >= TESTLAB_STATIC;
}

/* Whether it is the start of a block that the program has allocated, and not yet freed. */
int testlab_is_allocated(const volatile void *pointer)
{
    struct block *block = block_around(pointer);
    return block && block->kind == TESTLAB_ALLOCATED && !block->is_dead && block->start == pointer;
}

/* Whether any byte of it has been given a value. */
int testlab_is_set(const volatile void *object, unsigned long size)
{
    return !is_unset(block_around(object), object, size);
}
