/* cmocka, with the headers that it needs first, and what many tests share. */
#ifndef H5Q_TESTS_UNIT_TESTING_H
#define H5Q_TESTS_UNIT_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "h5quill.h"

/* The head of a test that has no state. */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* These fail the test rather than return NULL. `options` may be NULL. */
h5q_file *open_fixture(const char *name, const h5q_options *options);
h5q_object *open_object(h5q_file *file, const char *path);

/* A repeatable stream of random bits. */
uint64_t next_random(uint64_t *seed);

#endif
