/* Random selections of every kind beside a naive model, on every layout, through reads and both scans. */
#include "testing.h"

#include "core/read/slots.h"
#include "core/select/ordinal.h"

#include <stdlib.h>
#include <string.h>

enum {
    ROWS = 12,
    COLUMNS = 10,
    LONGEST_LIST = 16,
    MOST_SELECTED = LONGEST_LIST * LONGEST_LIST,
    ROUNDS = 150
};

/* A selection of a matrix, with the coordinates of each of its elements spelled out. */
typedef struct {
    h5q_selection selection;
    h5q_axis axes[2];
    uint64_t lists[2][LONGEST_LIST];
    uint64_t coordinates[MOST_SELECTED][2];
    unsigned rank;
    uint64_t shape[2], count;
} model;

static uint64_t random_axis(uint64_t extent, uint64_t *seed, h5q_axis *axis, uint64_t *list) {
    if (next_random(seed) % 3 == 0) {
        *axis = (h5q_axis){.indices = list, .index_count = 1 + next_random(seed) % LONGEST_LIST};
        for (size_t i = 0; i < axis->index_count; i++)
            list[i] = i && next_random(seed) % 2 ? (list[i - 1] + 1) % extent : next_random(seed) % extent;
        return axis->index_count;
    }
    h5q_range range = {.start = next_random(seed) % extent / 2};
    range.block = 1 + next_random(seed) % (extent - range.start) / 3;
    range.stride = range.block + next_random(seed) % 4;
    range.count = 1 + next_random(seed) % ((extent - range.start - range.block) / range.stride + 1);
    *axis = (h5q_axis){.range = range, .reversed = next_random(seed) % 2};
    uint64_t length = range.count * range.block;
    for (uint64_t i = 0; i < length; i++)
        list[axis->reversed ? length - 1 - i : i] =
            range.start + i / range.block * range.stride + i % range.block;
    return length;
}

static void random_model(const uint64_t *dims, uint64_t *seed, model *m) {
    m->selection = (h5q_selection){.size = sizeof m->selection};
    if (next_random(seed) % 4 == 0) {
        m->rank = 1;
        m->count = m->shape[0] = m->selection.point_count = 1 + next_random(seed) % MOST_SELECTED;
        for (uint64_t i = 0; i < m->count; i++)
            for (unsigned d = 0; d < 2; d++) m->coordinates[i][d] = next_random(seed) % dims[d];
        m->selection.points = &m->coordinates[0][0];
        return;
    }
    m->rank = 2;
    m->count = 0;
    m->selection.axes = m->axes;
    for (unsigned d = 0; d < 2; d++) m->shape[d] = random_axis(dims[d], seed, &m->axes[d], m->lists[d]);
    for (uint64_t i = 0; i < m->shape[0]; i++) {
        for (uint64_t j = 0; j < m->shape[1]; j++, m->count++) {
            m->coordinates[m->count][0] = m->lists[0][i];
            m->coordinates[m->count][1] = m->lists[1][j];
        }
    }
}

typedef struct {
    const model *model;
    const h5q_object *const *arrays;
    size_t array_count;
    int32_t values[2][MOST_SELECTED];
    uint64_t seen, unwritten;
    uint64_t order; /* a hash of the slabs' places, as they came */
} collection;

/* The ordinal in the selection of a slab's element. */
static uint64_t ordinal_of(const model *m, const h5q_slab *slab, uint64_t i) {
    if (!slab->box_dims) return slab->first + i;
    uint64_t position[2];
    h5q_coordinates_in(slab->box_dims, m->rank, i, position);
    for (unsigned d = 0; d < m->rank; d++) position[d] += slab->box_start[d];
    return h5q_ordinal_in(m->shape, m->rank, position);
}

static bool collect(void *context, const h5q_slab *slab) {
    collection *c = context;
    uint64_t count = slab->box_dims ? 1 : slab->count;
    for (unsigned d = 0; slab->box_dims && d < c->model->rank; d++) count *= slab->box_dims[d];
    if (slab->count != (slab->is_uniform ? 1 : count) || slab->first != ordinal_of(c->model, slab, 0) ||
        slab->slot >= h5q_slot_count(h5q_describe(c->arrays[0])->file))
        return false;
    for (size_t a = 0; a < c->array_count; a++) {
        const h5q_type *type = h5q_describe(c->arrays[a])->type;
        for (uint64_t i = 0; i < count; i++)
            h5q_convert(type, (const char *)slab->values[a] + (slab->is_uniform ? 0 : i) * type->size, 0, 1,
                        H5Q_INT32, &c->values[a][ordinal_of(c->model, slab, i)], NULL);
    }
    c->seen += count;
    c->unwritten += slab->unwritten ? slab->unwritten[0] : 0;
    c->order = c->order * 1000003 + slab->first * MOST_SELECTED + count;
    return true;
}

