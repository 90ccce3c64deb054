/* The writes in place that make a commit, in the order that keeps the file valid after each. */
#ifndef H5Q_CORE_EDIT_COMMIT_H
#define H5Q_CORE_EDIT_COMMIT_H

#include "core/edit/editor.h"

typedef enum {
    H5Q_SWITCH_SUPERBLOCK, /* its end then covers the new blocks */
    H5Q_SWITCH_HEAP,       /* it gains objects, which no index has yet */
    H5Q_SWITCH_COUNTING,   /* an object whose link count rises, before those links */
    H5Q_SWITCH_MEMBER,     /* a dataset or a committed type */
    H5Q_SWITCH_GAINING,    /* a group that gains links, before those that may lose the same objects */
    H5Q_SWITCH_TRADING,    /* a group that both gains and loses links */
    H5Q_SWITCH_GROUP,      /* any other */
    H5Q_SWITCH_UNCOUNTING, /* an object whose link count falls, after those links */
    H5Q_SWITCH_SIBLING
} h5q_switch_stage;

typedef struct {
    h5q_switch_stage stage;
    uint64_t address;
    size_t size;
    size_t at;       /* in the plan's `bytes`, where its new bytes are; the old ones follow */
    bool is_passing; /* a later switch of the same commit replaces it */
} h5q_switch;

typedef struct {
    h5q_vector switches; /* sorted by stage, and then by address */
    h5q_image bytes;
    h5q_vector passing; /* of h5q_extent: blocks that only the switches on the way need */
} h5q_commit_plan;

/* Plan the switches of all objects, which are settled. This may write new blocks. */
bool h5q_plan_switches(h5q_editor *editor, h5q_commit_plan *plan, h5q_error *err);
/* Add the superblock's, and sort them all. */
bool h5q_plan_superblock(h5q_editor *editor, h5q_commit_plan *plan, uint64_t end, h5q_error *err);
void h5q_free_commit_plan(h5q_editor *editor, h5q_commit_plan *plan);

/* The part of a switch that differs from the old bytes, by its address. Its size may be 0. */
h5q_extent h5q_changed_part(const h5q_commit_plan *plan, const h5q_switch *change);

/* Whether the last switches of all objects together change only one page. */
bool h5q_is_one_write(const h5q_editor *editor, const h5q_commit_plan *plan);
/* `log` is empty, and its origin is set. */
void h5q_encode_commit_log(const h5q_commit_plan *plan, h5q_image *log);

#endif
