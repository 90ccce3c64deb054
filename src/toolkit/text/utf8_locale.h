/* In the C locale, the C library takes each byte for a character. This locale is for
 * the few calls that must know better, to be chosen around them with uselocale(). */
#ifndef H5Q_TOOLKIT_TEXT_UTF8_LOCALE_H
#define H5Q_TOOLKIT_TEXT_UTF8_LOCALE_H

#include <locale.h>

/* Where the system has none, a null locale, which uselocale() takes for no change. */
locale_t h5q_utf8_locale(void);

#endif