static collection scan(const h5q_object *const *arrays, size_t count, const model *m, bool any_order) {
    collection c = {.model = m, .arrays = arrays, .array_count = count};
    memset(c.values, 0x7f, sizeof c.values);
    h5q_consumer consumer = {
        .size = sizeof consumer, .context = &c, .finish = collect, .any_order = any_order};
    assert_int_equal(h5q_scan_selection(arrays, count, &m->selection, &consumer, NULL), H5Q_OK);
    assert_int_equal(c.seen, m->count);
    return c;
}

static void check_read(const h5q_object *array, const model *m, const int32_t *expected) {
    int32_t values[MOST_SELECTED + 1];
    memset(values, 0x7f, sizeof values);
    h5q_destination to = {.size = sizeof to, .buffer = values, .buffer_size = sizeof values, .as = H5Q_INT32};
    assert_int_equal(h5q_read_into(array, &m->selection, &to, NULL), H5Q_OK);
    assert_memory_equal(values, expected, m->count * sizeof *values);
    assert_int_equal(values[m->count], 0x7f7f7f7f);
}

/* Each dataset of the root group is read alone, and scanned beside the one before it. */
static void check_every_grid(const char *name, uint64_t memory) {
    h5q_file *files[2];
    for (unsigned i = 0; i < 2; i++)
        files[i] = open_fixture(
            name, &(h5q_options){.size = sizeof(h5q_options), .threads = 1 + 2 * i, .memory = memory});
    h5q_object *root = open_object(files[0], "/");
    h5q_list *links = h5q_list_links(root, H5Q_BY_NAME, NULL);
    const char *before = NULL;
    uint64_t seed = 1 + memory;
    for (size_t link = 0; link < h5q_list_count(links); link++) {
        const char *path = h5q_list_entry(links, link)->name;
        /* The first two are groups, and the last is sought in the current folder. */
        if (strcmp(path, "holes") == 0 || strcmp(path, "converted") == 0 || strcmp(path, "external") == 0)
            continue;
        h5q_object *pairs[2][2];
        for (unsigned i = 0; i < 4; i++)
            pairs[i / 2][i % 2] = open_object(files[i / 2], i % 2 && before ? before : path);
        for (unsigned round = 0; round < ROUNDS; round++) {
            model m;
            random_model((uint64_t[]){ROWS, COLUMNS}, &seed, &m);
            int32_t expected[MOST_SELECTED];
            for (uint64_t i = 0; i < m.count; i++)
                expected[i] = (int32_t)(100 * m.coordinates[i][0] + m.coordinates[i][1]);
            check_read(pairs[round % 2][0], &m, expected);
            size_t count = 1 + round / 2 % 2;
            bool any_order = round % 2;
            collection alone = scan((const h5q_object *const *)pairs[0], count, &m, any_order);
            for (size_t a = 0; a < count; a++)
                assert_memory_equal(alone.values[a], expected, m.count * sizeof *expected);
            assert_int_equal(alone.unwritten, 0);
            if (round % 5) continue;
            collection shared = scan((const h5q_object *const *)pairs[1], count, &m, any_order);
            assert_memory_equal(shared.values, alone.values, sizeof alone.values);
            if (any_order) assert_int_equal(shared.order, alone.order);
        }
        for (unsigned i = 0; i < 4; i++) h5q_close_object(pairs[i / 2][i % 2]);
        before = path;
    }
    h5q_close_list(links);
    h5q_close_object(root);
    for (unsigned i = 0; i < 2; i++) h5q_close(files[i]);
}

TEST(every_layout_gives_the_model) {
    const char *names[] = {"library/layouts.h5", "library/old_layouts.h5", "library/virtual.h5"};
    for (unsigned i = 0; i < 3; i++) {
        check_every_grid(names[i], 0);
        check_every_grid(names[i], 200);
    }
}

/* Of its 2x2 chunks, only the first of each row is stored. */
TEST(unwritten_elements_are_counted_exactly) {
    h5q_file *file = open_fixture("library/layouts.h5", NULL);
    h5q_object *partial = open_object(file, "holes/partial");
    uint64_t seed = 7;
    for (unsigned round = 0; round < ROUNDS; round++) {
        model m;
        random_model((uint64_t[]){4, 6}, &seed, &m);
        int32_t expected[MOST_SELECTED];
        uint64_t unwritten = 0;
        for (uint64_t i = 0; i < m.count; i++) {
            uint64_t row = m.coordinates[i][0], column = m.coordinates[i][1];
            expected[i] = column == 1 && (row == 1 || row == 2) ? 7 : -1;
            unwritten += column >= 2;
        }
        check_read(partial, &m, expected);
        collection c = scan((const h5q_object *const *)&partial, 1, &m, true);
        assert_memory_equal(c.values[0], expected, m.count * sizeof *expected);
        assert_int_equal(c.unwritten, unwritten);
    }
    h5q_close_object(partial);
    h5q_close(file);
}

