"""Each family in plain NumPy, straight from its definition, in float64."""

from collections import Counter
from itertools import product

import numpy as np
from scipy import ndimage, stats


def quantise(image, mask, levels):
    """Grey levels from 1, and 0 outside. In float32, since bins' edges must fall alike."""
    ordered = np.sort(image[mask])
    tail = (len(ordered) - 1) // 100
    low, high = ordered[[tail, -1 - tail]].astype(float)
    if low == high:
        low, high = ordered[[0, -1]].astype(float)
    per_unit = np.float32(levels / (high - low) if high > low else 0)
    scaled = (np.where(mask, image, low).astype(np.float32) - np.float32(low)) * per_unit
    return (np.clip(scaled, 0, levels - 1).astype(int) + 1) * mask


def shifted(image, down, right):
    """The value so far from each pixel, NaN beyond the edge."""
    padded = np.pad(image, 9, constant_values=np.nan)
    return np.roll(padded, (-down, -right), (0, 1))[9:-9, 9:-9]


def mean_of(values):
    values = np.asarray(values)
    values = values[~np.isnan(values)]
    return values.mean() if values.size else np.nan


def ratio(a, b):
    return a / b if b else 0


def fos(image, mask, grey):
    x = image[mask].astype(float)
    p10, p25, median, p75, p90 = np.percentile(x, [10, 25, 50, 75, 90])
    central = x[(x >= p10) & (x <= p90)]
    mean = x[0] + (x - x[0]).mean()
    m2, m3, m4 = (((x - mean) ** k).mean() for k in (2, 3, 4))
    shares = np.unique(grey[mask], return_counts=True)[1] / len(x)
    return [
        *(mean, m2, ratio(m3, m2**1.5), ratio(m4, m2**2) - 3 * (m2 > 0)),
        *(x.min(), p10, median, p90, x.max(), p75 - p25, np.ptp(x), abs(x - mean).mean()),
        abs(central - central.mean()).mean() if len(central) else 0,
        *(abs(x - median).mean(), ratio(m2**0.5, mean), ratio(p75 - p25, p75 + p25)),
        *((x**2).sum(), (x**2).mean() ** 0.5, stats.entropy(shares, base=2), (shares**2).sum()),
    ]


def ngtdm(image, mask, grey):
    ring = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]])
    neighbours = ndimage.correlate(mask.astype(int), ring, mode="constant")
    counted = mask & (neighbours > 0)
    if not counted.any():
        return None
    around = ndimage.correlate(grey, ring, mode="constant")[counted] / neighbours[counted]
    i, n = np.unique(grey[counted], return_counts=True)
    s = np.array([abs(level - around[grey[counted] == level]).sum() for level in i])
    p, total, gap = n / n.sum(), n.sum(), abs(i[:, None] - i)
    both, imbalance = p[:, None] + p, abs((i * n)[:, None] - i * n).sum() / total
    return [
        1 / (p @ s) if s.any() else 1e6,
        ratio((np.outer(p, p) * gap**2).sum(), len(i) * (len(i) - 1)) * s.sum() / total,
        ratio(p @ s, imbalance),
        (gap * ((p * s)[:, None] + p * s) / both).sum() / total,
        ratio((both * gap**2).sum(), s.sum()),
    ]


def glszm(image, mask, grey):
    zones = []
    for level in np.unique(grey[mask]):
        labels, _ = ndimage.label(grey == level, np.ones((3, 3)))
        zones += [(level, size) for size in np.bincount(labels.ravel())[1:]]
    i, j = np.array(zones, float).T
    uniformities = [sum(n**2 for n in Counter(each).values()) / len(zones) for each in (i, j)]
    return [
        *(each.mean() for each in (j**-2, j**2, i**-2, i**2)),
        *(each.mean() for each in ((i * j) ** -2, (i / j) ** 2, (j / i) ** 2, (i * j) ** 2)),
        *(value / by for value in uniformities for by in (1, len(zones))),
        *(len(zones) / mask.sum(), i.var(), j.var()),
        stats.entropy(list(Counter(zones).values()), base=2),
    ]


def slope(differences):
    lags = [lag for lag, each in enumerate(differences, start=1) if each > 0]
    positive = [each for each in differences if each > 0]
    return np.polyfit(np.log(lags), np.log(positive), 1)[0] if len(lags) > 1 else 1


