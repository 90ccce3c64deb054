/* Bytes as the text of RFC 4648, section 4. */
#ifndef H5Q_TOOLKIT_TEXT_BASE64_H
#define H5Q_TOOLKIT_TEXT_BASE64_H

#include "toolkit/text/text.h"

static inline void h5q_append_base64(h5q_textbuf *t, const void *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *next = bytes;
    for (size_t done = 0; done < size; done += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++) group = group << 8 | (done + i < size ? next[done + i] : 0);
        for (size_t i = 0; i < 4; i++)
            h5q_text_char(t, (char)(done + i > size ? '=' : digits[group >> (18 - 6 * i) & 63]));
    }
}

#endif
