/* What a list knows of an entry beyond the public h5q_entry. */
#ifndef H5Q_CORE_MODEL_LIST_H
#define H5Q_CORE_MODEL_LIST_H

#include "core/format/entries.h"
#include "core/model/path.h"

/* NULL when `index` is past the end. */
const h5q_item *h5q_list_item(const h5q_list *list, size_t index);

/* The object whose entries they are. The list holds the use of its file. */
h5q_location h5q_list_owner(const h5q_list *list);

#endif
