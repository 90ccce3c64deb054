/* Read a dataset of one or two dimensions through the library, as a program would.
 *
 *     bench_read [-t THREADS] [-s STEP | -r COLUMNS] [-p] FILE DATASET
 *
 * It reads all of it at once; with -s, [:, ::STEP]; with -r, [i, :COLUMNS] for each i in turn. -p prints the
 * raw values. */
#define _DEFAULT_SOURCE /* MAP_ANONYMOUS and madvise */
#include <h5quill.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    uint64_t step, columns;
    bool prints;
} job;

/* In huge pages where the system has them, as NumPy asks for on behalf of h5py. */
static char *allocate(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return NULL;
#ifdef MADV_HUGEPAGE
    madvise(memory, size, MADV_HUGEPAGE);
#endif
    return memory;
}

static bool run(const h5q_object *dataset, const job *j, h5q_error *error) {
    const h5q_info *info = h5q_describe(dataset);
    if (!info->shape || info->shape->rank < 1 || info->shape->rank > 2) return false;
    uint64_t rows = info->shape->dims[0], width = info->shape->rank == 2 ? info->shape->dims[1] : 1;
    uint64_t columns = j->columns ? j->columns : (width + j->step - 1) / j->step;
    size_t row_size = columns * info->type->size;
    char *values = allocate(rows * row_size);
    if (!values) return false;

    uint64_t rows_at_once = j->columns ? 1 : rows;
    for (uint64_t row = 0; row < rows; row += rows_at_once) {
        h5q_range ranges[] = {{row, 1, rows_at_once, 1}, {0, j->step, columns, 1}};
        if (h5q_read(dataset, ranges, H5Q_RAW, values + row * row_size, rows_at_once * row_size, error))
            return false;
    }
    return !j->prints || fwrite(values, row_size, rows, stdout) == rows;
}

int main(int argc, char **argv) {
    h5q_options options = {.size = sizeof options};
    job j = {.step = 1};
    for (int letter; (letter = getopt(argc, argv, "t:s:r:p")) != -1;) {
        if (letter == '?') return 2;
        if (letter == 't') options.threads = (unsigned)strtoul(optarg, NULL, 10);
        if (letter == 's') j.step = strtoull(optarg, NULL, 10);
        if (letter == 'r') j.columns = strtoull(optarg, NULL, 10);
        if (letter == 'p') j.prints = true;
    }
    if (argc - optind != 2 || j.step == 0) return 2;
    h5q_error error;
    h5q_file *file = h5q_open(argv[optind], &options, &error);
    h5q_object *dataset = file ? h5q_open_object(file, argv[optind + 1], &error) : NULL;
    bool done = dataset && run(dataset, &j, &error);
    if (!done) fprintf(stderr, "%s: %s\n", argv[optind], error.code ? error.what : "no values, or no room");
    h5q_close_object(dataset);
    h5q_close(file);
    return !done;
}
