/* The program stays in the C locale, where the C library takes each byte for a character. This locale is for
 * the few calls that must know better, to be chosen around them with uselocale(). */
#ifndef H5Q_CLI_TEXT_UTF8_LOCALE_H
#define H5Q_CLI_TEXT_UTF8_LOCALE_H

#include <locale.h>

/* Where the system has none, a null locale, which uselocale() takes for no change. */
locale_t utf8_locale(void);

#endif
