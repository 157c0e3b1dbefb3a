/* Slow is not endless. A mutant that has used its budget gets spare steps, unless it has run out of
   them on another test. Nor may it spend them on filling the heap.

   A run that comes back to a state that it was in can never end, so it is stopped there. Steps are
   handed out in portions that double, and the first few of each are watched for that. */

enum { FEWEST_WATCHED = 32, LATEST_FIRST_WATCH = 4096, MOST_LOOKS = 8 };
enum { MOST_STACK = 1 << 20, STATE_A_STEP = 16, FREE_STATE = 1 << 16, SPARE_BLOCKS = 50000 };

static char *stack_top;
static long budget, spare_steps, steps_given;
static int is_past_budget, has_repeated;
static struct {
    long next, until; /* the steps at which the next watch starts, and at which this one ends */
    char *frame;      /* of the outermost call that has taken a step, and that step's line */
    int line, looks;
    unsigned long memory;
} watch;

/* With `usual`, the steps of the original, a run is watched before its budget is gone. */
static void start_budget(long steps, long spare, long usual)
{
    long first = 2 * usual + FEWEST_WATCHED;
    first = usual < 0 || isolated ? steps : first < LATEST_FIRST_WATCH ? first : LATEST_FIRST_WATCH;
    budget = steps, spare_steps = spare;
    testlab_steps = steps_given = watch.next = first < steps ? first : steps;
    watch.until = is_past_budget = has_repeated = 0;
    most_blocks = SIZE_MAX;
}

/* What is still in its buffer counts too, since `ungetc` can change that. */
static unsigned long with_stream(unsigned long state, FILE *stream)
{
    int error = errno;
    long place[] = {ftell(stream), feof(stream), ferror(stream)};
    errno = error;
#ifdef __GLIBC__
    state = with_bytes(state, stream->_IO_read_ptr, stream->_IO_read_end - stream->_IO_read_ptr);
#endif
    return with_bytes(state, place, sizeof place);
}

/* A digest of all but the stack that the rest of the run depends on, or 0 if that is too much. */
static unsigned long memory_digest(void)
{
    long library[] = {errno, draws, clock_ticks, (long)token_rest, (long)input, names_used,
                      (long)stdin, (long)stdout, (long)stderr};
    unsigned long state = with_stream(with_bytes(0, library, sizeof library), own_in);
    for (int i = 0; i < stream_count; i++) {
        if ((fcntl(fileno(streams[i]), F_GETFL) & O_ACCMODE) != O_RDONLY)
            return 0; /* it may count in a file */
        state = with_stream(state, streams[i]);
    }
    long allowed = FREE_STATE + steps_given / MOST_LOOKS * STATE_A_STEP;
    for (struct area *area = areas; area < areas + AREAS; area++) {
        for (struct block *block = area->blocks; block < area->blocks + area->count; block++) {
            size_t size = block->is_dead || block->is_constant ? 0 : block->size;
            if ((allowed -= size + sizeof size) < 0)
                return 0;
            if (size)
                state = with_bytes(mixed(state, block->offset), block->start, size);
        }
    }
    for (int i = 0; i < 2; i++)
        state = with_bytes(state, plain_data[i].data, plain_data[i].size);
    return state;
}

/* The stack is compared first, since a loop that ends as a rule counts there. */
RARE static int is_repeating(int line)
{
    static char *stack_before;
    char *frame = (char *)__builtin_frame_address(0) + 2 * sizeof frame;
    size_t size = stack_top - frame;
    if (frame > watch.frame)
        watch.frame = frame, watch.line = line, watch.looks = watch.memory = 0;
    else if (frame == watch.frame && line == watch.line) {
        if (++watch.looks > MOST_LOOKS || size > MOST_STACK) {
            watch.until = 0;
        } else if (watch.looks == 1) {
            stack_before = stack_before ? stack_before : reserve(MOST_STACK, MAP_PRIVATE);
            memcpy(stack_before, frame, size);
        } else if (!memcmp(stack_before, frame, size)) {
            unsigned long now = memory_digest();
            if (watch.memory)
                return now == watch.memory;
            watch.memory = now;
        }
    }
    return 0;
}

static void stop_if_killed(void);

RARE static void give_steps(void)
{
    if (steps_given >= budget && !is_past_budget) {
        is_past_budget = 1;
        most_blocks = areas[HEAP].count + SPARE_BLOCKS + budget;
    }
    if (steps_given >= watch.next) {
        stop_if_killed();
        watch.until = isolated ? 0 : steps_given + FEWEST_WATCHED + steps_given / 16;
        watch.next = 2 * steps_given + 2 * FEWEST_WATCHED;
        watch.frame = NULL;
    }
    long most = is_past_budget ? budget + spare_steps : budget;
    long given = steps_given < watch.until ? steps_given + 1 : watch.next < most ? watch.next : most;
    testlab_steps += given - steps_given;
    steps_given = given;
}

void testlab_out_of_steps(int line)
{
    __builtin_unwind_init(); /* puts the program's registers on the stack */
    has_repeated = steps_given <= watch.until && is_repeating(line);
    if (flooded || has_repeated || steps_given >= budget + spare_steps)
        testlab_stop(TESTLAB_OUT_OF_STEPS, line);
    give_steps();
}
