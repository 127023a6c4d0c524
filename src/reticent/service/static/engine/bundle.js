// Reads what `bundle.py` writes: a safetensors file, with the outline as its metadata.

const FORMAT = 2;

const READERS = {
  BOOL: (bytes) => new Float64Array(new Uint8Array(bytes)),
  I32: (bytes) => new Float64Array(new Int32Array(bytes)),
  F16: (bytes) => new Float64Array(new Uint16Array(bytes)).map(fromHalf),
  F32: (bytes) => new Float64Array(new Float32Array(bytes)),
};

export function readBundle(buffer) {
  const start = 8 + new DataView(buffer).getUint32(0, true);
  const { __metadata__, ...tensors } = JSON.parse(new TextDecoder().decode(buffer.slice(8, start)));
  const outline = JSON.parse(__metadata__.reticent);
  if (outline.format !== FORMAT) throw new Error("The model and the page are of different ages.");
  const arrays = {};
  for (const [name, { dtype, shape, data_offsets: [from, to] }] of Object.entries(tensors)) {
    if (start + to > buffer.byteLength) throw new Error("The model is truncated.");
    arrays[name] = nested(READERS[dtype](buffer.slice(start + from, start + to)), shape);
  }
  return { outline, arrays };
}

function nested(values, [length, ...inner]) {
  if (length === undefined) return values[0];
  if (!inner.length) return values;
  const size = values.length / length;
  return Array.from({ length }, (_, i) => nested(values.subarray(i * size, (i + 1) * size), inner));
}

const HALF_UNITS = Float64Array.from({ length: 32 }, (_, power) => 2 ** (Math.max(power, 1) - 25));

function fromHalf(bits) {
  const power = (bits >> 10) & 31;
  const size = ((bits & 1023) + (power ? 1024 : 0)) * HALF_UNITS[power];
  return bits >> 15 ? -size : size;
}
