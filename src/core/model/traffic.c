#include "core/model/file.h"

void h5q_count_traffic(const h5q_file *file, uint64_t *requests, uint64_t *bytes) {
    h5q_remote_traffic(file->set->remote, requests, bytes);
}
