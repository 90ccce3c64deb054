/* The use of a file's bytes, and what to do about it, for people and as JSON. */
#include "cli/commands/ls/usage.h"
#include "toolkit/text/printable.h"

#include <inttypes.h>

/* Less than these is not worth a word of advice. */
enum {
    NOTABLE_DEAD_BYTES = 64 << 10,
    NOTABLE_DEAD_PERCENT = 10,
    NOTABLE_PLACES = 16,
    NOTABLE_SAVING_PERCENT = 20,
    NOTABLE_DATASET_PERCENT = 5
};
enum { LABEL_WIDTH = 14, SIZE_WIDTH = 10, MOST_ADVICE = 4 };

typedef struct {
    const char *topic;
    h5q_textbuf reason, command;
} advice;

static double percent_of(uint64_t part, uint64_t whole) {
    return whole ? 100 * (double)part / (double)whole : 0;
}

/* So that the command can be pasted into a shell, whatever a name holds. */
static void append_word(h5q_textbuf *t, const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/%@";
    if (*word && !word[strspn(word, plain)]) {
        h5q_text_add(t, word);
        return;
    }
    h5q_text_char(t, '\'');
    for (; *word; word++)
        if (*word == '\'')
            h5q_text_add(t, "'\\''");
        else
            h5q_text_char(t, *word);
    h5q_text_char(t, '\'');
}

static advice *advise_repack(advice *a, const char *topic, const char *name) {
    *a = (advice){.topic = topic};
    h5q_text_add(&a->command, "h5quill repack ");
    append_word(&a->command, name);
    h5q_text_add(&a->command, " new.h5");
    return a;
}

/* Fill in up to MOST_ADVICE, and return how many. A damaged file cannot be repacked. */
static size_t gather_advice(const file_usage *u, const char *name, advice *list) {
    size_t count = 0;
    if (!u->is_whole) return 0;
    if (u->unreached >= NOTABLE_DEAD_BYTES && percent_of(u->unreached, u->size) >= NOTABLE_DEAD_PERCENT) {
        advice *a = advise_repack(&list[count++], "dead_space", name);
        h5q_append_size(&a->reason, u->unreached);
        h5q_text_add(&a->reason, " holds nothing, as after deleting or rewriting");
    }
    if (u->tiny_datasets) {
        advice *a = advise_repack(&list[count++], "tiny_chunks", name);
        h5q_text_printf(&a->reason, "%s has %" PRIu64 " chunks of only ", u->tiniest.path.data,
                        u->tiniest.chunks);
        h5q_append_size(&a->reason, u->tiniest.chunk_bytes);
        h5q_text_add(&a->reason, ", which are slow to read");
        if (u->tiny_datasets > 1)
            h5q_text_printf(&a->reason, " (%" PRIu64 " datasets have tiny chunks)", u->tiny_datasets);
        h5q_textbuf choice = {0};
        h5q_text_printf(&choice, "%s=%s", u->tiniest.path.data, u->tiniest.better_chunks.data);
        h5q_text_add(&a->command, " --chunks ");
        append_word(&a->command, h5q_text_string(&choice));
        h5q_text_free(&choice);
    }
    uint64_t saving = 0;
    for (size_t i = 0; i < MOST_LARGE_DATASETS; i++) saving += u->largest[i].saving;
    if (percent_of(saving, u->size) >= NOTABLE_SAVING_PERCENT) {
        advice *a = advise_repack(&list[count++], "compression", name);
        h5q_text_add(&a->reason, "by a sample of the values, compression would save about ");
        h5q_append_size(&a->reason, saving);
        h5q_text_add(&a->command, " --compress shuffle+gzip");
    }
    if (u->metadata_places >= NOTABLE_PLACES) {
        advice *a = advise_repack(&list[count++], "scattered_metadata", name);
        h5q_text_printf(&a->reason,
                        "the metadata is scattered over %" PRIu64 " places, which is slow over a network",
                        u->metadata_places);
    }
    return count;
}

