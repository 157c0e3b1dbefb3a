#include "gradebook.h"

#include <stdio.h>

char grade_of(int mark)
{
    if (mark >= 70)
        return 'A';
    if (mark >= 60)
        return 'B';
    if (mark >= 50)
        return 'C';
    return 'F';
}

static int copy_grades(FILE *marks, FILE *report)
{
    char line[80];
    int students = 0;
    double total = 0;

    while (fgets(line, sizeof line, marks) != NULL) {
        char name[32];
        int mark;

        if (sscanf(line, "%31s %9d", name, &mark) != 2 || mark < 0 || mark > 100)
            return BAD_LINE;
        fprintf(report, "%s %c\n", name, grade_of(mark));
        total += mark;
        students++;
    }
    if (students > 0)
        fprintf(report, "mean %.1f\n", total / students);
    return students;
}

int write_report(const char *from, const char *to)
{
    FILE *marks = fopen(from, "r");
    if (marks == NULL)
        return CANNOT_OPEN;

    FILE *report = fopen(to, "w");
    if (report == NULL) {
        fclose(marks);
        return CANNOT_OPEN;
    }

    int result = copy_grades(marks, report);
    fclose(marks);
    fclose(report);
    return result;
}
