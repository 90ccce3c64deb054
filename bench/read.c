/* bench_read FILE DATASET [THREADS [print]]: read a whole dataset into memory through the library. */
#define _DEFAULT_SOURCE /* MAP_ANONYMOUS and madvise */
#include <h5quill.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* In huge pages where the system has them, as NumPy asks for on behalf of h5py. */
static void *allocate(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return NULL;
#ifdef MADV_HUGEPAGE
    madvise(memory, size, MADV_HUGEPAGE);
#endif
    return memory;
}

int main(int argc, char **argv) {
    if (argc < 3) return 2;
    h5q_options options = {.size = sizeof options,
                           .threads = argc > 3 ? (unsigned)strtoul(argv[3], NULL, 10) : 0};
    h5q_error error = {.what = "no values, or no memory for them"};
    h5q_file *file = h5q_open(argv[1], &options, NULL);
    h5q_object *dataset = file ? h5q_open_object(file, argv[2], NULL) : NULL;
    const h5q_info *info = dataset ? h5q_describe(dataset) : NULL;
    size_t size = info && info->shape ? info->shape->elements * info->type->size : 0;
    void *values = allocate(size);
    bool done = values && h5q_read(dataset, NULL, H5Q_RAW, values, size, &error) == H5Q_OK;
    if (!done) fprintf(stderr, "%s: %s\n", argv[1], error.what);
    if (done && argc > 4) done = fwrite(values, 1, size, stdout) == size;
    h5q_close_object(dataset);
    h5q_close(file);
    return !done;
}
