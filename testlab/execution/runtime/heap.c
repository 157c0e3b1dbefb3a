/* The program's heap, which also holds a test's arguments. It is emptied between tests by
   resetting a counter, and knows the bounds of every block, so that indexing can be checked. */

enum { GRAIN = 16, HEAP_LIMIT = 256 << 20, REUSE_AFTER = 1 << 20 };

/* A block lies in 1 << order bytes of room, with at least a grain of pattern on either side. */
struct block {
    char *start;
    size_t size;
    struct block *next_free;
    unsigned long round; /* when `state.c` last met it */
    unsigned char order, is_free, is_argument;
};

unsigned char testlab_unset_byte = (unsigned char)TESTLAB_PATTERN;
static char *heap;
static size_t heap_used;
static struct block *blocks, *free_blocks[32];
static uint32_t block_count, *owners; /* for each grain of the heap, the block that it is in */

static void open_heap(void)
{
    heap = reserve(HEAP_LIMIT, MAP_PRIVATE);
    owners = reserve(HEAP_LIMIT / GRAIN * sizeof *owners, MAP_PRIVATE);
    blocks = reserve(HEAP_LIMIT / (4 * GRAIN) * sizeof *blocks, MAP_PRIVATE);
}

static void reset_heap(void)
{
    heap_used = block_count = 0;
    memset(free_blocks, 0, sizeof free_blocks);
}

static int in_heap(const volatile void *pointer)
{
    return (uintptr_t)pointer - (uintptr_t)heap < HEAP_LIMIT;
}

static inline struct block *block_around(const volatile void *pointer)
{
    size_t offset = (uintptr_t)pointer - (uintptr_t)heap;
    return offset < heap_used ? &blocks[owners[offset / GRAIN]] : NULL;
}

static inline int holds(const struct block *block, uintptr_t address, size_t size)
{
    return block && size <= block->size && address - (uintptr_t)block->start <= block->size - size;
}

/* The address of base[index], which must lie in the same block as base. */
void *testlab_at(const volatile void *base, long index, unsigned long size, int line)
{
    uintptr_t address = (uintptr_t)base + (uintptr_t)index * size;
    if (base == NULL || (uintptr_t)base == TESTLAB_PATTERN)
        testlab_stop(TESTLAB_BAD_POINTER, line);
    if (in_heap(base)) {
        struct block *block = block_around(base);
        if (!holds(block, (uintptr_t)base, 0)) /* as in `(a - 1)[1]` */
            block = block_around((void *)address);
        if (!holds(block, address, size) || index > HEAP_LIMIT || index < -HEAP_LIMIT) /* wrapped */
            testlab_stop(TESTLAB_BAD_INDEX, line);
    } else {
        is_unchecked = 1;
    }
    return (void *)address;
}

void *testlab_malloc(unsigned long size)
{
    if (size > HEAP_LIMIT)
        return NULL;
    unsigned order = 6;
    while ((1ul << order) < size + 2 * GRAIN)
        order++;
    size_t room = 1ul << order;
    struct block *block = heap_used > REUSE_AFTER ? free_blocks[order] : NULL;
    if (block) {
        free_blocks[order] = block->next_free;
    } else if (room <= HEAP_LIMIT - heap_used) {
        for (size_t grain = 0; grain < room / GRAIN; grain++)
            owners[heap_used / GRAIN + grain] = block_count;
        block = &blocks[block_count++];
        block->start = heap + heap_used + GRAIN;
        heap_used += room;
    } else {
        return NULL;
    }
    *block = (struct block){.start = block->start, .size = size, .order = order};
    memset(block->start - GRAIN, testlab_unset_byte, room);
    return block->start;
}

void *testlab_calloc(unsigned long count, unsigned long size)
{
    void *memory = size && count > HEAP_LIMIT / size ? NULL : testlab_malloc(count * size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void *testlab_argument(unsigned long size)
{
    void *memory = testlab_calloc(1, size);
    if (!memory)
        testlab_stop(TESTLAB_FAULT, 0);
    block_around(memory)->is_argument = 1;
    return memory;
}

long testlab_extent(const volatile void *pointer)
{
    struct block *block = block_around(pointer);
    if (!in_heap(pointer))
        return pointer && (uintptr_t)pointer != TESTLAB_PATTERN ? TESTLAB_FOREIGN : TESTLAB_INVALID;
    if (!holds(block, (uintptr_t)pointer, 0))
        return TESTLAB_INVALID;
    return block->is_free ? TESTLAB_GONE : block->start + block->size - (char *)pointer;
}

/* Whether any byte of it has been given a value. */
int testlab_is_set(const volatile void *object, unsigned long size)
{
    struct block *block = block_around(object);
    for (size_t i = 0; block && !block->is_argument && i < size; i++)
        if (((unsigned char *)object)[i] != testlab_unset_byte)
            return 1;
    return !block || block->is_argument;
}

/* A copy of a value that the caller keeps. What it leads to is not leaked. */
void *testlab_hold(const volatile void *value, unsigned long size)
{
    return memcpy(testlab_argument(size), (void *)value, size);
}

static struct block *allocated(void *pointer)
{
    struct block *block = block_around(pointer);
    if (!block || block->start != pointer || block->is_free)
        testlab_stop(TESTLAB_BAD_FREE, 0);
    return block;
}

/* An isolated program may hold memory that the C library allocated for it. */
static int is_foreign(void *pointer)
{
    return isolated && !in_heap(pointer);
}

void testlab_free(void *pointer)
{
    if (pointer == NULL || is_foreign(pointer)) {
        free(pointer);
        return;
    }
    struct block *block = allocated(pointer);
    block->is_free = 1;
    if (!block->is_argument) {
        block->next_free = free_blocks[block->order];
        free_blocks[block->order] = block;
    }
}

void *testlab_realloc(void *old, unsigned long size)
{
    if (old == NULL)
        return testlab_malloc(size);
    if (is_foreign(old))
        return realloc(old, size);
    struct block *block = allocated(old);
    if (size >= block->size && size <= (1ul << block->order) - 2 * GRAIN) {
        block->size = size;
        return old;
    }
    void *new = testlab_malloc(size);
    if (new) {
        memcpy(new, old, size < block->size ? size : block->size);
        testlab_free(old);
    }
    return new;
}
