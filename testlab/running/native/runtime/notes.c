/* Notes on each execution of one change. `mutation/schemata/notes.py` places the calls.

   A note is a digest of a value, of the state, or of both. Weak mutation compares each note at
   once. The search for an infection adds them up, and compares the sums after the run. */

enum { HAS_STATE = 1, REPEATS = 2, IS_WEAK = 4 }; /* the low bits of `testlab_site` */
enum { SIGNED_FORM, UNSIGNED_FORM, REAL_FORM };   /* the variables that stand for a number */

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

#include "infection.c"
#include "weak.c"

void testlab_begin(void)
{
    sums->is_reached = 1;
    nesting++;
}

/* One execution of the change is over. `value` is what it gave, if that is anything. */
void testlab_end(struct testlab_frame *frame, struct testlab_variable *value)
{
    current_frame = frame;
    if (testlab_site & IS_WEAK)
        compare_note(value);
    else
        add_note(value);
}

/* A number counts by its value, whatever its type. */
static void end_with_number(struct testlab_frame *frame, int form, const void *bytes)
{
    static const long shapes[] = {BYTES, 8};
    testlab_end(frame, &(struct testlab_variable){bytes, 8, shapes, form});
}

long testlab_integer(struct testlab_frame *frame, int site, int is_signed, long value)
{
    if (TESTLAB_IS_SITE(site))
        end_with_number(frame, !is_signed && value < 0 ? UNSIGNED_FORM : SIGNED_FORM, &value);
    return value;
}

long double testlab_real(struct testlab_frame *frame, int site, long double value)
{
    if (!TESTLAB_IS_SITE(site))
        return value;
    if (value >= 0 && value < 0x1p64 && value == (unsigned long)value && !signbit(value))
        testlab_integer(frame, site, 0, (unsigned long)value);
    else if (value < 0 && value >= -0x1p63 && value == (long)value)
        testlab_integer(frame, site, 1, (long)value);
    else
        end_with_number(frame, REAL_FORM, &(double){value});
    return value;
}

/* The change is over at the next node outside this range. */
void testlab_within(struct testlab_frame *frame, int first, int last)
{
    frame->is_in_change = 1, frame->first = first, frame->last = last;
}

static void end_statement(struct testlab_frame *frame)
{
    frame->is_in_change = 0;
    testlab_end(frame, NULL);
}

/* The same for a whole statement, which is also over when it starts again. */
void testlab_begin_statement(struct testlab_frame *frame, int first, int last)
{
    if (frame->is_in_change) {
        frame->node = first;
        end_statement(frame);
    }
    testlab_within(frame, first, last);
    testlab_begin();
}

/* The cell of the run that has just ended, which the usual comparison would give `verdict`. */
static char noted_letter(char verdict)
{
    return mode == WEAK ? weak_letter(verdict) : infection_letter(verdict);
}
