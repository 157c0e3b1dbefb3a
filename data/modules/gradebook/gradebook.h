/* Turn a file of marks into a report of grades. */

#ifndef GRADEBOOK_H
#define GRADEBOOK_H

enum { CANNOT_OPEN = -1, BAD_LINE = -2 };

/* A from 70, B from 60, C from 50, and F below that. */
char grade_of(int mark);

/* Each line of the file `from` has a name of one word, and a mark from 0 to 100: "Ada 91".
 * The file `to` gets "Ada A" for each, and then "mean 91.0" if there was any.
 * Returns the number of students, CANNOT_OPEN, or BAD_LINE. The report ends at a bad line.
 */
int write_report(const char *from, const char *to);

#endif
