/* Watched variables, written out for `watch.py` to read, and digested for comparison. */

enum { BYTES, LONG_REAL, FIELDS, POINTER, BITS };           /* kinds of shape */
enum { IS_NULL, IS_UNSET, IS_FREED, IS_SEEN, IS_OPAQUE, HAS_ELEMENTS }; /* kinds of pointer */
enum { SHOWN_ELEMENTS = 100, SHOWN_LINKS = 20, MOST_LASTING = 1 << 16 };

static struct testlab_frame *current_frame;
static struct testlab_variable *lasting; /* globals, and the statics that this run has met */
static int lasting_count;
static unsigned long *first_values; /* a digest of each static, from when it was met */

static struct buffer *sink; /* where to write, if anywhere */
static int hidden, links, is_thorough, skips_untouched, overflowed;
static int repeats_targets; /* of the outer fields, so that `last` is shown though `first` led there */
static unsigned long digest, bytes_seen;
static jmp_buf peek;
static volatile sig_atomic_t peeking;

static unsigned long own_bytes(const struct testlab_variable *variable)
{
    return with_bytes(0, (const char *)variable->address, variable->size);
}

void testlab_watch(struct testlab_variable *slot, struct testlab_variable variable)
{
    if (!slot && variable.number < MOST_LASTING) {
        slot = &lasting[variable.number];
        lasting_count = variable.number < lasting_count ? lasting_count : variable.number + 1;
        if (testlab_site && !slot->address && variable.first >= 0)
            first_values[variable.number] = own_bytes(&variable);
    }
    if (slot)
        *slot = variable;
}

static void write_bytes(const void *data, size_t size)
{
    if (sink && !hidden && !append(sink, data, size, OUTPUT_LIMIT))
        overflowed = 1;
}

static void emit(const char *data, size_t size)
{
    write_bytes(data, size);
    bytes_seen += size;
    digest = with_bytes(digest, data, size);
}

static void emit_number(long number)
{
    emit((const char *)&number, sizeof number);
}

static int is_in_scope(const struct testlab_variable *variable, int node)
{
    int is_global = variable->first < 0;
    return variable->address && (is_global || (variable->first <= node && node <= variable->last));
}

static struct testlab_variable *variable_around(const char *pointer)
{
    for (struct testlab_frame *frame = current_frame; frame; frame = frame->caller) {
        bytes_seen += frame->count;
        struct testlab_variable *end = frame->variables + frame->count;
        for (struct testlab_variable *v = frame->variables; v < end; v++)
            if (is_in_scope(v, frame->node) && (size_t)(pointer - (char *)v->address) < v->size)
                return v;
    }
    for (struct testlab_variable *v = lasting; v < lasting + lasting_count; v++)
        if (v->address && (size_t)(pointer - (char *)v->address) < v->size)
            return v;
    return NULL;
}

/* The length of a string that may be anywhere, or -1 if it cannot be read. */
static long length_if_readable(const char *text)
{
    volatile long length = -1;
    peeking = 1;
    if (!_setjmp(peek))
        length = strnlen(text, 4096);
    peeking = 0;
    return length;
}

static void emit_object(const char *address, size_t size, const long *shapes, long index);

/* A pointer is followed only into memory whose bounds we know, or to a readable string. */
static void emit_pointer(const char *pointer, const long *shapes, long target)
{
    struct block *block = block_around(pointer);
    /* Where a local lies depends on the calls that came before, which are no part of the state. */
    if (block && offset_of(pointer) / AREA_SIZE == LOCALS)
        digest =
            mixed(with_bytes(digest, block->name, strlen(block->name)), pointer - block->start);
    else
        digest = mixed(digest, (uintptr_t)pointer);
    if (!pointer || (uintptr_t)pointer == testlab_pattern)
        return emit_number(pointer ? IS_UNSET : IS_NULL);
    const char *start = pointer;
    long size = -1, unit = shapes[target + 1];
    unsigned long *round = NULL;
    struct testlab_variable *variable;
    if (block) {
        if (block->is_dead)
            return emit_number(IS_FREED);
        if (holds(block, pointer, 0))
            start = block->start, size = block->size, round = &block->round;
    } else if ((variable = variable_around(pointer))) {
        start = (char *)variable->address, size = variable->size, round = &variable->round;
    } else if (shapes[target] == BYTES && unit == 1 && !is_invalid(pointer)) {
        size = length_if_readable(pointer);
    }
    if (size < 0 || unit == 0)
        return emit_number(IS_OPAQUE);
    if ((round && *round == walk_round) || (links >= SHOWN_LINKS && !is_thorough))
        return emit_number(IS_SEEN);
    if (round)
        *round = walk_round;
    int too_far = ++links > SHOWN_LINKS;
    emit_number(too_far ? IS_SEEN : HAS_ELEMENTS);
    hidden += too_far;
    emit_object(pointer, start + size - pointer, shapes, target);
    if (is_thorough) { /* what lies before the pointer is state too */
        size_t before = (pointer - start) / unit * unit;
        hidden++;
        emit_object(pointer - before, before, shapes, target);
        hidden--;
    }
    hidden -= too_far;
    links--;
}

