/* `classroom.py` gives what a program uses of this header. */
