/* What an instrumented program may call. This text is put in front of it, so it includes no
   header and every name starts with `testlab`. */

/* How a run can end. `result.py` lists the same in the same order. */
enum testlab_ending {
    TESTLAB_RETURNED, TESTLAB_EXITED,
    TESTLAB_OUT_OF_STEPS, TESTLAB_OUT_OF_OUTPUT, TESTLAB_OUT_OF_TIME,
    TESTLAB_ZERO_DIVISOR, TESTLAB_QUOTIENT_OVERFLOW, TESTLAB_BAD_SHIFT, TESTLAB_BAD_INDEX,
    TESTLAB_BAD_POINTER, TESTLAB_BAD_FREE, TESTLAB_ASSERTION, TESTLAB_ABORTED, TESTLAB_TRAPPED,
    TESTLAB_STACK_OVERFLOW, TESTLAB_FAULT, TESTLAB_DEAD_OBJECT, TESTLAB_UNSET_READ,
    TESTLAB_CONSTANT_WRITTEN, TESTLAB_MISUSE, TESTLAB_LEAKED
};

extern int testlab_mutant;      /* the active mutant, or 0 */
extern int testlab_site;        /* the change on which to take notes, or 0 */
extern long testlab_steps;      /* what is left of the latest portion */
extern char *testlab_reached;   /* one flag for each probe */

/* These become part of their callers only in a build that is optimised. */
#define TESTLAB_INLINE static __inline__ __attribute__((__unused__))

void testlab_stop(int ending, int line) __attribute__((__noreturn__));

/* budget.c */
void testlab_out_of_steps(int line);
#define TESTLAB_STEP(line) if (--testlab_steps < 0) testlab_out_of_steps(line)

/* checks.c */
void testlab_check_division(long dividend, long divisor, int signed_bits, int line);
int testlab_shift(long count, int bits, int line);
void testlab_bad_index(long index, long length, const char *name, int line)
    __attribute__((__noreturn__));
TESTLAB_INLINE long testlab_index(long testlab_i, long testlab_n, int testlab_may_be_past_end,
                                  const char *testlab_name, int testlab_line)
{
    if ((unsigned long)testlab_i >= (unsigned long)(testlab_n + testlab_may_be_past_end))
        testlab_bad_index(testlab_i, testlab_n, testlab_name, testlab_line);
    return testlab_i;
}
long testlab_length(long length, int line);
long testlab_offset(long offset, int line);
int testlab_character(long code, int line);
void testlab_pass(long count);
long testlab_take_passed(void);
void testlab_count_off(long *left, int line);
void *testlab_fill(const volatile void *object, unsigned long size);

#define TESTLAB_DIVIDE(type, signed_bits, a, op, b, line) ({ \
    type testlab_a = a, testlab_b = b; \
    testlab_check_division(testlab_a, testlab_b, signed_bits, line); \
    testlab_a op testlab_b; })

/* objects.c */
extern unsigned long testlab_pattern; /* what unset memory holds, in each of its bytes */
enum testlab_kind {
    TESTLAB_LOCAL, TESTLAB_ALLOCATED, TESTLAB_ARGUMENT, TESTLAB_STATIC, TESTLAB_LASTING,
    /* These may be added, the last one times the alignment. */
    TESTLAB_CONSTANT = 8, TESTLAB_STRUCTURED = 16, TESTLAB_ALIGNED = 32
};
void *testlab_home(const volatile void *old, int kind, const volatile void *value,
                   unsigned long size, int unit, const char *name, int line);
void testlab_leave_home(const volatile void *home);
int testlab_landed(int outcome);
#define TESTLAB_SCOPED __attribute__((__cleanup__(testlab_leave_home)))
#define TESTLAB_GLOBAL(name) (*(__typeof__(&name))testlab_home_##name)

/* access.c. A view is a character that is read through a pointer. Bits are those of a bit-field. */
enum { TESTLAB_READ = 1, TESTLAB_WRITE = 2, TESTLAB_VIEW = 4, TESTLAB_BITS = 8 };
typedef void *testlab_check(int how, const volatile void *base, const volatile void *address,
                            unsigned long size, int line);
