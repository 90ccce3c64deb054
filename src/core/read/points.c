#include "core/read/points.h"

#include "core/base/parallel.h"
#include "core/read/chunk.h"
#include "core/read/chunked.h"
#include "core/read/read.h"

#include <stdlib.h>

enum { POINTS_PER_TASK = 4096, BYTES_PER_TASK = 128 << 10 };

/* An array without chunks counts as one chunk. */
typedef struct {
    uint64_t chunk, offset; /* the chunk's ordinal on the grid, and the element's in the chunk */
    uint64_t number;        /* in the caller's list */
} sorted_point;

typedef struct {
    const h5q_request *request;
    const uint64_t *points;
    uint64_t to;
    const uint64_t *chunk_dims;
    sorted_point *sorted;
    h5q_series *series; /* room for one for each point */
    h5q_vector ends;    /* of uint64_t: where each task's points end */
    bool uses_cache;
} point_job;

static int in_stored_order(const void *a, const void *b) {
    const sorted_point *x = a, *y = b;
    if (x->chunk != y->chunk) return h5q_compare(x->chunk, y->chunk);
    return x->offset != y->offset ? h5q_compare(x->offset, y->offset) : h5q_compare(x->number, y->number);
}

static void sort_points(point_job *job, uint64_t count) {
    const h5q_shape *shape = &job->request->array->shape;
    for (uint64_t i = 0; i < count; i++) {
        sorted_point point = {.number = i};
        for (unsigned d = 0; d < shape->rank; d++) {
            uint64_t coordinate = job->points[i * shape->rank + d], chunk = job->chunk_dims[d];
            point.chunk = point.chunk * h5q_divide_up(shape->dims[d], chunk) + coordinate / chunk;
            point.offset = point.offset * chunk + coordinate % chunk;
        }
        job->sorted[i] = point;
    }
    h5q_vector_sort(&(h5q_vector){job->sorted, count, count}, sizeof *job->sorted, in_stored_order);
}

/* No task ends inside a chunk that is decoded whole. */
static bool plan_tasks(point_job *job, uint64_t count, h5q_error *err) {
    const h5q_array *array = job->request->array;
    bool is_decoded = h5q_reads_whole_chunks(array);
    uint64_t chunks = 0, points = 0, bytes = 0;
    for (uint64_t next = 1; next <= count; next++) {
        points++;
        if (is_decoded && next < count && job->sorted[next].chunk == job->sorted[next - 1].chunk) continue;
        chunks++;
        bytes += is_decoded ? array->grid.chunk_bytes : 0;
        if (next < count && points < POINTS_PER_TASK && bytes < BYTES_PER_TASK) continue;
        uint64_t *end = h5q_vector_push(&job->ends, sizeof *end, err);
        if (!end) return false;
        *end = next;
        points = bytes = 0;
    }
    /* The chunks of a virtual dataset's sources are not known here, so only the cache saves decoding them. */
    job->uses_cache =
        array->storage.layout == H5Q_VIRTUAL ||
        (is_decoded && job->request->uses_cache &&
         h5q_cache_could_hold(array->external_files->read_cache(array), chunks, array->grid.chunk_bytes));
    return true;
}

/* Map the points from `first` that share a row. `outer` has room for the other dimensions' series. Returns
 * where they end. */
static uint64_t map_row(const point_job *job, uint64_t first, uint64_t end, h5q_series *outer,
                        h5q_element_map *map) {
    unsigned rank = job->request->array->shape.rank;
    const sorted_point *start = &job->sorted[first];
    if (rank == 0) {
        map->base = job->to + start->number;
        return first + 1;
    }
    const uint64_t *coordinates = job->points + start->number * rank;
    for (unsigned d = 0; d + 1 < rank; d++) {
        outer[d] = h5q_single_run(coordinates[d], 0, 1);
        map->axes[d] = (h5q_axis_map){&outer[d], 1, 1, 1};
    }
    uint64_t width = job->chunk_dims[rank - 1], row = start->offset / width, next = first;
    h5q_series_list list = {.items = job->series + first};
    for (; next < end && job->sorted[next].chunk == start->chunk && job->sorted[next].offset / width == row;
         next++) {
        uint64_t number = job->sorted[next].number;
        h5q_append_series(&list, h5q_single_run(job->points[number * rank + rank - 1], number, 1));
    }
    map->base = job->to;
    map->axes[rank - 1] = (h5q_axis_map){list.items, list.count, list.positions, 1};
    return next;
}

static h5q_request request_in_slot(const point_job *job, unsigned slot) {
    h5q_request request = *job->request;
    request.threads = 1;
    request.scratch += slot;
    request.uses_cache = job->uses_cache;
    return request;
}

static bool read_some_points(void *context, uint64_t task, unsigned slot) {
    const point_job *job = context;
    const uint64_t *ends = job->ends.items;
    h5q_request request = request_in_slot(job, slot);
    h5q_series outer[H5Q_MAX_RANK];
    for (uint64_t next = task ? ends[task - 1] : 0; next < ends[task];) {
        next = map_row(job, next, ends[task], outer, &request.map);
        if (!h5q_execute_read(&request)) return false;
    }
    return true;
}

static void list_points(const point_job *job, uint64_t count, h5q_prefetch_list *list) {
    h5q_request request = request_in_slot(job, 0);
    bool is_listed_once = list->cells || request.array->grid.filtered;
    h5q_series outer[H5Q_MAX_RANK];
    for (uint64_t next = 0; next < count && h5q_prefetch_has_room(list);) {
        uint64_t chunk = job->sorted[next].chunk;
        next = map_row(job, next, count, outer, &request.map);
        h5q_list_read(&request, list);
        while (is_listed_once && next < count && job->sorted[next].chunk == chunk) next++;
    }
}

static void prefetch_points(const point_job *job, uint64_t count) {
    const h5q_array *array = job->request->array;
    if (array->storage.layout == H5Q_CHUNKED) {
        h5q_vector cells = {0};
        list_points(job, count, &(h5q_prefetch_list){.budget = 1, .cells = &cells});
        h5q_prefetch_cells(job->request, &cells);
    }
    h5q_prefetch_list list = {.budget = 2 * (uint64_t)H5Q_PREFETCH_BYTES};
    list_points(job, count, &list);
    h5q_send_prefetch(array->space, &list);
}

bool h5q_read_points(const h5q_request *request, const uint64_t *points, uint64_t count, uint64_t to) {
    const h5q_array *array = request->array;
    h5q_error err;
    h5q_clear(&err);
    bool is_chunked = array->storage.layout == H5Q_CHUNKED;
    point_job job = {.request = request,
                     .points = points,
                     .to = to,
                     .chunk_dims = is_chunked ? array->layout.chunk_dims : array->shape.dims,
                     .sorted = h5q_alloc(h5q_mul(count, sizeof *job.sorted), &err),
                     .series = h5q_alloc(h5q_mul(count, sizeof *job.series), &err)};
    if (job.sorted && job.series) sort_points(&job, count);
    bool delivered;
    if (job.sorted && job.series && plan_tasks(&job, count, &err)) {
        if (h5q_wants_prefetch(array->space)) prefetch_points(&job, count);
        unsigned threads = array->storage.layout == H5Q_VIRTUAL ? 1 : request->threads;
        delivered = h5q_run_tasks(threads, job.ends.count, read_some_points, &job);
    } else {
        delivered = h5q_fail_sink(request->sink, &err);
    }
    free(job.sorted);
    free(job.series);
    h5q_vector_free(&job.ends);
    return delivered;
}