typedef struct {
    uint64_t slabs, elements, unwritten, sum, place_of_three[2];
} totals;

static bool add_up(void *context, const h5q_slab *slab) {
    totals *t = context;
    const uint8_t *values = slab->values[0];
    t->slabs++;
    t->elements += slab->box_dims[0] * slab->box_dims[1];
    t->unwritten += slab->unwritten[0];
    for (size_t i = 0; i < slab->count; i++) {
        t->sum += values[i];
        if (values[i] != 3) continue;
        t->place_of_three[0] = slab->box_start[0] + i / slab->box_dims[1];
        t->place_of_three[1] = slab->box_start[1] + i % slab->box_dims[1];
    }
    return true;
}

/* One 16x16 chunk is stored, with 1, 2 and 3 in row 700,000 from column 900,000. */
TEST(a_sparse_terabyte_takes_a_few_slabs) {
    const uint64_t side = 1 << 20;
    h5q_file *file = open_fixture("library/large.h5", NULL);
    h5q_object *sparse = open_object(file, "terabyte");
    totals t = {0};
    h5q_consumer consumer = {.size = sizeof consumer, .context = &t, .finish = add_up, .any_order = true};
    assert_int_equal(h5q_scan((const h5q_object *const *)&sparse, 1, NULL, &consumer, NULL), H5Q_OK);
    totals whole = {5, side * side, side * side - 256, 6, {700000, 900002}};
    assert_memory_equal(&t, &whole, sizeof t);

    h5q_axis axes[] = {{.range = {0, 100, 10000, 1}, .reversed = true}, {.range = {0, 2, side / 2, 1}}};
    h5q_selection strided = {.size = sizeof strided, .axes = axes};
    t = (totals){0};
    assert_int_equal(h5q_scan_selection((const h5q_object *const *)&sparse, 1, &strided, &consumer, NULL),
                     H5Q_OK);
    totals part = {5, 5000 * side, 5000 * side - 8, 4, {2999, 450001}};
    assert_memory_equal(&t, &part, sizeof t);
    h5q_close_object(sparse);
    h5q_close(file);
}

static bool refuse(void *context) {
    ++*(unsigned *)context;
    return false;
}

TEST(a_long_read_can_be_stopped) {
    enum { SIDE = 4096 };
    h5q_file *file =
        open_fixture("library/large.h5", &(h5q_options){.size = sizeof(h5q_options), .threads = 1});
    h5q_object *sparse = open_object(file, "terabyte");
    unsigned asked = 0;
    h5q_axis axes[] = {{.range = {0, 1, SIDE, 1}}, {.range = {0, 1, SIDE, 1}}};
    h5q_destination to = {.size = sizeof to,
                          .buffer = malloc((size_t)SIDE * SIDE),
                          .buffer_size = (size_t)SIDE * SIDE,
                          .proceed = refuse,
                          .context = &asked};
    h5q_selection square = {.size = sizeof square, .axes = axes};
    h5q_status status = h5q_read_into(sparse, &square, &to, NULL);
    free(to.buffer);
    assert_int_equal(status, H5Q_STOPPED);
    assert_int_equal(asked, 1);
    h5q_close_object(sparse);
    h5q_close(file);
}

TEST(selections_outside_the_array_are_refused) {
    h5q_file *file = open_fixture("library/layouts.h5", NULL);
    h5q_object *grid = open_object(file, "fixed");
    int32_t values[ROWS * COLUMNS];
    h5q_destination to = {.size = sizeof to, .buffer = values, .buffer_size = sizeof values};
    const uint64_t outside[] = {3, COLUMNS};
    h5q_axis axes[] = {{.range = {0, 1, 1, 1}}, {.indices = outside, .index_count = 2}};
    const h5q_selection wrong[] = {{sizeof *wrong, axes, NULL, 0},
                                   {sizeof *wrong, NULL, outside, 1},
                                   {sizeof *wrong, axes, outside, 0},
                                   {sizeof *wrong, NULL, NULL, 1}};
    const char *words[] = {"index 10 of dimension 1", "index 10 of dimension 1", "both", "NULL"};
    for (unsigned i = 0; i < 4; i++) {
        h5q_error error;
        assert_int_equal(h5q_read_into(grid, &wrong[i], &to, &error), H5Q_INVALID);
        assert_non_null(strstr(error.what, words[i]));
    }
    axes[1].index_count = 0;
    to.buffer_size = 0;
    assert_int_equal(h5q_read_into(grid, &wrong[0], &to, NULL), H5Q_OK);
    h5q_close_object(grid);
    h5q_close(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_gives_the_model),
        cmocka_unit_test(unwritten_elements_are_counted_exactly),
        cmocka_unit_test(a_sparse_terabyte_takes_a_few_slabs),
        cmocka_unit_test(a_long_read_can_be_stopped),
        cmocka_unit_test(selections_outside_the_array_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
