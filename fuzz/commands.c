/* Fuzz whole commands, from a file in memory through to text.
 *
 * The linker sends four calls here first. h5q_open gets the fuzzer's bytes, with small limits and no other
 * files. Scans and write stop after a while, as a tiny file may rightly describe a huge dataset. */
#include "cli/commands/commands.h"
#include "h5quill.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_WORDS = 8, OUTPUT_BYTES = 256 << 10, SCANNED_BYTES = 64 << 10, ALLOCATION_BYTES = 1 << 20 };

/* An object of the root group, for the commands that take one. */
static char path[64];

static const struct {
    int (*run)(int argc, char **argv);
    const char *words[MOST_WORDS];
} commands[] = {
    {run_dump, {"dump", "-p", "input"}},
    {run_dump, {"dump", "-x", "input"}},
    {run_dump, {"dump", "-R", "-e", "input"}},
    {run_check, {"check", "--json", "input"}},
    {run_ls, {"ls", "--attrs", "input"}},
    {run_ls, {"ls", "--attrs", "--json", "input"}},
    {run_stats, {"stats", "input"}},
    {run_diff, {"diff", "input", "input"}},
    {run_export, {"export", "--salvage", "--format=csv", "input", path}},
    {run_export, {"export", "--salvage", "--format=json", "input", path}},
    {run_export, {"export", "--format=npy", "input", path}},
    {run_ls, {"ls", "--decode", "--attrs", "input"}},
    {run_stats, {"stats", "--decode", "input"}},
    {run_export, {"export", "--decode", "--salvage", "input", path}},
    {run_show, {"show", "input"}},
    {run_show, {"show", "input", path}},
};

enum { COMMANDS = sizeof commands / sizeof *commands };

static struct {
    const uint8_t *bytes;
    size_t size;
    uint64_t written, scanned;
} input;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker sets these names. */
__typeof__(h5q_open) __wrap_h5q_open;
__typeof__(h5q_scan) __wrap_h5q_scan, __real_h5q_scan;
__typeof__(h5q_scan_selection) __wrap_h5q_scan_selection, __real_h5q_scan_selection;
__typeof__(write) __wrap_write, __real_write;

h5q_file *__wrap_h5q_open(const char *name, const h5q_options *options, h5q_error *error) {
    (void)name;
    h5q_options confined = *options;
    confined.no_external = true;
    confined.threads = 1;
    confined.memory = SCANNED_BYTES;
    confined.max_header_bytes = confined.max_heap_bytes = ALLOCATION_BYTES;
    confined.max_chunk_bytes = SCANNED_BYTES;
    return h5q_open_memory(input.bytes, input.size, &confined, error);
}

static bool process(void *context, const h5q_slab *slab) {
    const h5q_consumer *consumer = context;
    input.scanned += slab->count;
    return input.scanned < SCANNED_BYTES &&
           (!consumer->process || consumer->process(consumer->context, slab));
}

static bool finish(void *context, const h5q_slab *slab) {
    const h5q_consumer *consumer = context;
    return !consumer->finish || consumer->finish(consumer->context, slab);
}

static bool lose(void *context, const h5q_loss *loss) {
    const h5q_consumer *consumer = context;
    return consumer->lose(consumer->context, loss);
}

static h5q_consumer confine(h5q_consumer *inner) {
    return (h5q_consumer){sizeof *inner, inner, process, finish, inner->lose ? lose : NULL, inner->any_order};
}

h5q_status __wrap_h5q_scan(const h5q_object *const *arrays, size_t count, const h5q_range *selection,
                           const h5q_consumer *consumer, h5q_error *error) {
    h5q_consumer inner = *consumer, outer = confine(&inner);
    return __real_h5q_scan(arrays, count, selection, &outer, error);
}

h5q_status __wrap_h5q_scan_selection(const h5q_object *const *arrays, size_t count,
                                     const h5q_selection *selection, const h5q_consumer *consumer,
                                     h5q_error *error) {
    h5q_consumer inner = *consumer, outer = confine(&inner);
    return __real_h5q_scan_selection(arrays, count, selection, &outer, error);
}

ssize_t __wrap_write(int descriptor, const void *bytes, size_t size) {
    if (descriptor != STDOUT_FILENO) return __real_write(descriptor, bytes, size);
    input.written += size;
    errno = EPIPE;
    return input.written < OUTPUT_BYTES ? (ssize_t)size : -1;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

static void choose_path(size_t choice) {
    h5q_file *file = __wrap_h5q_open("input", &(h5q_options){.size = sizeof(h5q_options)}, NULL);
    h5q_object *root = file ? h5q_open_object(file, "/", NULL) : NULL;
    h5q_list *links = root ? h5q_list_links(root, H5Q_AS_STORED, NULL) : NULL;
    size_t count = links ? h5q_list_count(links) : 0;
    snprintf(path, sizeof path, "/%s", count ? h5q_list_entry(links, choice % count)->name : "");
    h5q_close_list(links);
    h5q_close_object(root);
    h5q_close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* The size picks the command, so that every input stays a plain HDF5 file. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    size_t choice = size % COMMANDS;
    char *argv[MOST_WORDS] = {0};
    int argc = 0;
    for (; commands[choice].words[argc]; argc++) argv[argc] = (char *)commands[choice].words[argc];
    input.bytes = bytes;
    input.size = size;
    input.written = input.scanned = 0;
    if (argv[argc - 1] == path) choose_path(size / COMMANDS);
    commands[choice].run(argc, argv);
    return 0;
}
