/* A shortcut for the commonest calls of `scanf`: the format has only spaces, `%d`, `%f`, `%lf` and
   `%*s`, and the text has a short, plain number for each. The library does all other work. */

BEGIN_OPTIMISED
/* With so few digits, a number and its power of ten are exact, so their quotient is rounded just
   as the library would round it. */
enum { INT_DIGITS = 9, FLOAT_DIGITS = 7, DOUBLE_DIGITS = 15 };

struct number {
    size_t size;
    union { int whole; float single; double real; } value;
};

static inline int is_space(char character)
{
    return character == ' ' || (character >= '\t' && character <= '\r');
}

/* These two give the text after what they read, or NULL if it is not plain or may go on. */

static const char *scan_number(const char *at, const char *end, int most_digits, struct number *to)
{
    long digits = 0, scale = 1, sign = *at == '-' ? -1 : 1;
    int count = 0, has_point = 0;
    for (at += sign < 0; at < end && count <= most_digits; at++) {
        if (*at >= '0' && *at <= '9') {
            digits = 10 * digits + *at - '0';
            scale *= has_point ? 10 : 1;
            count++;
        } else if (*at == '.' && most_digits != INT_DIGITS && !has_point) {
            has_point = 1;
        } else {
            break;
        }
    }
    if (!count || count > most_digits || at == end)
        return NULL;
    to->size = most_digits == DOUBLE_DIGITS ? sizeof(double) : sizeof(int);
    if (most_digits == INT_DIGITS) {
        to->value.whole = sign * digits;
        return at;
    }
    if (most_digits == FLOAT_DIGITS)
        to->value.single = sign * (float)digits / scale;
    else
        to->value.real = sign * (double)digits / scale;
    /* An isolated program may have chosen another decimal point. */
    return !isolated && (is_space(*at) || !*at) ? at : NULL;
}

static const char *skip_word(const char *at, const char *end)
{
    while (at < end && *at && !is_space(*at))
        at++;
    return at < end && *at ? at : NULL;
}

/* The text after all that the format reads, or NULL. */
static const char *scan_numbers(const char *at, const char *end, const char *format,
                                struct number *numbers)
{
    int count = 0;
    while (at && *format) {
        while (at < end && is_space(*at))
            at++;
        if (at == end)
            return NULL;
        if (is_space(*format))
            format++;
        else if (format[0] != '%')
            return NULL;
        else if (format[1] == '*' && format[2] == 's')
            at = skip_word(at, end), format += 3;
        else if (count == MOST_CONVERSIONS || caller.kinds[count] != 'p')
            return NULL;
        else if (format[1] == 'd')
            at = scan_number(at, end, INT_DIGITS, &numbers[count++]), format += 2;
        else if (format[1] == 'f')
            at = scan_number(at, end, FLOAT_DIGITS, &numbers[count++]), format += 2;
        else if (format[1] == 'l' && format[2] == 'f')
            at = scan_number(at, end, DOUBLE_DIGITS, &numbers[count++]), format += 3;
        else
            return NULL;
    }
    return caller.kinds[count] ? NULL : at;
}

/* How many numbers the shortcut has read. It looks into the stream's own buffer. */
static int scan_quickly(FILE *stream, const char *text, const char *format, va_list rest)
{
    struct number numbers[MOST_CONVERSIONS];
    int count = 0;
    if (!caller.kinds || !*caller.kinds)
        return 0;
    testlab_string(format);
    const char *after = text ? scan_numbers(text, strchr(text, 0) + 1, format, numbers) : NULL;
#ifdef __GLIBC__
    if (stream)
        after = scan_numbers(stream->_IO_read_ptr, stream->_IO_read_end, format, numbers);
    if (stream && after)
        stream->_IO_read_ptr = (char *)after;
#endif
    for (struct number *number = numbers; after && caller.kinds[count]; number++, count++)
        memcpy(to_write(va_arg(rest, void *), number->size), &number->value, number->size);
    return count;
}
END_OPTIMISED
