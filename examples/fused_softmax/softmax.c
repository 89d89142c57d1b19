// Softmax over the rows of a contiguous float16 matrix, whose width is a multiple of 8.
#include <math.h>
#include <stdint.h>

enum { LANES = 8 };

void softmax_rows(const _Float16 *x, _Float16 *y, int64_t rows, int64_t width) {
    for (int64_t row = 0; row < rows; row++, x += width, y += width) {
        float top = -INFINITY, total = 0, lanes[LANES] = {0};
        for (int64_t k = 0; k < width; k++) top = fmaxf(top, x[k]);
        for (int64_t k = 0; k < width; k += LANES)
            for (int lane = 0; lane < LANES; lane++) lanes[lane] += expf(x[k + lane] - top);
        for (int lane = 0; lane < LANES; lane++) total += lanes[lane];
        for (int64_t k = 0; k < width; k++) y[k] = expf(x[k] - top) / total;
    }
}
