/* forking_reader SCENE URL: read the dataset "values", whose rows hold 0, 1, 2 and so on, on both sides of
 * fork(). The exit status is 0 if every read in every process was right. */
#include <h5quill.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROWS = 100, COLUMNS = 100000, THREADS = 4, CHILDREN = 10, ROWS_PER_CHILD = 6, SECONDS_TO_LIVE = 100 };

static h5q_file *file;
static h5q_object *dataset;
static atomic_bool should_stop;

static void require(bool condition, const char *otherwise) {
    if (condition) return;
    fprintf(stderr, "%s\n", otherwise);
    _exit(1);
}

static void read_row(unsigned row) {
    int32_t *values = malloc(COLUMNS * sizeof *values);
    const h5q_range selection[] = {{.start = row, .stride = 1, .count = 1, .block = 1},
                                   {.start = 0, .stride = 1, .count = COLUMNS, .block = 1}};
    h5q_error error = {.what = "no memory"};
    require(values &&
                h5q_read(dataset, selection, H5Q_INT32, values, COLUMNS * sizeof *values, &error) == H5Q_OK,
            error.what);
    for (unsigned i = 0; i < COLUMNS; i++)
        require(values[i] == (int32_t)(row * COLUMNS + i), "a wrong value");
    free(values);
}

static void close_file(void) {
    h5q_close_object(dataset);
    h5q_close(file);
}

static void start_child(unsigned first_row, unsigned rows) {
    pid_t child = fork();
    require(child >= 0, "fork failed");
    if (child) return;
    alarm(SECONDS_TO_LIVE);
    for (unsigned i = 0; i < rows; i++) read_row((first_row + 17 * i) % ROWS);
    close_file();
    _exit(0);
}

static void await_children(void) {
    for (int status; wait(&status) > 0;) require(status == 0, "a child failed or hung");
}

static void *read_rows(void *first_row) {
    unsigned row = *(unsigned *)first_row;
    do {
        read_row(row);
        row = (row + 37) % ROWS;
    } while (!should_stop);
    return NULL;
}

/* The parent reads, then a child that only closes the file, then one that reads, then the parent again. */
static void take_turns(void) {
    read_row(10);
    start_child(0, 0);
    await_children();
    start_child(50, 1);
    await_children();
    read_row(90);
}

/* The child wants the row that a thread is waiting for. A byte on standard input says that it is. */
static void overtake(void) {
    unsigned row = 50;
    pthread_t thread;
    should_stop = true;
    require(pthread_create(&thread, NULL, read_rows, &row) == 0, "no thread");
    require(getchar() != EOF, "no signal");
    start_child(row, 1);
    await_children();
    pthread_join(thread, NULL);
}

static void crowd(void) {
    pthread_t threads[THREADS];
    unsigned rows[THREADS];
    for (unsigned i = 0; i < THREADS; i++) {
        rows[i] = i * ROWS / THREADS;
        require(pthread_create(&threads[i], NULL, read_rows, &rows[i]) == 0, "no thread");
    }
    for (unsigned i = 0; i < CHILDREN; i++) {
        start_child(i * ROWS / CHILDREN, ROWS_PER_CHILD);
        read_row(i * 7);
    }
    await_children();
    should_stop = true;
    for (unsigned i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
    require(argc == 3, "usage: forking_reader turns|overtake|crowd URL");
    alarm(SECONDS_TO_LIVE);
    h5q_options options = {.size = sizeof options, .memory = 8 << 20, .chunk_cache_bytes = 1};
    h5q_error error;
    file = h5q_open(argv[2], &options, &error);
    dataset = file ? h5q_open_object(file, "values", &error) : NULL;
    require(dataset, error.what);
    if (strcmp(argv[1], "turns") == 0)
        take_turns();
    else if (strcmp(argv[1], "overtake") == 0)
        overtake();
    else
        crowd();
    close_file();
    return 0;
}
