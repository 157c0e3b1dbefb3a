/* The `_s` functions of Visual Studio, and the functions on strings that it shares with Turbo C.

   A result that does not fit the size that was given ends the program there, and so it does here.
   The size may be wrong, so each write is also checked against the object itself. */

#define TRUNCATE SIZE_MAX
enum { WAS_TRUNCATED = 80 };

static void require_fit(size_t needed, size_t size)
{
    if (needed > size)
        stop_because(TESTLAB_MISUSE, caller.line,
                     "%zu byte%s must fit, and the size that it gave is %zu", needed,
                     plural(needed), size);
}

/* Read what `piece` describes. Its one conversion that assigns starts at `percent`. */
static int scan_piece(FILE *stream, const char **text, const char *piece, const char *percent,
                      const char *end, va_list *rest)
{
    static char *format, *value;
    const char *length = skip_digits(percent + 1), *letter = length + strspn(length, "hlLqjzt");
    int is_text = *letter == 's' || *letter == '[', has_size = is_text || *letter == 'c';
    if (has_size && length != letter)
        stop_because(TESTLAB_MISUSE, caller.line, "testlab cannot read wide text with `scanf_s`");
    take_kind(&caller.kinds, "p", percent, letter);
    void *target = va_arg(*rest, void *);
    size_t width = atol(percent + 1), size = scanned_size(length, letter, width), room = size;
    if (has_size && caller.kinds && *caller.kinds++ != 'i')
        stop_because(TESTLAB_MISUSE, caller.line, "`%%%c` needs a size after its pointer", *letter);
    if (has_size)
        room = va_arg(*rest, unsigned);
    if (is_text) { /* one character too many shows that it does not fit */
        size_t most = room < room_at(target) ? room : room_at(target);
        size = (width = width && width < most ? width : most + !most) + 1;
    }
    free(format);
    if (asprintf(&format, "%.*s%%%.0zu%.*s%%n", (int)(percent - piece), piece, width,
                 (int)(end - length) + 1, length) < 0
        || !(value = realloc(value, size)))
        fail("memory");
    int used = 0;
    int assigned =
        stream ? fscanf(stream, format, value, &used) : sscanf(*text, format, value, &used);
    *text += stream ? 0 : used;
    if (assigned != 1)
        return assigned;
    size = is_text ? strlen(value) + 1 : size;
    if (size > room && room)
        *(char *)to_write(target, 1) = 0;
    if (size <= room)
        memcpy(to_write(target, size), value, size);
    return size <= room;
}

/* One conversion at a time, since text that does not fit ends the scan. */
static int scan_securely(FILE *stream, const char *text, const char *format, va_list given)
{
    va_list rest;
    va_copy(rest, given);
    const char *piece = testlab_string(format), *end;
    int count = 0, outcome = 1;
    for (const char *at = piece; outcome == 1 && (at = strchr(at, '%')); at = end + 1) {
        const char *length = skip_digits(at + 1 + (at[1] == '*'));
        end = conversion_end(length + strspn(length, "hlLqjzt"));
        if (!end)
            break;
        if (*end == 'n')
            stop_because(TESTLAB_MISUSE, caller.line, "testlab cannot read `%%n` with `scanf_s`");
        if (at[1] == '*' || *end == '%')
            continue;
        outcome = scan_piece(stream, &text, piece, at, end, &rest);
        count += outcome == 1;
        piece = end + 1;
    }
    va_end(rest);
    if (outcome == 1 && *piece) /* it assigns nothing */
        outcome = stream ? fscanf(stream, piece, nowhere) : sscanf(text, piece, nowhere);
    return count == 0 && outcome == EOF ? EOF : count;
}

int msvc_scanf_s(const char *format, ...) WITH_REST(scan_securely(stdin, "", format, rest))
int msvc_fscanf_s(void *stream, const char *format, ...)
    WITH_REST(scan_securely(testlab_stream(stream), "", format, rest))
int msvc_sscanf_s(const char *text, const char *format, ...)
    WITH_REST(scan_securely(NULL, testlab_string(text), format, rest))

