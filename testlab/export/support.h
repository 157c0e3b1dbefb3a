/* What the program and the tests need. It includes no header, and each name starts with testlab_,
   so that nothing here can clash with the program. */

#ifdef __clang__
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma STDC FP_CONTRACT OFF
#else
#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC optimize("wrapv", "fp-contract=off")
#endif
#ifndef __NO_INLINE__
#define __NO_INLINE__ 1 /* or else the C library's headers may define `getline` a second time */
#endif

#ifndef TESTLAB_SECONDS
#define TESTLAB_SECONDS 10 /* for each test */
#endif

#define TESTLAB_QUOTE(text) #text
#define TESTLAB_LABEL(prefix, name) __asm__(TESTLAB_QUOTE(prefix) name)
#define TESTLAB_LIBC(name) TESTLAB_LABEL(__USER_LABEL_PREFIX__, #name)

void testlab_c_abort(void) TESTLAB_LIBC(abort) __attribute__((__noreturn__));
unsigned testlab_c_alarm(unsigned) TESTLAB_LIBC(alarm);
int testlab_c_chdir(const char *) TESTLAB_LIBC(chdir);
int testlab_c_dprintf(int, const char *, ...) TESTLAB_LIBC(dprintf);
int testlab_c_dup(int) TESTLAB_LIBC(dup);
int testlab_c_dup2(int, int) TESTLAB_LIBC(dup2);
void testlab_c_exit(int) TESTLAB_LIBC(_exit) __attribute__((__noreturn__));
int testlab_c_fflush(void *) TESTLAB_LIBC(fflush);
int testlab_c_fileno(void *) TESTLAB_LIBC(fileno);
int testlab_c_fork(void) TESTLAB_LIBC(fork);
void testlab_c_free(void *) TESTLAB_LIBC(free);
long testlab_c_getdelim(char **, unsigned long *, int, void *) TESTLAB_LIBC(getdelim);
char *testlab_c_getenv(const char *) TESTLAB_LIBC(getenv);
int testlab_c_getrlimit(int, void *) TESTLAB_LIBC(getrlimit);
void testlab_c_longjmp(void *, int) TESTLAB_LIBC(_longjmp) __attribute__((__noreturn__));
long testlab_c_lseek(int, long, int) TESTLAB_LIBC(lseek);
void *testlab_c_malloc(unsigned long) TESTLAB_LIBC(malloc);
void *testlab_c_memcpy(void *, const void *, unsigned long) TESTLAB_LIBC(memcpy);
void *testlab_c_memset(void *, int, unsigned long) TESTLAB_LIBC(memset);
char *testlab_c_mkdtemp(char *) TESTLAB_LIBC(mkdtemp);
int testlab_c_nftw(const char *, int (*)(const char *, const void *, int, void *), int, int)
    TESTLAB_LIBC(nftw);
void testlab_c_perror(const char *) TESTLAB_LIBC(perror);
long testlab_c_pread(int, void *, unsigned long, long) TESTLAB_LIBC(pread);
long testlab_c_pwrite(int, const void *, unsigned long, long) TESTLAB_LIBC(pwrite);
void *testlab_c_realloc(void *, unsigned long) TESTLAB_LIBC(realloc);
int testlab_c_remove(const char *) TESTLAB_LIBC(remove);
int testlab_c_setjmp(void *) TESTLAB_LIBC(_setjmp) __attribute__((__returns_twice__));
int testlab_c_setrlimit(int, const void *) TESTLAB_LIBC(setrlimit);
int testlab_c_snprintf(char *, unsigned long, const char *, ...) TESTLAB_LIBC(snprintf);
char *testlab_c_strsignal(int) TESTLAB_LIBC(strsignal);
void *testlab_c_tmpfile(void) TESTLAB_LIBC(tmpfile);
int testlab_c_waitpid(int, int *, int) TESTLAB_LIBC(waitpid);

/* Memory that was never set holds the byte 0xFE, so that every run goes the same way. */

#define TESTLAB_BLANK(like) ((__typeof__(like))0xFEFEFEFEFEFEFEFEul)
#define TESTLAB_BLANK_BYTES(type) (*(type *)testlab_c_memset(&(type){0}, 0xFE, sizeof(type)))
#define TESTLAB_FILL(object) \
    , *testlab_filled_##object __attribute__((__unused__)) = \
        testlab_c_memset((void *)&object, 0xFE, sizeof object)

/* The heap knows the size of each block, and so how many elements a pointer leads to. Once it is
   full, blocks come from the C library. */

static struct testlab_block {
    unsigned long size, is_argument;
} testlab_heap[4 << 20] __attribute__((__aligned__(16))), *testlab_top = testlab_heap;

static int testlab_in_heap(const volatile void *pointer)
{
    return (unsigned long)pointer - (unsigned long)testlab_heap < sizeof testlab_heap;
}

static unsigned long testlab_stride(unsigned long size)
{
    return size / sizeof *testlab_heap + 3;
}

