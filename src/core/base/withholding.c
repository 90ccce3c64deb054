#include "core/base/withholding.h"

static _Thread_local bool *flag;

bool *h5q_withhold_warnings(bool *raised) {
    bool *earlier = flag;
    flag = raised;
    return earlier;
}

bool *h5q_withholding_flag(void) {
    return flag;
}
