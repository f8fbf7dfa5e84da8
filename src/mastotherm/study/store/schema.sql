CREATE TABLE roots (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,  -- relative to the study if it lies inside it
    synthetic INTEGER NOT NULL,
    options TEXT NOT NULL,  -- JSON: how its files are read
    pattern TEXT,
    prefix TEXT NOT NULL DEFAULT ''  -- before each of its patients' IDs
);

CREATE TABLE patients (
    id TEXT PRIMARY KEY,
    record TEXT NOT NULL  -- JSON: diagnoses by source, date, covariates
);

-- What the audit does with a column of the table. One that is not here is a confounder.
CREATE TABLE roles (
    name TEXT PRIMARY KEY,
    role TEXT NOT NULL
);

CREATE TABLE images (
    id INTEGER PRIMARY KEY,
    root INTEGER NOT NULL REFERENCES roots,
    file TEXT NOT NULL,
    frame INTEGER NOT NULL,
    present INTEGER NOT NULL,  -- 0 once an import finds it gone; its circles are kept
    identity TEXT NOT NULL,  -- JSON: patient, visit, view, protocol, date
    scan TEXT NOT NULL,  -- JSON: what reading it showed
    UNIQUE (root, file, frame)
);

-- One action in the marking app. It may touch many images, and is undone as a whole.
CREATE TABLE edits (
    id INTEGER PRIMARY KEY,
    rater TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0,
    saved TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);

-- Rows are only ever added. The latest for an image and a side is the one in force.
CREATE TABLE drawn_circles (
    id INTEGER PRIMARY KEY,
    image INTEGER NOT NULL REFERENCES images,
    side TEXT NOT NULL,
    x REAL,  -- all three NULL: the breast is absent
    y REAL,
    radius REAL,
    edit INTEGER REFERENCES edits,  -- NULL if it was imported
    saved TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE INDEX circles_by_image ON drawn_circles (image);

-- Kept apart from an image's identity, which the next import writes anew.
CREATE TABLE corrected_views (
    id INTEGER PRIMARY KEY,
    image INTEGER NOT NULL REFERENCES images,
    view TEXT NOT NULL,
    edit INTEGER NOT NULL REFERENCES edits
);
CREATE INDEX views_by_image ON corrected_views (image);

-- A person's decision on a patient, or on one of her images. Here too the latest is in force.
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    patient TEXT NOT NULL,
    image INTEGER REFERENCES images,
    excluded INTEGER,  -- NULL withdraws the earlier one, where 0 would overrule the checks too
    reason TEXT,
    edit INTEGER REFERENCES edits,
    saved TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);

-- Rows are only ever added.
CREATE TABLE diagnosis_changes (
    id INTEGER PRIMARY KEY,
    patient TEXT NOT NULL,
    was TEXT NOT NULL,
    now TEXT NOT NULL,
    source TEXT NOT NULL,  -- the name of the table or the folder that was imported
    saved TEXT NOT NULL DEFAULT CURRENT_DATE
);

-- The three histories, less what was undone.
CREATE VIEW live_circles AS SELECT own.*, rater
FROM drawn_circles AS own LEFT JOIN edits ON edit = edits.id WHERE undone IS NOT 1;
CREATE VIEW live_views AS SELECT own.*
FROM corrected_views AS own JOIN edits ON edit = edits.id WHERE NOT undone;
CREATE VIEW live_decisions AS SELECT own.*
FROM decisions AS own LEFT JOIN edits ON edit = edits.id WHERE undone IS NOT 1;

-- The image that each rater had open last. The latest rater has the highest rowid.
CREATE TABLE bookmarks (
    rater TEXT PRIMARY KEY,
    image INTEGER NOT NULL REFERENCES images,
    alone INTEGER NOT NULL DEFAULT 0  -- 1 during a second opinion
);

-- One row. The version rises, and the archive is cleared, whenever it must be fitted again.
CREATE TABLE locator (
    version INTEGER NOT NULL,
    archive BLOB
);
INSERT INTO locator VALUES (1, NULL);

-- Located circles, features, duplicates and folds, keyed by all that they depend on.
CREATE TABLE cache (
    key TEXT PRIMARY KEY,
    checksum INTEGER NOT NULL,
    value BLOB NOT NULL  -- numbers as a blob, or as text the reason why there are none
);
