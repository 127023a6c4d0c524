"""Files whose answers are in the ledgers that earlier releases wrote. They must never change."""

FILMS = ["Shining, The (1980)", "Alien (1979)", "Alien (1979)", "Misérables, Les (1995)"]
RATINGS = [(user, item, 1 + user * item % 5) for user in range(1, 31) for item in range(1, 5)]
PRODUCTS = """item,title,category,size,description
1,T-shirt - Red / M,Clothes > Tops,M,<p>Soft &amp; warm</p>
2,T-shirt - Red / L,Clothes > Tops,L,
3,  BLUE  MUG ,"Kitchen, Gifts",,Holds 300 ml
4,,kitchen,NULL,
5,Unsold,Garden,,
"""


def write_catalogues(folder):
    """`films` has the layout of MovieLens 100K, and `products` is a shop's export."""
    flags = ["|".join("01"[genre % 4 == item] for genre in range(19)) for item in range(4)]
    files = {
        "films/u.data": [f"{user}\t{item}\t{stars}\t881250949" for user, item, stars in RATINGS],
        "films/u.user": [f"{n}|{20 + n}|{'MF'[n % 2]}|writer|{10000 + n}" for n in range(1, 31)],
        "films/u.item": [f"{n + 1}|{FILMS[n]}|01-Jan-1995||url{n}|{flags[n]}" for n in range(4)],
        "products/ratings.csv": ["user,item,rating", *(",".join(map(str, r)) for r in RATINGS)],
        "products/users.csv": ["user,age", *(f"{n},{20 + n}" for n in range(1, 31))],
        "products/items.csv": PRODUCTS.splitlines(),
    }
    for name, lines in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
