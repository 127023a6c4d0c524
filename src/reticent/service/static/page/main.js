// Imports nothing up front, so that it can say so if anything else fails to load.

try {
  const { openPage } = await import("./interview.js");
  await openPage();
  document.getElementById("loading").hidden = true;
} catch (error) {
  const { failed } = JSON.parse(document.getElementById("words").textContent);
  document.getElementById("loading").textContent = failed;
  throw error;
}
