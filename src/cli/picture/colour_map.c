#include "cli/picture/colour_map.h"

#include "core/base/checked.h"

uint8_t shade_at_share(double share) {
    return (uint8_t)(FIRST_SHADE + 0.5 + share * (LAST_SHADE - FIRST_SHADE));
}

uint8_t shade_of(const value_scale *scale, double value) {
    if (isnan(value)) return NO_SHADE;
    if (isinf(value)) return value < 0 ? FIRST_SHADE : LAST_SHADE;
    return shade_at_share(share_of(scale, value));
}

/* Straight lines between nine colours of viridis, the map by Nathaniel Smith, Stefan van der Walt and Eric
 * Firing (CC0). It grows evenly lighter, so it also reads in grey and with colour blindness. */
rgb colour_of(unsigned shade) {
    enum { SPANS = 8, STEPS = LAST_SHADE - FIRST_SHADE };
    static const uint8_t anchors[SPANS + 1][3] = {{68, 1, 84},    {71, 45, 123},  {59, 82, 139},
                                                  {44, 114, 142}, {33, 145, 140}, {40, 174, 128},
                                                  {94, 201, 98},  {173, 220, 48}, {253, 231, 37}};
    unsigned position = (shade - FIRST_SHADE) * SPANS, span = (unsigned)h5q_min(position / STEPS, SPANS - 1);
    unsigned along = position - span * STEPS;
    uint8_t mixed[3];
    for (int c = 0; c < 3; c++)
        mixed[c] = (uint8_t)((anchors[span][c] * (STEPS - along) + anchors[span + 1][c] * along + STEPS / 2) /
                             STEPS);
    return (rgb){mixed[0], mixed[1], mixed[2]};
}