def sfm(image, mask, grey):
    levels = np.where(mask, grey, np.nan)

    def moment(down, right, power=1):
        return mean_of(abs(levels - shifted(levels, down, right)) ** power)

    contrast = mean_of([moment(0, 1, 2), moment(1, 0, 2)])
    if np.isnan(contrast):
        return None
    mean = mean_of([moment(*step) for step in product(range(-4, 5), repeat=2) if any(step)])
    rays = [
        [moment(lag * down, lag * right) for lag in range(1, 9)]
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1))
    ]
    valleys = [ray[k] for ray in rays for k in range(1, 8) if ray[k] < ray[k - 1]]
    return [
        100 / mean if mean else 1e6,
        contrast**0.5,
        ratio(mean - min([mean, *valleys]), mean),
        3 - (slope(rays[0][:4]) + slope(rays[1][:4])) / 2,
    ]


def blocks(image):
    rows, columns = (size // 2 * 2 for size in image.shape)
    return [image[r:rows:2, c:columns:2] for r in (0, 1) for c in (0, 1)]


def fdta(image, mask, grey):
    surface, exponents = np.where(mask, image.astype(float), np.nan), []
    for _ in range(4):
        differences = [
            mean_of([mean_of(abs(surface - shifted(surface, *s))) for s in ((0, lag), (lag, 0))])
            for lag in range(1, 5)
        ]
        if np.isnan(differences[:2]).any():
            return None
        exponents.append(slope(differences))
        surface = sum(blocks(surface)) / 4
    return exponents


def dwt(image, mask, grey):
    approximation, values = np.where(mask, image.astype(float), np.nan), []
    for _ in range(3):
        a, b, c, d = blocks(approximation)
        approximation = (a + b + c + d) / 2
        for band in (a + b - c - d, a - b + c - d, a - b - c + d):
            inside = abs(band[~np.isnan(band)]) / 2
            if not inside.size:
                return None
            values += [inside.mean(), inside.std()]
    return values


def depth(mask):
    return ndimage.distance_transform_cdt(np.pad(mask, 1), "chessboard")[1:-1, 1:-1]


def fps(image, mask, grey):
    from scipy.fft import next_fast_len

    share = np.minimum(depth(mask) / 8, 1)
    fade = share**2 * (3 - 2 * share)
    values = np.where(mask, image.astype(float) - image[mask][0], 0)
    tapered = fade * (values - np.average(values, weights=fade))
    (rows, columns), *_ = ndimage.find_objects(mask.astype(int))
    box = tapered[rows, columns]
    size = next_fast_len(max(box.shape), real=True)
    power = abs(np.fft.fft2(box, (size, size))) ** 2
    power[0, 0] = 0
    down, right = np.meshgrid(*[np.fft.fftfreq(size).round(15)] * 2, indexing="ij")
    ring = np.digitize(np.hypot(down, right) + 1e-12, [1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4])
    wedge = np.rint(np.degrees(np.arctan2(-down, right)) / 45).astype(int) % 4
    rings, wedges = (np.bincount(a.ravel(), power.ravel(), n) for a, n in ((ring, 6), (wedge, 4)))
    # Half a cycle a pixel has no sign, so there the two diagonals cannot be told apart.
    unsigned = (abs(down) == 0.5) | (abs(right) == 0.5)
    at_45, at_135 = (power[unsigned & (wedge == w)].sum() for w in (1, 3))
    wedges += np.array([0, 1, 0, -1]) * (at_135 - at_45) / 2
    return np.concatenate([rings, wedges]) / (power.sum() or 1)


def lbp(image, mask, grey):
    surface, values = np.where(mask, image.astype(float), 0), []
    for radius in (1, 2, 3):
        centres = np.argwhere(depth(mask) > radius).T
        if not centres.size:
            return None
        angles = np.arange(8 * radius) * 2 * np.pi / (8 * radius)
        steps = (radius * np.column_stack([-np.sin(angles), np.cos(angles)])).round(9)
        around = [ndimage.map_coordinates(surface, centres + s[:, None], order=1) for s in steps]
        bits = np.array(around) >= surface[*centres] - 1e-11
        changes = (bits != np.roll(bits, 1, axis=0)).sum(axis=0)
        counts = np.bincount(np.where(changes <= 2, bits.sum(axis=0), 8 * radius + 1))
        values += [((counts / counts.sum()) ** 2).sum(), stats.entropy(counts, base=2)]
    return values
