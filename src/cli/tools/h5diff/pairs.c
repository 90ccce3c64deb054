/* One pair of objects or links, and their attributes. */
#include "cli/text/escape.h"
#include "cli/tools/h5diff/differ.h"
#include "core/model/file.h"

#include <assert.h>

void append_diff_name(const differ *d, const char *name) {
    append_name(diff_text(d), name, d->out->is_terminal ? ESCAPE_CONTROLS : ESCAPE_FEW);
}

void say_of_pair(const differ *d, const char *format, const char *const names[2]) {
    for (int side = 0; side < 2; side++) {
        const char *mark = strstr(format, "%s");
        assert(mark);
        h5q_text_append(diff_text(d), format, (size_t)(mark - format));
        append_diff_name(d, names[side]);
        format = mark + strlen("%s");
    }
    h5q_text_add(diff_text(d), format);
}

void fail_side(differ *d, int side, const char *path, const h5q_error *error) {
    d->verdict.has_failed = true;
    report_error(d->reporters[side], path, error);
}

static void say_names(const differ *d, const char *kind, const char *const names[2]) {
    if (d->settings->verbose_level && strcmp(kind, "attribute") != 0) h5q_text_char(diff_text(d), '\n');
    h5q_text_add(diff_text(d), kind);
    say_of_pair(d, ": <%s> and <%s>\n", names);
}

static void say_count(const differ *d, uint64_t count) {
    h5q_text_unsigned(diff_text(d), count);
    h5q_text_add(diff_text(d), " differences found\n");
}

/* The lines after the values of two arrays. Where values are printed, the names have come before them. */
static void end_arrays(const differ *d, const char *kind, const char *const names[2], uint64_t count) {
    if (!prints_values(d->settings) && (!count || d->settings->is_quiet)) return;
    if (!prints_values(d->settings)) say_names(d, kind, names);
    say_count(d, count);
}

/* The lines for two things that have no values. */
static void say_outcome(differ *d, const char *kind, const char *const paths[2], bool differs) {
    d->verdict.differs |= differs;
    if (d->settings->is_verbose || (differs && !d->settings->is_quiet)) say_names(d, kind, paths);
    if (d->settings->is_verbose) say_count(d, differs);
}

/* ---- Attributes ---- */

uint64_t diff_attributes(differ *d, const h5q_object *const attributes[2], const char *const names[2],
                         const char *const owners[2]) {
    if (!check_comparable(d, attributes, names)) return 0;
    h5q_textbuf texts[2] = {{0}};
    const char *titles[2];
    for (int side = 0; side < 2; side++) {
        h5q_text_add(&texts[side], names[side]);
        h5q_text_add(&texts[side], " of <");
        h5q_text_add(&texts[side], owners[side]);
        h5q_text_char(&texts[side], '>');
        titles[side] = h5q_text_string(&texts[side]);
    }
    if (prints_values(d->settings)) say_names(d, "attribute", titles);
    uint64_t count = diff_values(d, attributes, titles);
    end_arrays(d, "attribute", titles, count);
    for (int side = 0; side < 2; side++) h5q_text_free(&texts[side]);
    return count;
}

/* Which side's next name comes first: negative, zero or positive, as from strcmp. */
static int order_of_next(h5q_list *const lists[2], const size_t next[2]) {
    const h5q_entry *a = h5q_list_entry(lists[0], next[0]), *b = h5q_list_entry(lists[1], next[1]);
    if (a && b) return strcmp(a->name, b->name);
    return a ? -1 : 1;
}

static bool has_next(h5q_list *const lists[2], const size_t next[2]) {
    return next[0] < h5q_list_count(lists[0]) || next[1] < h5q_list_count(lists[1]);
}

void say_presence(const differ *d, int order, const char *name) {
    enum { NAME_WIDTH = 15 };
    h5q_textbuf *t = diff_text(d);
    h5q_text_add(t, order <= 0 ? "    x" : "     ");
    h5q_text_add(t, order >= 0 ? "      x    " : "           ");
    append_diff_name(d, name);
    h5q_text_spaces(t, strlen(name) < NAME_WIDTH ? NAME_WIDTH - strlen(name) : 0);
    h5q_text_char(t, '\n');
}

