/* Each test has files of its own. The program sees a file system whose root is a temporary folder,
   so a full path, or one with `..`, leads to a private copy too. */

#undef _FORTIFY_SOURCE /* with which `open` would pass its stand-in by */
#ifdef __APPLE__
enum { TESTLAB_HERE = -2, TESTLAB_PATH_MAX = 4096 };
#else
enum { TESTLAB_HERE = -100, TESTLAB_PATH_MAX = 4096 };
#endif

int testlab_c_close(int) TESTLAB_LIBC(close);
int testlab_c_fchdir(int) TESTLAB_LIBC(fchdir);
int testlab_c_fclose(void *) TESTLAB_LIBC(fclose);
void *testlab_c_fopen(const char *, const char *) TESTLAB_LIBC(fopen);
unsigned long testlab_c_fwrite(const void *, unsigned long, unsigned long, void *)
    TESTLAB_LIBC(fwrite);
char *testlab_c_getcwd(char *, unsigned long) TESTLAB_LIBC(getcwd);
int testlab_c_mkdir(const char *, unsigned) TESTLAB_LIBC(mkdir);
int testlab_c_open(const char *, int, ...) TESTLAB_LIBC(open);
long testlab_c_readlink(const char *, char *, unsigned long) TESTLAB_LIBC(readlink);
int testlab_c_strcmp(const char *, const char *) TESTLAB_LIBC(strcmp);
unsigned long testlab_c_strcspn(const char *, const char *) TESTLAB_LIBC(strcspn);
unsigned long testlab_c_strlen(const char *) TESTLAB_LIBC(strlen);
char *testlab_c_strstr(const char *, const char *) TESTLAB_LIBC(strstr);

static char testlab_root[TESTLAB_PATH_MAX];
static unsigned long testlab_root_size;

static void testlab_make_parents(char *path)
{
    for (char *at = path + testlab_root_size + 1; *at; at++)
        if (*at == '/') {
            *at = 0;
            testlab_c_mkdir(path, 0700);
            *at = '/';
        }
}

static void testlab_enter_folder(void)
{
    char path[2 * TESTLAB_PATH_MAX];
    testlab_need(testlab_c_getcwd(testlab_root, sizeof testlab_root) != 0, "getcwd");
    testlab_root_size = testlab_c_strlen(testlab_root);
    testlab_c_snprintf(path, sizeof path, "%s/.above/.here/", testlab_root);
    testlab_make_parents(path);
    testlab_need(testlab_c_mkdir("tmp", 0700) == 0 && testlab_c_chdir(path) == 0, path);
}

static int testlab_is_private(const char *path)
{
    return testlab_c_strstr(path, testlab_root) == path
        && (path[testlab_root_size] == '/' || !path[testlab_root_size]);
}

/* Where a name leads from an open folder, or "". Each `..` stops at the root. */
static char *testlab_path(int folder, const char *name, char *path)
{
    if (!name || !*name)
        return "";
    testlab_c_memcpy(path, testlab_root, testlab_root_size + 1);
    if (*name != '/') {
        int here = testlab_c_open(".", 0);
        int is_found = folder == TESTLAB_HERE || testlab_c_fchdir(folder) == 0;
        is_found = is_found && testlab_c_getcwd(path, TESTLAB_PATH_MAX) && testlab_is_private(path);
        testlab_c_fchdir(here);
        testlab_c_close(here);
        if (!is_found)
            return "";
    }
    unsigned long size = testlab_c_strlen(path);
    for (name += testlab_is_private(name) ? testlab_root_size : 0; *name;) {
        unsigned long length = testlab_c_strcspn(name, "/");
        if (size + length + 3 > TESTLAB_PATH_MAX)
            return "";
        if (length == 2 && name[0] == '.' && name[1] == '.') {
            while (size > testlab_root_size && path[--size] != '/')
                continue;
        } else if (length > 1 || (length == 1 && *name != '.')) {
            path[size++] = '/';
            testlab_c_memcpy(path + size, name, length);
            size += length;
        }
        name += length + (name[length] == '/');
    }
    if (name[-1] == '/')
        path[size++] = '/';
    path[size] = 0;
    return path;
}

#define TESTLAB_PATH_AT(folder, name) \
    testlab_path(folder, (const char *)(name), (char[TESTLAB_PATH_MAX]){0})
#define TESTLAB_PATH(name) TESTLAB_PATH_AT(TESTLAB_HERE, name)

/* A device holds no data, and can be opened as it is. */
static int testlab_is_device(const char *name)
{
    static const char *const devices[] = {"/dev/null",   "/dev/zero",    "/dev/full",
                                          "/dev/random", "/dev/urandom", "/dev/stdin",
                                          "/dev/stdout", "/dev/stderr"};
    for (unsigned long i = 0; name && i < sizeof devices / sizeof *devices; i++)
        if (testlab_c_strcmp(name, devices[i]) == 0)
            return 1;
    return 0;
}