char *msvc_gets_s(char *to, size_t size)
{
    static char *line;
    static size_t room;
    long length = getline(&line, &room, stdin);
    if (length < 0 && size)
        *(char *)to_write(to, 1) = 0;
    if (length < 0)
        return NULL;
    length -= line[length - 1] == '\n';
    require_fit(length + 1, size);
    return copy_text(to, 0, line, length, length + 1);
}

size_t msvc_fread_s(void *to, size_t room, size_t size, size_t count, void *stream)
{
    size_t got = testlab_fread(to, size, count, stream);
    require_fit(got * size, room);
    return got;
}

int msvc_vsprintf_s(char *to, size_t size, const char *format, va_list rest)
{
    int length = testlab_vsnprintf(to, size, format, rest);
    require_fit(length + 1, size);
    return length;
}

static int print_at_most(char *to, size_t size, size_t most, const char *format, va_list rest)
{
    if (most != TRUNCATE && most >= size)
        return msvc_vsprintf_s(to, size, format, rest);
    size_t room = most == TRUNCATE ? size : most + 1;
    int length = testlab_vsnprintf(to, room, format, rest);
    return (size_t)length < room ? length : -1;
}

int msvc_sprintf_s(char *to, size_t size, const char *format, ...)
    WITH_REST(msvc_vsprintf_s(to, size, format, rest))
int msvc_snprintf_s(char *to, size_t size, size_t most, const char *format, ...)
    WITH_REST(print_at_most(to, size, most, format, rest))

static int copy_securely(char *to, size_t size, size_t offset, const char *from, size_t most)
{
    require_fit(offset + 1, size);
    size_t length = testlab_strnlen(from, most < LONG_MAX ? most : LONG_MAX);
    int is_cut = most == TRUNCATE && offset + length >= size;
    length = is_cut ? size - offset - 1 : length;
    require_fit(offset + length + 1, size);
    copy_text(to, offset, from, length, length + 1);
    return is_cut ? WAS_TRUNCATED : 0;
}

int msvc_strncpy_s(char *to, size_t size, const char *from, size_t most)
{
    return copy_securely(to, size, 0, from, most);
}

int msvc_strcpy_s(char *to, size_t size, const char *from)
{
    return msvc_strncpy_s(to, size, from, LONG_MAX);
}

int msvc_strncat_s(char *to, size_t size, const char *from, size_t most)
{
    return copy_securely(to, size, testlab_strlen(to), from, most);
}

int msvc_strcat_s(char *to, size_t size, const char *from)
{
    return msvc_strncat_s(to, size, from, LONG_MAX);
}

size_t msvc_strnlen_s(const char *text, size_t most)
{
    return text ? testlab_strnlen(text, most) : 0;
}

int msvc_memcpy_s(void *to, size_t size, const void *from, size_t count)
{
    require_fit(count, size);
    testlab_memcpy(to, from, count);
    return 0;
}

int msvc_memmove_s(void *to, size_t size, const void *from, size_t count)
{
    require_fit(count, size);
    testlab_memmove(to, from, count);
    return 0;
}

char *msvc_strrev(char *text)
{
    size_t length = testlab_strlen(text);
    to_write(text, length);
    for (size_t i = 0; i < length / 2; i++) {
        char first = text[i];
        text[i] = text[length - 1 - i];
        text[length - 1 - i] = first;
    }
    return text;
}

static char *change_case(char *text, char from, char to)
{
    for (char *at = to_write(text, testlab_strlen(text)); *at; at++)
        if (*at >= from && *at < from + 26)
            *at += to - from;
    return text;
}

char *msvc_strupr(char *text)
{
    return change_case(text, 'a', 'A');
}

char *msvc_strlwr(char *text)
{
    return change_case(text, 'A', 'a');
}

/* Only a decimal numeral has a sign. */
char *msvc_itoa(int number, char *to, int base)
{
    if (base < 2 || base > 36)
        stop_because(TESTLAB_MISUSE, caller.line, "the base %d is not from 2 to 36", base);
    int has_sign = number < 0 && base == 10;
    unsigned rest = has_sign ? -(unsigned)number : (unsigned)number;
    char digits[33], *end = digits + sizeof digits, *at = end;
    do
        *--at = "0123456789abcdefghijklmnopqrstuvwxyz"[rest % base];
    while (rest /= base);
    if (has_sign)
        *--at = '-';
    return copy_text(to, 0, at, end - at, end - at + 1);
}
