// Reads what `bundle.py` writes: a safetensors file, with the outline as its metadata.

import { ReticentError } from "./errors.js";

const FORMAT = 3;

const READERS = {
  BOOL: (bytes) => new Float64Array(new Uint8Array(bytes)),
  I16: (bytes) => new Float64Array(new Int16Array(bytes)),
  I32: (bytes) => new Float64Array(new Int32Array(bytes)),
  U8: (bytes) => halves(new Uint8Array(bytes)),
  F32: (bytes) => new Float64Array(new Float32Array(bytes)),
};

/** @param {ArrayBufferLike} buffer */
export function readBundle(buffer) {
  const { start, outline, tensors } = readHeader(buffer);
  if (outline.format !== FORMAT) throw new ReticentError("model.bin and reticent.js are from different exports.");
  const arrays = {};
  for (const [
    name,
    {
      dtype,
      shape,
      data_offsets: [from, to],
    },
  ] of Object.entries(tensors)) {
    if (start + to > buffer.byteLength) throw new ReticentError("The model is truncated.");
    const values = READERS[dtype](buffer.slice(start + from, start + to));
    arrays[name] = nested(values, dtype === "U8" ? shape.slice(1) : shape);
  }
  return { outline, arrays };
}

function readHeader(buffer) {
  try {
    const start = 8 + new DataView(buffer).getUint32(0, true);
    const { __metadata__, ...tensors } = JSON.parse(new TextDecoder().decode(buffer.slice(8, start)));
    return { start, outline: JSON.parse(__metadata__.reticent), tensors };
  } catch (cause) {
    throw new ReticentError("This is not a whole model.bin, as `reticent export` writes it.", { cause });
  }
}

function nested(values, shape) {
  const [length, ...inner] = shape;
  if (length === undefined) return values[0];
  if (!inner.length) return values;
  const size = values.length / length;
  return Array.from({ length }, (_, i) => nested(values.subarray(i * size, (i + 1) * size), inner));
}

/** Half-precision numbers come as all their low bytes, and then all their high ones. */
function halves(bytes) {
  const count = bytes.length / 2;
  return new Float64Array(count).map((_, i) => fromHalf(bytes[i] | (bytes[count + i] << 8)));
}

const HALF_UNITS = Float64Array.from({ length: 32 }, (_, power) => 2 ** (Math.max(power, 1) - 25));

function fromHalf(bits) {
  const power = (bits >> 10) & 31;
  const size = ((bits & 1023) + (power ? 1024 : 0)) * HALF_UNITS[power];
  return bits >> 15 ? -size : size;
}
