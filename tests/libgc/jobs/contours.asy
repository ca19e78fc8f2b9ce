// Contour lines of a surface, and a dragon curve, as PostScript.
import contour;
size(300);
int grid = 60, folds = 11;
usersetting(); // -u may change them

real height(real x, real y) { return sin(3x) * cos(2y) + 0.3 * sin(5 * x * y); }
guide[][] lines = contour(height, (-2, -2), (2, 2), uniform(-1, 1, 8), grid, operator ..);
real total = 0;
for (guide[] level : lines)
    for (path line : level) {
        draw(line, rgb(0, 0, 0.6));
        total += arclength(line);
    }

void dragon(pair start, pair end, int depth) {
    if (depth == 0) {
        draw(start -- end, red);
        return;
    }
    pair corner = (start + end) / 2 + rotate(90) * (end - start) / 2;
    dragon(start, corner, depth - 1);
    dragon(end, corner, depth - 1);
}
dragon((-1, 0), (1, 0), folds);
write(lines.length, total);
