import { useSyncExternalStore } from "react";
import type { Profile } from "reticent";

export function Taste({ profile }: { profile: Profile }) {
  const { model } = profile;
  const { categories, favourites, answers, known } = useSyncExternalStore(profile.subscribe, () => profile.session);
  const isKept = useSyncExternalStore(profile.subscribe, () => profile.place === "device");
  const facts = [
    ...categories.map((name) => `${name}: category`),
    ...favourites.map((item) => `${model.title(item)}: favourite`),
    ...Object.entries({ ...answers, ...known }).map(([item, reply]) => `${model.title(item)}: ${reply}`),
  ];
  return (
    <section className="taste" aria-label="Your taste">
      <h2>Your taste</h2>
      <p className="quiet">This is all that your picks come from. It is in this browser, and on no server.</p>
      <label>
        <input type="checkbox" checked={isKept} onChange={({ target }) => profile.keep(target.checked)} />
        Remember my taste on this device
      </label>
      <ul>
        {facts.map((fact) => (
          <li key={fact}>{fact}</li>
        ))}
      </ul>
      <button type="button" onClick={() => profile.erase()}>
        Erase it
      </button>
    </section>
  );
}
