/* What the harness may call, to give a test its inputs and to report what it did. Like
   `testlab.h`, this text is put in front of the program. */

/* values.c */
long testlab_get_integer(void);
double testlab_get_real(void);
void testlab_get_text(const void *text);
char **testlab_get_words(long count);
void testlab_put_integer(long value);
void testlab_put_real(double value);
void testlab_put_text(const void *text, long length);
void testlab_put_string(const void *text);
void testlab_put_block(const void *text);
long testlab_put_pointer(const void *pointer, unsigned long size, int may_recur);
void testlab_forget_pointers(void);
void testlab_end_call(int returned);

/* last_values.c */
void testlab_begin_variable(int number);
void testlab_end_variable(int is_printed);
void testlab_put_status(int number);
void testlab_put_chars(const volatile void *array, long length);
