/* The path that a run takes, and notes on each execution of one watched change. */

enum { MOST_MARKS = 200000, MOST_STATES = 10000, STATE_BUDGET = 32 << 20 };
enum { NOTED = 1, COMPARED }; /* what is due when a frame leaves the change that it is in */

/* A mark on the path; or, if negative, a note at that depth of recursion through the change. */
struct event {
    int mark, state; /* where its state starts, or -1 if there was no room */
    unsigned long digest;
};

/* Shared with the parent process, so that a path outlives a crash. */
static struct { struct buffer events, states; } *traced;
static long marks, nesting;

/* What all of a run's notes add up to. */
static struct notes {
    unsigned long outermost, all, recursion;
    char is_reached, is_blind;
} notes, *original_notes; /* the latter for each test */

/* Start to write a state, and say where. Reading the streams must not disturb `errno`. */
static int start_state(int is_kept, int is_whole)
{
    sink = is_kept && mode == TRACE ? &traced->states : NULL;
    int start = sink ? (int)sink->size : -1, error = errno;
    digest = 0;
    emit_number(sink || is_whole ? output_so_far() : 0);
    emit_number(is_whole ? ftell(stdin) : 0);
    emit_number(is_whole ? (long)mixed(draws, (uintptr_t)token_rest) : 0);
    errno = error;
    return start;
}

static void add_event(int mark, int state)
{
    if (mode != TRACE)
        return;
    if (state >= 0)
        write_bytes(&(long){-1}, sizeof(long));
    struct event event = {mark, overflowed ? -1 : state, digest};
    append(&traced->events, &event, sizeof event, OUTPUT_LIMIT);
}

/* Digest the next node, a value if there is one, and perhaps the state. Say where it is kept. */
static int emit_note(struct testlab_variable *value, int has_state)
{
    is_thorough = has_state;
    int state = start_state(!overflowed, has_state);
    emit_number(current_frame->node);
    if (value)
        emit_variable(value);
    if (has_state)
        emit_variables();
    return state;
}

#include "steering.c"
#include "weak.c"

static void open_probes(void)
{
    lasting = reserve(MOST_LASTING * sizeof *lasting, MAP_PRIVATE);
    first_values = reserve(MOST_LASTING * sizeof *first_values, MAP_PRIVATE);
    original_notes = reserve((test_count + 1) * sizeof *original_notes, MAP_SHARED);
    traced = reserve(sizeof *traced, MAP_SHARED);
    traced->events.data = reserve(OUTPUT_LIMIT, MAP_SHARED);
    traced->states.data = reserve(OUTPUT_LIMIT, MAP_SHARED);
    open_steering();
    open_weak();
}

static void reset_probes(void)
{
    if (mode == RECORD || mode == VARIABLES || mode == JUDGE)
        return;
    for (int i = 0; i < lasting_count; i++)
        if (lasting[i].first >= 0)
            lasting[i].address = NULL;
    current_frame = NULL;
    traced->events.size = traced->states.size = marks = nesting = bytes_seen = 0;
    hidden = links = overflowed = 0;
    notes = (struct notes){0};
    reset_weak();
}

static void pass(int mark, int is_node)
{
    testlab_reached[mark] = 1;
    if (mode == PATH && ++marks <= MOST_MARKS)
        append(&traced->events, &mark, sizeof mark, OUTPUT_LIMIT);
    if (mode != TRACE || ++marks > MOST_MARKS)
        return;
    int state = -1;
    if (is_node && marks <= MOST_STATES && traced->states.size < OUTPUT_LIMIT / 2) {
        unsigned long before = bytes_seen;
        is_thorough = 0;
        state = start_state(1, 0);
        emit_variables();
        bytes_seen = before;
    }
    add_event(mark, state);
}

int testlab_outcome(int mark, int value)
{
    pass(mark, 0);
    if (mode == STEER)
        add_turn(mark);
    return value;
}

void testlab_begin(void)
{
    notes.is_reached = 1;
    nesting++;
}

/* One execution of the change is over: note its value, if it has one, and perhaps the state. */
void testlab_end(struct testlab_frame *frame, struct testlab_variable *value)
{
    int has_state = testlab_site % 2;
    current_frame = frame;
    nesting--;
    if (notes.is_blind |= has_state && bytes_seen > STATE_BUDGET)
        return;
    add_event(-1 - nesting, emit_note(value, has_state));
    notes.all = mixed(notes.all + 1, digest);
    notes.recursion = mixed(notes.recursion + 1, nesting);
    if (nesting == 0)
        notes.outermost = mixed(notes.outermost + 1, digest);
}

static void end_statement(struct testlab_frame *frame)
{
    int due = frame->is_in_change;
    frame->is_in_change = 0;
    (due == COMPARED ? testlab_compare : testlab_end)(frame, NULL);
}

/* A changed statement is over at the first node outside it, or when it starts again. */
void testlab_begin_statement(struct testlab_frame *frame, int first, int last)
{
    if (frame->is_in_change) {
        frame->node = first;
        end_statement(frame);
    }
    frame->is_in_change = NOTED, frame->first = first, frame->last = last;
    testlab_begin();
}

void testlab_visit(struct testlab_frame *frame, int node)
{
    current_frame = frame;
    frame->node = node;
    if (frame->is_in_change && (node < frame->first || node > frame->last))
        end_statement(frame);
    pass(node, 1);
}

void testlab_enter(struct testlab_frame *frame, int node)
{
    frame->caller = mode == TRACE || mode > JUDGE ? current_frame : NULL;
    if (testlab_site && !frame->caller)
        keep_given(frame);
    testlab_visit(frame, node);
    if (mode == STEER) {
        frame->call = turns->calls++;
        add_turn(node);
    }
}

void testlab_leave(struct testlab_frame *frame, int node)
{
    testlab_visit(frame, node);
    current_frame = frame->caller;
}

/* Executions nested in others are compared only if the two runs nest them alike. */
static char infection(const struct notes *original)
{
    if (notes.is_blind || original->is_blind)
        return '.';
    if (notes.outermost != original->outermost
        || (notes.recursion == original->recursion && notes.all != original->all))
        return 'i';
    return notes.is_reached ? 'r' : '-';
}

/* The cell of the run that has just ended, which the usual comparison would give `verdict`. */
static char probed_letter(char verdict)
{
    if (mode == WEAK)
        return weak_letter(verdict);
    notes.is_blind |= verdict != '.'; /* the probes changed something that C leaves open */
    if (!testlab_mutant)
        original_notes[current_test] = notes;
    return infection(&original_notes[current_test]);
}
