/* One test: fresh state, the call, and a record or a verdict. */

/* Both are laid out as `worker.py` packs them, and followed by their data. */
struct test {
    long budget, spare_steps, output_limit, ticks, input_size, stdin_size, expected_size;
};
struct record {
    long ending, line, status, steps, nanoseconds;
    long real_size, output_size, value_size, probe_count, event_size, state_size, fault_size;
    long lapse_size;
};

static jmp_buf escape;
static struct record result;
static volatile sig_atomic_t may_escape; /* whether `escape` is set and not yet used */

/* A failed `assert` and `abort` are one ending, which a test may expect. */
static int is_abort(long ending)
{
    return ending == TESTLAB_ASSERTION || ending == TESTLAB_ABORTED;
}

#include "forks.c"

static void on_fault(int signal, siginfo_t *info, void *context);

/* A test may catch `abort`, to check that a function calls it. It can catch no other stop. */
static void offer_abort(void)
{
    struct sigaction action;
    sigaction(SIGABRT, NULL, &action);
    if (action.sa_sigaction != on_fault && action.sa_handler != SIG_DFL)
        raise(SIGABRT);
}

void testlab_stop(int ending, int line)
{
    leave_follower(1);
    if (is_abort(ending) && testlab_has_c_tests && isolated)
        offer_abort();
    if (is_forked) {
        hand_back(ending, line);
        die_of(is_abort(ending) ? SIGABRT : SIGKILL);
    }
    if (is_abort(ending))
        note_all();
    result.ending = ending;
    result.line = line;
    may_escape = 0;
    _longjmp(escape, 1);
}

static void note_leak(void)
{
    struct block *block = find_leak();
    if (block) {
        result.ending = TESTLAB_LEAKED;
        result.line = block->line;
        snprintf(fault, sizeof fault, "%s is never freed, and no pointer to it is left",
                 block->kind == TESTLAB_ALLOCATED ? "the block allocated there" : block->name);
    }
}

static void after_exit(void)
{
    if (!is_forked)
        testlab_stop(TESTLAB_EXITED, 0);
    note_leak();
    hand_back(result.ending, result.line);
}

void testlab_exit(int status)
{
    result.status = status & 0xFF;
    note_all();
    if (isolated)
        exit(status); /* runs the program's own `atexit` functions, and then `after_exit` */
    testlab_stop(TESTLAB_EXITED, 0);
}

/* A fault that shows no damage to memory ends the run. Any other ends the process. */
static void on_fault(int signal, siginfo_t *info, void *context)
{
    (void)context;
    int is_sent = info->si_code == SI_USER || info->si_code == SI_QUEUE;
    if (is_sent && info->si_pid != getpid()) {
        errno = EINTR;
        fail("a run got a signal from outside");
    }
    if (peeking)
        _longjmp(peek, 1);
    leave_follower((uintptr_t)info->si_addr < 4096);
    uintptr_t address = (uintptr_t)info->si_addr, depth = (uintptr_t)stack_top - address;
    int is_access = signal == SIGSEGV || signal == SIGBUS;
    int is_overflow = is_access && depth < 2ul * STACK_LIMIT;
    has_overflowed |= is_overflow;
    is_unchecked |= !is_overflow;
    int is_raised = info->si_code <= 0 || is_sent || signal == SIGABRT;
    if (is_forked && is_raised) {
        hand_back(TESTLAB_EXITED, 0);
        die_of(signal);
    }
    if (!may_escape) /* the program damaged our own frames, so a jump back would fault again */
        _exit(1);
    if (signal == SIGXFSZ)
        testlab_stop(TESTLAB_OUT_OF_OUTPUT, 0);
    if (is_access && address < 4096)
        testlab_stop(TESTLAB_BAD_POINTER, caller.line); /* all else is checked */
    if (is_overflow)
        testlab_stop(TESTLAB_STACK_OVERFLOW, 0);
    if (is_forked || (signal == SIGABRT && testlab_has_c_tests))
        testlab_stop(signal == SIGABRT ? TESTLAB_ABORTED : TESTLAB_FAULT, 0);
    _exit(1);
}

static void catch_faults(void)
{
    stack_t spare = {.ss_sp = reserve(1 << 17, MAP_PRIVATE), .ss_size = 1 << 17};
    struct sigaction action = {.sa_sigaction = on_fault};
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    sigaltstack(&spare, NULL);
    int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGXFSZ};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigaction(faults[i], &action, NULL);
}

static long nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000l + now.tv_nsec;
}

static const struct record *expected_record(const struct test *test)
{
    const char *data = (const char *)(test + 1) + padded(test->input_size + test->stdin_size);
    return (const struct record *)data;
}

static char verdict(const struct test *test);

