// Vectors are Float64Arrays, and a matrix is an array of its rows.

export function dot(short, long) {
  let total = 0;
  for (let i = 0; i < short.length; i++) total += short[i] * long[i];
  return total;
}

export function addScaled(target, scale, row) {
  for (let i = 0; i < row.length; i++) target[i] += scale * row[i];
  return target;
}

export function sum(values) {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i];
  return total;
}

/** Four rows at a time, since the sums of one row would each wait for the last. */
export function times(matrix, vector) {
  const product = new Float64Array(matrix.length);
  const last = matrix.length - 1;
  for (let row = 0; row <= last; row += 4) {
    const first = matrix[row];
    const second = matrix[Math.min(row + 1, last)];
    const third = matrix[Math.min(row + 2, last)];
    const fourth = matrix[Math.min(row + 3, last)];
    let a = 0,
      b = 0,
      c = 0,
      d = 0;
    for (let i = 0; i < first.length; i++) {
      const value = vector[i];
      a += first[i] * value;
      b += second[i] * value;
      c += third[i] * value;
      d += fourth[i] * value;
    }
    product[row] = a;
    if (row + 1 <= last) product[row + 1] = b;
    if (row + 2 <= last) product[row + 2] = c;
    if (row + 3 <= last) product[row + 3] = d;
  }
  return product;
}

export function weightedSum(weights, rows) {
  const total = new Float64Array(rows[0].length);
  for (let i = 0; i < rows.length; i++) addScaled(total, weights[i], rows[i]);
  return total;
}

export function normalised(values) {
  const total = sum(values) || 1;
  return values.map((value) => value / total);
}

export function softmax(logs) {
  let most = -Infinity;
  for (let i = 0; i < logs.length; i++) most = Math.max(most, logs[i]);
  return normalised(logs.map((log) => Math.exp(log - most)));
}

/** The function b => matrix⁻¹ · b, by LU. A positive definite matrix needs no pivoting. */
export function solver(matrix) {
  const size = matrix.length;
  const rows = matrix.map((row) => row.slice());
  for (let k = 0; k < size; k++) {
    const pivot = rows[k];
    for (let i = k + 1; i < size; i++) {
      const row = rows[i];
      const factor = row[k] / pivot[k];
      row[k] = factor;
      for (let j = k + 1; j < size; j++) row[j] -= factor * pivot[j];
    }
  }
  return (vector) => {
    const x = new Float64Array(size);
    x.set(vector);
    for (let i = 0; i < size; i++) {
      const row = rows[i];
      for (let j = 0; j < i; j++) x[i] -= row[j] * x[j];
    }
    for (let i = size - 1; i >= 0; i--) {
      const row = rows[i];
      for (let j = i + 1; j < size; j++) x[i] -= row[j] * x[j];
      x[i] /= row[i];
    }
    return x;
  };
}

/** The eligible positions with the highest scores, best first. Ties go to the lower position. */
export function top(scores, eligible, count) {
  const best = [];
  for (let position = 0; count > 0 && position < scores.length; position++) {
    if (!eligible[position]) continue;
    if (best.length === count && !(scores[position] > scores[best[count - 1]])) continue;
    let place = best.length;
    while (place > 0 && scores[position] > scores[best[place - 1]]) place--;
    best.splice(place, 0, position);
    if (best.length > count) best.pop();
  }
  return best;
}
