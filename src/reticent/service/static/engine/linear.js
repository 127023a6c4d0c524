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

export const sum = (values) => values.reduce((total, value) => total + value, 0);

export const times = (matrix, vector) => Float64Array.from(matrix.map((row) => dot(row, vector)));

export function weightedSum(weights, rows) {
  const total = new Float64Array(rows[0].length);
  rows.forEach((row, index) => addScaled(total, weights[index], row));
  return total;
}

export function normalised(values) {
  const total = sum(values) || 1;
  return values.map((value) => value / total);
}

export function softmax(logs) {
  const most = Math.max(...logs);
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
      const factor = (row[k] /= pivot[k]);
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
  for (let position = 0; position < scores.length; position++) {
    if (!eligible[position]) continue;
    let place = best.length;
    while (place > 0 && scores[position] > scores[best[place - 1]]) place--;
    if (place < count) {
      best.splice(place, 0, position);
      if (best.length > count) best.pop();
    }
  }
  return best;
}
