/* What the parts of `find` share: the tests that an object must pass, and the printing of those that do. */
#ifndef H5Q_CLI_COMMANDS_FIND_SEARCH_H
#define H5Q_CLI_COMMANDS_FIND_SEARCH_H

#include "cli/report/report.h"
#include "core/base/memory.h"
#include "core/model/walk.h"
#include "toolkit/text/json/value.h"
#include "toolkit/text/json/writer.h"

typedef struct {
    h5q_vector names;      /* of const char *: globs, one of which must fit */
    h5q_vector attributes; /* of const char *: NAME or NAME=GLOB, all of which must hold */
    h5q_vector excluded;   /* of const char *: globs */
    bool json;
} find_settings;

typedef struct {
    const find_settings *settings;
    output out;
    bool is_terminal, names_files;
    h5q_json json;
    reporter *reporter;       /* of the file at hand */
    h5q_json_printer printer; /* its `out` is scratch, and its heap that of the file at hand */
    h5q_textbuf matched;      /* the attributes that passed the object at hand, spelled as the output needs */
} search;

/* matching.c */
bool passes_name_test(const search *s, const h5q_visit *v);
/* This fills `matched`, and reports the attributes that it needs but cannot read. */
bool passes_attribute_tests(search *s, const h5q_object *object, const char *path);

/* results.c. `value` is JSON, or NULL if it is lost. `info` is NULL for a link that is not hard. */
void note_matched_attribute(search *s, const char *name, const char *value);
void begin_results(search *s);
void print_result(search *s, const h5q_visit *v, const h5q_info *info);
void end_results(search *s);

#endif
