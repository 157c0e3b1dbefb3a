/* CS50's prompts and Turbo C's keyboard. An exported test holds this text too, so it is plain C
   but for three macros: TESTLAB_PROMPT is `vprintf`, TESTLAB_LASTING_COPY gives a string that the
   program need not free, and TESTLAB_TYPED_AT gives a byte of the input by its position. */

#include <errno.h>
#include <float.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static int cs50_peek(void)
{
    return ungetc(getc(stdin), stdin);
}

/* The next line, which ends with LF, CR or both. It lasts until the next call. */
static char *cs50_line(const char *format, va_list given)
{
    static char *line;
    static size_t room;
    if (format) {
        va_list rest;
        va_copy(rest, given);
        TESTLAB_PROMPT(format, rest);
        va_end(rest);
    }
    for (size_t length = 0;; length++) {
        int byte = getc(stdin);
        if (byte == EOF && length == 0)
            return NULL;
        if (length == room && !(line = realloc(line, room = 2 * room + 64)))
            abort();
        if (byte == '\r' && cs50_peek() == '\n')
            byte = getc(stdin);
        if (byte == EOF || byte == '\r' || byte == '\n') {
            line[length] = 0;
            return line;
        }
        line[length] = byte;
    }
}

/* Whether it has only signs, digits and points: no space, exponent or name such as `inf`. */
static int cs50_is_numeral(const char *text)
{
    errno = 0;
    for (const char *at = text; *at; at++)
        if ((*at < '0' || *at > '9') && *at != '+' && *at != '-' && *at != '.')
            return 0;
    return *text != 0;
}

/* Ask until a line is valid. `none` is the result when the input has ended. */
#define CS50_GET(type, name, none, is_valid) \
    type name(const char *format, ...) \
    { \
        va_list rest; \
        va_start(rest, format); \
        char *line, *end __attribute__((__unused__)); \
        type value; \
        while ((line = cs50_line(format, rest)) && !(is_valid)) \
            continue; \
        va_end(rest); \
        return line ? value : none; \
    }
/* The largest value stands for the end of the input, so it is refused. */
#define CS50_NUMBER(type, name, least, most, number) \
    CS50_GET(type, name, most, cs50_is_numeral(line) && ({ \
        __typeof__(number) wide = number; \
        value = wide; \
        !errno && !*end && wide >= least && wide < most; }))

CS50_GET(char *, cs50_get_string, NULL, (value = TESTLAB_LASTING_COPY(line), 1))
CS50_GET(char, cs50_get_char, CHAR_MAX, (value = line[0]) && !line[1])
CS50_NUMBER(int, cs50_get_int, INT_MIN, INT_MAX, strtol(line, &end, 10))
CS50_NUMBER(long, cs50_get_long, LONG_MIN, LONG_MAX, strtol(line, &end, 10))
CS50_NUMBER(long long, cs50_get_long_long, LLONG_MIN, LLONG_MAX, strtoll(line, &end, 10))
CS50_NUMBER(float, cs50_get_float, -FLT_MAX, FLT_MAX, strtof(line, &end))
CS50_NUMBER(double, cs50_get_double, -DBL_MAX, DBL_MAX, strtod(line, &end))

static long conio_after_key; /* the position in the input after the latest key */

/* The Enter that ended a line for `scanf` is no new key. */
int conio_kbhit(void)
{
    long position = ftell(stdin);
    if (position > conio_after_key && TESTLAB_TYPED_AT(position - 1) != '\n') {
        if (cs50_peek() == '\r')
            getc(stdin);
        if (cs50_peek() == '\n')
            getc(stdin);
    }
    return cs50_peek() != EOF;
}

/* The key Enter gives '\r'. */
int conio_getch(void)
{
    int key = conio_kbhit() ? getc(stdin) : EOF;
    if (key == '\r' && cs50_peek() == '\n')
        getc(stdin);
    conio_after_key = ftell(stdin);
    return key == '\n' ? '\r' : key;
}

int conio_getche(void)
{
    int key = conio_getch();
    if (key != EOF)
        putchar(key);
    return key;
}

int conio_errno(void)
{
    return errno;
}
