/* Build and run: cc gradebook.c test_gradebook.c && ./a.out */

#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "gradebook.h"

#define MARKS "test_marks.txt"
#define REPORT "test_report.txt"

static void write_marks(const char *text)
{
    FILE *file = fopen(MARKS, "w");

    fputs(text, file);
    fclose(file);
}

static void test_grades(void)
{
    assert(grade_of(85) == 'A');
    assert(grade_of(65) == 'B');
    assert(grade_of(50) == 'C');
    assert(grade_of(49) == 'F');
}

static void test_counts_students(void)
{
    write_marks("Ada 91\nAlan 64\n");
    assert(write_report(MARKS, REPORT) == 2);
}

static void test_first_line(void)
{
    char line[80] = "";

    write_marks("Ada 91\nAlan 64\n");
    write_report(MARKS, REPORT);

    FILE *report = fopen(REPORT, "r");
    fgets(line, sizeof line, report);
    fclose(report);
    assert(strcmp(line, "Ada A\n") == 0);
}

static void test_bad_line(void)
{
    write_marks("Ada 91\nAlan\n");
    assert(write_report(MARKS, REPORT) == BAD_LINE);
}

static void test_missing_file(void)
{
    assert(write_report("no_such_file.txt", REPORT) == CANNOT_OPEN);
}

int main(void)
{
    test_grades();
    test_counts_students();
    test_first_line();
    test_bad_line();
    test_missing_file();
    remove(MARKS);
    remove(REPORT);
    puts("All tests passed.");
    return 0;
}
