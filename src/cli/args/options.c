#include "cli/args/options.h"

#include "cli/args/foreign.h"
#include "cli/args/guess.h"
#include "cli/args/help.h"
#include "cli/input/open.h"
#include "cli/report/report.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

typedef struct {
    const command_syntax *syntax;
    void *settings;
    command_line *line;
    char **words;
    int count, next;
} parser;

bool set_flag(void *settings, const option *o, const char *value) {
    (void)value;
    *(bool *)((char *)settings + o->field) = true;
    return true;
}

bool ignore_option(void *settings, const option *o, const char *value) {
    (void)settings, (void)o, (void)value;
    return true;
}

bool set_string(void *settings, const option *o, const char *value) {
    memcpy((char *)settings + o->field, &value, sizeof value);
    return true;
}

bool add_string(void *settings, const option *o, const char *value) {
    *(const char **)must_push((h5q_vector *)((char *)settings + o->field), sizeof value) = value;
    return true;
}

const char *const *end_with_null(h5q_vector *strings) {
    *(const char **)must_push(strings, sizeof(const char *)) = NULL;
    return strings->items;
}

bool reject_value(const option *o, const char *value, const char *expected) {
    if (o->name)
        complain("--%s expects %s, not '%s'", o->name, expected, value);
    else
        complain("-%c expects %s, not '%s'", o->letter, expected, value);
    return false;
}

bool parse_count(const option *o, const char *value, uint64_t least, uint64_t most, uint64_t *count) {
    char *end, expected[80];
    errno = 0;
    *count = strtoull(value, &end, 10);
    if (isdigit((unsigned char)value[0]) && !*end && !errno && *count >= least && *count <= most) return true;
    snprintf(expected, sizeof expected, "a whole number from %" PRIu64 " to %" PRIu64, least, most);
    return reject_value(o, value, expected);
}

/* 0 unless the unit is nothing, or is like K, KB or KiB. */
static uint64_t bytes_per_unit(const char *unit) {
    static const char prefixes[] = "KMGT";
    if (!*unit) return 1;
    const char *prefix = strchr(prefixes, toupper((unsigned char)*unit++));
    if (!prefix || (*unit && strcasecmp(unit, "B") != 0 && strcasecmp(unit, "iB") != 0)) return 0;
    return UINT64_C(1024) << 10 * (prefix - prefixes);
}

bool parse_size(const option *o, const char *value, uint64_t *bytes) {
    char *unit;
    uint64_t number = strtoull(value, &unit, 10);
    *bytes = h5q_mul(number, bytes_per_unit(unit));
    return (isdigit((unsigned char)value[0]) && *bytes > 0 && *bytes < UINT64_MAX) ||
           reject_value(o, value, "a size such as 65536, 512M or 2G");
}

static const option *find_in(const option *o, char letter, const char *name, size_t length) {
    for (; o->letter || o->name || o->help; o++)
        if (name ? o->name && strlen(o->name) == length && strncmp(o->name, name, length) == 0
                 : o->letter == letter)
            return o;
    return NULL;
}

/* `word` starts with one dash or two: "-json" is taken for letters, but most likely means "--json". */
static void complain_of_unknown(const parser *p, const char *word, int length) {
    const option *const tables[] = {p->syntax->options, open_options, help_options, driver_options};
    size_t dashes = word[1] == '-' ? 2 : 1;
    guess g = {.typed = word + dashes, .length = (size_t)length - dashes};
    for (size_t i = 0; i < sizeof tables / sizeof(const option *); i++)
        for (const option *o = tables[i]; o->letter || o->name || o->help; o++)
            if (o->name && o->help) consider_name(&g, o->name);
    /* "-depth" is a slip for "--depth", and no group of another tool's letters. */
    bool is_slip = dashes == 1 && g.best && g.length > 2;
    if (!is_slip && complain_of_foreign_flag(p->syntax->name, word, length)) return;
    if (g.best)
        complain("unknown option '%.*s'; did you mean '--%s'?", length, word, g.best);
    else
        complain("unknown option '%.*s'; see 'h5quill %s --help'", length, word, p->syntax->name);
}

