/* What the parts of h5diff share. The library walks the files and streams the values; these parts apply
 * h5diff's rules to what it brings, and word the result. */
#ifndef H5Q_CLI_TOOLS_H5DIFF_DIFFER_H
#define H5Q_CLI_TOOLS_H5DIFF_DIFFER_H

#include "cli/ddl/subset.h"
#include "cli/text/speculative_text.h"
#include "core/base/memory.h"
#include "core/type/compiled.h"

typedef enum { BY_BITS, BY_DELTA, BY_RELATIVE, BY_EPSILON } number_test;

typedef struct {
    bool is_verbose, reports_values, is_quiet, lists_incomparable;
    unsigned verbose_level;
    bool follows_links, refuses_dangling_links;
    number_test test;
    double tolerance;
    bool ignores_nans;                              /* so that a NaN is compared like any other number */
    uint64_t most_differences;                      /* of one array; 0 for no limit */
    h5q_vector excluded_paths, excluded_attributes; /* of const char * */
    bool opens_alike;         /* both files with one driver and revision, so that they may be one file */
    const subset *subsets[2]; /* both or neither */
} h5diff_settings;

static inline bool prints_values(const h5diff_settings *settings) {
    return settings->is_verbose || settings->reports_values;
}

/* What decides the last lines and the exit status. */
typedef struct {
    bool differs; /* also where h5diff overlooks that, or only calls the objects not comparable */
    bool has_failed, has_incomparable, has_unmatched;
} verdict;

/* The arrays that are being compared because references led to them, from the innermost. */
typedef struct array_chain {
    const h5q_info *arrays[2];
    const struct array_chain *outer;
} array_chain;

/* The state of one thread that compares objects. */
typedef struct {
    const h5diff_settings *settings;
    h5q_file *files[2];
    reporter *reporters[2];
    output *out;
    verdict verdict;
    const array_chain *chain;
    h5q_heap *spare_heaps[2]; /* or NULL; the strings of many small arrays lie in one collection */
    speculative_text *ahead;  /* NULL unless it works ahead of its turn */
} differ;

static inline h5q_textbuf *diff_text(const differ *d) {
    return &d->out->buffer;
}

/* Append a name from a file, which a terminal must not take for commands. */
void append_diff_name(const differ *d, const char *name);
/* Append `format`, with the two names in place of the first two "%s". */
void say_of_pair(const differ *d, const char *format, const char *const names[2]);
void fail_side(differ *d, int side, const char *path, const h5q_error *error);

/* match.c */
/* Whether the path is one of these, or below one. */
bool is_excluded_path(const h5q_vector *exclusions, const char *path);
/* Compare the objects or links at these absolute paths, and all below them. */
void diff_paths(differ *d, const char *const paths[2]);

/* pairs.c */
/* An object or a link of one side. */
typedef struct {
    const char *path;
    const h5q_object *object; /* NULL for a link that is not followed, or that dangles */
    const h5q_entry *link;    /* if there is no object */
} diff_item;

void diff_items(differ *d, const diff_item items[2], bool are_operands);
bool are_one_object(const differ *d, const h5q_object *a, const h5q_object *b);
/* A line that marks a name as the first side's, both sides' or the second's, as `order` is below, at or above
 * 0. */
void say_presence(const differ *d, int order, const char *name);
/* The number of differences between two attributes. `owners` are paths. */
uint64_t diff_attributes(differ *d, const h5q_object *const attributes[2], const char *const names[2],
                         const char *const owners[2]);
/* The number of differences between the values of two datasets. */
uint64_t diff_datasets(differ *d, const h5q_object *const datasets[2], const char *const names[2]);

/* comparable.c */
/* As libhdf5 compares types: members may come in any order. */
bool are_equal_types(const h5q_type *a, const h5q_type *b);
/* Whether h5diff compares the values of these arrays. If not, the verdict has what the library makes of
 * them. */
bool check_comparable(differ *d, const h5q_object *const arrays[2], const char *const names[2]);
/* Such as "[3x2]". */
void append_dimensions(h5q_textbuf *t, unsigned rank, const uint64_t *dims);

/* values.c */
/* The number of differences between two comparable arrays. `titles` head the columns of their values. */
uint64_t diff_values(differ *d, const h5q_object *const arrays[2], const char *const titles[2]);

#endif
