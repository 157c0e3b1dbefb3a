/* The process that runs tests. It is linked with an instrumented program.

       worker TESTS MODE share|loop|isolate[+files] EPOCH FILL TOLERANCE FLAGS  < jobs  > replies

   After their count, each job is a mutant's number, a site to watch, and a row with `?` for each
   test to run.

   MODE                  The reply to a job
   record, trace, path   a record of each run; a path is a trace without variables
   judge                 the row, with letters in place of the `?`s
   score                 the same, as far as the first kill, or for tests in C the second
   screen                the row, with `C` for crashed, and a class for infected
   steer                 the row, with `.` for a normal end; after the last job, all the turns
   infect, weak          the row, judged by the probes against a first job for mutant 0
   variables             the row, with `.` for a normal end; then each test's differing variables

   This process never runs the program itself. For each job it forks a child, which loops over the
   tests, so a mutant that damages memory cannot affect another. A child that dies or hangs is
   replaced. A program that uses more of the C library than we can reset is *isolated*: it gets a
   child for each test. With `share`, a child goes on to the next job, unless a run has used memory
   in a way that we could not check. With `+files`, which is for `share` and `loop`, the child closes
   each run's streams and removes its files. */

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "harness.h"
#include "testlab.h"

enum { OUTPUT_LIMIT = 16 << 20, STACK_LIMIT = 60 << 20, TICKS_A_SECOND = 4 };
enum { MUST_ISOLATE = 98, BROKEN = 99 }; /* a worker's statuses */
enum { SMALL_STACK = 1 << 20 }; /* see `optimising.py` */

int testlab_mutant, testlab_site;
long testlab_steps;
char *testlab_reached;

static enum mode { RECORD, TRACE, PATH, VARIABLES, JUDGE, STEER, INFECT, WEAK } mode;
static int recording, isolated, sharing, tidies_files, stops_at_kill, epoch, flag_count;
static int is_unchecked; /* whether this process may have written where it should not */
static int has_overflowed; /* its stack, perhaps in the middle of the library's work */
static long test_count, current_test;
static double tolerance;
static int requests, replies, complaints, home; /* file descriptors */

#include "support.c"

#include "faults.c"

BEGIN_OPTIMISED
#include "objects.c"

#include "access.c"

#include "checks.c"
#include "heap.c"
END_OPTIMISED
#include "plain.c"

#include "leaks.c"
#include "draws.c"
#include "library.c"
#include "folder.c"

#include "files.c"
#include "streams.c"
#include "strings.c"
#include "values.c"

#include "budget.c"
#include "printing.c"
#include "reading.c"

#include "classroom.c"

#include "state.c"

#include "probes.c"

BEGIN_OPTIMISED
#include "jobs.c"
#include "screen.c"
END_OPTIMISED

#include "guards.c"
#include "run.c"

#include "last_values.c"
#include "scripts.c"

#include "cells.c"

static volatile sig_atomic_t child;
static pid_t self, parent;

static void be_child(long index)
{
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    if (isolated)
        setpgid(0, 0);
    if (isolated || tidies_files)
        limit(RLIMIT_FSIZE, OUTPUT_LIMIT + 1);
    while (index < test_count) {
        do_test(index);
        index = next_test(index + 1);
        if (isolated || kept_size > KEPT_LIMIT || (tidies_files && is_unchecked))
            break;
        if (root_size)
            tidy_files();
        int may_go_on = sharing && !is_unchecked && !has_overflowed;
        while (index == test_count && may_go_on && shared->job + 1 < jobs_to_run) {
            next_job();
            index = next_test(0);
        }
    }
    _exit(0);
}

static void kill_child(void)
{
    if (child > 0) {
        kill(child, SIGKILL);
        if (isolated)
            kill(-child, SIGKILL);
    }
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
    if (getpid() != self)
        on_fault(signal, info, context);
    if (signal != SIGALRM || getppid() != parent) {
        kill_child();
        if (child > 0)
            waitpid(child, NULL, 0);
        _exit(1);
    }
}