static void match_attributes(differ *d, h5q_list *const lists[2]) {
    unsigned level = d->settings->verbose_level;
    size_t next[2] = {0, 0}, common = 0;
    if (level == 2) h5q_text_add(diff_text(d), "   obj1   obj2\n --------------------------------------\n");
    while (has_next(lists, next)) {
        int order = order_of_next(lists, next);
        if (level == 2) say_presence(d, order, h5q_list_entry(lists[order > 0], next[order > 0])->name);
        next[0] += order <= 0;
        next[1] += order >= 0;
        common += order == 0;
    }
    if (level)
        h5q_text_printf(diff_text(d), "Attributes status:  %zu common, %zu only in obj1, %zu only in obj2\n",
                        common, next[0] - common, next[1] - common);
    if (next[0] > common || next[1] > common) d->verdict.differs = d->verdict.has_unmatched = true;
}

static void diff_common_attributes(differ *d, h5q_list *const lists[2], const char *const paths[2]) {
    for (size_t next[2] = {0, 0}; has_next(lists, next) && !is_abandoned(d->ahead);) {
        int order = order_of_next(lists, next);
        h5q_object *attributes[2] = {NULL, NULL};
        for (int side = 0; order == 0 && side < 2; side++) {
            h5q_error error;
            attributes[side] = h5q_list_open(lists[side], next[side], &error);
            if (!attributes[side]) fail_side(d, side, paths[side], &error);
        }
        if (attributes[0] && attributes[1]) {
            const char *name = h5q_list_entry(lists[0], next[0])->name;
            diff_attributes(d, (const h5q_object *[]){attributes[0], attributes[1]},
                            (const char *[]){name, name}, paths);
        }
        for (int side = 0; side < 2; side++) h5q_close_object(attributes[side]);
        next[0] += order <= 0;
        next[1] += order >= 0;
    }
}

static void diff_attribute_lists(differ *d, const h5q_object *const owners[2], const char *const paths[2]) {
    if (is_excluded_path(&d->settings->excluded_attributes, paths[0])) return;
    h5q_list *lists[2];
    for (int side = 0; side < 2; side++) {
        h5q_error error;
        lists[side] = h5q_list_attributes(owners[side], H5Q_BY_NAME, &error);
        const h5q_error *fault = lists[side] ? h5q_list_loss(lists[side], 0) : &error;
        if (fault) fail_side(d, side, paths[side], fault);
    }
    if (lists[0] && lists[1]) {
        match_attributes(d, lists);
        diff_common_attributes(d, lists, paths);
    }
    for (int side = 0; side < 2; side++) h5q_close_list(lists[side]);
}

/* ---- Objects and links ---- */

uint64_t diff_datasets(differ *d, const h5q_object *const datasets[2], const char *const names[2]) {
    if (!check_comparable(d, datasets, names)) return 0;
    const char *titles[2];
    for (int side = 0; side < 2; side++) {
        const char *slash = strrchr(names[side], '/');
        titles[side] = slash ? slash + 1 : names[side];
    }
    return diff_values(d, datasets, titles);
}

/* h5diff opens the file behind an external link anew each time, and so does not know it again. */
bool are_one_object(const differ *d, const h5q_object *a, const h5q_object *b) {
    const h5q_info *first = h5q_describe(a), *second = h5q_describe(b);
    return d->settings->opens_alike && first->file == d->files[0] && second->file == d->files[1] &&
           first->address == second->address && h5q_describe_file(first->file)->device &&
           memcmp(first->file->identity, second->file->identity, sizeof first->file->identity) == 0;
}

