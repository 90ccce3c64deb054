#include "core/model/file.h"

void h5q_count_traffic(const h5q_file *file, uint64_t *requests, uint64_t *bytes) {
    h5q_remote_traffic(file->set->remote, requests, bytes);
}

void h5q_stop_requests(const h5q_file *file) {
    if (file)
        h5q_set_remote_stopped(file->set->remote, true);
    else
        h5q_stop_all_clients();
}

void h5q_resume_requests(const h5q_file *file) {
    h5q_set_remote_stopped(file->set->remote, false);
}
