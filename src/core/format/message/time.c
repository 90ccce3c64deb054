#include "core/format/message/time.h"

static int decode_digits(h5q_cursor *c, unsigned count) {
    int number = 0;
    while (count--) {
        int digit = (int)h5q_u8(c) - '0';
        h5q_need(c, digit >= 0 && digit <= 9, "is not a date");
        number = 10 * number + digit;
    }
    return number;
}

/* timegm is not used, as it takes a lock that a fork in another thread would leave held. */
static uint32_t decode_old_time(h5q_cursor *c) {
    enum { EPOCH_YEAR = 1970, LEAP_DAYS_BEFORE_EPOCH = 477, FEBRUARY = 2 };
    static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    int64_t year = decode_digits(c, 4), month = decode_digits(c, 2), day = decode_digits(c, 2);
    int64_t hour = decode_digits(c, 2), minute = decode_digits(c, 2), second = decode_digits(c, 2);
    if (!h5q_need(c, month >= 1 && month <= 12, "is not a date")) return 0;
    int64_t last_february = month > FEBRUARY ? year : year - 1;
    int64_t leap_days =
        last_february / 4 - last_february / 100 + last_february / 400 - LEAP_DAYS_BEFORE_EPOCH;
    int64_t days = (year - EPOCH_YEAR) * 365 + leap_days + days_before[month - 1] + day - 1;
    return (uint32_t)(((days * 24 + hour) * 60 + minute) * 60 + second);
}

void h5q_read_modification_time(h5q_header *header) {
    h5q_error fault;
    h5q_cursor c;
    uint32_t seconds;
    if (h5q_find_message(header, H5Q_MESSAGE_TIME, &c, h5q_clear(&fault))) {
        h5q_version_byte(&c, H5Q_TIME_VERSION, H5Q_TIME_VERSION);
        h5q_skip(&c, H5Q_TIME_RESERVED);
        seconds = h5q_u32(&c);
    } else if (h5q_find_message(header, H5Q_MESSAGE_OLD_TIME, &c, &fault)) {
        seconds = decode_old_time(&c);
    } else {
        return;
    }
    if (h5q_ok(&fault))
        header->times.modification = seconds;
    else
        h5q_warn(header->space, fault.offset, fault.what);
}