void *testlab_malloc(unsigned long size)
{
    if (size > 256 << 20)
        return 0;
    struct testlab_block *block = testlab_top;
    if (testlab_stride(size) >= sizeof testlab_heap / sizeof *block - (block - testlab_heap)) {
        void *memory = testlab_c_malloc(size);
        return memory ? testlab_c_memset(memory, 0xFE, size) : 0;
    }
    testlab_top += testlab_stride(size);
    block->size = size;
    return testlab_c_memset(block + 1, 0xFE, (testlab_stride(size) - 1) * sizeof *block);
}

void *testlab_calloc(unsigned long count, unsigned long size)
{
    void *memory = size && count > -1ul / size ? 0 : testlab_malloc(count * size);
    return memory ? testlab_c_memset(memory, 0, count * size) : 0;
}

void testlab_free(void *memory)
{
    if (!testlab_in_heap(memory))
        testlab_c_free(memory);
}

void *testlab_realloc(void *old, unsigned long size)
{
    if (old && !testlab_in_heap(old))
        return testlab_c_realloc(old, size);
    unsigned long kept = old ? ((struct testlab_block *)old)[-1].size : 0;
    void *memory = testlab_malloc(size);
    return memory && old ? testlab_c_memcpy(memory, old, kept < size ? kept : size) : memory;
}

/* The C library's own versions of these three could not resize a block of this heap. */

void *testlab_reallocarray(void *old, unsigned long count, unsigned long size)
{
    return size && count > -1ul / size ? 0 : testlab_realloc(old, count * size);
}

#ifdef __APPLE__
typedef struct __sFILE testlab_file;
#else
typedef struct _IO_FILE testlab_file;
#endif

long testlab_getdelim(char **line, unsigned long *size, int end, testlab_file *stream)
{
    static char *own;
    static unsigned long own_size;
    long length = testlab_c_getdelim(&own, &own_size, end, stream);
    if (!*line || (length >= 0 && *size <= (unsigned long)length))
        *line = testlab_realloc(*line, *size = 2 * length + 122);
    if (length >= 0)
        testlab_c_memcpy(*line, own, length + 1);
    return length;
}

long testlab_getline(char **line, unsigned long *size, testlab_file *stream)
{
    return testlab_getdelim(line, size, '\n', stream);
}

/* A block of `room` bytes that starts with a copy of the data, and goes on with zeros. */
static void *testlab_argument(const void *data, unsigned long size, unsigned long room)
{
    struct testlab_block *memory = testlab_calloc(1, room);
    if (testlab_in_heap(memory))
        memory[-1].is_argument = 1;
    return testlab_c_memcpy(memory, data, size < room ? size : room);
}

/* The bytes from a pointer to the end of its block, or -1 outside the heap. Unless it is whole,
   the block ends before any last bytes that look unset. */
static long testlab_room(const volatile void *pointer, int is_whole)
{
    const unsigned char *start = (const unsigned char *)pointer;
    struct testlab_block *block = testlab_heap;
    if (!testlab_in_heap(pointer))
        return -1;
    while (block < testlab_top && (unsigned char *)(block + testlab_stride(block->size)) <= start)
        block += testlab_stride(block->size);
    const unsigned char *end = (unsigned char *)(block + 1) + block->size;
    while (!is_whole && !block->is_argument && end > start && end[-1] == 0xFE)
        end--;
    return end > start ? end - start : 0;
}

/* The clocks are make-believe, as they were when the values were recorded. */

static long testlab_microseconds;

long testlab_time(long *copy)
{
    long now = 1700000000 + testlab_microseconds / 1000000;
    testlab_microseconds += 10000;
    return copy ? *copy = now : now;
}

long testlab_clock(void)
{
    return testlab_microseconds += 10000;
}

unsigned testlab_sleep(unsigned duration)
{
    (void)duration;
    testlab_microseconds += 1000000;
    return 0;
}

int testlab_usleep(unsigned duration)
{
    return testlab_sleep(duration);
}

/* A test needs no "pause" or "cls". */
int testlab_system(const char *command)
{
    (void)command;
    return 0;
}

/* `exit` goes back to the test, which can then check the status and the variables. */

static long testlab_escape[64] __attribute__((__aligned__(16)));
static int testlab_has_exited, testlab_status, testlab_handler_count;
static void (*testlab_handlers[64])(void);

int testlab_atexit(void (*handler)(void))
{
    if (testlab_handler_count == sizeof testlab_handlers / sizeof *testlab_handlers)
        return -1;
    testlab_handlers[testlab_handler_count++] = handler;
    return 0;
}

__attribute__((__noreturn__)) void testlab_exit(int status)
{
    testlab_status = status & 0xFF;
    testlab_note_all();
    while (testlab_handler_count)
        testlab_handlers[--testlab_handler_count]();
    testlab_has_exited = 1;
    testlab_c_longjmp(testlab_escape, 1);
}

/* So does `abort`, or a failed `assert`, where the test expects it. The message is left out. */

static int testlab_may_abort, testlab_has_aborted;

__attribute__((__noreturn__)) void testlab_abort(void)
{
    if (!testlab_may_abort)
        testlab_c_abort();
    testlab_note_all();
    testlab_has_exited = testlab_has_aborted = 1;
    testlab_c_longjmp(testlab_escape, 1);
}

void testlab_failed_assertion(void) TESTLAB_LIBC(testlab_assert_fail);
void testlab_failed_assertion(void)
{
    testlab_abort();
}
