/* Build and run: cc gradebook.c main.c && ./a.out marks.txt report.txt */

#include <stdio.h>

#include "gradebook.h"

int main(int argc, char *argv[])
{
    if (argc != 3) {
        fputs("Give the file of marks, and a name for the report.\n", stderr);
        return 2;
    }

    int result = write_report(argv[1], argv[2]);

    if (result == CANNOT_OPEN)
        fputs("Cannot open one of the files.\n", stderr);
    else if (result == BAD_LINE)
        fputs("Each line needs a name, and a mark from 0 to 100.\n", stderr);
    return result < 0;
}