testlab_check testlab_use, testlab_read_at, testlab_write_at;
#define TESTLAB_CHECK(how) \
    ((how) & TESTLAB_WRITE ? testlab_write_at : (how) & TESTLAB_READ ? testlab_read_at : testlab_use)
void *testlab_moved(const volatile void *from, const volatile void *to, int line);
void testlab_pad(const volatile void *start, const volatile void *end);
void *testlab_load(const volatile void *object, unsigned long size);
void *testlab_stored(const volatile void *object, unsigned long size);
void testlab_read_unset(const char *name, int line);
void testlab_no_result(const char *name, int line);

/* Each integer function says, as its last act, whether it leaves its caller without a result. */
extern struct testlab_withheld { const char *name; int line; } testlab_withheld;
TESTLAB_INLINE void testlab_hand_over(const char **testlab_missing)
{
    testlab_withheld.name = *testlab_missing;
}
#define TESTLAB_OWES_RESULT \
    __attribute__((__cleanup__(testlab_hand_over))) const char *testlab_missing = 0
#define TESTLAB_WITHHOLD(words, where) (testlab_missing = words, testlab_withheld.line = where)
/* Around a call. What it withholds is seen here, and by no call further out. */
#define TESTLAB_RESULT(is_used, ...) ({ \
    struct testlab_withheld testlab_outer = testlab_withheld; \
    testlab_withheld.name = 0; \
    __auto_type testlab_given = (0, __VA_ARGS__); \
    if (is_used && testlab_withheld.name) \
        testlab_read_unset(testlab_withheld.name, testlab_withheld.line); \
    testlab_withheld = testlab_outer; \
    testlab_given; })

#define TESTLAB_ACCESS(how, root, path, line) ({ \
    __auto_type testlab_p = root; \
    __auto_type testlab_q = &path; \
    (__typeof__(testlab_q))TESTLAB_CHECK(how)(how, testlab_p, testlab_q, sizeof *testlab_q, line); })
/* A row that is not indexed is only an address, which may be just past the end. */
#define TESTLAB_ROW(root, path, line) ({ \
    __auto_type testlab_p = root; \
    __auto_type testlab_q = &path; \
    (__typeof__(testlab_q))testlab_use(0, testlab_p, testlab_q, 0, line); })
/* The compiler decides whether the call or the target comes first, as in a plain build. */
#define TESTLAB_RECEIVE(target, root, path, call, line) ({ \
    const volatile void *testlab_b; \
    __typeof__(target) testlab_got, *testlab_to; \
    *({ __auto_type testlab_p = root; testlab_b = testlab_p; testlab_to = &path; &testlab_got; }) \
        = call; \
    testlab_write_at(TESTLAB_WRITE, testlab_b, testlab_to, sizeof testlab_got, line); \
    *testlab_to = testlab_got; \
    *(__typeof__(testlab_to))testlab_stored(testlab_to, sizeof testlab_got); })
#define TESTLAB_ADDRESS(root, path, line) ({ \
    __auto_type testlab_p = root; \
    __auto_type testlab_q = &path; \
    (__typeof__(testlab_q))testlab_moved(testlab_p, testlab_q, line); })
#define TESTLAB_MOVE(root, step, line) ({ \
    __auto_type testlab_p = root; \
    (__typeof__(testlab_p))testlab_moved(testlab_p, testlab_p step, line); })
#define TESTLAB_LOAD(address) ({ \
    __auto_type testlab_r = address; \
    (__typeof__(testlab_r))testlab_load(testlab_r, sizeof *testlab_r); })

/* The bytes from a pointer to the end of its object, or one of these. */
enum { TESTLAB_FOREIGN = -1, TESTLAB_INVALID = -2, TESTLAB_GONE = -3 };
long testlab_extent(const volatile void *pointer);
int testlab_is_set(const volatile void *object, unsigned long size);
int testlab_is_static(const volatile void *pointer);
int testlab_is_allocated(const volatile void *pointer);

