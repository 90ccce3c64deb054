/* Whatever goes wrong during an edit, the file holds a commit whole, and nothing crashes or leaks.
 * tests/reference/differential/run_edits.py has libhdf5 judge what a kill leaves. */
#include "edit_script.h"
#include "explore.h"
#include "saboteur.h"
#include "testing.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_FILE = 128 << 10,
    SECTOR = 512,
    PAGE = 4096,
    MOST_EVENTS = 4096,
    CUTS_PER_SYNC = 12,
    CHANGES_PER_FILE = 60
};

typedef struct {
    uint8_t bytes[LARGEST_FILE];
    size_t size;
} image;

/* A write of at most one sector, which a disk stores whole or not at all; or another call of the medium. */
typedef struct {
    enum { WRITE, RESIZE, SYNC, COMMIT } kind;
    size_t offset, count;
    bool goes_on; /* the next event is of the same write and the same page, so no kill comes between them */
    uint8_t bytes[SECTOR];
} event;

static const h5q_options reading = {.size = sizeof reading,
                                    .threads = 1,
                                    .memory = 64 << 10,
                                    .no_external = true,
                                    .max_heap_bytes = 1 << 20,
                                    .max_chunk_bytes = 1 << 20};
static const char *const starts[] = {NULL, "tiny/links_old.h5", "tiny/dense.h5", "library/sources.h5"};

static const char *start_name;
static image start, disk;
static size_t capacity = LARGEST_FILE;
static saboteur writes;
static event events[MOST_EVENTS];
static size_t event_count;
static exploration seen;
static uint64_t states[SCRIPT_COMMITS + 1]; /* of the start, and after each commit */
static h5q_error error;

/* ---- A medium that records, and may fail ---- */

static void resize_image(image *target, size_t size) {
    if (size > target->size) memset(target->bytes + target->size, 0, size - target->size);
    target->size = size;
}

static void apply(image *target, const event *e) {
    if (e->kind == RESIZE || (e->kind == WRITE && e->offset + e->count > target->size))
        resize_image(target, e->offset + e->count);
    if (e->kind == WRITE) memcpy(target->bytes + e->offset, e->bytes, e->count);
}

static void record(event e) {
    apply(&disk, &e);
    assert_true(event_count < MOST_EVENTS);
    events[event_count++] = e;
}

static int read_disk(void *context, uint64_t offset, void *buffer, size_t count) {
    (void)context;
    assert_true(offset + count <= disk.size);
    memcpy(buffer, disk.bytes + offset, count);
    return 0;
}

/* A write that fails has still stored its first sector. */
static int write_disk(void *context, uint64_t offset, const void *bytes, size_t count) {
    (void)context;
    bool fails = is_doomed(&writes);
    for (size_t done = 0; done < count;) {
        event e = {WRITE, offset + done, SECTOR - (offset + done) % SECTOR, false, {0}};
        if (e.count > count - done) e.count = count - done;
        e.goes_on = done + e.count < count && (e.offset + e.count) % PAGE != 0;
        if (e.offset + e.count > capacity) return ENOSPC;
        memcpy(e.bytes, (const uint8_t *)bytes + done, e.count);
        record(e);
        if (fails) return EIO;
        done += e.count;
    }
    return 0;
}

static int resize_disk(void *context, uint64_t size) {
    (void)context;
    if (size > capacity) return ENOSPC;
    if (is_doomed(&writes)) return EIO;
    record((event){.kind = RESIZE, .offset = size});
    return 0;
}

static int sync_disk(void *context) {
    (void)context;
    if (is_doomed(&writes)) return EIO;
    record((event){.kind = SYNC});
    return 0;
}

static h5q_file *edit_disk(void) {
    static const h5q_medium medium = {sizeof medium, NULL, read_disk, write_disk, resize_disk, sync_disk};
    return h5q_edit_custom(&medium, disk.size,
                           &(h5q_edit_options){sizeof(h5q_edit_options), .reading = &reading}, &error);
}

static void rewind_disk(void) {
    memcpy(disk.bytes, start.bytes, disk.size = start.size);
    event_count = 0;
}

/* ---- States ---- */

/* A hash of all names and values. The file must be sound. */
static uint64_t state_of(const image *file, const char *after, long number) {
    explore(h5q_open_memory(file->bytes, file->size, &reading, NULL), &seen);
    if (seen.failures || seen.verify_failures)
        fail_msg("%s, %s %ld: the file is damaged", start_name, after, number);
    uint64_t sum = 0;
    for (size_t i = 0; i < seen.count; i++) sum += seen.facts[i];
    return sum;
}