static void free_advice(advice *a) {
    h5q_text_free(&a->reason);
    h5q_text_free(&a->command);
}

static void append_share(h5q_textbuf *t, const char *label, uint64_t bytes, uint64_t whole) {
    h5q_textbuf size = {0};
    h5q_append_size(&size, bytes);
    h5q_text_printf(t, "%-*s%*s  %5.1f%%\n", LABEL_WIDTH, label, SIZE_WIDTH, h5q_text_string(&size),
                    percent_of(bytes, whole));
    h5q_text_free(&size);
}

static size_t count_notable(const file_usage *u) {
    size_t count = 0;
    while (count < MOST_LARGE_DATASETS &&
           percent_of(u->largest[count].bytes, u->size) >= NOTABLE_DATASET_PERCENT)
        count++;
    return count;
}

void append_usage(h5q_textbuf *t, const terminal *to, const file_usage *u, const char *name) {
    h5q_text_char(t, '\n');
    append_share(t, "whole file", u->size, u->size);
    if (u->user_block) append_share(t, "  user block", u->user_block, u->size);
    append_share(t, "  values", u->values, u->size);
    if (u->heaps) append_share(t, "  global heap", u->heaps, u->size);
    append_share(t, "  metadata", u->metadata, u->size);
    append_share(t, u->is_whole ? "  dead space" : "  dead or lost", u->unreached, u->size);
    for (size_t i = 0; i < count_notable(u); i++) {
        if (i == 0) h5q_text_char(t, '\n');
        append_share(t, i ? "" : "largest", u->largest[i].bytes, u->size);
        t->size--; /* the path goes on the same line */
        h5q_text_spaces(t, 2);
        h5q_append_printable(t, u->largest[i].path.data);
        h5q_text_char(t, '\n');
    }

    advice list[MOST_ADVICE];
    size_t count = gather_advice(u, name, list);
    for (advice *a = list; a < list + count; a++) {
        h5q_text_char(t, '\n');
        append_coloured(t, to, YELLOW, h5q_text_string(&a->reason));
        h5q_text_add(t, ":\n  ");
        h5q_append_printable(t, h5q_text_string(&a->command));
        h5q_text_char(t, '\n');
        free_advice(a);
    }
}

void write_json_usage(h5q_json *j, const file_usage *u, const char *name) {
    h5q_json_open(j, "storage", '{');
    h5q_json_unsigned(j, "size", u->size);
    h5q_json_unsigned(j, "user_block", u->user_block);
    h5q_json_unsigned(j, "values", u->values);
    h5q_json_unsigned(j, "global_heap", u->heaps);
    h5q_json_unsigned(j, "metadata", u->metadata);
    if (u->is_whole)
        h5q_json_unsigned(j, "dead", u->unreached);
    else
        h5q_json_null(j, "dead");
    h5q_json_unsigned(j, "metadata_places", u->metadata_places);
    h5q_json_open(j, "largest", '[');
    for (size_t i = 0; i < count_notable(u); i++) {
        h5q_json_open(j, NULL, '{');
        h5q_json_string(j, "path", u->largest[i].path.data);
        h5q_json_unsigned(j, "stored_size", u->largest[i].bytes);
        h5q_json_close(j, '}');
    }
    h5q_json_close(j, ']');
    h5q_json_open(j, "advice", '[');
    advice list[MOST_ADVICE];
    size_t count = gather_advice(u, name, list);
    for (advice *a = list; a < list + count; a++) {
        h5q_json_open(j, NULL, '{');
        h5q_json_string(j, "topic", a->topic);
        h5q_json_string(j, "reason", h5q_text_string(&a->reason));
        h5q_json_string(j, "command", h5q_text_string(&a->command));
        h5q_json_close(j, '}');
        free_advice(a);
    }
    h5q_json_close(j, ']');
    h5q_json_close(j, '}');
}
