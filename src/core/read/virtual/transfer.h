/* Reading what one mapping gives to a request: the request becomes one or more to the mapping's source. */
#ifndef H5Q_CORE_READ_VIRTUAL_TRANSFER_H
#define H5Q_CORE_READ_VIRTUAL_TRANSFER_H

#include "core/read/prefetch.h"
#include "core/read/request.h"
#include "core/read/virtual/mappings.h"

/* A source that is opened when a mapping first needs it. Zero it before that. */
typedef struct {
    const h5q_array *array;    /* NULL if it is missing, or if `failure` is set */
    h5q_conversion_plan *plan; /* to the virtual dataset's type; NULL until one is needed */
    bool is_sought;
    h5q_error failure;
} h5q_virtual_source;

/* False if the sink has failed. */
bool h5q_read_mapping(const h5q_request *request, const h5q_resolved_mapping *mapping,
                      h5q_virtual_source *source);
/* Open the source if the request touches the mapping, and list what it would read there first. */
void h5q_list_mapping(const h5q_request *request, const h5q_resolved_mapping *mapping,
                      h5q_virtual_source *source, h5q_prefetch_list *list);
/* Let go of the source of `mapping`. */
void h5q_leave_source(const h5q_request *request, const h5q_resolved_mapping *mapping,
                      h5q_virtual_source *source);

#endif
