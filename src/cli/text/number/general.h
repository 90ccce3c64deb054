/* Floats as printf's %g spells them in the C locale, without the cost of printf. */
#ifndef H5Q_CLI_TEXT_NUMBER_GENERAL_H
#define H5Q_CLI_TEXT_NUMBER_GENERAL_H

enum { GENERAL_ROOM = 48 };

/* Needs GENERAL_ROOM bytes, and may scribble past the end that it returns. */
char *put_general(char *out, double value);
/* The same for %.15g. */
char *put_fifteen_digits(char *out, double value);

#endif