static void diff_objects(differ *d, const h5q_object *const objects[2], const char *const paths[2]) {
    static const char *const kinds[] = {
        [H5Q_GROUP] = "group  ", [H5Q_DATASET] = "dataset", [H5Q_DATATYPE] = "datatype"};
    const h5q_info *a = h5q_describe(objects[0]), *b = h5q_describe(objects[1]);
    if (!d->settings->subsets[0] && are_one_object(d, objects[0], objects[1])) {
        if (!prints_values(d->settings)) return;
        say_names(d, kinds[a->kind], paths);
        say_count(d, 0);
        return;
    }
    if (a->kind == H5Q_DATASET) {
        if (prints_values(d->settings)) say_names(d, kinds[a->kind], paths);
        end_arrays(d, kinds[a->kind], paths, diff_datasets(d, objects, paths));
    } else {
        say_outcome(d, kinds[a->kind], paths, a->kind == H5Q_DATATYPE && !are_equal_types(a->type, b->type));
    }
    diff_attribute_lists(d, objects, paths);
}

static void diff_links(differ *d, const h5q_entry *a, const h5q_entry *b, const char *const paths[2]) {
    if (a->link == H5Q_SOFT_LINK)
        say_outcome(d, "link   ", paths, strcmp(a->target, b->target) != 0);
    else if (a->link == H5Q_EXTERNAL_LINK && b->link == H5Q_EXTERNAL_LINK)
        say_outcome(d, "external link", paths,
                    strcmp(a->target_file, b->target_file) != 0 || strcmp(a->target, b->target) != 0);
    else
        say_outcome(d, "user defined link", paths, a->link != b->link || a->user_class != b->user_class);
}

static const char *kind_of(const diff_item *item) {
    static const char *const kinds[] = {
        [H5Q_GROUP] = "H5G_GROUP", [H5Q_DATASET] = "H5G_DATASET", [H5Q_DATATYPE] = "H5G_TYPE"};
    if (item->object) return kinds[h5q_describe(item->object)->kind];
    return item->link->link == H5Q_SOFT_LINK ? "H5G_LINK" : "H5G_UDLINK";
}

static void say_of_item(const differ *d, const char *before, const diff_item *item, const char *after) {
    h5q_text_printf(diff_text(d), "%s <", before);
    append_diff_name(d, item->path);
    h5q_text_printf(diff_text(d), "> %s", after);
}

static bool dangles(const differ *d, const diff_item *item) {
    return d->settings->follows_links && !item->object && item->link->link != H5Q_USER_LINK;
}

static bool check_dangling(differ *d, const diff_item items[2]) {
    for (int side = 0; d->settings->refuses_dangling_links && side < 2; side++) {
        if (!dangles(d, &items[side])) continue;
        if (d->settings->is_verbose) say_of_item(d, "Warning:", &items[side], "is a dangling link.\n");
        d->verdict.has_failed = true;
        return false;
    }
    return true;
}

static void diff_dangling(differ *d, const diff_item items[2], bool are_operands) {
    bool both = dangles(d, &items[0]) && dangles(d, &items[1]);
    for (int side = 0; d->settings->is_verbose && (are_operands || !both) && side < 2; side++)
        if (dangles(d, &items[side]))
            say_of_item(d, side ? "obj2" : "obj1", &items[side], "is a dangling link.\n");
    if (both) {
        say_outcome(d, "dangling link", (const char *[]){items[0].path, items[1].path}, false);
        return;
    }
    d->verdict.differs = true;
    if (!d->settings->is_quiet) say_count(d, 1);
}

void diff_items(differ *d, const diff_item items[2], bool are_operands) {
    const char *const paths[2] = {items[0].path, items[1].path};
    if (!check_dangling(d, items)) return;
    if (dangles(d, &items[0]) || dangles(d, &items[1])) {
        diff_dangling(d, items, are_operands);
    } else if (strcmp(kind_of(&items[0]), kind_of(&items[1])) != 0) {
        d->verdict.has_incomparable = d->verdict.differs = true;
        for (int side = 0; (d->settings->is_verbose || d->settings->lists_incomparable) && side < 2; side++) {
            say_of_item(d, side ? " and" : "Not comparable:", &items[side], "is of type ");
            h5q_text_printf(diff_text(d), "%s%s", kind_of(&items[side]), side ? "\n" : "");
        }
    } else if (items[0].object) {
        diff_objects(d, (const h5q_object *[]){items[0].object, items[1].object}, paths);
    } else {
        diff_links(d, items[0].link, items[1].link, paths);
    }
}
