export class ReticentError extends Error {
  name = "ReticentError";
}

/** A misspelt option would otherwise do nothing, unnoticed. */
export function refuseOthers(options) {
  const [name] = Object.keys(options);
  if (name) throw new ReticentError(`There is no option "${name}".`);
}

export function checkCount(n) {
  if (!Number.isInteger(n) || n < 0) throw new ReticentError(`Can't give ${n} items. Give a whole number from 0 up.`);
}
