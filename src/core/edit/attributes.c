/* Setting, renaming and deleting attributes. */
#include "core/edit/entry_list.h"
#include "core/edit/heap_values.h"
#include "core/edit/objects.h"
#include "core/edit/packer.h"

typedef struct {
    h5q_editor *editor;
    h5q_edited *owner;
    h5q_arena *arena;
    bool exists;
    h5q_list_entry_message old; /* with its body in the arena */
    h5q_error *err;
} attribute_edit;

static bool check_name(const char *name, h5q_error *err) {
    return h5q_require(err, name && name[0], "an attribute needs a name") &&
           h5q_require(err, strlen(name) < UINT16_MAX, "an attribute's name is longer than 65534 bytes");
}

/* Start a public call, and look for the attribute. End it with `finish`, whatever this returns. */
static bool begin(attribute_edit *edit, const h5q_object *owner, const char *name, bool must_exist) {
    h5q_error *err = edit->err;
    edit->editor = h5q_begin_edit(owner, err);
    edit->owner = edit->editor ? h5q_edited_of(edit->editor, owner, H5Q_ANY_OBJECT, err) : NULL;
    if (!edit->owner || !check_name(name, err)) return false;
    edit->exists = h5q_find_entry(edit->editor, edit->owner, H5Q_MESSAGE_ATTRIBUTE, name, &edit->old, err);
    if (edit->exists)
        edit->old.body.data = h5q_keep(edit->arena, edit->old.body.data, edit->old.body.size, err);
    else if (must_exist)
        h5q_set_error(err, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "there is no attribute named \"%.200s\"", name);
    return h5q_ok(err);
}

static h5q_status finish(const attribute_edit *edit) {
    h5q_arena_free(edit->arena);
    return h5q_end_edit(edit->editor, edit->err);
}

/* Put the message in editor->body in the place of the old one, if there is one. With `keeps_order` it also
 * takes the old one's creation order. */
static bool replace(const attribute_edit *edit, const char *name, bool keeps_order) {
    h5q_editor *editor = edit->editor;
    h5q_error *err = edit->err;
    if (edit->exists && !h5q_remove_entry(editor, edit->owner, H5Q_MESSAGE_ATTRIBUTE, edit->old.name, err))
        return false;
    h5q_list_entry_message entry = {name, h5q_image_bytes(&editor->body), edit->old.creation_order};
    if (!keeps_order)
        entry.creation_order = h5q_next_creation_order(editor, edit->owner, H5Q_MESSAGE_ATTRIBUTE, err);
    return h5q_ok(err) && h5q_add_entry(editor, edit->owner, H5Q_MESSAGE_ATTRIBUTE, &entry, err);
}

/* ---- Setting ---- */

static bool pack_values(const attribute_edit *edit, h5q_packer *packer, const h5q_source *values,
                        const h5q_type *type, uint64_t count, uint8_t *out) {
    return h5q_open_packer(packer, edit->editor, H5Q_FOR_METADATA, values, type, count, edit->err) &&
           (count == 0 || h5q_pack(packer, 0, count, out, edit->err));
}

static bool create(const attribute_edit *edit, const char *name, const h5q_type *given_type,
                   const h5q_shape *given_shape, const h5q_source *values, h5q_packer *packer) {
    h5q_editor *editor = edit->editor;
    h5q_error *err = edit->err;
    h5q_used_type type;
    h5q_shape shape;
    if (!h5q_find_used_type(editor, given_type, &type, err) ||
        !h5q_declare_shape(edit->arena, given_shape, &shape, err))
        return false;
    const h5q_type *stored = type.declared->stored;
    const h5q_entry_list *list = NULL;
    if (h5q_require(err, h5q_mul(shape.elements, stored->size) <= UINT32_MAX,
                    "an attribute must be smaller than 4 GiB"))
        list = h5q_open_entry_list(editor, edit->owner, H5Q_MESSAGE_ATTRIBUTE, err);
    if (!list || !h5q_require(err, !list->info.tracks_order || edit->exists || list->count < UINT16_MAX,
                              "an object that tracks their order has at most 65535 attributes"))
        return false;

    h5q_image *encoded_type = h5q_reuse_image(editor, &editor->scratch, err);
    h5q_image *body = h5q_reuse_image(editor, &editor->body, err);
    h5q_encode_used_type(encoded_type, &type);
    h5q_begin_attribute(body, name, h5q_name_is_utf8(name), h5q_image_bytes(encoded_type), type.committed,
                        &shape);
    uint8_t *out = h5q_extend(body, shape.elements * stored->size);
    if (!out) return false;
    if (values && !pack_values(edit, packer, values, stored, shape.elements, out)) {
        h5q_error ignored;
        if (!editor->is_mid_change)
            h5q_release_heap_values(editor, stored, out, shape.elements, h5q_clear(&ignored));
        return false;
    }
    bool was_mid_change = h5q_begin_change(editor);
    return h5q_end_change(editor, was_mid_change,
                          (!type.committed || h5q_count_link(editor, type.committed, true, err)) &&
                              replace(edit, name, false) &&
                              (!edit->exists || h5q_release_attribute(editor, edit->old.body, err)));
}

