/* What the parts of `ls` share: the walk hands each item to a renderer, which is a tree or JSON. */
#ifndef H5Q_CLI_COMMANDS_LS_LISTING_H
#define H5Q_CLI_COMMANDS_LS_LISTING_H

#include "cli/input/decoding.h"
#include "cli/report/terminal.h"
#include "core/base/memory.h"
#include "core/model/walk.h"
#include "toolkit/text/json/value.h"

typedef struct {
    bool attributes, all, decodes, json, storage;
    uint64_t depth;
    h5q_vector excluded;        /* of const char *: globs */
    const char *only_attribute; /* the NAME of PATH@NAME, or NULL */
} ls_settings;

typedef struct {
    const ls_settings *settings;
    reporter *reporter;
    decoding *decoding;
    output *out;
    terminal terminal;
    bool abridges;
    const struct file_usage *usage; /* with --storage; else NULL */
    h5q_json_printer printer;
} listing;

typedef struct {
    const h5q_visit *visit;
    const h5q_info *info;     /* NULL for a link that is not hard */
    const char *same_as;      /* the path where the object was listed before, or NULL */
    const data_view *decoded; /* NULL unless a convention is applied to the object */
    bool is_last;             /* among the links of its group that are listed */
    bool has_children;        /* is entered, and some of its links are listed */
    bool is_entered;          /* a group whose links come next */
    size_t link_count;        /* of a group; unless it is entered, without those that are hidden */
    bool is_dangling;         /* a soft link */
} ls_item;

typedef struct renderer renderer;

struct renderer {
    void (*show)(renderer *r, const ls_item *it);
    void (*leave)(renderer *r, size_t omitted); /* after the links of an entered group; may be NULL */
    void (*close)(renderer *r);
};

renderer *open_tree_renderer(listing *l);
renderer *open_json_renderer(listing *l);

/* The type of a decoded array, cell array or table, or else its class. */
void append_decoded_type(h5q_textbuf *t, const data_view *decoded, bool with_members);

/* `value` is JSON, and NULL if it is lost. */
typedef void attribute_fn(void *context, const char *name, const h5q_info *info, const h5q_textbuf *value);
/* Visit the item's attributes by name, and report those that are lost. */
void each_attribute(listing *l, const ls_item *it, attribute_fn *take, void *context);

#endif
