CREATE TABLE roots (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,  -- relative to the study if it lies inside it
    synthetic INTEGER NOT NULL,
    options TEXT NOT NULL,  -- JSON: how its files are read
    pattern TEXT
);

CREATE TABLE patients (
    id TEXT PRIMARY KEY,
    record TEXT NOT NULL  -- JSON: diagnoses by source, date, covariates
);

CREATE TABLE images (
    id INTEGER PRIMARY KEY,
    root INTEGER NOT NULL REFERENCES roots,
    file TEXT NOT NULL,
    frame INTEGER NOT NULL,
    present INTEGER NOT NULL,  -- 0 once an import finds it gone; its circles are kept
    identity TEXT NOT NULL,  -- JSON: patient, visit, view, date
    content TEXT NOT NULL,  -- JSON: what reading it showed
    signature BLOB NOT NULL,  -- for finding duplicates
    UNIQUE (root, file, frame)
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

-- A person's word on a patient, or on one of her images. Here too the latest is in force.
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    patient TEXT NOT NULL,
    image INTEGER REFERENCES images,
    excluded INTEGER NOT NULL,
    reason TEXT NOT NULL,
    saved TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE TABLE locators (
    version INTEGER PRIMARY KEY AUTOINCREMENT,
    archive BLOB NOT NULL
);

-- Located circles, features and duplicates, keyed by a hash of all that they depend on.
CREATE TABLE cache (
    key TEXT PRIMARY KEY,
    value BLOB NOT NULL  -- numbers as a blob, or as text the reason why there are none
);
