/* Reading virtual datasets: a request becomes requests to the sources that it touches. */
#ifndef H5Q_CORE_READ_VIRTUAL_VIRTUAL_H
#define H5Q_CORE_READ_VIRTUAL_VIRTUAL_H

#include "core/read/request.h"

bool h5q_read_virtual(const h5q_request *request);

#endif
