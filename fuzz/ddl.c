/* Fuzz the DDL parser. An input is the text, and is compiled with and without -e. A file that results must be
 * one that `check` does not find damaged.
 *
 * The linker sends three calls here first: a few words may rightly describe a huge dataset or attribute, and
 * nothing needs to reach the disk. */
#define _GNU_SOURCE /* memfd_create */
#include "cli/commands/commands.h"
#include "cli/ddl/parse/compile.h"
#include "core/base/checked.h"
#include "core/base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_BYTES = 1 << 20, DAMAGED = 1 };

static bool is_small(const h5q_type *type, const uint64_t *dims, unsigned rank, h5q_error *error) {
    return h5q_mul(h5q_product(dims, rank), type->size) <= MOST_BYTES ||
           h5q_fail(h5q_clear(error), H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "it is too large to fuzz");
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker sets these names. */
__typeof__(h5q_add_object) __wrap_h5q_add_object, __real_h5q_add_object;
__typeof__(h5q_add_attribute) __wrap_h5q_add_attribute, __real_h5q_add_attribute;
__typeof__(fsync) __wrap_fsync;

h5q_status __wrap_h5q_add_object(h5q_writer *writer, const h5q_new_object *object, h5q_error *error) {
    if (object->kind == H5Q_DATASET) {
        const uint64_t *chunk_dims = object->storage->chunk_dims;
        unsigned rank = object->shape->rank;
        if (!is_small(object->type, object->shape->dims, rank, error) ||
            (chunk_dims && !is_small(object->type, chunk_dims, rank, error)))
            return error->code;
    }
    return __real_h5q_add_object(writer, object, error);
}

h5q_status __wrap_h5q_add_attribute(h5q_writer *writer, uint64_t owner, const h5q_new_attribute *attribute,
                                    h5q_error *error) {
    if (!is_small(attribute->type, attribute->shape->dims, attribute->shape->rank, error)) return error->code;
    return __real_h5q_add_attribute(writer, owner, attribute, error);
}

int __wrap_fsync(int descriptor) {
    (void)descriptor;
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

/* Every refusal must come from the parser, which can say where, so h5q_finish may not fail. */
static void compile(int descriptor, bool is_escaped) {
    char name[sizeof "compiled-2147483647.h5"];
    snprintf(name, sizeof name, "compiled-%d.h5", (int)getpid());
    h5q_write_options options = {.size = sizeof options, .threads = 1, .replace = true};
    h5q_writer *writer = h5q_create(name, &options, NULL);
    if (!writer || lseek(descriptor, 0, SEEK_SET) != 0) abort();

    ddl_source source = {
        .descriptor = descriptor, .input = "input", .output = name, .is_escaped = is_escaped};
    if (compile_ddl(&source, writer)) {
        if (h5q_finish(writer, NULL) != H5Q_OK) abort();
        char command[] = "check", alone[] = "--no-external", one_thread[] = "--threads=1";
        char *words[] = {command, alone, one_thread, name, NULL};
        if (run_check((int)(sizeof words / sizeof *words) - 1, words) == DAMAGED) abort();
        unlink(name);
    }
    h5q_close_writer(writer);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    int descriptor = memfd_create("input", 0);
    if (descriptor < 0 || write(descriptor, bytes, size) != (ssize_t)size) abort();
    compile(descriptor, false);
    compile(descriptor, true);
    close(descriptor);
    return 0;
}
