/* Memory, limits, digests and whole reads and writes, for the worker's own use. */

/* A first run waits for the runtime to be compiled, so only its busiest parts are optimised. */
#ifdef __clang__
#define BEGIN_OPTIMISED
#define END_OPTIMISED
#else
#define BEGIN_OPTIMISED _Pragma("GCC push_options") \
    _Pragma("GCC optimize \"O2,no-strict-aliasing,wrapv,no-stack-protector\"")
#define END_OPTIMISED _Pragma("GCC pop_options")
#endif
#define BUSY __attribute__((__flatten__))
#define RARE __attribute__((__noinline__))

struct buffer {
    char *data;
    size_t size;
};

/* The worker itself is in trouble, so there is no verdict. */
__attribute__((noreturn)) static void fail(const char *what)
{
    dprintf(complaints, "%s: %s\n", what, strerror(errno));
    _exit(BROKEN);
}

/* A program with files does what only a process of its own can show, such as to seek in its output.
   The worker ends, and its jobs are given to one that isolates each test. */
static void require_isolation(void)
{
    if (tidies_files)
        _exit(MUST_ISOLATE);
}

static void *map(void *place, size_t size, int protection, int flags)
{
    void *area = mmap(place, size, protection, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (area == MAP_FAILED)
        fail("memory");
    return area;
}

static void *map_zeros(void *place, size_t size, int sharing)
{
    return map(place, size, PROT_READ | PROT_WRITE, sharing | MAP_FIXED);
}

/* Zeroed memory that costs nothing until it is touched, with a guard on either side. */
static void *reserve_at(void *preferred, size_t size, int sharing)
{
    size_t guard = 1 << 16;
    char *area = map(preferred, size + 2 * guard, PROT_NONE, MAP_PRIVATE);
    return map_zeros(area + guard, size, sharing);
}

static void *reserve(size_t size, int sharing)
{
    return reserve_at(NULL, size, sharing);
}

/* The processes that a test forks must share this. Only an isolated test can fork. */
static void *reserve_for_run(size_t size)
{
    return reserve(size, isolated ? MAP_SHARED : MAP_PRIVATE);
}

static void limit(int resource, rlim_t most)
{
    struct rlimit current;
    getrlimit(resource, &current);
    current.rlim_cur = most < current.rlim_max ? most : current.rlim_max;
    setrlimit(resource, &current);
}

static int append(struct buffer *buffer, const void *data, size_t size, size_t most)
{
    if (size > most - buffer->size)
        return 0;
    memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
    return 1;
}

static inline long padded(long size)
{
    return (size + 7) / 8 * 8;
}

static size_t product(size_t count, size_t size)
{
    return size && count > SIZE_MAX / size ? SIZE_MAX : count * size;
}

static void write_all(int file, const void *data, size_t size)
{
    while (size) {
        ssize_t done = write(file, data, size);
        if (done < 0 && errno != EINTR)
            fail("write");
        if (done > 0)
            data = (const char *)data + done, size -= done;
    }
}

static int read_all(int file, void *data, size_t size)
{
    while (size) {
        ssize_t done = read(file, data, size);
        if (done == 0 || (done < 0 && errno != EINTR))
            return 0;
        if (done > 0)
            data = (char *)data + done, size -= done;
    }
    return 1;
}

__attribute__((__always_inline__))
static inline unsigned long mixed(unsigned long hash, unsigned long word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15ul;
    return hash ^ hash >> 29;
}

static unsigned long with_bytes(unsigned long hash, const void *bytes, size_t size)
{
    const char *data = bytes;
    unsigned long word;
    for (; size >= sizeof word; data += sizeof word, size -= sizeof word) {
        memcpy(&word, data, sizeof word);
        hash = mixed(hash + 1, word);
    }
    while (size--)
        hash = mixed(hash + 1, *data++);
    return hash;
}
