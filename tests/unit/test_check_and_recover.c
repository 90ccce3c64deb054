/* h5q_check and h5q_recover as a C program uses them: values, stopping, and a source that changes. */
#include "testing.h"

#include "h5quill_toolkit.h"
#include "h5quill_write.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COUNT = 100000, LOST = 1000 };

static char folder[] = "/tmp/h5quill-test-XXXXXX", source[64], target[64];

/* A file whose last bytes are the dataset /u, in which value i is i + 1. Returns its size. */
static off_t make_source(void) {
    static double values[COUNT];
    for (size_t i = 0; i < COUNT; i++) values[i] = (double)i + 1;
    unlink(source);
    unlink(target);
    const uint64_t count = COUNT;
    h5q_writer *writer = h5q_create(source, NULL, NULL);
    h5q_new_object root = {.size = sizeof root, .id = 1, .kind = H5Q_GROUP};
    h5q_new_object dataset = {.size = sizeof dataset,
                              .id = 2,
                              .kind = H5Q_DATASET,
                              .type = h5q_type_of(H5Q_FLOAT64),
                              .shape = &(h5q_shape){.rank = 1, .dims = &count}};
    h5q_new_link link = {.size = sizeof link, .entry = &(h5q_entry){.name = "u", .address = 2}};
    assert_int_equal(h5q_add_object(writer, &root, NULL), H5Q_OK);
    assert_int_equal(h5q_add_object(writer, &dataset, NULL), H5Q_OK);
    assert_int_equal(h5q_add_link(writer, 1, &link, NULL), H5Q_OK);
    assert_int_equal(h5q_write_box(writer, 2, &(uint64_t){0}, &count, values, NULL), H5Q_OK);
    assert_int_equal(h5q_finish(writer, NULL), H5Q_OK);
    h5q_close_writer(writer);
    struct stat status;
    assert_int_equal(stat(source, &status), 0);
    return status.st_size;
}

static void cut_source(off_t whole_size) {
    assert_int_equal(truncate(source, whole_size - LOST * (off_t)sizeof(double)), 0);
}

/* The target lists exactly the values that cut_source takes. */
static void assert_end_is_listed(void) {
    h5q_file *file = h5q_open(target, NULL, NULL);
    assert_non_null(file);
    h5q_object *dataset = open_object(file, "u"), *list = h5q_open_attribute(dataset, "h5quill_lost", NULL);
    assert_non_null(list);
    uint64_t bounds[2];
    assert_int_equal(h5q_read(list, NULL, H5Q_UINT64, bounds, sizeof bounds, NULL), H5Q_OK);
    assert_int_equal(bounds[0], COUNT - LOST);
    assert_int_equal(bounds[1], COUNT);
    h5q_close_object(list);
    h5q_close_object(dataset);
    h5q_close(file);
}

static void count_finding(void *context, const h5q_finding *finding) {
    *(size_t *)context += finding->severity == H5Q_FINDING_ERROR;
}

TEST(findings_are_values) {
    cut_source(make_source());
    size_t told = 0;
    h5q_check_options options = {.size = sizeof options, .context = &told, .found = count_finding};
    h5q_check_report *report = h5q_check(source, &options, NULL);
    assert_int_equal(report->verdict, H5Q_DAMAGED);
    assert_true(report->is_recoverable);
    assert_int_equal(told, report->finding_count);
    const h5q_finding *last = &report->findings[report->finding_count - 1];
    assert_string_equal(last->path, "/u");
    assert_int_equal(last->code, H5Q_TRUNCATED);
    assert_int_equal(last->values, LOST);
    assert_int_equal(last->first[0], COUNT - LOST);
    assert_int_equal(report->summary_count, 1);
    assert_string_equal(report->summary[0].state, "rows 0 to 98999 of 100000 are intact");
    assert_non_null(strstr(report->json, "\"verdict\": \"damaged\"}"));
    h5q_free_check_report(report);

    report = h5q_check(target, NULL, NULL);
    assert_int_equal(report->verdict, H5Q_UNCHECKED);
    assert_int_equal(report->findings[0].code, H5Q_NOT_FOUND);
    h5q_free_check_report(report);
}