#define TESTLAB_OPENED_AT(folder, name) \
    (!name || testlab_is_device(name) ? name : TESTLAB_PATH_AT(folder, name))
#define TESTLAB_OPENED(name) TESTLAB_OPENED_AT(TESTLAB_HERE, name)

/* A link that could lead upwards holds its target's private path. */
static char *testlab_target(char *target, const char *link, char *path)
{
    char from_link[2 * TESTLAB_PATH_MAX];
    if (*target != '/' && !testlab_c_strstr(target, ".."))
        return target;
    testlab_c_snprintf(from_link, sizeof from_link, "%s/../%s", link, target);
    return testlab_path(TESTLAB_HERE, *target == '/' ? target : from_link, path);
}

#define TESTLAB_TARGET(target, link) testlab_target(target, link, (char[TESTLAB_PATH_MAX]){0})

/* Temporary files get the same names in every run. */
static char *testlab_fill_in(char *pattern, int suffix)
{
    static int count;
    char digits[16];
    long start = (long)testlab_c_strlen(pattern) - suffix - 6;
    if (start < 0 || testlab_c_strstr(pattern + start, "XXXXXX") != pattern + start)
        return "";
    testlab_c_snprintf(digits, sizeof digits, "%06d", ++count);
    testlab_c_memcpy(pattern + start, digits, 6);
    return pattern;
}

static char *testlab_temporary_name(char *name)
{
    static char own[20];
    return testlab_fill_in(testlab_c_memcpy(name ? name : own, "/tmp/fileXXXXXX", 16), 0);
}

static long testlab_temporary_file(char *pattern, int suffix)
{
    void *file = testlab_c_fopen(TESTLAB_PATH(testlab_fill_in(pattern, suffix)), "w+x");
    return file ? testlab_c_fileno(file) : -1;
}

/* A stand-in takes any five numbers or pointers, `a` to `e`, so that it needs no header's types.
   TESTLAB_CALLING gives one that calls the library's function with other arguments. */
#define TESTLAB_ANY char *a, char *b, char *c, char *d, char *e
#define TESTLAB_GIVING(name, result) \
    long testlab_private_##name(TESTLAB_ANY) TESTLAB_LIBC(testlab_##name); \
    long testlab_private_##name(TESTLAB_ANY) \
    { \
        (void)a, (void)b, (void)c, (void)d, (void)e; \
        return (long)(result); \
    }
#define TESTLAB_CALLING(name, ...) \
    long testlab_real_##name(TESTLAB_ANY) TESTLAB_LIBC(name); \
    TESTLAB_GIVING(name, testlab_real_##name(__VA_ARGS__))

static void testlab_give_file(const char *name, const char *contents, long size)
{
    char *path = TESTLAB_PATH(name);
    testlab_make_parents(path);
    if (name[testlab_c_strlen(name) - 1] == '/')
        return;
    void *file = testlab_c_fopen(path, "w");
    testlab_need(file && testlab_c_fwrite(contents, 1, size, file) == (unsigned long)size, name);
    testlab_c_fclose(file);
}

/* No contents means that there must be no such file. A link holds the name of its target. */
static void testlab_check_file(const char *name, const char *contents, long size)
{
    char path[2 * TESTLAB_PATH_MAX], target[TESTLAB_PATH_MAX] = "";
    const char *start = *name == '/' ? "" : "/.above/.here/";
    testlab_c_snprintf(path, sizeof path, "%s%s%s", testlab_root, start, name);
    struct testlab_stream found = {.file = testlab_c_open(path, 0)};
    if (contents && testlab_c_readlink(path, target, sizeof target - 1) > 0) {
        const char *shown = target + (testlab_is_private(target) ? testlab_root_size : 0);
        testlab_bytes(name, shown, testlab_c_strlen(shown), contents, size);
    } else if ((found.file >= 0) != (contents != 0)) {
        testlab_fail(name, -1, contents ? "a file" : "no file", contents ? "none" : "one");
    } else if (contents && name[testlab_c_strlen(name) - 1] != '/') {
        testlab_read_new(&found);
        for (long at = 0; at + 8 <= size && at + 8 <= found.size; at++)
            if (testlab_is_blank(contents + at, 8)) /* where an address may be */
                testlab_c_memset(found.text + at, 0xFE, 8);
        testlab_printed(name, &found, contents, size, 0);
    }
    testlab_c_close(found.file);
}

#define ENTER_FOLDER() testlab_enter_folder()
#define GIVE_FILE(name, contents) testlab_give_file(name, contents, sizeof contents - 1)
#define EXPECT_FILE(name, contents) testlab_check_file(name, contents, sizeof contents - 1)
#define EXPECT_NO_FILE(name) testlab_check_file(name, 0, 0)
