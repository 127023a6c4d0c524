import { useEffect, useState, useSyncExternalStore } from "react";
import type { Item, Profile, Recommendation } from "reticent";
import { Taste } from "./Taste.tsx";

const ROW_LENGTH = 6;

function onNavigation(listener: () => void) {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

export function Shop({ profile }: { profile: Profile }) {
  // A browser never sends the part of an address after the #.
  const [page, item] = useSyncExternalStore(onNavigation, () => location.hash)
    .slice(2)
    .split("/");
  return (
    <>
      <header>
        <h1>
          <a href="#/">Reel & Page</a>
        </h1>
        <a href="#/welcome">Find your favourites</a>
        <a href="#/taste">Your taste</a>
      </header>
      <main>
        {page === "welcome" ? (
          <reticent-interview src="site/" profile={profile} />
        ) : page === "taste" ? (
          <Taste profile={profile} />
        ) : page === "product" && profile.model.has(item) ? (
          <Product key={item} profile={profile} product={profile.model.item(item)} />
        ) : (
          <Home profile={profile} />
        )}
      </main>
    </>
  );
}

function Home({ profile }: { profile: Profile }) {
  const { model } = profile;
  const bestIn = (name: string) => model.start().recommend(ROW_LENGTH, { categories: [name] });
  return (
    <>
      <ForYou profile={profile} />
      {model.categories.map((name) => (
        <Row key={name} name={name} picks={bestIn(name)} />
      ))}
    </>
  );
}

function Product({ profile, product: { item, title, categories } }: { profile: Profile; product: Item }) {
  const [isBought, setBought] = useState(false);
  const buy = () => {
    profile.observe({ [item]: "purchase" });
    setBought(true);
  };
  useEffect(() => {
    profile.observe({ [item]: "view" });
    scrollTo(0, 0);
  }, [profile, item]);
  return (
    <>
      <article>
        <Cover title={title} categories={categories} />
        <div>
          <p className="quiet">{categories.join(", ")}</p>
          <h2>{title}</h2>
          <button type="button" disabled={isBought} onClick={buy}>
            {isBought ? "Bought" : "Buy"}
          </button>
        </div>
      </article>
      <ForYou profile={profile} />
    </>
  );
}

function ForYou({ profile }: { profile: Profile }) {
  const session = useSyncExternalStore(profile.subscribe, () => profile.session);
  return <Row name="For you" picks={session.recommend(ROW_LENGTH)} />;
}

function Row({ name, picks }: { name: string; picks: Recommendation[] }) {
  return (
    <section aria-label={name}>
      <h2>{name}</h2>
      <ul className="row">
        {picks.map(({ item, title, categories, because: [reason] }) => (
          <li key={item}>
            <a href={`#/product/${item}`}>
              <Cover title={title} categories={categories} />
            </a>
            {reason && <p className="quiet">For your interest in {reason.title}</p>}
          </li>
        ))}
      </ul>
    </section>
  );
}

function Cover({ title, categories }: Pick<Item, "title" | "categories">) {
  const hue = [...categories.join()].reduce((sum, letter) => sum * 7 + letter.charCodeAt(0), 0);
  return (
    <span className="cover" style={{ backgroundColor: `oklch(.43 .1 ${150 + (hue % 250)})` }}>
      {title}
    </span>
  );
}
