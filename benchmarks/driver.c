/* A `main` for a program whose entry is a function. Each argument is one packed test, in
   hexadecimal. It gives the harness what that needs to make a call, and adds no check. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "testlab.h"

static const char *input;

static void *get(void *destination, size_t size)
{
    memcpy(destination, input, size);
    input += size;
    return destination;
}

long testlab_get_integer(void) { return *(long *)get(&(long){0}, sizeof(long)); }
double testlab_get_real(void) { return *(double *)get(&(double){0}, sizeof(double)); }
void testlab_get_text(const void *text) { get((void *)text, testlab_get_integer()); }
void *testlab_argument(unsigned long size) { return calloc(1, size + 1); }
void testlab_name_argument(const volatile void *pointer, int unit, const char *name) {}
void *testlab_hold(const volatile void *value, unsigned long size) { return (void *)value; }
void testlab_end_call(int returned) {}
void testlab_put_real(double value) { printf("%.17g\n", value); }

int main(int argc, char **argv)
{
    for (int test = 1; test < argc; test++) {
        char *packed = argv[test];
        for (size_t i = 0, size = strlen(packed) / 2; i < size; i++)
            packed[i] = strtol((char[]){packed[2 * i], packed[2 * i + 1], 0}, NULL, 16);
        input = packed;
        testlab_test();
    }
}
