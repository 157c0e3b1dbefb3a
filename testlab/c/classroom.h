/* The functions that the macros of `classroom.py` lead to. This comes before the program's first
   line, so it includes no header. */

typedef int msvc_errno_t;
typedef __SIZE_TYPE__ msvc_rsize_t;

/* console.c */
char *cs50_get_string(const char *format, ...);
char cs50_get_char(const char *format, ...);
int cs50_get_int(const char *format, ...);
long cs50_get_long(const char *format, ...);
long long cs50_get_long_long(const char *format, ...);
float cs50_get_float(const char *format, ...);
double cs50_get_double(const char *format, ...);
int conio_getch(void);
int conio_getche(void);
int conio_kbhit(void);
int conio_errno(void);

/* microsoft.c */
int msvc_scanf_s(const char *format, ...);
int msvc_fscanf_s(void *stream, const char *format, ...);
int msvc_sscanf_s(const char *text, const char *format, ...);
char *msvc_gets_s(char *to, unsigned long size);
unsigned long msvc_fread_s(void *to, unsigned long room, unsigned long size, unsigned long count,
                           void *stream);
int msvc_sprintf_s(char *to, unsigned long size, const char *format, ...);
int msvc_vsprintf_s(char *to, unsigned long size, const char *format, __builtin_va_list rest);
int msvc_snprintf_s(char *to, unsigned long size, unsigned long most, const char *format, ...);
int msvc_strcpy_s(char *to, unsigned long size, const char *from);
int msvc_strncpy_s(char *to, unsigned long size, const char *from, unsigned long most);
int msvc_strcat_s(char *to, unsigned long size, const char *from);
int msvc_strncat_s(char *to, unsigned long size, const char *from, unsigned long most);
unsigned long msvc_strnlen_s(const char *text, unsigned long most);
int msvc_memcpy_s(void *to, unsigned long size, const void *from, unsigned long count);
int msvc_memmove_s(void *to, unsigned long size, const void *from, unsigned long count);
char *msvc_strrev(char *text);
char *msvc_strupr(char *text);
char *msvc_strlwr(char *text);
char *msvc_itoa(int number, char *to, int base);
