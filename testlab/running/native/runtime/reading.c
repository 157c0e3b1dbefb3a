/* Checked stand-ins for the library's input.

   A pointer is wrong only if something is read into it. So each function reads at most one byte
   too many, which falls in the gap after the object, and checks afterwards. */

enum { MOST_CONVERSIONS = 32 };

static char nowhere[32];

static void *or_nowhere(void *target, size_t room)
{
    return room ? target : nowhere;
}

char *testlab_fgets(char *to, int size, void *stream)
{
    size_t room = room_at(to);
    char *target = or_nowhere(to, room);
    int limit = size > 0 && (size_t)size > room ? (int)room + 1 + !room : size;
    if (!fgets(target, limit, testlab_stream(stream)))
        return NULL;
    return to_write(to, strlen(target) + 1);
}

char *testlab_gets(char *to)
{
    size_t length = 0;
    int character;
    while ((character = getchar()) != EOF && character != '\n')
        ((char *)to_write(to, length + 1))[length] = character, length++;
    if (character == EOF && length == 0)
        return NULL;
    ((char *)to_write(to, length + 1))[length] = 0;
    return to;
}

unsigned long testlab_fread(void *to, unsigned long size, unsigned long count, void *stream)
{
    size_t room = room_at(to), wanted = product(count, size);
    size_t got =
        fread(or_nowhere(to, room), 1, wanted > room ? room + 1 : wanted, testlab_stream(stream));
    to_write(to, got);
    return size ? got / size : 0;
}

long testlab_read(int file, void *to, unsigned long size)
{
    size_t room = room_at(to);
    long got = read(file, or_nowhere(to, room), size > room ? room + 1 : size);
    to_write(to, got > 0 ? got : 0);
    return got;
}

long testlab_getdelim(char **line, unsigned long *size, int end, void *stream)
{
    static char *own;
    static size_t own_size;
    testlab_use(TESTLAB_READ | TESTLAB_WRITE, line, line, sizeof *line, caller.line);
    to_write(size, sizeof *size);
    long length = getdelim(&own, &own_size, end, testlab_stream(stream));
    if (!*line || (length >= 0 && *size <= (size_t)length))
        *line = testlab_realloc(*line, *size = 2 * length + 122);
    if (length >= 0)
        memcpy(to_write(*line, length + 1), own, length + 1);
    return length;
}

long testlab_getline(char **line, unsigned long *size, void *stream)
{
    return testlab_getdelim(line, size, '\n', stream);
}

/* A format for `scanf` with a width for each string, and where each conversion really writes. */
struct scan {
    char format[1024];
    int count;
    struct conversion { char letter; void *given; size_t size; } conversions[MOST_CONVERSIONS];
    void *targets[MOST_CONVERSIONS];
    long counts[MOST_CONVERSIONS]; /* for `%n`, which the result does not tell of */
};

static size_t scanned_size(const char *length, const char *letter, size_t width)
{
    if (strchr("fFeEgGaA", *letter))
        return length == letter ? sizeof(float)
               : *length == 'l' ? sizeof(double)
                                : sizeof(long double);
    if (*letter == 'c')
        return width ? width : 1;
    return *letter == 'p' ? sizeof(void *) : integer_size(length, letter);
}

/* Note where a conversion writes. Gives the width that keeps it in bounds, if it needs one. */
static size_t add_conversion(struct scan *scan, void *given, size_t width, const char *length,
                             const char *letter)
{
    int number = scan->count++, is_text = *letter == 's' || *letter == '[';
    size_t room = room_at(given), size = is_text ? 0 : scanned_size(length, letter, width);
    scan->conversions[number] = (struct conversion){*letter, given, size};
    scan->targets[number] = or_nowhere(given, size > room && *letter != 'c' ? 0 : room);
    scan->counts[number] = -1;
    if (*letter == 'n')
        scan->targets[number] = &scan->counts[number];
    if (!is_text && (*letter != 'c' || size <= room))
        return 0;
    return width && width < room ? width : room + !room;
}

