#include <stdio.h>
#include <stdlib.h>

/* The stock in stock.txt, after some deliveries of the size on standard input. */
int stock(int times)
{
    int start = 0, size = 0;
    if (times < 0)
        return -1;
    if (times > 9)
        abort();
    FILE *file = fopen("stock.txt", "r");
    if (fscanf(file, "%d", &start) != 1 || scanf("%d", &size) != 1)
        size = 0;
    fclose(file);
    return start + times * size;
}
