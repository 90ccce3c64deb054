/* The compiled datatype, and what is built on it: conversion plans. Also the list of losses. */
#include "testing.h"

#include "core/type/compiled.h"
#include "core/type/convert.h"
#include "core/type/losses.h"
#include "core/type/number.h"

#include <stdlib.h>
#include <string.h>

#define COMPOUND(c_type, list)                                                                               \
    {                                                                                                        \
        .type_class = H5Q_COMPOUND, .size = sizeof(c_type), .members = (list),                               \
        .member_count = sizeof(list) / sizeof *(list)                                                        \
    }

static h5q_error error;

static h5q_type array_of(const h5q_type *base, const uint64_t *length) {
    return (h5q_type){
        .type_class = H5Q_ARRAY, .size = *length * base->size, .base = base, .rank = 1, .dims = length};
}

static h5q_type enum_of(const h5q_member *members, size_t count) {
    h5q_type type = *h5q_native_type(H5Q_UINT8);
    type.type_class = H5Q_ENUM;
    type.members = members;
    type.member_count = count;
    return type;
}

static bool add_up(void *context, const h5q_part *leaf, h5q_strided values) {
    int *sums = context;
    for (size_t i = 0; i < values.count; i++) sums[leaf->index] += values.values[i * values.stride];
    return true;
}

TEST(the_walk_brings_each_value_of_a_leaf_once) {
    typedef uint8_t pair[2], row[7];
    const h5q_type *byte = h5q_native_type(H5Q_UINT8);
    const h5q_member pair_members[] = {{"a", byte, 0, NULL}, {"b", byte, 1, NULL}};
    const h5q_type pair_type = COMPOUND(pair, pair_members), pairs = array_of(&pair_type, &(uint64_t){3});
    const h5q_member row_members[] = {{"id", byte, 0, NULL}, {"pairs", &pairs, 1, NULL}};
    const h5q_type row_type = COMPOUND(row, row_members);

    h5q_compiled_type *c = h5q_compile_type(&row_type, h5q_clear(&error));
    assert_true(c->part_count == 6 && c->leaf_count == 3 && c->root->width == 7 && !c->root->can_multiply);
    assert_string_equal(c->leaves[2]->name, "b");
    assert_ptr_equal(h5q_child_named(c->root, "id", 1), c->leaves[0]);
    assert_null(h5q_child_named(c->root, "a", 0));

    row rows[5];
    for (size_t i = 0; i < 5; i++) memcpy(rows[i], (row){1, 2, 10, 3, 20, 4, 30}, sizeof(row));
    for (int count = 1; count <= 5; count++) { /* fewer than the items of the array, and more */
        int sums[6] = {0};
        h5q_strided elements = {(const uint8_t *)rows, sizeof(row), (size_t)count};
        assert_true(h5q_walk_leaves(c->root, elements, &(h5q_leaf_visitor){H5Q_REFERENCES, add_up, sums}));
        assert_true(h5q_walk_leaves(c->root, elements, &(h5q_leaf_visitor){H5Q_QUANTITIES, add_up, sums}));
        assert_int_equal(sums[c->leaves[0]->index], count);
        assert_int_equal(sums[c->leaves[1]->index], 9 * count);
        assert_int_equal(sums[c->leaves[2]->index], 60 * count);
    }
    free(c);
}

