CREATE TABLE IF NOT EXISTS product (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    number      TEXT NOT NULL UNIQUE,
    name        TEXT NOT NULL,
    search_name TEXT NOT NULL,
    type        TEXT NOT NULL CHECK (type IN ('Item', 'Service')),
    introduced  TEXT
);
CREATE TABLE IF NOT EXISTS product_price (
    product_id INTEGER NOT NULL REFERENCES product,
    unit       TEXT NOT NULL,
    price      TEXT, -- any numeric type of SQLite would make it a float
    PRIMARY KEY (product_id, unit)
);