static void load_start(const char *name) {
    FILE *stream = fopen(start_name = name, "rb");
    assert_non_null(stream);
    start.size = fread(start.bytes, 1, LARGEST_FILE, stream);
    fclose(stream);
}

static void play_and_learn_states(void) {
    rewind_disk();
    states[0] = state_of(&disk, "commit", 0);
    h5q_file *file = edit_disk();
    for (unsigned i = 0; i < SCRIPT_COMMITS; i++) {
        bool is_last = i + 1 == SCRIPT_COMMITS;
        if (!file || !make_changes(file, i, &error) ||
            (is_last ? h5q_commit_and_close(file, &error) : h5q_flush(file, &error)) != H5Q_OK)
            fail_msg("%s: %s", start_name, error.what);
        record((event){.kind = COMMIT});
        states[i + 1] = state_of(&disk, "commit", i + 1);
        assert_true(states[i + 1] != states[i]);
    }
}

static void for_each_start(void (*trial)(void)) {
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
        static char path[sizeof FIXTURES + 64];
        if (starts[i]) {
            snprintf(path, sizeof path, FIXTURES "%s", starts[i]);
            load_start(path);
        } else {
            disk.size = 0;
            assert_int_equal(h5q_commit_and_close(edit_disk(), &error), H5Q_OK);
            start = disk;
            start_name = "a new file";
        }
        play_and_learn_states();
        trial();
    }
}

/* ---- Kills and power cuts ---- */

static void expect_commit_or_next(const image *file, unsigned commits, const char *after, size_t number) {
    uint64_t state = state_of(file, after, (long)number);
    if (state != states[commits] && (commits == SCRIPT_COMMITS || state != states[commits + 1]))
        fail_msg("%s, %s %zu: the file is of neither commit", start_name, after, number);
}

static void cut_at_each_event(void) {
    static image killed, synced, cut;
    killed = synced = start;
    uint64_t seed = start.size;
    unsigned commits = 0, syncs = 0;
    for (size_t i = 0, first_unsynced = 0; i < event_count; i++) {
        apply(&killed, &events[i]);
        commits += events[i].kind == COMMIT;
        if (!events[i].goes_on) expect_commit_or_next(&killed, commits, "a kill after event", i);
        if (events[i].kind != SYNC && events[i].kind != COMMIT) continue;

        for (int round = 0; round < CUTS_PER_SYNC; round++) {
            cut = synced;
            for (size_t k = first_unsynced; k < i; k++)
                if (next_random(&seed) % CUTS_PER_SYNC < (uint64_t)round) apply(&cut, &events[k]);
            expect_commit_or_next(&cut, commits, "a power cut before event", i);
        }
        if (events[i].kind == COMMIT) {
            /* Closing gives back space in further commits. */
            if (commits < SCRIPT_COMMITS) assert_in_range(syncs, 1, 3);
            syncs = 0;
        } else {
            syncs++;
            synced = killed;
            first_unsynced = i + 1;
        }
    }
}

TEST(kills_and_power_cuts) {
    for_each_start(cut_at_each_event);
}

/* ---- Failures ---- */

/* After a failure, the file must be as of the last commit, and must then take the same changes. */
static void play_through_failure(const char *after, long number) {
    long blocks = live_blocks;
    rewind_disk();
    h5q_file *file = edit_disk();
    if (!file) file = edit_disk();
    assert_non_null(file);
    for (unsigned i = 0; i < SCRIPT_COMMITS; i++) {
        if (make_changes(file, i, &error) && h5q_flush(file, &error) == H5Q_OK) continue;
        if (capacity < LARGEST_FILE) assert_int_equal(error.cause, H5Q_CAUSE_DISK_FULL);
        if (state_of(&disk, after, number) != states[i])
            fail_msg("%s, %s %ld: the file is not as of the last commit: %s", start_name, after, number,
                     error.what);
        capacity = LARGEST_FILE;
        if (h5q_abandon(file, &error) != H5Q_OK || !make_changes(file, i, &error) ||
            h5q_flush(file, &error) != H5Q_OK)
            fail_msg("%s, %s %ld: %s", start_name, after, number, error.what);
    }
    h5q_commit_and_close(file, NULL);
    capacity = LARGEST_FILE;
    long doomed = allocations.doomed, count = allocations.count;
    allocations.doomed = 0;
    if (state_of(&disk, after, number) != states[SCRIPT_COMMITS])
        fail_msg("%s, %s %ld: the file lacks a change", start_name, after, number);
    allocations.doomed = doomed;
    allocations.count = count;
    if (live_blocks != blocks) fail_msg("%s, %s %ld: a leak", start_name, after, number);
}

