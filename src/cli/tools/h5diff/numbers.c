/* h5diff's tests of two numbers, and its rows for them. */
#include "cli/text/memory.h"
#include "cli/text/number/general.h"
#include "cli/tools/h5diff/rows.h"
#include "core/base/checked.h"
#include "toolkit/text/element.h"
#include "toolkit/text/number/integer.h"

#include <float.h>
#include <math.h>

enum { COLUMN_WIDTH = 15, ROW_ROOM = 4 * GENERAL_ROOM };

/* Pad what was just written from `start` to `end` to the width of a column, and add a space. */
static char *end_column(char *start, char *end) {
    memset(end, ' ', COLUMN_WIDTH + 1);
    return (end - start > COLUMN_WIDTH ? end : start + COLUMN_WIDTH) + 1;
}

/* ---- Integers ---- */

typedef struct {
    uint64_t bits; /* sign-extended */
    bool is_negative;
} integer;

static integer load_integer(const h5q_type *type, const uint8_t *value) {
    uint64_t bits = 0;
    if (type->is_native && type->size == sizeof(int32_t)) {
        int32_t narrow;
        memcpy(&narrow, value, sizeof narrow);
        bits = type->is_signed ? (uint64_t)narrow : (uint32_t)narrow;
    } else {
        h5q_convert(type, value, 0, 1, type->is_signed ? H5Q_INT64 : H5Q_UINT64, &bits, NULL);
    }
    return (integer){bits, type->is_signed && (int64_t)bits < 0};
}

static uint64_t gap_between(integer a, integer b) {
    bool is_less = a.is_negative != b.is_negative ? a.is_negative : a.bits < b.bits;
    return is_less ? b.bits - a.bits : a.bits - b.bits;
}

static int64_t wrapped(uint64_t bits, size_t size) {
    unsigned unused = 64 - 8 * (unsigned)size;
    return (int64_t)(bits << unused) >> unused;
}

/* An oddity of h5diff: it prints unsigned numbers of 32 bits as signed ones, and its differences overflow
 * as those of C's int and long do. The tests here use the true values, and only the text has the oddity. */
static char *put_integers(char *out, const integer n[2], size_t size, bool is_signed) {
    uint64_t gap = gap_between(n[0], n[1]);
    bool overflows = size == sizeof(int32_t) || (size == sizeof(int64_t) && is_signed);
    for (int side = 0; side < 2; side++)
        out = end_column(
            out, overflows || n[side].is_negative
                     ? put_signed(out, overflows ? wrapped(n[side].bits, size) : (int64_t)n[side].bits)
                     : put_unsigned(out, n[side].bits));
    if (!overflows) return end_column(out, put_unsigned(out, gap));
    int64_t difference = wrapped(gap, size);
    return end_column(
        out, put_signed(out, wrapped(difference < 0 ? -(uint64_t)difference : (uint64_t)difference, size)));
}

void diff_integers(row_batch *b, const h5q_type *const types[2], const uint8_t *const values[2]) {
    const h5diff_settings *settings = b->settings;
    integer n[2] = {load_integer(types[0], values[0]), load_integer(types[1], values[1])};
    uint64_t gap = gap_between(n[0], n[1]);
    double magnitude = (double)(n[0].is_negative ? -n[0].bits : n[0].bits);
    bool is_relative = settings->test == BY_RELATIVE;
    if (!gap && n[0].is_negative == n[1].is_negative) return;
    if (settings->test == BY_DELTA && !((double)gap > settings->tolerance)) return;
    if (is_relative && n[0].bits && !((double)gap / magnitude > settings->tolerance)) return;
    b->count++;
    if (!prints_values(settings)) return;

    const h5q_type *wider =
        types[h5q_size_of_native(types[1]->native) > h5q_size_of_native(types[0]->native)];
    size_t size = h5q_size_of_native(wider->native);
    start_row(b, is_relative);
    char *out = put_integers(must_reserve(&b->text, ROW_ROOM), n, size, wider->is_signed);
    if (!is_relative) out[-1] = '\n';
    h5q_text_commit(&b->text, out);
    if (!is_relative) return;
    /* For an unsigned type, the difference that h5diff divides has wrapped around too. */
    double shown_gap = wider->is_signed ? (double)gap : fabs((double)wrapped(gap, size));
    if (!wider->is_signed && size == sizeof(uint32_t)) {
        /* These it takes for signed numbers altogether. */
        magnitude = fabs((double)wrapped(n[0].bits, size));
        shown_gap = fabs((double)wrapped(n[1].bits, size) - (double)wrapped(n[0].bits, size));
    }
    if (n[0].bits)
        h5q_text_printf(&b->text, "%-14f\n", shown_gap / magnitude);
    else
        h5q_text_add(&b->text, "not comparable\n");
}

/* ---- Floats ----
 * h5diff works in the C type that holds both sides. */

static h5q_native common_float(const h5q_type *const types[2]) {
    return (h5q_native)h5q_max(h5q_native_in_dump(types[0]), h5q_native_in_dump(types[1]));
}

static long double load_float(const h5q_type *type, const uint8_t *value) {
    float single;
    double twice;
    long double extended;
    if (type->is_native && type->native == H5Q_FLOAT32)
        return *(float *)memcpy(&single, value, sizeof single);
    if (type->is_native && type->native == H5Q_FLOAT64) return *(double *)memcpy(&twice, value, sizeof twice);
    h5q_convert(type, value, 0, 1, H5Q_LONG_DOUBLE, &extended, NULL);
    return extended;
}

