#include "cli/args/ignore.h"

#include <math.h>
#include <stdlib.h>

bool add_ignored(void *settings, const option *o, const char *value) {
    char *end;
    long double number = strtold(value, &end);
    if (end == value || *end || !isfinite(number))
        return reject_value(o, value, "a finite number (NaN and infinities are always left out)");
    return add_string(settings, o, value);
}
