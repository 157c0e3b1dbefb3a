/* Slow is not endless. A mutant that has used its budget gets spare steps, unless it is seen to
   come back to a state that it was in, or it has run out of them on another test. Nor may it
   spend them on filling the heap. */

enum { STEPS_WATCHED = 64, MOST_STATE = 1 << 16, SPARE_BLOCKS = 50000 };

static char *stack_top;
static long budget, spare_steps, steps_granted;

/* A digest of all that the rest of the run depends on, or 0 if that is too much to look at. */
__attribute__((__noinline__)) static unsigned long whole_state(void)
{
    char *stack = __builtin_frame_address(0);
    size_t size = stack_top - stack + areas[LOCALS].used + areas[HEAP].used + areas[STATICS].used;
    size += plain_data[0].size + plain_data[1].size;
    if (isolated || size > MOST_STATE)
        return 0;
    int error = errno;
    long library[] = {error,       ftell(stdin),     feof(stdin), draws,
                      clock_ticks, (long)token_rest, deaths};
    errno = error;
    unsigned long state = with_bytes(0, (char *)library, sizeof library);
    for (int area = 0; area < AREAS; area++)
        state = with_bytes(state, arena + (size_t)area * AREA_SIZE, areas[area].used);
    for (int i = 0; i < 2; i++)
        state = with_bytes(state, plain_data[i].data, plain_data[i].size);
    return with_bytes(state, stack, stack_top - stack);
}

void testlab_out_of_steps(int line)
{
    static unsigned long first, now;
    __builtin_unwind_init(); /* puts the program's registers on the stack */
    if (flooded || steps_granted == spare_steps)
        testlab_stop(TESTLAB_OUT_OF_STEPS, line);
    now = whole_state();
    if (steps_granted == 0) {
        first = now;
        most_blocks = areas[HEAP].count + SPARE_BLOCKS + budget;
    } else if (now && now == first) {
        testlab_stop(TESTLAB_OUT_OF_STEPS, line);
    }
    long more = now && steps_granted < STEPS_WATCHED ? 1 : spare_steps - steps_granted;
    steps_granted += more;
    testlab_steps += more;
}