/* Wait for the child. The clock is a backstop, for time spent inside the C library. */
static int child_hung(void)
{
    long watched = -1, job = 0, beats = 0, ticks = 0;
    int status, hung = 0;
    while (waitpid(child, &status, 0) < 0) {
        long current = shared->next;
        ticks = current == watched && job == shared->job && beats == *pulse ? ticks + 1 : 0;
        watched = current, job = shared->job, beats = *pulse;
        if (ticks && (current < 0 || current >= test_count || ticks > tests[current]->ticks)) {
            hung = 1;
            kill_child();
        }
    }
    if (WIFEXITED(status) && WEXITSTATUS(status) == BROKEN)
        _exit(BROKEN);
    if (WIFEXITED(status) && WEXITSTATUS(status) == MUST_ISOLATE && tidies_files)
        _exit(MUST_ISOLATE);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL && !hung) {
        errno = EINTR;
        fail("a run was killed from outside");
    }
    if (isolated)
        kill(-child, SIGKILL);
    if (isolated || tidies_files) {
        require_room();
        remove_files();
    }
    child = 0;
    return hung;
}

static void do_job(void)
{
    for (long first = next_test(0); first < test_count; first = next_test(first)) {
        if (take_result(first))
            continue;
        long job = shared->job;
        pid_t forked = fork();
        if (forked < 0)
            fail("fork");
        if (forked == 0)
            be_child(first);
        child = forked;
        int hung = child_hung();
        if (shared->job != job) {
            take_job();
            first = 0;
        } else if (is_due(first)) {
            /* Only a child's first test is blamed. Any other gets a fresh child. */
            result = (struct record){.ending = hung ? TESTLAB_OUT_OF_TIME : TESTLAB_FAULT};
            report(first);
        }
    }
}

static enum mode mode_called(const char *name)
{
    const char *names[] = {
        [RECORD] = "record", [TRACE] = "trace", [PATH] = "path",     [VARIABLES] = "variables",
        [JUDGE] = "judge",   [STEER] = "steer", [INFECT] = "infect", [WEAK] = "weak",
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0)
            return i;
    errno = EINVAL;
    fail("the mode");
}

int main(int argc, char **argv)
{
    char top;
    stack_top = &top;
    requests = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 100);
    replies = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 100);
    complaints = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 100);
    home = fcntl(open(".", O_RDONLY), F_DUPFD_CLOEXEC, 100);
    if (argc != 8)
        fail("arguments");
    int screens = strcmp(argv[2], "screen") == 0;
    stops_at_kill = strcmp(argv[2], "score") == 0;
    mode = screens || stops_at_kill ? JUDGE : mode_called(argv[2]);
    recording = mode == RECORD || mode == TRACE || mode == PATH;
    isolated = strcmp(argv[3], "isolate") == 0 || !HAS_MEMORY_STREAMS;
    find_plain_data();
    sharing = strstr(argv[3], "share") && !isolated;
    tidies_files = strstr(argv[3], "+files") && !isolated;
    epoch = atoi(argv[4]);
    tolerance = atof(argv[6]);
    flag_count = atoi(argv[7]);
    self = getpid();
    parent = getppid();

    limit(RLIMIT_CORE, 0);
    limit(RLIMIT_STACK, testlab_is_optimised ? SMALL_STACK : STACK_LIMIT);
    limit(RLIMIT_AS, 9l << 30);
    load_tests(argv[1]);
    load_jobs();
    open_faults();
    open_arena(atoi(argv[5]));
    open_values();
    open_probes();
    open_screening();
    if (mode == VARIABLES)
        open_last_values();
    forks = reserve_for_run(sizeof *forks);
    output.data = reserve(OUTPUT_LIMIT + 1, MAP_PRIVATE);
    shared = reserve(sizeof *shared, MAP_SHARED);
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        use_file(descriptor, "/dev/null", O_RDWR);
    if (!isolated)
        use_memory_streams();
    catch_faults();

    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, old;
    int signals[] = {SIGALRM, SIGTERM, SIGPIPE, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        if (i < 3 || (!sigaction(signals[i], NULL, &old) && old.sa_handler != SIG_IGN))
            sigaction(signals[i], &action, NULL);
    struct timeval tick = {0, 1000000 / TICKS_A_SECOND};
    setitimer(ITIMER_REAL, &(struct itimerval){tick, tick}, NULL);

    jobs_to_run = screens ? 1 : job_count;
    if (screens)
        lead_every_region();
    for (take_job(); shared->job < jobs_to_run; next_job())
        do_job();
    for (long number = 0; number < job_count && !recording && mode != VARIABLES; number++)
        write_all(replies, job_at(number)->row, test_count);
    if (mode == STEER)
        write_all(replies, turns->list, turns->count * sizeof *turns->list);
    _exit(0);
}
