/* The public calls that open and describe files, objects, links, attributes and references. */
#include "testing.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static h5q_error error;

static void assert_failed(const void *result, h5q_status code, const char *words) {
    assert_null(result);
    assert_int_equal(error.code, code);
    if (!strstr(error.what, words)) fail_msg("\"%s\" lacks \"%s\"", error.what, words);
}

static uint64_t address_of(h5q_file *file, const char *path) {
    h5q_object *object = open_object(file, path);
    uint64_t address = h5q_describe(object)->address;
    h5q_close_object(object);
    return address;
}

/* A fixture in memory, behind a source that can fail. */
static struct {
    uint8_t bytes[1 << 16];
    size_t size;
    int failure;
} image;

static void load_image(const char *path) {
    FILE *stream = fopen(path, "rb");
    assert_non_null(stream);
    image.size = fread(image.bytes, 1, sizeof image.bytes, stream);
    fclose(stream);
}

static int read_image(void *context, uint64_t offset, void *buffer, size_t count) {
    assert_ptr_equal(context, &image);
    assert_true(offset + count <= image.size);
    memcpy(buffer, image.bytes + offset, count);
    return image.failure;
}

TEST(files_open_from_paths_memory_and_callbacks) {
    load_image(FIXTURES "library/old_groups.h5");
    h5q_file *files[] = {open_fixture("library/old_groups.h5", NULL),
                         h5q_open_memory(image.bytes, image.size, NULL, NULL),
                         h5q_open_custom(read_image, &image, image.size, NULL, NULL)};
    for (size_t i = 0; i < 3; i++) {
        assert_non_null(files[i]);
        const h5q_file_info *info = h5q_describe_file(files[i]);
        assert_int_equal(info->size, image.size);
        assert_int_equal(info->user_block, 512);
        assert_int_equal(info->superblock_version, 0);
        assert_int_equal(address_of(files[i], "/"), info->root_address);
        assert_int_equal(address_of(files[i], "a/twin"), address_of(files[i], "a/b/values"));
        h5q_close(files[i]);
    }
}

TEST(opening_fails_with_the_cause) {
    assert_failed(h5q_open(FIXTURES "absent.h5", NULL, &error), H5Q_NOT_FOUND, "");
    assert_failed(h5q_open(FIXTURES "library/groups.ddl", NULL, &error), H5Q_NOT_HDF5, "");
    assert_null(h5q_open(FIXTURES "absent.h5", NULL, NULL));
    load_image(FIXTURES "library/groups.h5");
    image.failure = EIO;
    assert_failed(h5q_open_custom(read_image, &image, image.size, NULL, &error), H5Q_IO, strerror(EIO));
    image.failure = 0;
}

TEST(options_may_be_older_or_newer_than_the_library) {
    const char *path = FIXTURES "library/groups.h5";
    assert_failed(h5q_open(path, &(h5q_options){0}, &error), H5Q_INVALID, "size");
    h5q_options older = {.size = offsetof(h5q_options, memory), .threads = 3, .no_external = true};
    h5q_file *file = h5q_open(path, &older, &error);
    assert_int_equal(h5q_describe_file(file)->threads, 3);
    h5q_close_object(open_object(file, "outside"));
    h5q_close(file);
    struct {
        h5q_options known;
        int unknown;
    } newer = {{.size = sizeof newer}, 1};
    assert_failed(h5q_open(path, &newer.known, &error), H5Q_UNSUPPORTED, "newer");
}

TEST(releasing_null_does_nothing_and_the_build_describes_itself) {
    h5q_close(NULL);
    h5q_close_object(NULL);
    h5q_close_list(NULL);
    h5q_close_heap(NULL);
    assert_int_equal(strspn(h5q_version(), "0123456789."), strlen(h5q_version()));
    unsigned id;
    assert_string_equal(h5q_builtin_filter(0, &id), "deflate");
    assert_int_equal(id, 1);
    assert_null(h5q_builtin_filter(SIZE_MAX, &id));
}