/* Unlike fabs, this turns the sign of a NaN and keeps that of a zero, as h5diff's rows show. */
static long double magnitude_of(long double x) {
    return x >= 0 ? x : -x;
}

static long double difference_in(h5q_native native, long double a, long double b) {
    if (native == H5Q_FLOAT32) return (float)a - (float)b;
    return native == H5Q_FLOAT64 ? (double)a - (double)b : a - b;
}

static long double ratio_in(h5q_native native, long double a, long double b) {
    if (native == H5Q_FLOAT32) return 1 - (float)b / (float)a;
    return native == H5Q_FLOAT64 ? 1 - (double)b / (double)a : 1 - b / a;
}

typedef struct {
    long double values[2], gap;
    long double relative; /* with -p; negative if the first value counts as zero */
    bool is_relative;
} float_pair;

/* h5diff takes any number below DBL_EPSILON for zero, and so finds no difference between two of them. It
 * finds none between an infinity and a number either. We apply its formula to the first, and report both. */
static bool differ_relatively(float_pair *p, h5q_native native, double tolerance) {
    long double a = p->values[0], b = p->values[1];
    p->is_relative = true;
    if (a == b) return false;
    bool is_zero = a == 0 || (fabsl(a) < DBL_EPSILON && !(fabsl(b) < DBL_EPSILON));
    p->relative = is_zero ? -1 : fabsl(ratio_in(native, a, b));
    return is_zero || p->relative > tolerance || (isinf(a) && !isnan(b));
}

static bool floats_differ(const h5diff_settings *settings, h5q_native native, float_pair *p) {
    long double a = p->values[0], b = p->values[1];
    p->gap = magnitude_of(difference_in(native, a, b));
    bool has_nan = isnan(a) || isnan(b);
    if (has_nan && !settings->ignores_nans) return !isnan(a) || !isnan(b);
    switch (settings->test) {
    case BY_DELTA: return p->gap > settings->tolerance;
    case BY_RELATIVE: return differ_relatively(p, native, settings->tolerance);
    case BY_EPSILON: {
        long double epsilon = native == H5Q_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
        return a != b && !(p->gap < epsilon);
    }
    default: return (a != b && !(isnan(a) && isnan(b))) || !signbit(a) != !signbit(b);
    }
}

void diff_floats(row_batch *b, const h5q_type *const types[2], const uint8_t *const values[2]) {
    h5q_native native = common_float(types);
    float_pair p = {.values = {load_float(types[0], values[0]), load_float(types[1], values[1])}};
    if (!floats_differ(b->settings, native, &p)) return;
    b->count++;
    if (!prints_values(b->settings)) return;
    start_row(b, p.is_relative);
    if (p.is_relative) {
        h5q_text_printf(&b->text, "%-15.10Lg %-15.10Lg %-15.10Lg ", p.values[0], p.values[1], p.gap);
        if (p.relative < 0)
            h5q_text_add(&b->text, "not comparable\n");
        else
            h5q_text_printf(&b->text, "%-14.10Lg\n", p.relative);
    } else if (native == H5Q_LONG_DOUBLE) {
        h5q_text_printf(&b->text, "%-15Lg %-15Lg %-15Lg\n", p.values[0], p.values[1], p.gap);
    } else {
        char *out = must_reserve(&b->text, ROW_ROOM);
        out = end_column(out, put_general(out, (double)p.values[0]));
        out = end_column(out, put_general(out, (double)p.values[1]));
        out = end_column(out, put_general(out, (double)p.gap));
        out[-1] = '\n';
        h5q_text_commit(&b->text, out);
    }
}

static void append_complex_column(h5q_textbuf *t, int digits, long double real, long double imaginary) {
    size_t start = t->size;
    h5q_text_printf(t, "%.*Lg%+.*Lgi", digits, real, digits, imaginary);
    h5q_text_spaces(t, 1 + COLUMN_WIDTH - h5q_min(t->size - start, COLUMN_WIDTH));
}

/* Two complex numbers differ if either half does. */
void diff_complex_numbers(row_batch *b, const h5q_type *const types[2], const uint8_t *const values[2]) {
    const h5q_type *const bases[2] = {types[0]->base, types[1]->base};
    float_pair halves[2] = {{.gap = 0}};
    bool differs = false;
    for (size_t half = 0; half < 2; half++) {
        for (int side = 0; side < 2; side++)
            halves[half].values[side] = load_float(bases[side], values[side] + half * bases[side]->size);
        differs |= floats_differ(b->settings, common_float(bases), &halves[half]);
    }
    b->count += differs;
    if (!differs || !prints_values(b->settings)) return;
    bool is_relative = halves[0].is_relative && halves[1].is_relative;
    int digits = is_relative ? 10 : 6;
    start_row(b, is_relative);
    for (int side = 0; side < 2; side++)
        append_complex_column(&b->text, digits, halves[0].values[side], halves[1].values[side]);
    append_complex_column(&b->text, digits, halves[0].gap, halves[1].gap);
    if (!is_relative)
        b->text.data[b->text.size - 1] = '\n';
    else if (halves[0].relative < 0 || halves[1].relative < 0)
        h5q_text_add(&b->text, "not comparable\n");
    else
        h5q_text_printf(&b->text, "(%-14.10Lg,%14.10Lg)\n", halves[0].relative, halves[1].relative);
}