static bool takes_next_word(const parser *p, const option *o, bool is_letter) {
    if (o->rule == REQUIRED_VALUE) return p->next < p->count;
    if (!is_letter || o->rule == ATTACHED_VALUE || p->next + 1 >= p->count) return false;
    const char *word = p->words[p->next];
    return o->rule == OPTIONAL_VALUE ? word[0] != '-' : word[0] && !word[strspn(word, "0123456789")];
}

static const char *take_value(parser *p, const option *o, bool is_letter, const char *attached) {
    if (attached && is_letter && o->rule == OPTIONAL_NUMBER) {
        complain("warning: as in h5dump, '-%c%s' means '-%c'; a value needs a space before it", o->letter,
                 attached, o->letter);
        attached = NULL;
    }
    return attached ? attached : takes_next_word(p, o, is_letter) ? p->words[p->next++] : NULL;
}

/* Apply the option with this letter or name. `attached` is what follows it in its word, if anything, and
 * is set to NULL if the option takes it. */
static parse_result apply(parser *p, char letter, const char *name, size_t length, const char **attached) {
    const char *word = p->words[p->next - 1];
    int shown = (int)strcspn(word, "="); /* a value may be a secret */
    const option *own = find_in(p->syntax->options, letter, name, length);
    const option *o = own ? own : find_in(open_options, letter, name, length);
    if (!o) o = find_in(driver_options, letter, name, length);
    if (!o) o = find_in(help_options, letter, name, length);
    if (!o) {
        complain_of_unknown(p, word, shown);
        return PARSE_FAILED;
    }
    if (name && *attached && o->rule == NO_VALUE) {
        complain("'%.*s' takes no value; see 'h5quill %s --help'", shown, word, p->syntax->name);
        return PARSE_FAILED;
    }
    const char *value = o->rule == NO_VALUE ? NULL : take_value(p, o, !name, *attached);
    if (o->rule != NO_VALUE) *attached = NULL;
    if (!value && o->rule == REQUIRED_VALUE) {
        complain("'%s' needs a value: %s", word, o->value_name);
        return PARSE_FAILED;
    }
    if (!o->apply)
        return (o->letter == 'V' ? print_version() : print_help(p->syntax)) ? PARSE_DONE : PARSE_FAILED;
    if (o->apply(own ? p->settings : p->line->open, o, value)) return PARSE_OK;
    /* Every command takes -f for a driver, but h5ls and h5repack mean something else by it. */
    if (!own) complain_of_foreign_flag(p->syntax->name, word, shown);
    return PARSE_FAILED;
}

static parse_result parse_long(parser *p, const char *name) {
    size_t length = strcspn(name, "=");
    const char *attached = name[length] ? name + length + 1 : NULL;
    return apply(p, 0, name, length, &attached);
}

static parse_result parse_letters(parser *p, const char *letters) {
    parse_result result = PARSE_OK;
    while (letters && result == PARSE_OK) {
        char letter = letters[0];
        letters = letters[1] ? letters + 1 : NULL;
        result = apply(p, letter, NULL, 0, &letters);
    }
    return result;
}

parse_result parse_command_line(const command_syntax *syntax, void *settings, int argc, char **argv,
                                command_line *line) {
    parser p = {syntax, settings, line, argv, argc, 1};
    line->operands = argv;
    line->operand_count = 0;
    parse_result result = PARSE_OK;
    for (bool options_ended = false; p.next < argc && result == PARSE_OK;) {
        char *word = argv[p.next++];
        if (options_ended || word[0] != '-' || !word[1]) {
            argv[line->operand_count++] = word;
            options_ended |= syntax->has_options_first;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else {
            result = word[1] == '-' ? parse_long(&p, word + 2) : parse_letters(&p, word + 1);
        }
    }
    return result;
}