/* A bit-field has no address. Its mask is its struct with only that field's bits set. */
static void emit_bits(const char *address, const char *mask, size_t size)
{
    unsigned long value = 0;
    for (size_t bit = 8 * size; bit--;)
        if (mask[bit / 8] >> bit % 8 & 1)
            value = value << 1 | (address[bit / 8] >> bit % 8 & 1);
    emit_number(value);
}

static void emit_elements(const char *address, size_t count, const long *shapes, long index)
{
    const long *shape = shapes + index;
    if (shape[0] == BYTES)
        return emit(address, count * shape[1]);
    for (; count--; address += shape[1]) {
        if (shape[0] == POINTER) {
            const char *pointer;
            memcpy(&pointer, address, sizeof pointer);
            emit_pointer(pointer, shapes, shape[2]);
        } else if (shape[0] == BITS) {
            emit_bits(address, (const char *)shape[2], shape[1]);
        } else if (shape[0] == LONG_REAL) {
            long double wide;
            memcpy(&wide, address, sizeof wide);
            emit((char *)&(double){wide}, sizeof(double));
        } else {
            for (const long *field = shape + 3; field < shape + 3 + 3 * shape[2]; field += 3) {
                walk_round += repeats_targets && links <= 1;
                emit_object(address + field[0], field[1], shapes, field[2]);
            }
        }
    }
}

/* Any object is a row of elements of one shape. Only the first of them are written. */
static void emit_object(const char *address, size_t size, const long *shapes, long index)
{
    size_t unit = shapes[index + 1], count = unit ? size / unit : 0;
    size_t most = SHOWN_ELEMENTS * (unit == 1 ? 10 : 1), shown = count < most ? count : most;
    long header[] = {count, shown, unit};
    write_bytes(header, sizeof header);
    emit_elements(address, shown, shapes, index);
    if (is_thorough) {
        hidden++;
        emit_elements(address + shown * unit, count - shown, shapes, index);
        hidden--;
    }
}

/* Its number, its value, and a digest of all of that value. */
static void emit_variable(struct testlab_variable *variable)
{
    unsigned long outer = digest;
    digest = 0;
    struct block *home = block_around(variable->address);
    *(home ? &home->round : &variable->round) = ++walk_round;
    emit_number(variable->number);
    emit_object((char *)variable->address, variable->size, variable->shapes, 0);
    write_bytes(&digest, sizeof digest);
    digest = mixed(outer, digest);
}

/* A static that still has its first value is the same as one that the run has yet to meet. */
static int is_untouched(int number)
{
    if (!skips_untouched || lasting[number].first < 0)
        return 0;
    bytes_seen += lasting[number].size;
    return own_bytes(&lasting[number]) == first_values[number];
}

/* The variables in scope. With `is_thorough`, those of the callers and other statics as well. */
static void emit_variables(void)
{
    for (struct testlab_frame *f = current_frame; f; f = is_thorough ? f->caller : NULL)
        for (int i = 0; i < f->count; i++)
            if (is_in_scope(&f->variables[i], f->node))
                emit_variable(&f->variables[i]);
    for (int i = 0; i < lasting_count; i++)
        if (is_thorough ? !!lasting[i].address : is_in_scope(&lasting[i], current_frame->node))
            if (!is_untouched(i))
                emit_variable(&lasting[i]);
}