TEST(a_plan_pairs_members_and_enum_values_by_name) {
    typedef struct {
        int32_t kept, dropped;
        int16_t items[2];
        uint8_t state;
    } source;
    typedef struct {
        uint8_t state;
        int8_t items[2];
        int32_t added, kept;
    } target;
    const h5q_type *int32 = h5q_native_type(H5Q_INT32);
    const uint64_t two = 2;
    const h5q_member old_names[] = {{"on", NULL, 0, "\2"}, {"off", NULL, 0, "\1"}, {"odd", NULL, 0, "\0"}};
    const h5q_member new_names[] = {{"off", NULL, 0, "\5"}, {"on", NULL, 0, "\6"}};
    const h5q_type old_state = enum_of(old_names, 3), new_state = enum_of(new_names, 2);
    const h5q_type wide = array_of(h5q_native_type(H5Q_INT16), &two),
                   narrow = array_of(h5q_native_type(H5Q_INT8), &two);
    const h5q_member from_members[] = {{"kept", int32, offsetof(source, kept), NULL},
                                       {"dropped", int32, offsetof(source, dropped), NULL},
                                       {"items", &wide, offsetof(source, items), NULL},
                                       {"state", &old_state, offsetof(source, state), NULL}};
    const h5q_member to_members[] = {{"state", &new_state, offsetof(target, state), NULL},
                                     {"items", &narrow, offsetof(target, items), NULL},
                                     {"added", int32, offsetof(target, added), NULL},
                                     {"kept", int32, offsetof(target, kept), NULL}};
    const h5q_type from = COMPOUND(source, from_members), to = COMPOUND(target, to_members);

    enum { COUNT = 3000 }; /* several blocks */
    static source in[COUNT];
    static target out[COUNT];
    for (int i = 0; i < COUNT; i++) in[i] = (source){i, -1, {(int16_t)i, -5}, (uint8_t)(i % 4)};
    memset(out, 1, sizeof out);
    h5q_conversion_plan *plan = h5q_plan_conversion(&from, &to, h5q_clear(&error));
    assert_true(h5q_run_conversion(plan, (const uint8_t *)in, (uint8_t *)out, 128));
    assert_false(h5q_run_conversion(plan, (const uint8_t *)in, (uint8_t *)out, COUNT));
    for (int i = 0; i < COUNT; i++) {
        assert_true(out[i].kept == i && out[i].added == 0);
        assert_true(out[i].items[0] == (i < 127 ? i : 127) && out[i].items[1] == -5);
        assert_int_equal(out[i].state, ((uint8_t[]){0xff, 5, 6, 0xff})[i % 4]);
    }
    h5q_free_conversion_plan(plan);

    assert_null(h5q_plan_conversion(&from, &wide, &error));
    assert_int_equal(error.code, H5Q_UNSUPPORTED);
}

TEST(losses_merge_by_cause_and_stay_few) {
    h5q_losses losses = {0};
    h5q_error cause = {.code = H5Q_CORRUPT, .offset = 100, .what = "object 1"},
              nearby = {.code = H5Q_CORRUPT, .offset = 100, .what = "object 2"};
    h5q_clear(&error);
    assert_true(h5q_add_lost_element(&losses, 50, &cause, &error));
    assert_true(h5q_add_lost_element(&losses, 52, &nearby, &error));
    assert_true(h5q_add_loss(&losses, &(h5q_lost_range){10, 19, 10, nearby}, &error));
    assert_true(h5q_add_loss(&losses, &(h5q_lost_range){40, 41, 2, cause}, &error));
    h5q_sort_losses(&losses);
    const h5q_lost_range *second = h5q_loss_at(&losses, 1);
    assert_true(losses.count == 2 && second->first == 40 && second->last == 52 && second->count == 4);

    for (cause.offset = 1000; cause.offset < 2000; cause.offset++)
        assert_true(h5q_add_lost_element(&losses, cause.offset, &cause, &error));
    const h5q_lost_range *last = h5q_loss_at(&losses, losses.count - 1);
    assert_true(losses.count == H5Q_MOST_LOST_RANGES && last->last == 1999);
    assert_non_null(strstr(last->cause.what, "several faults"));
    h5q_vector_free(&losses);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_walk_brings_each_value_of_a_leaf_once),
        cmocka_unit_test(a_plan_pairs_members_and_enum_values_by_name),
        cmocka_unit_test(losses_merge_by_cause_and_stay_few),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