TEST(paths_follow_links) {
    static const char *const names[] = {"library/groups.h5", "library/old_groups.h5"};
    static const char *const paths[] = {"soft/values", "/a/relative", "a//./b/up/b/up/twin/"};
    for (size_t n = 0; n < 2; n++) {
        h5q_file *file = open_fixture(names[n], NULL);
        for (size_t i = 0; i < 3; i++)
            assert_int_equal(address_of(file, paths[i]), address_of(file, "a/b/values"));
        assert_failed(h5q_open_object(file, "a/c", &error), H5Q_NOT_FOUND, "\"c\"");
        assert_failed(h5q_open_object(file, "a/twin/x", &error), H5Q_NOT_FOUND, "\"x\"");
        assert_failed(h5q_open_object(file, "dangling", &error), H5Q_NOT_FOUND, "nowhere");
        assert_failed(h5q_open_object(file, "absent", &error), H5Q_NOT_FOUND, "absent.h5");
        assert_failed(h5q_open_object(file, "loop", &error), H5Q_LIMIT, "loop");
        h5q_close(file);
    }
}

TEST(an_external_link_leads_to_another_file_if_allowed) {
    h5q_file *file = open_fixture("library/groups.h5", NULL);
    h5q_object *words = open_object(file, "outside");
    const h5q_file_info *other = h5q_describe_file(h5q_describe(words)->file);
    assert_int_equal(other->number, 1);
    assert_int_equal(other->offset_size, 4);
    h5q_close_object(words);
    h5q_close(file);
    file =
        open_fixture("library/groups.h5", &(h5q_options){.size = sizeof(h5q_options), .no_external = true});
    assert_failed(h5q_open_object(file, "outside", &error), H5Q_LIMIT, "sources.h5");
    h5q_close(file);
}

TEST(an_address_opens_its_object) {
    h5q_file *file = open_fixture("library/groups.h5", NULL);
    h5q_object *group = h5q_open_address(file, address_of(file, "a"), &error);
    assert_int_equal(h5q_describe(group)->kind, H5Q_GROUP);
    assert_int_equal(h5q_describe(group)->link_count, 2);
    assert_string_equal(h5q_describe(group)->comment, "a comment");
    assert_failed(h5q_open_address(file, 3, &error), H5Q_CORRUPT, "object header");
    h5q_close_object(group);
    h5q_close(file);
}

static void assert_initials(h5q_list *list, const char *initials) {
    assert_int_equal(h5q_list_count(list), strlen(initials));
    for (size_t i = 0; initials[i]; i++) assert_int_equal(h5q_list_entry(list, i)->name[0], initials[i]);
    assert_null(h5q_list_entry(list, strlen(initials)));
    assert_null(h5q_list_loss(list, 0));
    assert_failed(h5q_list_open(list, strlen(initials), &error), H5Q_INVALID, "no entry");
    h5q_close_list(list);
}

TEST(lists_come_in_the_order_asked) {
    h5q_file *file = open_fixture("library/groups.h5", NULL);
    h5q_object *group = open_object(file, "ordered"), *untracked = open_object(file, "a");
    assert_initials(h5q_list_links(group, H5Q_BY_NAME, NULL), "aeiopqrstuwy");
    assert_initials(h5q_list_links(group, H5Q_BY_CREATION, NULL), "qwertyuiopas");
    assert_initials(h5q_list_attributes(group, H5Q_BY_NAME, NULL), "aeiopqrstuwy");
    assert_initials(h5q_list_attributes(group, H5Q_BY_CREATION, NULL), "qwertyuiopas");
    assert_initials(h5q_list_links(untracked, H5Q_BY_CREATION, NULL), "brt");
    assert_initials(h5q_list_links(untracked, H5Q_AS_STORED, NULL), "btr");
    h5q_close_object(untracked);
    h5q_close_object(group);
    h5q_close(file);
}

TEST(an_attribute_outlives_its_list_and_its_owner) {
    h5q_file *file = open_fixture("library/groups.h5", NULL);
    h5q_object *group = open_object(file, "ordered");
    h5q_list *list = h5q_list_attributes(group, H5Q_BY_CREATION, NULL);
    h5q_object *attributes[] = {h5q_list_open(list, 4, NULL), h5q_open_attribute(group, "t", NULL)};
    assert_failed(h5q_open_attribute(group, "z", &error), H5Q_NOT_FOUND, "\"z\"");
    assert_failed(h5q_list_links(attributes[0], H5Q_BY_NAME, &error), H5Q_INVALID, "group");
    h5q_close_list(list);
    h5q_close_object(group);
    for (size_t i = 0; i < 2; i++) {
        int8_t value;
        assert_int_equal(h5q_read(attributes[i], NULL, H5Q_RAW, &value, 1, NULL), H5Q_OK);
        assert_int_equal(value, 4);
        h5q_close_object(attributes[i]);
    }
    h5q_close(file);
}