/* The last character of a conversion, or NULL if it has no end. */
static const char *conversion_end(const char *letter)
{
    if (*letter != '[')
        return *letter && strchr("%diouxXnpfFeEgGaAcs", *letter) ? letter : NULL;
    const char *first = letter + 1 + (letter[1] == '^');
    return *first ? strchr(first + 1, ']') : NULL;
}

/* False for a format that we cannot follow, such as one with `%ms`, `%ls` or `%1$d`. */
static int plan_scan(struct scan *scan, const char *at, va_list rest)
{
    const char *kinds = caller.kinds;
    char *out = scan->format;
    if (testlab_strlen(at) + 12 * MOST_CONVERSIONS >= sizeof scan->format)
        return 0;
    for (scan->count = 0; *at;) {
        const char *start = at;
        if ((*out++ = *at++) != '%')
            continue;
        const char *length = skip_digits(at + (*at == '*'));
        const char *letter = length + strspn(length, "hlLqjzt"), *end = conversion_end(letter);
        if (*letter == 'm' || *letter == '$' || scan->count == MOST_CONVERSIONS)
            return 0;
        if (!end) { /* `scanf` would stop here */
            at = "";
            break;
        }
        if (*at != '*' && *letter != '%') {
            if (strchr("cs[", *letter) && length != letter)
                return 0;
            take_kind(&kinds, "p", start, letter);
            size_t width = add_conversion(scan, va_arg(rest, void *), atol(at), length, letter);
            if (width)
                out += sprintf(out, "%zu", width), at = length;
        }
        while (at <= end)
            *out++ = *at++;
    }
    strcpy(out, at);
    return 1;
}

static void check_scanned(struct scan *scan, int assigned)
{
    for (int i = 0; i < scan->count; i++) {
        struct conversion *done = &scan->conversions[i];
        if (done->letter == 'n' && scan->counts[i] != -1)
            memcpy(to_write(done->given, done->size), &scan->counts[i], done->size);
        else if (done->letter != 'n' && assigned-- > 0)
            to_write(done->given, done->size ? done->size : strlen(scan->targets[i]) + 1);
    }
}

#define EIGHT(p) (p)[0], (p)[1], (p)[2], (p)[3], (p)[4], (p)[5], (p)[6], (p)[7]
#define TARGETS(p) EIGHT(p), EIGHT(p + 8), EIGHT(p + 16), EIGHT(p + 24)

#include "quick_scan.c"

/* From the stream, or else from the text. */
static int scan_from(FILE *stream, const char *text, const char *format, va_list rest)
{
    static struct scan scan;
    int count = scan_quickly(stream, text, format, rest);
    if (count)
        return count;
    va_list copy;
    va_copy(copy, rest);
    int is_planned = plan_scan(&scan, format, copy);
    va_end(copy);
    if (!is_planned) {
        is_unchecked = 1;
        return stream ? vfscanf(stream, format, rest) : vsscanf(text, format, rest);
    }
    int assigned = stream ? fscanf(stream, scan.format, TARGETS(scan.targets))
                          : sscanf(text, scan.format, TARGETS(scan.targets));
    check_scanned(&scan, assigned);
    return assigned;
}

int testlab_vfscanf(void *stream, const char *format, va_list rest)
{
    return scan_from(testlab_stream(stream), NULL, format, rest);
}

int testlab_vscanf(const char *format, va_list rest)
{
    return testlab_vfscanf(stdin, format, rest);
}

int testlab_vsscanf(const char *text, const char *format, va_list rest)
{
    return scan_from(NULL, testlab_string(text), format, rest);
}

int testlab_scanf(const char *format, ...) WITH_REST(testlab_vscanf(format, rest))
int testlab_fscanf(void *stream, const char *format, ...)
    WITH_REST(testlab_vfscanf(stream, format, rest))
int testlab_sscanf(const char *text, const char *format, ...)
    WITH_REST(testlab_vsscanf(text, format, rest))
