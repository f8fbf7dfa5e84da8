CREATE TABLE roots (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,  -- relative to the study if it lies inside it
    synthetic INTEGER NOT NULL
);

CREATE TABLE diagnoses (
    patient TEXT PRIMARY KEY,
    label INTEGER NOT NULL CHECK (label IN (0, 1))
);

CREATE TABLE images (
    id INTEGER PRIMARY KEY,
    root INTEGER NOT NULL REFERENCES roots,
    name TEXT NOT NULL,
    present INTEGER NOT NULL,  -- 0 once an import finds the file gone; its circles are kept
    patient TEXT NOT NULL,
    visit TEXT NOT NULL,
    view TEXT NOT NULL,
    date TEXT,
    stamp TEXT NOT NULL,  -- the file's size and time, to notice an edit without reading it
    digest TEXT NOT NULL,  -- of the pixels
    rows INTEGER NOT NULL,
    columns INTEGER NOT NULL,
    UNIQUE (root, name)
);

-- Rows are only ever added. The latest for an image and a side is the one in force.
CREATE TABLE drawn_circles (
    id INTEGER PRIMARY KEY,
    image INTEGER NOT NULL REFERENCES images,
    side TEXT NOT NULL,
    x REAL NOT NULL,
    y REAL NOT NULL,
    radius REAL NOT NULL,
    saved TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE TABLE locators (
    version INTEGER PRIMARY KEY AUTOINCREMENT,
    archive BLOB NOT NULL
);

-- Located circles and features, keyed by a hash of all that they depend on.
CREATE TABLE cache (
    key TEXT PRIMARY KEY,
    value BLOB NOT NULL  -- numbers as a blob, or as text the reason why there are none
);
