#include "core/base/muting.h"

static _Thread_local bool *flag;

bool *h5q_mute_warnings(bool *raised) {
    bool *earlier = flag;
    flag = raised;
    return earlier;
}

bool *h5q_muted_warning_flag(void) {
    return flag;
}
