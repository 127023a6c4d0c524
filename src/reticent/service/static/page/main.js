// Imports nothing up front, so that it can say so if anything else fails to load.

const loading = document.getElementById("loading");
try {
  const { load, Profile } = await import("../reticent.js");
  const [model, { embedder }, { Interview }, { Words }] = await Promise.all([
    load("model.bin"),
    import("./handover.js"),
    import("./interview.js"),
    import("./words.js"),
  ]);
  // What was told to one site must not show on another.
  const name = embedder && embedder.site !== location.host ? `${model.folder}:${embedder.site}` : model.folder;
  new Interview(document, Words.of(document, model), new Profile(model, { name }), embedder).watch(true);
  loading.hidden = true;
} catch (error) {
  loading.textContent = JSON.parse(document.getElementById("words").textContent).failed;
  throw error;
}

export {};