/* Packing releases the old heap objects as it goes, so the result is stored even if it stops half way. */
static bool modify(const attribute_edit *edit, const h5q_source *values, h5q_packer *packer) {
    h5q_editor *editor = edit->editor;
    h5q_error *err = edit->err;
    h5q_image *body = h5q_reuse_image(editor, &editor->body, err);
    h5q_put_bytes(body, edit->old.body.data, edit->old.body.size);
    h5q_attribute_message old;
    if (!h5q_ok(err) || !h5q_decode_own_attribute(editor, h5q_image_bytes(body), edit->arena, &old, err) ||
        !h5q_open_entry_list(editor, edit->owner, H5Q_MESSAGE_ATTRIBUTE, err))
        return false;
    uint8_t *out = body->bytes + (old.values - body->bytes);
    if (!values) {
        h5q_release_heap_values(editor, old.type, out, old.shape.elements, err);
        memset(out, 0, old.shape.elements * old.type->size);
    } else if (!pack_values(edit, packer, values, old.type, old.shape.elements, out) && !packer->plan) {
        return false;
    }

    attribute_edit rest = *edit;
    h5q_error failure;
    rest.err = h5q_clear(&failure);
    bool was_mid_change = h5q_begin_change(editor);
    if (!h5q_end_change(editor, was_mid_change, replace(&rest, edit->old.name, true))) *err = failure;
    return h5q_ok(err);
}

h5q_status h5q_set_attribute(const h5q_object *owner, const char *name, const h5q_type *type,
                             const h5q_shape *shape, const h5q_source *values, h5q_error *error) {
    h5q_error spare;
    uint64_t room[H5Q_ARENA_ROOM_WORDS];
    h5q_arena arena = h5q_arena_on(room);
    attribute_edit edit = {.arena = &arena, .err = h5q_begin(error, &spare)};
    h5q_packer packer = {0};
    if (begin(&edit, owner, name, !type)) {
        if (type)
            create(&edit, name, type, shape, values, &packer);
        else
            modify(&edit, values, &packer);
    }
    h5q_close_packer(&packer, edit.err);
    return finish(&edit);
}

h5q_status h5q_set_number_attribute(const h5q_object *owner, const char *name, h5q_native from,
                                    const void *value, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    const h5q_type *type = h5q_type_of(from);
    if (!h5q_require(err, type && from != H5Q_TEXT, "the value's type is not a number type"))
        return err->code;
    h5q_source source = {.size = sizeof source, .type = type, .buffer = value, .buffer_size = type->size};
    return h5q_set_attribute(owner, name, type, NULL, &source, err);
}

h5q_status h5q_set_string_attribute(const h5q_object *owner, const char *name, const char *text,
                                    h5q_error *error) {
    const h5q_type *type = h5q_type_of(H5Q_TEXT);
    h5q_text value = {text, text ? strlen(text) : 0};
    h5q_source source = {.size = sizeof source, .type = type, .buffer = &value, .buffer_size = sizeof value};
    return h5q_set_attribute(owner, name, type, NULL, &source, error);
}

/* ---- Renaming and deleting ---- */

static bool rename_attribute(const attribute_edit *edit, const char *new_name) {
    h5q_editor *editor = edit->editor;
    h5q_error *err = edit->err;
    h5q_list_entry_message other;
    if (!check_name(new_name, err) || strcmp(new_name, edit->old.name) == 0) return h5q_ok(err);
    if (h5q_find_entry(editor, edit->owner, H5Q_MESSAGE_ATTRIBUTE, new_name, &other, err))
        return h5q_fail_because(err, H5Q_INVALID, H5Q_CAUSE_NAME_TAKEN,
                                "there is already an attribute named \"%.200s\"", new_name);
    if (!h5q_ok(err) || !h5q_open_entry_list(editor, edit->owner, H5Q_MESSAGE_ATTRIBUTE, err)) return false;
    h5q_cursor old = h5q_cursor_at(editor->space, 0, edit->old.body, "attribute", err);
    h5q_encode_renamed_attribute(h5q_reuse_image(editor, &editor->body, err), old, new_name,
                                 h5q_name_is_utf8(new_name));
    if (!h5q_ok(err)) return false;
    bool was_mid_change = h5q_begin_change(editor);
    return h5q_end_change(editor, was_mid_change, replace(edit, new_name, true));
}

h5q_status h5q_rename_attribute(const h5q_object *owner, const char *name, const char *new_name,
                                h5q_error *error) {
    h5q_error spare;
    h5q_arena arena = {.budget = UINT64_MAX};
    attribute_edit edit = {.arena = &arena, .err = h5q_begin(error, &spare)};
    if (begin(&edit, owner, name, true)) rename_attribute(&edit, new_name);
    return finish(&edit);
}

h5q_status h5q_delete_attribute(const h5q_object *owner, const char *name, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_arena arena = {.budget = UINT64_MAX};
    attribute_edit edit = {.arena = &arena, .err = err};
    if (begin(&edit, owner, name, true) &&
        h5q_open_entry_list(edit.editor, edit.owner, H5Q_MESSAGE_ATTRIBUTE, err)) {
        bool was_mid_change = h5q_begin_change(edit.editor);
        h5q_end_change(edit.editor, was_mid_change,
                       h5q_remove_entry(edit.editor, edit.owner, H5Q_MESSAGE_ATTRIBUTE, name, err) &&
                           h5q_release_attribute(edit.editor, edit.old.body, err));
    }
    return finish(&edit);
}