static int read_source(void *context, uint64_t offset, void *buffer, size_t count) {
    return pread(*(int *)context, buffer, count, (off_t)offset) != (ssize_t)count;
}

TEST(bytes_without_a_name_or_a_superblock) {
    cut_source(make_source());
    int descriptor = open(source, O_RDWR);
    assert_int_equal(write(descriptor, "destroyed", 8), 8);
    h5q_byte_source bytes = {read_source, &descriptor, (uint64_t)lseek(descriptor, 0, SEEK_END), -1};
    h5q_recover_options options = {.size = sizeof options, .bytes = &bytes};
    h5q_recovery_report *report = h5q_recover("memory", target, &options, NULL);
    assert_string_equal(report->source, "memory");
    assert_int_equal(report->verdict, H5Q_RECOVERED_PART);
    assert_int_equal(report->incomplete, 1);
    h5q_free_recovery_report(report);
    assert_end_is_listed();

    h5q_error error;
    assert_null(h5q_recover("memory", target, &options, &error));
    assert_int_equal(error.cause, H5Q_CAUSE_NAME_TAKEN);
    close(descriptor);
}

/* Acts at one call of the progress callback. */
typedef struct {
    unsigned calls_left;
    bool has_acted;
    off_t whole_size; /* cut the source, or stop the job if this is 0 */
} interruption;

static bool interrupt(void *context, uint64_t done, uint64_t total) {
    interruption *plan = context;
    assert_true(!total || done <= total);
    if (plan->has_acted || plan->calls_left--) return true;
    plan->has_acted = true;
    if (plan->whole_size) cut_source(plan->whole_size);
    return plan->whole_size;
}

static const h5q_options one_thread = {.size = sizeof one_thread, .threads = 1};

TEST(each_job_stops_at_any_call) {
    cut_source(make_source());
    h5q_error error;
    unsigned calls = 0;
    for (;; calls++) {
        interruption plan = {.calls_left = calls};
        h5q_check_options options = {
            .size = sizeof options, .open = &one_thread, .context = &plan, .progress = interrupt};
        h5q_free_check_report(h5q_check(source, &options, &error));
        assert_int_equal(error.code, plan.has_acted ? H5Q_STOPPED : H5Q_OK);
        if (!plan.has_acted) break;
    }
    assert_true(calls > 2);
    for (calls = 0;; calls++) {
        interruption plan = {.calls_left = calls};
        h5q_recover_options options = {
            .size = sizeof options, .open = &one_thread, .context = &plan, .progress = interrupt};
        h5q_free_recovery_report(h5q_recover(source, target, &options, &error));
        assert_int_equal(error.code, plan.has_acted ? H5Q_STOPPED : H5Q_OK);
        assert_int_equal(access(target, F_OK) == 0, !plan.has_acted);
        if (!plan.has_acted) break;
    }
    assert_true(calls > 2);
}

TEST(values_that_vanish_at_any_time_are_listed) {
    for (unsigned calls = 0;; calls++) {
        interruption plan = {.calls_left = calls, .whole_size = make_source()};
        h5q_recover_options options = {
            .size = sizeof options, .open = &one_thread, .context = &plan, .progress = interrupt};
        h5q_error error;
        h5q_recovery_report *report = h5q_recover(source, target, &options, &error);
        if (!report) {
            fail_msg("%s", error.what);
            return;
        }
        assert_int_equal(report->verdict, plan.has_acted ? H5Q_RECOVERED_PART : H5Q_RECOVERED_ALL);
        if (plan.has_acted) assert_non_null(strstr(report->json, "it changed while it was being read"));
        h5q_free_recovery_report(report);
        if (!plan.has_acted) break;
        assert_end_is_listed();
    }
}

int main(void) {
    if (!mkdtemp(folder)) return 1;
    snprintf(source, sizeof source, "%s/source.h5", folder);
    snprintf(target, sizeof target, "%s/target.h5", folder);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(findings_are_values),
        cmocka_unit_test(bytes_without_a_name_or_a_superblock),
        cmocka_unit_test(each_job_stops_at_any_call),
        cmocka_unit_test(values_that_vanish_at_any_time_are_listed),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(source);
    unlink(target);
    rmdir(folder);
    return failures;
}
