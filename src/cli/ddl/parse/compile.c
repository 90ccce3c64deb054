#include "cli/ddl/parse/compile.h"

#include "cli/ddl/parse/parser.h"
#include "core/write/writer.h"

static void free_parser(parser *p) {
    parsed_array *arrays = p->arrays.items;
    for (size_t i = 0; i < p->arrays.count; i++) h5q_arena_free(&arrays[i].arena);
    h5q_vector_free(&p->arrays);
    h5q_vector_free(&p->nodes);
    h5q_map_free(&p->names);
    h5q_arena_free(&p->arena);
    h5q_text_free(&p->word);
    h5q_text_free(&p->values);
}

bool compile_ddl(const ddl_source *source, h5q_writer *writer) {
    scanner s = {.input = source->input,
                 .output = source->output,
                 .descriptor = source->descriptor,
                 .is_escaped = source->is_escaped,
                 .postponed = h5q_new_spool(&writer->file, true)};
    parser p = {.scanner = &s, .writer = writer, .guard = source->guard, .arena.budget = UINT64_MAX};
    start_scanner(&s);
    start_tree(&p);

    parse_document(&p);
    resolve_hard_links(&p);
    write_postponed_arrays(&p);
    write_tree(&p);

    free_parser(&p);
    free_scanner(&s);
    return !s.failed;
}