static void reset_memory(const struct test *test)
{
    const char *end = (const char *)expected_record(test) + test->expected_size;
    size_t size = test->expected_size ? expected_record(test)->lapse_size : 0;
    reset_faults(test->expected_size ? end - size : NULL, size);
    reset_arena();
    testlab_from(0, "", NULL);
    has_caller = traveller_count = part_count = lent_count = 0;
    long_string.end = NULL;
}

/* A leak is the ending of a mutant that nothing else sets apart from the original. */
static void check_leaks(const struct test *test)
{
    if (result.ending <= TESTLAB_EXITED && !comparing->letter && !(excuses && verdict(test) != '.'))
        note_leak();
}

/* Once in a process. All that can change is kept from here, to be put back before each test. */
static void set_up(void)
{
    testlab_set_up();
    for (int i = 0; i < 2 && plain_data[i].data; i++)
        testlab_keep(plain_data[i].data, plain_data[i].size);
}

static void run(const struct test *test, int is_endless)
{
    static int is_set_up;
    const char *data = (const char *)(test + 1);
    result = (struct record){.nanoseconds = recording ? -nanoseconds() : 0};
    result.status = testlab_has_c_tests; /* a library calls `exit` itself only when it gives up */
    input = data;
    values.size = reals.size = 0;
    long usual = mode == JUDGE || mode == VARIABLES ? expected_record(test)->steps : -1;
    start_budget(test->budget, is_endless ? 0 : test->spare_steps, usual);
    testlab_innermost = NULL;
    if (recording)
        memset(testlab_reached, 0, flag_count);
    reset_memory(test);
    start_streams(data + test->input_size, test->stdin_size, test->output_limit);
    reset_library();
    conio_after_key = 0;
    testlab_take_passed();
    reset_probes();
    if (!_setjmp(escape)) {
        may_escape = 1;
        if (isolated) {
            atexit(after_exit);
            watch_forks();
        }
        if (!is_set_up++)
            set_up();
        start_plain_code();
        testlab_test();
    }
    if (is_forked)
        exit(0);
    if (forks->count)
        join_forks();
    if ((result.ending == TESTLAB_EXITED || is_abort(result.ending)) && !_setjmp(escape)) {
        may_escape = 1;
        testlab_end_call(0);
    }
    if (!_setjmp(escape)) {
        may_escape = 1;
        finish_streams();
    }
    may_escape = 0;
    if (flooded)
        result.ending = TESTLAB_OUT_OF_OUTPUT;
    result.steps += steps_given - testlab_steps;
    result.nanoseconds += recording ? nanoseconds() : 0;
    result.real_size = reals.size;
    result.output_size = output.size;
    result.value_size = values.size;
    result.probe_count = flag_count;
    check_leaks(test);
}

static void write_record(void)
{
    /* Only a run that ended normally has output worth all of its room. */
    if (result.ending > TESTLAB_EXITED && !is_abort(result.ending) && result.output_size > 4096)
        result.output_size = 4096;
    result.event_size = traced->events.size;
    result.state_size = traced->states.size;
    result.fault_size = strlen(fault);
    result.lapse_size = lapses->count * sizeof *lapses->list;
    write_all(replies, &result, sizeof result);
    write_all(replies, reals.data, result.real_size);
    write_all(replies, output.data, result.output_size);
    write_all(replies, values.data, result.value_size);
    write_all(replies, testlab_reached, result.probe_count);
    write_all(replies, traced->events.data, result.event_size);
    write_all(replies, traced->states.data, result.state_size);
    write_all(replies, fault, result.fault_size);
    write_all(replies, lapses->list, result.lapse_size);
}

/* The letter for the kill matrix. `S`, a stack overflow, is for the engine to look into. */
static char verdict(const struct test *test)
{
    const struct record *original = expected_record(test);
    if (testlab_has_c_tests && (result.ending <= TESTLAB_EXITED || is_abort(result.ending)))
        return result.status || is_abort(result.ending) ? 'K' : '.';
    long ending = is_abort(result.ending) && is_abort(original->ending) ? -1 : result.ending;
    if (ending > TESTLAB_OUT_OF_TIME)
        return result.ending == TESTLAB_STACK_OVERFLOW ? 'S' : 'C';
    if (ending > TESTLAB_EXITED)
        return 'T';
    if ((ending >= 0 && ending != original->ending) || result.status != original->status
        || result.real_size != original->real_size || result.value_size != original->value_size
        || result.output_size != original->output_size)
        return 'K';
    const char *rest = (const char *)(original + 1) + reals.size;
    if (!are_close((const double *)(original + 1)) || memcmp(rest, output.data, output.size))
        return 'K';
    return memcmp(rest + output.size, values.data, values.size) ? 'K' : '.';
}
