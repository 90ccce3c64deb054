#include "toolkit/text/utf8_locale.h"

#include <pthread.h>

static locale_t loaded;

static void load(void) {
    loaded = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

locale_t h5q_utf8_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return loaded;
}
