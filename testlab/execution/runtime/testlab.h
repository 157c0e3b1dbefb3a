/* What an instrumented program may call. This text is put in front of it, so it includes no
   header and every name starts with `testlab`. */

/* How a run can end. `result.py` lists the same in the same order. */
enum testlab_ending {
    TESTLAB_RETURNED, TESTLAB_EXITED,
    TESTLAB_OUT_OF_STEPS, TESTLAB_OUT_OF_OUTPUT, TESTLAB_OUT_OF_TIME,
    TESTLAB_ZERO_DIVISOR, TESTLAB_QUOTIENT_OVERFLOW, TESTLAB_BAD_SHIFT, TESTLAB_BAD_INDEX,
    TESTLAB_BAD_POINTER, TESTLAB_BAD_FREE, TESTLAB_ASSERTION, TESTLAB_ABORTED, TESTLAB_TRAPPED,
    TESTLAB_STACK_OVERFLOW, TESTLAB_FAULT
};

/* What uninitialised memory holds. As a pointer it is invalid. */
#define TESTLAB_PATTERN 0xFEFEFEFEFEFEFEFEull

extern int testlab_mutant;      /* the active mutant, or 0 */
extern int testlab_site;        /* the watched change, or 0; odd if its state is noted too */
extern long testlab_steps;      /* what is left of the budget */
extern char testlab_reached[];  /* one flag for each probe */

void testlab_stop(int ending, int line) __attribute__((__noreturn__));

#define TESTLAB_STEP(line) if (--testlab_steps < 0) testlab_stop(TESTLAB_OUT_OF_STEPS, line)

/* checks.c */
void testlab_check_division(long dividend, long divisor, int signed_bits, int line);
int testlab_shift(long count, int bits, int line);
long testlab_index(long index, long length, int line);
void *testlab_fill(const volatile void *object, int byte, unsigned long size, int line);

#define TESTLAB_DIVIDE(type, signed_bits, a, op, b, line) ({ \
    type testlab_a = a, testlab_b = b; \
    testlab_check_division(testlab_a, testlab_b, signed_bits, line); \
    testlab_a op testlab_b; })
#define TESTLAB_DIVISOR(type, signed_bits, a, b, line) ({ \
    type testlab_b = b; \
    testlab_check_division((type)a, testlab_b, signed_bits, line); \
    testlab_b; })

/* heap.c */
extern unsigned char testlab_unset_byte; /* of a fresh block */
void *testlab_at(const volatile void *base, long index, unsigned long size, int line);
#define TESTLAB_AT(base, index, line) ({ \
    __auto_type testlab_p = base; \
    (__typeof__(testlab_p))testlab_at(testlab_p, index, sizeof *testlab_p, line); })
void *testlab_argument(unsigned long size);
#define TESTLAB_GLOBAL(name) name

/* The bytes from a pointer to the end of its object, or one of these. */
enum { TESTLAB_FOREIGN = -1, TESTLAB_INVALID = -2, TESTLAB_GONE = -3 };
long testlab_extent(const volatile void *pointer);
int testlab_is_set(const volatile void *object, unsigned long size);
void *testlab_hold(const volatile void *value, unsigned long size);
void *testlab_malloc(unsigned long size);
void *testlab_calloc(unsigned long count, unsigned long size);
void *testlab_realloc(void *old, unsigned long size);
void testlab_free(void *pointer);

/* library.c */
void testlab_keep(const volatile void *object, unsigned long size);
void testlab_exit(int status) __attribute__((__noreturn__));
char *testlab_strdup(const char *text);
char *testlab_strndup(const char *text, unsigned long most);
char *testlab_strtok(char *text, const char *separators);
long testlab_getdelim(char **line, unsigned long *size, int end, void *stream);
long testlab_getline(char **line, unsigned long *size, void *stream);
int testlab_rand(void);
void testlab_srand(unsigned seed);
long testlab_time(long *copy);
long testlab_clock(void);
int testlab_sleep(unsigned duration);
int testlab_system(const char *command);

/* screen.c */
extern int testlab_screening;
extern long testlab_passes; /* through the switches of a region, in this run */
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
    testlab_passes++; \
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
void testlab_begin(void);
void testlab_begin_statement(struct testlab_frame *frame, int first, int last);
void testlab_end(struct testlab_frame *frame, struct testlab_variable *value);

/* steering.c */
extern double testlab_distance;
int testlab_compared(int comparison, long double left, long double right);

/* weak.c */
#define TESTLAB_IS_SITE(site) ((testlab_site & ~3) == site)
void testlab_compare(struct testlab_frame *frame, struct testlab_variable *value);
long testlab_integer(struct testlab_frame *frame, int site, int is_signed, long value);
long double testlab_real(struct testlab_frame *frame, int site, long double value);
void testlab_within(struct testlab_frame *frame, int first, int last);
void testlab_within_statement(struct testlab_frame *frame, int first, int last);

/* Generated for each program. */
extern const int testlab_probes;
void testlab_set_up(void);
void testlab_test(void);
void testlab_put_outputs(void);
