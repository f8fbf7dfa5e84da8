// Values → colours.

export const PALETTES = {
  inferno: "000004 160b39 420a68 6a176e 932667 bc3754 dd513a f37819 fca50a f6d746 fcffa4",
  rainbow: "30123b 4559cb 3e9bfe 19d5cd 46f884 a4fc3c e1dd37 fea431 f05b12 c32503 7a0403",
  grey: "000000 ffffff",
};

const LEVELS = 256;
const SAMPLES = 8000;

export const gradient = (palette) =>
  `linear-gradient(to right, #${PALETTES[palette].replaceAll(" ", ", #")})`;

function colours(palette) {
  const stops = PALETTES[palette].split(" ").map((hex) => hex.match(/../g).map((h) => +`0x${h}`));
  const table = new Uint8ClampedArray(4 * LEVELS).fill(255);
  for (let level = 0; level < LEVELS; level++) {
    const at = (level / (LEVELS - 1)) * (stops.length - 1);
    const [below, above] = [stops[Math.floor(at)], stops[Math.ceil(at)]];
    const mixed = below.map((value, channel) => value + (above[channel] - value) * (at % 1));
    table.set(mixed, 4 * level);
  }
  return new Uint32Array(table.buffer);
}

/** Whether a filter's result is still in the image's unit. */
export const keepsUnit = (layer) => layer !== "laplace" && layer !== "gradient";

/** Most of the palette goes to the skin, where the detail is, not to the room or the outline. */
export function autoRange({ values, layer }) {
  const stride = Math.ceil(values.length / SAMPLES) | 1; // odd, so that it visits all columns
  const length = Math.floor(values.length / stride);
  const sample = Float32Array.from({ length }, (_, n) => values[n * stride]).sort();
  const quantile = (share) => sample[Math.floor(share * (sample.length - 1))];
  if (!keepsUnit(layer)) return [quantile(0.05), quantile(0.93)];
  const [room, warmest] = [quantile(0.01), quantile(0.999)];
  const skin = sample.filter((value) => value >= (room + warmest) / 2);
  const typical = skin[skin.length >> 1];
  return [Math.max(room, warmest - 3 * (warmest - typical)), warmest];
}

export function paint(canvas, { values, rows, columns }, palette, [low, high]) {
  const image = new ImageData(columns, rows);
  const [out, table] = [new Uint32Array(image.data.buffer), colours(palette)];
  const perUnit = (LEVELS - 1) / (high - low || 1);
  for (let n = 0; n < values.length; n++) {
    out[n] = table[Math.min(Math.max((values[n] - low) * perUnit, 0), LEVELS - 1) | 0];
  }
  Object.assign(canvas, { width: columns, height: rows });
  canvas.getContext("2d").putImageData(image, 0, 0);
}