/* heap.c */
void testlab_from(int line, const char *function, const char *kinds);
void *testlab_argument(unsigned long size);
void testlab_name_argument(const volatile void *pointer, int unit, const char *name);
void *testlab_hold(const volatile void *value, unsigned long size);
void *testlab_malloc(unsigned long size);
void *testlab_calloc(unsigned long count, unsigned long size);
void *testlab_realloc(void *old, unsigned long size);
void *testlab_reallocarray(void *old, unsigned long count, unsigned long size);
void *testlab_aligned_alloc(unsigned long alignment, unsigned long size);
void *testlab_alloca(unsigned long size);
void testlab_free(void *pointer);

/* strings.c */
void *testlab_part(const volatile void *array, unsigned long size, const char *name);
void *testlab_lend(const volatile void *pointer, unsigned long size);
#define TESTLAB_LEND(pointer, size) ({ \
    __auto_type testlab_a = pointer; \
    (__typeof__(testlab_a))testlab_lend(testlab_a, size); })
struct testlab_loan { int line, parts, objects; };
struct testlab_loan testlab_begin_loan(int line);
void testlab_end_loan(const struct testlab_loan *loan);
#define TESTLAB_LOAN(call, line) ({ \
    struct testlab_loan testlab_loan __attribute__((__cleanup__(testlab_end_loan))) = \
        testlab_begin_loan(line); \
    call; })
char *testlab_string(const char *text);
unsigned long testlab_strlen(const char *text);
unsigned long testlab_strnlen(const char *text, unsigned long most);
char *testlab_strcpy(char *to, const char *from);
char *testlab_stpcpy(char *to, const char *from);
char *testlab_strncpy(char *to, const char *from, unsigned long size);
char *testlab_strcat(char *to, const char *from);
char *testlab_strncat(char *to, const char *from, unsigned long most);
char *testlab_strdup(const char *text);
char *testlab_strndup(const char *text, unsigned long most);
int testlab_strcmp(const char *left, const char *right);
int testlab_strncmp(const char *left, const char *right, unsigned long most);
int testlab_strncasecmp(const char *left, const char *right, unsigned long most);
char *testlab_strsep(char **rest, const char *separators);
char *testlab_strtok(char *text, const char *separators);
char *testlab_strtok_r(char *text, const char *separators, char **rest);
void *testlab_memcpy(void *to, const void *from, unsigned long size);
void *testlab_memmove(void *to, const void *from, unsigned long size);
void *testlab_memset(void *to, int byte, unsigned long size);
void testlab_bzero(void *to, unsigned long size);
int testlab_memcmp(const void *left, const void *right, unsigned long size);
void *testlab_memchr(const void *start, int byte, unsigned long size);
void testlab_qsort(void *items, unsigned long count, unsigned long size, void *compare);
void *testlab_bsearch(const void *key, const void *items, unsigned long count, unsigned long size,
                      void *compare);

/* printing.c */
void *testlab_stream(const void *stream);
double testlab_printable(double value);
int testlab_printf(const char *format, ...);
int testlab_fprintf(void *stream, const char *format, ...);
int testlab_sprintf(char *to, const char *format, ...);
int testlab_snprintf(char *to, unsigned long most, const char *format, ...);
int testlab_asprintf(char **to, const char *format, ...);
int testlab_vprintf(const char *format, __builtin_va_list rest);
int testlab_vfprintf(void *stream, const char *format, __builtin_va_list rest);
int testlab_vsprintf(char *to, const char *format, __builtin_va_list rest);
int testlab_vsnprintf(char *to, unsigned long most, const char *format, __builtin_va_list rest);
unsigned long testlab_fwrite(const void *data, unsigned long size, unsigned long count,
                             void *stream);
long testlab_write(int file, const void *data, unsigned long size);
int testlab_fflush(void *stream);

/* reading.c */
int testlab_scanf(const char *format, ...);
int testlab_fscanf(void *stream, const char *format, ...);
int testlab_sscanf(const char *text, const char *format, ...);
int testlab_vscanf(const char *format, __builtin_va_list rest);
int testlab_vfscanf(void *stream, const char *format, __builtin_va_list rest);
int testlab_vsscanf(const char *text, const char *format, __builtin_va_list rest);
char *testlab_fgets(char *to, int size, void *stream);
char *testlab_gets(char *to);
long testlab_getdelim(char **line, unsigned long *size, int end, void *stream);
long testlab_getline(char **line, unsigned long *size, void *stream);
unsigned long testlab_fread(void *to, unsigned long size, unsigned long count, void *stream);
long testlab_read(int file, void *to, unsigned long size);

