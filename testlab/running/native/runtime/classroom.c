/* What `console.c` needs from the runtime. */

/* CS50 frees its strings as the program ends. So none leaks, and the program may not free one. */
static char *lasting_copy(const char *text)
{
    const char *name = "the string that belongs to `get_string`";
    return testlab_home(NULL, TESTLAB_STATIC, text, strlen(text) + 1, 1, name, caller.line);
}

static char typed_at(long position)
{
    char byte = 0;
    if (isolated)
        return pread(STDIN_FILENO, &byte, 1, position) == 1 ? byte : 0;
    return stdin_start[position];
}

#define TESTLAB_PROMPT testlab_vprintf
#define TESTLAB_LASTING_COPY lasting_copy
#define TESTLAB_TYPED_AT typed_at
#include "console.c"
#include "microsoft.c"
