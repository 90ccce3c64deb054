/* Printing differences as they are found, for people or as JSON. */
#ifndef H5Q_CLI_COMMANDS_DIFF_FINDINGS_H
#define H5Q_CLI_COMMANDS_DIFF_FINDINGS_H

#include "cli/commands/diff/values.h"
#include "cli/report/terminal.h"

typedef struct {
    output out;
    terminal terminal;
    bool json;
    const char *files[2];
    const char *file_in_folder; /* the name that they share, if folders are compared; else NULL */
    bool is_begun;
    uint64_t count;
} findings;

/* The two things being compared. */
typedef struct {
    const char *paths[2];
    const char *attribute; /* or NULL */
} subject;

/* Such as "/run/adc", or "/run/adc@units" for an attribute. */
void append_subject(h5q_textbuf *t, const subject *s, int side);

/* The same, after the name of its file if folders are compared. */
void append_located_subject(h5q_textbuf *t, const findings *f, const subject *s, int side);

/* It may be called again. */
void begin_findings(findings *f);
/* `is_complete` unless something could not be compared. It prints nothing unless they were begun. */
void end_findings(findings *f, bool is_complete);

/* Each takes a description for each side, which is NULL if that side lacks the file, object or member. */
void print_file_difference(findings *f, const char *const folders[2], const char *const kinds[2]);
void print_object_difference(findings *f, const subject *s, const char *const kinds[2]);
void print_type_difference(findings *f, const subject *s, const char *member, const char *const types[2]);

void print_shape_difference(findings *f, const subject *s, const h5q_shape *const shapes[2]);
void print_value_differences(findings *f, const subject *s, const h5q_shape *shape,
                             const value_differences *d);

#endif