/* library.c */
void *testlab_keep(const volatile void *object, unsigned long size);
void testlab_exit(int status) __attribute__((__noreturn__));
int testlab_rand(void);
void testlab_srand(unsigned seed);
long testlab_time(long *copy);
long testlab_clock(void);
int testlab_sleep(unsigned duration);
int testlab_system(const char *command);

/* plain.c */
void testlab_hook(void (*function)(void), int is_destructor);

/* guards.c */
struct testlab_guard {
    const volatile void *object;
    unsigned long size;
    const char *flag; /* whether it is set, for a local that has no home */
    void **copy;
    struct testlab_guard *outer;
};
extern struct testlab_guard *testlab_innermost;
void testlab_note(struct testlab_guard *guard);
#define TESTLAB_GUARD(object, flag, copy) \
    struct testlab_guard copy##_guard __attribute__((__cleanup__(testlab_note))) = \
        {&object, sizeof object, flag, &copy, testlab_innermost}; \
    testlab_innermost = &copy##_guard

/* screen.c */
extern int testlab_screening;
extern void *const testlab_resume;
int testlab_enter_region(int number);
int testlab_try_again(const volatile void *value, unsigned long size);
#define TESTLAB_QUOTE(text) #text
#define TESTLAB_LINKED(prefix, name) __asm__(TESTLAB_QUOTE(prefix) name)
int testlab_setjmp(void *place) TESTLAB_LINKED(__USER_LABEL_PREFIX__, "_setjmp")
    __attribute__((__returns_twice__));
/* Here a site is the one region that holds the mutant, or 0. The others need no switches. */
#define TESTLAB_REGION(number, switched, plain) \
    (testlab_site && testlab_site != number ? plain : TESTLAB_SCREEN(number, switched))
#define TESTLAB_SCREEN(number, expression) ({ \
    __label__ testlab_again; \
    if (testlab_screening && testlab_enter_region(number)) testlab_setjmp(testlab_resume); \
    testlab_again:; \
    __auto_type testlab_v = expression; \
    if (testlab_screening && testlab_try_again(&testlab_v, sizeof testlab_v)) goto testlab_again; \
    testlab_v; })

/* state.c and probes.c */
struct testlab_variable {
    const volatile void *address;
    unsigned long size;
    const long *shapes;
    int number, first, last; /* the nodes at which it is in scope; -1 for a global */
    unsigned long round;
};
struct testlab_frame {
    struct testlab_variable *variables;
    int count, node, is_choosing, is_in_change, first, last, call;
    struct testlab_frame *caller;
};
void testlab_watch(struct testlab_variable *slot, struct testlab_variable variable);
void testlab_enter(struct testlab_frame *frame, int node);
void testlab_visit(struct testlab_frame *frame, int node);
void testlab_leave(struct testlab_frame *frame, int node);
int testlab_outcome(int mark, int value);
enum testlab_digest { TESTLAB_CONTENTS, TESTLAB_HANDLE, TESTLAB_FILES, TESTLAB_ERRORS };
void testlab_show(struct testlab_variable *value, enum testlab_digest compared);
void testlab_log(long key, const void *value);

/* steering.c */
extern double testlab_distance;
int testlab_compared(int comparison, long double left, long double right);

/* feedback.c */
int testlab_count(int outcome, int value);
void testlab_before_read(void);
void testlab_after_read(int read, int got, int wanted, int is_checked);

/* notes.c. The low three bits of a site are flags. */
#define TESTLAB_IS_SITE(site) ((testlab_site & ~7) == site)
void testlab_begin(void);
void testlab_end(struct testlab_frame *frame, struct testlab_variable *value);
long testlab_integer(struct testlab_frame *frame, int site, int is_signed, long value);
long double testlab_real(struct testlab_frame *frame, int site, long double value);
void testlab_within(struct testlab_frame *frame, int first, int last);
void testlab_begin_statement(struct testlab_frame *frame, int first, int last);

/* Generated for each program. */
extern const int testlab_has_support, testlab_has_c_tests, testlab_is_optimised;
void testlab_set_up(void);
void testlab_test(void);
void testlab_put_outputs(void);
