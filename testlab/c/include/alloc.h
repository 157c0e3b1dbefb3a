/* Standard C has these functions in another header. */
#include <stdlib.h>