TEST(lists_go_no_deeper_than_the_limit) {
    h5q_file *file =
        open_fixture("library/groups.h5", &(h5q_options){.size = sizeof(h5q_options), .max_group_depth = 2});
    h5q_object *object = open_object(file, "a");
    unsigned depth = 0;
    for (; object; depth++) { /* the first links of a and a/b lead to each other */
        h5q_list *links = h5q_list_links(object, H5Q_BY_NAME, NULL);
        h5q_close_object(object);
        object = h5q_list_open(links, 0, &error);
        h5q_close_list(links);
    }
    assert_int_equal(depth, 3);
    assert_failed(object, H5Q_LIMIT, "2 levels");
    h5q_close(file);
}

TEST(a_type_describes_its_members) {
    h5q_file *file = open_fixture("library/classes.h5", NULL);
    h5q_object *table = open_object(file, "table"), *typed = open_object(file, "of committed");
    const h5q_type *row = h5q_describe(table)->type;
    assert_true(row->type_class == H5Q_COMPOUND && row->indirect && row->member_count == 3);
    const h5q_member *matrix = &row->members[1], *x = row->members[2].type->members;
    assert_string_equal(matrix->name, "matrix");
    assert_true(matrix->offset == 2 && matrix->type->rank == 2 && matrix->type->base->native == H5Q_INT8);
    assert_true(x->type->native == H5Q_FLOAT32 && x->type->order == H5Q_BIG_ENDIAN);
    assert_int_equal(h5q_describe(typed)->type->address, address_of(file, "committed"));
    h5q_close_object(typed);
    h5q_close_object(table);
    h5q_close(file);
}

/* The reference lasts until the next call. */
static const h5q_reference *fetch_nth(h5q_heap *heap, const h5q_object *array, size_t index) {
    uint8_t raw[3 * 18];
    const h5q_type *type = h5q_describe(array)->type;
    assert_int_equal(h5q_read(array, NULL, H5Q_RAW, raw, sizeof raw, NULL), H5Q_OK);
    return h5q_fetch_reference(heap, array, type, raw + index * type->size, &error);
}

TEST(references_name_objects_regions_and_attributes) {
    h5q_file *file = open_fixture("library/references.h5", NULL);
    h5q_heap *heap = h5q_open_heap(file, NULL);
    h5q_object *objects = open_object(file, "objects"), *regions = open_object(file, "regions");
    h5q_object *any = open_object(file, "new"),
               *grid = h5q_open_reference(objects, fetch_nth(heap, objects, 0), NULL);
    assert_int_equal(h5q_describe(grid)->address, address_of(file, "grid"));
    assert_failed(h5q_open_reference(objects, fetch_nth(heap, objects, 2), &error), H5Q_NOT_FOUND, "null");
    const h5q_region *points = fetch_nth(heap, regions, 1)->region;
    assert_true(points->kind == H5Q_REGION_POINTS && points->count == 3);
    assert_memory_equal(points->coordinates, ((uint64_t[]){0, 0, 1, 1, 2, 2}), 6 * sizeof(uint64_t));
    assert_int_equal(fetch_nth(heap, any, 0)->address, h5q_describe(grid)->address);
    assert_string_equal(fetch_nth(heap, any, 1)->attribute, "units");
    assert_failed(fetch_nth(heap, grid, 0), H5Q_INVALID, "not a reference");
    h5q_close_object(grid);
    h5q_close_object(any);
    h5q_close_object(regions);
    h5q_close_object(objects);
    h5q_close_heap(heap);
    h5q_close(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_open_from_paths_memory_and_callbacks),
        cmocka_unit_test(opening_fails_with_the_cause),
        cmocka_unit_test(options_may_be_older_or_newer_than_the_library),
        cmocka_unit_test(releasing_null_does_nothing_and_the_build_describes_itself),
        cmocka_unit_test(paths_follow_links),
        cmocka_unit_test(an_external_link_leads_to_another_file_if_allowed),
        cmocka_unit_test(an_address_opens_its_object),
        cmocka_unit_test(lists_come_in_the_order_asked),
        cmocka_unit_test(an_attribute_outlives_its_list_and_its_owner),
        cmocka_unit_test(lists_go_no_deeper_than_the_limit),
        cmocka_unit_test(a_type_describes_its_members),
        cmocka_unit_test(references_name_objects_regions_and_attributes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