static void fail_each(saboteur *s, const char *after) {
    for (s->count = s->doomed = 0; s->count >= s->doomed;) {
        s->count = 0;
        play_through_failure(after, ++s->doomed);
    }
    assert_true(s->doomed > 1);
    s->doomed = 0;
}

static void fail_each_write(void) {
    fail_each(&writes, "failing write");
}

static void fail_each_allocation(void) {
    fail_each(&allocations, "failing allocation");
}

static void fill_the_disk(void) {
    size_t needed = 0;
    for (size_t i = 0; i < event_count; i++)
        if (events[i].offset + events[i].count > needed) needed = events[i].offset + events[i].count;
    for (size_t size = start.size; size < needed; size += SECTOR / 4) {
        capacity = size;
        play_through_failure("a disk of size", (long)size);
    }
}

TEST(failed_writes) {
    for_each_start(fail_each_write);
}

TEST(a_full_disk) {
    for_each_start(fill_the_disk);
}

TEST(failed_allocations_in_edits) {
    for_each_start(fail_each_allocation);
}

/* ---- Damaged files ---- */

static h5q_walk_choice add_attribute(void *context, const h5q_visit *visit) {
    (void)context;
    if (visit->object && !visit->is_repeat) h5q_set_string_attribute(visit->object, "added", "text", NULL);
    return H5Q_WALK_INTO;
}

static int by_value(const void *a, const void *b) {
    return memcmp(a, b, sizeof(uint32_t));
}

/* The edits only add, or change what they have added. Any of them may be refused. */
static void edit_damaged_start(size_t changed_at) {
    static exploration before;
    long blocks = live_blocks;
    rewind_disk();
    explore(h5q_open_memory(disk.bytes, disk.size, &reading, NULL), &before);
    h5q_file *file = edit_disk();
    if (file) {
        h5q_walk_group(h5q_root(file), &(h5q_visitor){sizeof(h5q_visitor), .enter = add_attribute}, NULL);
        if (h5q_flush(file, NULL) != H5Q_OK) h5q_abandon(file, NULL);
        for (unsigned i = 0; i < SCRIPT_COMMITS; i++)
            if (!make_changes(file, i, &error) || h5q_flush(file, NULL) != H5Q_OK) h5q_abandon(file, NULL);
        h5q_commit_and_close(file, NULL);
    }
    explore(h5q_open_memory(disk.bytes, disk.size, &reading, NULL), &seen);
    if (live_blocks != blocks) fail_msg("%s, byte %zu: a leak", start_name, changed_at);
    qsort(seen.facts, seen.count, sizeof(uint32_t), by_value);
    for (size_t i = 0; i < before.count && seen.count < MOST_FACTS; i++)
        if (!bsearch(&before.facts[i], seen.facts, seen.count, sizeof(uint32_t), by_value))
            fail_msg("%s, byte %zu set to %d: the edit has lost something", start_name, changed_at,
                     start.bytes[changed_at]);
}

TEST(edits_of_damaged_files) {
    glob_t found;
    assert_int_equal(glob(FIXTURES "tiny/*.h5", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        load_start(found.gl_pathv[i]);
        uint64_t seed = start.size;
        for (int done = 0; done < CHANGES_PER_FILE;) {
            size_t at = 1 + next_random(&seed) % (start.size - 1);
            uint8_t original = start.bytes[at];
            if (!original && !start.bytes[at - 1]) continue; /* mostly padding */
            start.bytes[at] = (uint8_t)next_random(&seed);
            edit_damaged_start(at);
            start.bytes[at] = original;
            done++;
        }
    }
    globfree(&found);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(kills_and_power_cuts),
                                       cmocka_unit_test(failed_writes), cmocka_unit_test(a_full_disk),
                                       cmocka_unit_test(failed_allocations_in_edits),
                                       cmocka_unit_test(edits_of_damaged_files)};
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
