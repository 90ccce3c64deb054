/* What the tests of the editor share: one file, in a folder of its own. The helpers fail the test. */
#ifndef H5Q_TESTS_UNIT_EDITING_H
#define H5Q_TESTS_UNIT_EDITING_H

#include "h5quill_edit.h"
#include "h5quill_toolkit.h"
#include "testing.h"

extern char name[];
extern h5q_error error;
extern h5q_file *file;
extern const h5q_object *root;

#define assert_ok(call)                                                                                      \
    do {                                                                                                     \
        if ((call) != H5Q_OK) fail_msg("%s", error.what);                                                    \
    } while (0)

#define DIMS(...) ((const uint64_t[]){__VA_ARGS__})
#define SOURCE(of_type, array)                                                                               \
    (&(h5q_source){                                                                                          \
        .size = sizeof(h5q_source), .type = (of_type), .buffer = (array), .buffer_size = sizeof(array)})

void *made(void *handle);
void edit(h5q_edit_mode mode, h5q_edit_options options);
void create(void);
void edit_copy_of(const char *fixture);
void close_and_check(void);
void reopen(void);
uint64_t file_size(void);
h5q_object *make_ints(const char *path, h5q_shape shape, const h5q_storage *storage);
void put_number(const char *path, int32_t value);
void expect_ints(const char *path, const int32_t *expected, size_t count);
int make_folder(void **state);
int remove_folder(void **state);

#endif
