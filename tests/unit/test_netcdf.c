/* The netCDF-4 data model. What is expected of netcdf.nc is what ncdump shows. */
#include "testing.h"

#include "toolkit/decode/netcdf/model.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static netcdf_model *read_model(const char *name) {
    h5q_file *file = open_fixture(name, NULL);
    h5q_error error;
    netcdf_model *model = h5q_netcdf_read_model(file, &error);
    if (!model) fail_msg("%s", error.what);
    h5q_close(file);
    return model;
}

static const netcdf_group *subgroup(const netcdf_group *group, const char *name) {
    for (size_t i = 0; i < group->group_count; i++)
        if (strcmp(group->groups[i]->name, name) == 0) return group->groups[i];
    fail_msg("no group %s", name);
    return NULL;
}

/* The group's variables, as in "name(dimension=length,...) ". */
static void assert_variables(const netcdf_group *group, const char *expected) {
    char text[1024] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    for (size_t i = 0; i < group->variable_count; i++) {
        const netcdf_variable *variable = group->variables[i];
        fprintf(out, "%s%s(", i ? " " : "", variable->name);
        for (unsigned axis = 0; axis < variable->rank; axis++) {
            const netcdf_dimension *dimension = variable->dimensions[axis];
            fprintf(out, "%s%s=%" PRIu64, axis ? "," : "", dimension->name, dimension->length);
        }
        fputc(')', out);
    }
    fclose(out);
    assert_string_equal(text, expected);
}

TEST(variables_have_the_dimensions_that_they_declare) {
    netcdf_model *model = read_model("netcdf.nc");
    const netcdf_group *root = h5q_netcdf_root(model);
    assert_true(h5q_netcdf_is_declared(model));
    assert_variables(root, "time(time=4) filled(time=4,x=3) unfilled(time=4) station(station=2,letters=4) "
                           "x(station=2) scalar()");
    assert_variables(subgroup(root, "inner"), "longest(time=4,x=5)");
    assert_string_equal(root->variables[4]->path, "/_nc4_non_coord_x");
    assert_int_equal(root->dimension_count, 5);
    assert_int_equal(root->fault_count, 0);
    h5q_netcdf_free_model(model);
}

TEST(short_variables_are_padded_in_their_own_type) {
    netcdf_model *model = read_model("netcdf.nc");
    const netcdf_variable *const *variables = h5q_netcdf_root(model)->variables;
    assert_memory_equal(variables[0]->padding, "\0\0\0\0\0\0\x9e\x47", 8);
    assert_memory_equal(variables[1]->padding, "\xf7\xff", 2);
    assert_memory_equal(variables[2]->padding, "\x80\0\0\x01", 4);
    assert_null(variables[3]->padding);
    assert_null(subgroup(h5q_netcdf_root(model), "inner")->variables[0]->padding);
    h5q_netcdf_free_model(model);
}

TEST(objects_lead_to_their_place_in_the_model) {
    h5q_file *file = open_fixture("netcdf.nc", NULL);
    h5q_error error;
    netcdf_model *model = h5q_netcdf_read_model(file, &error);
    h5q_object *time = open_object(file, "/time"), *bare = open_object(file, "/x");
    h5q_object *inner = open_object(file, "/inner");

    assert_true(h5q_netcdf_dimension_of(model, time)->is_unlimited);
    assert_ptr_equal(h5q_netcdf_dimension_of(model, time)->coordinate, h5q_netcdf_variable_of(model, time));
    assert_null(h5q_netcdf_variable_of(model, bare));
    assert_null(h5q_netcdf_dimension_of(model, bare)->coordinate);
    assert_false(h5q_netcdf_dimension_of(model, bare)->is_unlimited);
    assert_string_equal(h5q_netcdf_group_of(model, inner)->path, "/inner");
    assert_null(h5q_netcdf_variable_of(model, inner));

    h5q_close_object(time);
    h5q_close_object(bare);
    h5q_close_object(inner);
    h5q_netcdf_free_model(model);
    h5q_close(file);
}

TEST(axes_without_a_fitting_scale_get_dimensions_by_length) {
    netcdf_model *model = read_model("scales.h5");
    const netcdf_group *root = h5q_netcdf_root(model);
    assert_false(h5q_netcdf_is_declared(model));
    assert_variables(subgroup(root, "a"), "centres(centres=4) counts(phony_dim_4=4,centres=4) edges(edges=5) "
                                          "phony_dim_3(phony_dim_3=7)");
    assert_variables(subgroup(root, "b"), "outside(phony_dim_5=4)");
    assert_variables(subgroup(root, "c"), "outside(phony_dim_6=4)");
    assert_variables(root, "square(phony_dim_7=3,phony_dim_8=3) vector(phony_dim_7=3)");
    assert_true(root->dimensions[0]->is_made_up);
    h5q_netcdf_free_model(model);
}

static void assert_fault(const netcdf_fault *fault, const char *name, h5q_status code) {
    assert_string_equal(fault->name, name);
    assert_int_equal(fault->cause.code, code);
}

TEST(what_is_left_out_has_a_cause) {
    netcdf_model *model = read_model("scales.h5");
    const netcdf_group *root = h5q_netcdf_root(model);
    assert_int_equal(root->fault_count, 2);
    assert_fault(root->faults[0], "dangling", H5Q_NOT_FOUND);
    assert_fault(root->faults[1], "nothing", H5Q_UNSUPPORTED);
    assert_fault(subgroup(root, "b")->faults[0], "up", H5Q_UNSUPPORTED);
    assert_fault(subgroup(root, "doubling")->faults[0], "right", H5Q_LIMIT);
    h5q_netcdf_free_model(model);
}

TEST(only_the_records_of_netcdf_are_hidden) {
    assert_true(h5q_netcdf_hides_attribute("DIMENSION_LIST"));
    assert_true(h5q_netcdf_hides_attribute("_NCProperties"));
    assert_false(h5q_netcdf_hides_attribute("_FillValue"));
    assert_false(h5q_netcdf_hides_attribute("name"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variables_have_the_dimensions_that_they_declare),
        cmocka_unit_test(short_variables_are_padded_in_their_own_type),
        cmocka_unit_test(objects_lead_to_their_place_in_the_model),
        cmocka_unit_test(axes_without_a_fitting_scale_get_dimensions_by_length),
        cmocka_unit_test(what_is_left_out_has_a_cause),
        cmocka_unit_test(only_the_records_of_netcdf_are_hidden),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
