/* Which links of a file are copied. A path stands for the last link in it, so what is chosen is the same by
 * whichever name a walk comes to a group. Where a choice is const, NULL is the choice of all links. */
#ifndef H5Q_TOOLKIT_COPY_LINK_CHOICE_H
#define H5Q_TOOLKIT_COPY_LINK_CHOICE_H

#include "h5quill.h"

typedef struct h5q_link_choice h5q_link_choice;

/* It starts as all links. Paths may pass through external links only if those are inlined. */
h5q_link_choice *h5q_new_link_choice(h5q_file *file, bool inlines, h5q_error *err);
void h5q_free_link_choice(h5q_link_choice *choice);

/* Keep only what these calls name: the links along each path, and all under its end. */
bool h5q_choose_only(h5q_link_choice *choice, const char *path, h5q_error *err);
/* Leave a link out, whatever else is chosen. A `path` that leads nowhere and has a wildcard is a glob, for
 * the paths and the names of all links; it is an error if none fits. */
bool h5q_choose_to_exclude(h5q_link_choice *choice, const char *path, h5q_error *err);
/* After those two, and before the questions below. Fails if a dataset or group that was excluded would still
 * be copied, because another hard link leads to it. */
bool h5q_settle_link_choice(h5q_link_choice *choice, h5q_error *err);

/* Whether a link on the path has been excluded. This may be asked before the choice is settled. */
bool h5q_choice_excludes(const h5q_link_choice *choice, const char *path);
bool h5q_choice_keeps_link(const h5q_link_choice *choice, const h5q_object *group, const char *name);
/* Whether hard links lead to the object in the original, but none will in the copy. */
bool h5q_choice_leaves_out(const h5q_link_choice *choice, h5q_file *file, uint64_t address);
/* Fail if the object is excluded, now that it is about to be copied under `path`. */
bool h5q_check_not_excluded(const h5q_link_choice *choice, const h5q_file *file, uint64_t address,
                            const char *path, h5q_error *err);
/* Whether a path from `group` has a link that is left out. */
bool h5q_choice_cuts_path(const h5q_link_choice *choice, const h5q_object *group, const char *path);

#endif
